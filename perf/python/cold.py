"""The first calls to a store that has sat idle, as while a model loads; and calls with pauses between them."""

import contextlib
import multiprocessing
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor

import relay
from harness import Cycle, Result, Shape, judge, note, relay_store, time_in_turns

KEYED = Shape("keyed", 1, 16)

IDLE_S = 5
PAUSE_S = 0.02
PAUSED_CYCLES = 100
RUNS = 3
KEYED_PUT_MS = 50

Figures = dict[str, float]


def run(shapes: list[Shape]) -> Iterator[Result]:
    for shape in shapes:
        if shape.name == "small":
            us = _median_of_runs(_small_us, shape)
            yield judge("cold-first", shape, us["first"], us["hot"], 100, unit="us", against="hot")
            yield judge("cold-100", shape, us["first 100"], us["hot"], 3, unit="us", against="hot")
            yield judge("cold-next-1000", shape, us["next 1,000"], us["hot"], 3, unit="us", against="hot")
            yield judge("cold-pause", shape, us["paused"], us["pipe"], 1.4, unit="us", against="pipe echo")
        elif shape.name == "tokens":
            us = _median_of_runs(_tokens_us, shape)
            yield judge("cold-4000", shape, us["first 4,000"], us["copy"], 1.5, unit="us", against="copy floor")
        else:
            ms = _median_of_runs(_keyed_put_us, shape)["first"] / 1e3
            yield judge("cold-first", shape, ms, KEYED_PUT_MS, 1, unit="ms", against="the allowance")


def first_cycles_us(shape: Shape, count: int) -> list[float]:
    with relay.headrace(shape) as cycle:
        time.sleep(IDLE_S)
        return [_time_us(cycle) for _ in range(count)]


def _median_of_runs(measure: Callable[[Shape], Figures], shape: Shape) -> Figures:
    """Each run has a process of its own, so that the client is as cold as the host."""
    runs = []
    for _ in range(RUNS):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            runs.append(process.submit(measure, shape).result())
    for figures in runs:
        note(f"cold {shape.name}, us: " + ", ".join(f"{name} {us:.1f}" for name, us in figures.items()))
    return {name: statistics.median(figures[name] for figures in runs) for name in runs[0]}


def _small_us(shape: Shape) -> Figures:
    with relay.headrace(shape) as cycle, _pipe_echo() as echo:
        time.sleep(IDLE_S)
        cold = [_time_us(cycle) for _ in range(1100)]
        hot = time_in_turns({"hot": cycle})
        paused, pipe = zip(
            *((_after_pause_us(cycle), _after_pause_us(echo)) for _ in range(PAUSED_CYCLES)), strict=True
        )
    return hot | {
        "first": cold[0],
        "first 100": statistics.median(cold[:100]),
        "their mean": statistics.mean(cold[:100]),
        "next 1,000": statistics.median(cold[100:]),
        "paused": statistics.median(paused),
        "pipe": statistics.median(pipe),
    }


def _tokens_us(shape: Shape) -> Figures:
    cold, copies = list[float](), list[float]()
    with relay.headrace(shape) as cycle, relay.copy_floor(shape) as copy:
        time.sleep(IDLE_S)
        for _ in range(8):
            cold += [_time_us(cycle) for _ in range(500)]
            copies += [_time_us(copy) for _ in range(500)]
    return {
        "first": cold[0],
        "first 4,000": statistics.median(cold),
        "their mean": statistics.mean(cold),
        "copy": statistics.median(copies),
    }


def _keyed_put_us(shape: Shape) -> Figures:
    tokens, _ = shape.arrays()
    with relay_store(shape) as store:
        time.sleep(IDLE_S)
        first = _time_us(lambda: store.put({"tokens": tokens}, keys=["first"]))
        assert store.drop(store.find(["first"])) == 1
    return {"first": first}


@contextlib.contextmanager
def _pipe_echo() -> Iterator[Cycle]:
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cat:
        assert cat.stdin is not None
        assert cat.stdout is not None
        there, back = cat.stdin.fileno(), cat.stdout.fileno()
        yield lambda: (os.write(there, b"x"), os.read(back, 1))


def _after_pause_us(cycle: Cycle) -> float:
    time.sleep(PAUSE_S)
    return _time_us(cycle)


def _time_us(cycle: Cycle) -> float:
    start = time.perf_counter()
    cycle()
    return (time.perf_counter() - start) * 1e6
