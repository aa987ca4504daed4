"""The relay from the second of two nodes, with the store on the first, beside plain sockets and TransferQueue."""

import contextlib
import functools
import importlib.util
import multiprocessing
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import harness
import headrace as hr
import plain_sockets
import relay
import transfer_queue_peer
from harness import Cycle, Result, Shape, judge, note, relay_store, time_contenders

CROWD = Shape("crowd", 256, 1024)
SHAPES = {name: harness.SHAPES[name] for name in ("small", "tokens", "frames")} | {CROWD.name: CROWD}
TIMES_SOCKETS = {"small": 2, "tokens": 1.3, "frames": 1.15, "crowd": 1 / 0.8}
TIMES_TRANSFER_QUEUE = {"small": 1 / 3, "tokens": 1 / 3}
WORKERS = 64
CYCLES_A_WORKER = 8
TWO_NODES = Path(__file__).resolve().parents[2] / "python/tests/two-nodes"
ON_FIRST: dict[str, Any] = {"resources": {"first": 1}, "num_cpus": 0}

Relay = Callable[[], contextlib.AbstractContextManager[Cycle]]


def run(shapes: list[Shape]) -> Iterator[Result]:
    with tempfile.NamedTemporaryFile() as results:
        command = [str(TWO_NODES), sys.executable, __file__, results.name, *(shape.name for shape in shapes)]
        if status := subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False).returncode:
            sys.exit(f"The Ray cluster ended with status {status}.")
        yield from pickle.load(results)


def run_on_second_node(shapes: list[Shape]) -> Iterator[Result]:
    """Ray only starts things on the first node, except for TransferQueue. That has its turn once the rest is timed."""
    import ray  # noqa: PLC0415

    import headrace.ray  # noqa: PLC0415

    with ray.init():
        server = ray.remote(SocketServer).options(**ON_FIRST).remote(plain_sockets.__file__)
        sockets = functools.partial(plain_sockets.relay, address=ray.get(server.address.remote()))
        plain: dict[str, Any] = {"create": headrace.ray.create, "tls": False, **ON_FIRST}
        for shape in shapes:
            contenders: dict[str, Any] = {"Headrace": functools.partial(relay.headrace, **plain), "sockets": sockets}
            if shape is CROWD:
                contenders = {
                    "Headrace": functools.partial(_crowd_of_workers, **plain),
                    "sockets": lambda shape: _crowd(functools.partial(sockets, shape)),
                }
            times = _time(contenders, shape, WORKERS * CYCLES_A_WORKER if shape is CROWD else 1)
            target = TIMES_SOCKETS[shape.name]
            yield judge("remote", shape, times["Headrace"], times["sockets"], target, unit="us", against="sockets")
        secured = functools.partial(relay.headrace, create=headrace.ray.create, **ON_FIRST)
        yield from _time_tls([shape for shape in shapes if shape is not CROWD], {"TLS": secured, "sockets": sockets})


def _time_tls(shapes: list[Shape], contenders: dict[str, Any]) -> Iterator[Result]:
    """TransferQueue places its own storage, half of it on the client's node, and does not encrypt."""
    with contextlib.ExitStack() as stack:
        if shapes and importlib.util.find_spec("transfer_queue") is not None:
            stack.enter_context(transfer_queue_peer.server())
            contenders["TransferQueue"] = functools.partial(transfer_queue_peer.relay, scorer_reads=True)
        for shape in shapes:
            times = _time(contenders, shape)
            if (peer := times.get("TransferQueue")) and (target := TIMES_TRANSFER_QUEUE.get(shape.name)):
                yield judge("tls", shape, times["TLS"], peer, target, unit="us", against="TransferQueue")


def _time(contenders: dict[str, Any], shape: Shape, cycles: int = 1) -> dict[str, float]:
    times = {name: time / cycles for name, time in time_contenders(contenders, shape).items()}
    note(f"remote {shape.name}, us a cycle: " + ", ".join(f"{name} {time:.0f}" for name, time in times.items()))
    return times


class SocketServer:
    def __init__(self, script: str) -> None:
        import ray  # noqa: PLC0415

        self._host = ray.util.get_node_ip_address()
        self._process = subprocess.Popen(
            [sys.executable, script, self._host], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def address(self) -> tuple[str, int]:
        assert self._process.stdout is not None
        return self._host, int(self._process.stdout.readline())


@contextlib.contextmanager
def _crowd_of_workers(shape: Shape, **options: Any) -> Iterator[Cycle]:
    with relay_store(shape, **options) as store, _crowd(functools.partial(_worker, store, shape)) as cycle:
        yield cycle


@contextlib.contextmanager
def _worker(store: hr.Store, shape: Shape) -> Iterator[Cycle]:
    with store:
        yield relay.cycle_through(store, *shape.arrays())


@contextlib.contextmanager
def _crowd(start: Relay) -> Iterator[Cycle]:
    """Each worker is a process. One cycle of the crowd is several of every worker's, all at once."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["relay"])
    pipes = [context.Pipe() for _ in range(WORKERS)]
    workers = [context.Process(target=_work, args=(start, theirs), daemon=True) for _, theirs in pipes]

    def tell_all(is_wanted: bool) -> None:
        for ours, _ in pipes:
            ours.send(is_wanted)

    def cycle() -> None:
        tell_all(True)
        for ours, _ in pipes:
            ours.recv()

    for worker, (_, theirs) in zip(workers, pipes, strict=True):
        worker.start()
        theirs.close()
    yield cycle
    tell_all(False)
    for worker in workers:
        worker.join()


def _work(start: Relay, pipe: "Connection[None, bool]") -> None:
    with start() as cycle:
        while pipe.recv():
            for _ in range(CYCLES_A_WORKER):
                cycle()
            pipe.send(None)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(list(run_on_second_node([SHAPES[name] for name in sys.argv[2:]]))))
