"""Scans, upserts and published values, each beside the plain call that it resembles."""

import contextlib
import itertools
import os
import statistics
import time
from collections.abc import Callable, Iterator

import numpy as np

import headrace as hr
from harness import Result, Shape, judge, time_in_turns

SAMPLES = 1 << 20
PUBLISHED_ARRAYS = 64
SHAPES = {name: Shape(name, 256, 16) for name in ("scan", "upsert", "publish", "latest")}


def run(shape: Shape) -> Result:
    return {"scan": _scan, "upsert": _upsert, "publish": _publish, "latest": _latest}[shape.name](shape)


def _scan(shape: Shape) -> Result:
    """The samples are taken in batches as large as a scan's pages, and so with as few calls."""
    tokens, _ = shape.arrays()
    train = hr.Consumer(["tokens"], 4096)

    def milliseconds(pages: Iterator[hr.Batch] | Iterator[hr.Page]) -> float:
        start = time.perf_counter()
        rows = sum(len(page["tokens"]) for page in itertools.islice(pages, SAMPLES // train.batch))
        assert rows == SAMPLES
        return (time.perf_counter() - start) * 1e3

    rounds = []
    with _store(consumers={"train": train}, capacity=SAMPLES) as store:
        for _ in range(31):
            ids = np.concatenate([store.put({"tokens": tokens}) for _ in range(SAMPLES // shape.rows)])
            rounds.append((milliseconds(store.scan(["tokens"])), milliseconds(store.batches("train"))))
            store.drop(ids)
    scan, take = map(statistics.median, zip(*rounds[10:], strict=True))
    return judge("table", shape, scan, take, 2, unit="ms", against="taking them")


def _upsert(shape: Shape) -> Result:
    """Half of an upsert's keys are live. Each cycle drops the samples that it has made."""
    tokens, _ = shape.arrays()
    columns, half = {"tokens": tokens}, shape.rows // 2
    keys = [f"sample-{row}" for row in range(shape.rows + half)]
    new_keys, mixed_keys = keys[: shape.rows], keys[half:]
    with _store(consumers={}, retain=["*"]) as store:
        store.put({"tokens": tokens[:half]}, keys=keys[shape.rows :])

        def timing(write: Callable[[], object], made: slice, seconds: list[float]) -> Callable[[], None]:
            def cycle() -> None:
                start = time.perf_counter()
                ids = np.asarray(write())
                seconds.append(time.perf_counter() - start)
                store.drop(ids[made])

            return cycle

        upserts: list[float] = []
        puts: list[float] = []
        time_in_turns({
            "upsert": timing(lambda: store.upsert(mixed_keys, columns), slice(half), upserts),
            "put": timing(lambda: store.put(columns, keys=new_keys), slice(None), puts),
        })  # fmt: skip
    upsert, put = (statistics.median(seconds) * 1e6 for seconds in (upserts, puts))
    return judge("table", shape, upsert, put, 1.5, unit="us", against="a keyed put")


def _publish(shape: Shape) -> Result:
    weights, versions = _weights(1 << 30), itertools.count()
    copies = {name: array.copy() for name, array in weights.items()}

    def copy() -> None:
        for name, array in weights.items():
            np.copyto(copies[name], array)

    with _store(consumers={}, retain=["*"], memory="2.1GiB") as store:
        us = time_in_turns({"publish": lambda: store.publish("policy", weights, version=next(versions)), "copy": copy})
        np.testing.assert_equal(store.latest("policy")[0], weights)
    return judge("table", shape, us["publish"] / 1e3, us["copy"] / 1e3, 1.15, unit="ms", against="a copy of 1 GiB")


def _latest(shape: Shape) -> Result:
    with _store(consumers={}, retain=["*"], memory="1.1GiB") as store:
        for name, size in {"large": 1 << 30, "small": 1 << 20}.items():
            store.publish(name, _weights(size), version=0)
        us = time_in_turns({"large": lambda: store.latest("large"), "small": lambda: store.latest("small")})
    return judge("table", shape, us["large"], us["small"], 1.15, unit="us", against="one of 1 MiB")


def _weights(total_bytes: int) -> dict[str, np.ndarray]:
    return {f"layer.{i}": np.full(total_bytes // PUBLISHED_ARRAYS // 4, i, np.float32) for i in range(PUBLISHED_ARRAYS)}


def _store(**options: object) -> contextlib.AbstractContextManager[hr.Store]:
    return hr.create(f"bench-{os.getpid()}", **options)  # type: ignore[arg-type]
