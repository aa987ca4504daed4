"""One client's cycle: put tokens; take them as `score` and ack with logp; take them as `train`, view both, and ack."""

import contextlib
import importlib.util
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import redis_peer
from harness import Cycle, Result, Shape, judge, note, relay_store, time_contenders

TIMES_THE_COPY_FLOOR = {"small": 6, "tokens": 1.5, "frames": 1.2}
TIMES_THE_FASTEST_PEER = 1 / 4


def run(shape: Shape) -> Result | None:
    contenders = {"Headrace": headrace, "copy floor": copy_floor}
    for name, peer, is_installed in [
        ("Redis", redis, redis_peer.is_installed()),
        ("TorchRL", torchrl, importlib.util.find_spec("torchrl") is not None),
    ]:
        if is_installed:
            contenders[name] = peer
        else:
            note(f"{name} is not installed: skipped")
    times = time_contenders(contenders, shape)
    note(f"relay {shape.name}, us a cycle: " + ", ".join(f"{name} {time:.1f}" for name, time in times.items()))

    figure, floor = times.pop("Headrace"), times.pop("copy floor")
    if shape.name in TIMES_THE_COPY_FLOOR:
        return judge("relay", shape, figure, floor, TIMES_THE_COPY_FLOOR[shape.name], unit="us", against="copy floor")
    if not times:
        return None
    fastest = min(times, key=times.__getitem__)
    return judge("relay", shape, figure, times[fastest], TIMES_THE_FASTEST_PEER, unit="us", against=fastest)


@contextlib.contextmanager
def headrace(shape: Shape, **options: Any) -> Iterator[Cycle]:
    tokens, logp = shape.arrays()
    with relay_store(shape, **options) as store:
        cycle = cycle_through(store, tokens, logp)
        yield cycle
        np.testing.assert_equal(cycle(), (tokens, logp))


def cycle_through(store: Any, tokens: Any, logp: Any) -> Callable[[], tuple[Any, Any]]:
    def cycle() -> tuple[Any, Any]:
        store.put({"tokens": tokens})
        store.take("score").ack({"logp": logp})
        batch = store.take("train")
        views = batch["tokens"], batch["logp"]
        batch.ack()
        return views

    return cycle


@contextlib.contextmanager
def copy_floor(shape: Shape) -> Iterator[Cycle]:
    tokens, logp = shape.arrays()
    tokens_copy, logp_copy = shape.arrays()

    def cycle() -> None:
        np.copyto(tokens_copy, tokens)
        np.copyto(logp_copy, logp)

    yield cycle


@contextlib.contextmanager
def redis(shape: Shape) -> Iterator[Cycle]:
    tokens, logp = shape.arrays()
    with redis_peer.server() as socket:
        client = redis_peer.Client(socket, shape.rows)

        def cycle() -> tuple[Any, Any]:
            client.put(tokens)
            client.score(logp)
            return client.train()

        yield cycle
        np.testing.assert_equal(cycle(), (tokens, logp))


@contextlib.contextmanager
def torchrl(shape: Shape) -> Iterator[Cycle]:
    """Its memmap buffer has no stages, so it does less: one extend with both fields, and one sample."""
    import torch  # noqa: PLC0415
    from tensordict import TensorDict  # noqa: PLC0415
    from torchrl.data import LazyMemmapStorage, ReplayBuffer  # noqa: PLC0415

    tokens, logp = map(torch.from_numpy, shape.arrays())
    samples = TensorDict({"tokens": tokens, "logp": logp}, [shape.rows])
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        buffer = ReplayBuffer(storage=LazyMemmapStorage(4 * shape.rows, scratch_dir=scratch), batch_size=shape.rows)

        def cycle() -> object:
            buffer.extend(samples)
            return buffer.sample()

        yield cycle
