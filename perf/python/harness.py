"""The shapes, the timing and the results that the workloads share."""

import contextlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import headrace as hr

Cycle = Callable[[], object]

_WARM_UP_S = 3.0
_ROUNDS = 9
_TURN_S = 0.2


@dataclass(frozen=True)
class Shape:
    name: str
    rows: int
    width: int

    def arrays(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Tokens and log-probabilities. Their sums are exact in any order."""
        tokens = np.random.default_rng(0).integers(0, 16, (self.rows, self.width), np.int32)
        return tokens, (-tokens / 2).astype(np.float32)


SHAPES = {
    shape.name: shape
    for shape in (
        Shape("single", 1, 16),
        Shape("small", 256, 16),
        Shape("tokens", 256, 1024),
        Shape("frames", 32, 262_144),
    )
}


@dataclass(frozen=True)
class Result:
    """`ratio` is the figure over the baseline, and `target` the largest ratio that meets the target."""

    workload: str
    lane: str
    shape: str
    figure: float
    baseline: float
    ratio: float
    target: float
    met: bool
    unit: str
    against: str

    def __str__(self) -> str:
        return (
            f"{self.workload:8} {self.lane:8}{self.shape:7} {self.figure:10.4g} {self.unit}  {self.ratio:.3g} x "
            f"{self.against} ({self.baseline:.4g} {self.unit}), "
            f"target {self.target:.3g}: {'met' if self.met else 'MISSED'}"
        )


Workload = Callable[[list[Shape]], Iterator[Result]]


def shape_by_shape(run: Callable[[Shape], Result | None]) -> Workload:
    def run_each(shapes: list[Shape]) -> Iterator[Result]:
        for shape in shapes:
            if result := run(shape):
                yield result
            else:
                note(f"{shape.name}: no peer is installed, so there is no result")

    return run_each


def judge(
    workload: str, shape: Shape, figure: float, baseline: float, target: float, *, unit: str, against: str
) -> Result:
    ratio = figure / baseline
    return Result(workload, "python", shape.name, figure, baseline, ratio, target, ratio <= target, unit, against)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def report(results: Iterable[Result], *, as_json: bool) -> None:
    rows, out = [], sys.stdout
    with contextlib.redirect_stdout(sys.stderr):  # The peers log there.
        for result in results:
            if as_json:
                rows.append(asdict(result))
            else:
                print(result, file=out, flush=True)
    if as_json:
        print(json.dumps(rows))


@contextlib.contextmanager
def relay_store(shape: Shape, create: Callable[..., hr.Store] = hr.create, **options: Any) -> Iterator[hr.Store]:
    consumers = {
        "score": hr.Consumer(["tokens"], shape.rows, outputs=["logp"]),
        "train": hr.Consumer(["tokens", "logp"], shape.rows),
    }
    with create(f"bench-{os.getpid()}", consumers=consumers, **options) as store:
        yield store


def time_contenders(
    contenders: Mapping[str, Callable[[Shape], contextlib.AbstractContextManager[Cycle]]], shape: Shape
) -> dict[str, float]:
    """Starts them all, times them in turns, and ends them."""
    with contextlib.ExitStack() as stack:
        return time_in_turns({name: stack.enter_context(start(shape)) for name, start in contenders.items()})


def time_in_turns(cycles: Mapping[str, Cycle]) -> dict[str, float]:
    """The median microseconds of each. They take turns, so that all see the machine in the same moods."""
    counts = {name: warm_up(cycle) for name, cycle in cycles.items()}
    rounds = [{name: seconds_each(cycle, counts[name]) for name, cycle in cycles.items()} for _ in range(_ROUNDS)]
    return {name: statistics.median(times[name] for times in rounds) * 1e6 for name in cycles}


def warm_up(cycle: Cycle) -> int:
    """Returns how many cycles make a turn."""
    count, end = 1, time.perf_counter() + _WARM_UP_S
    while time.perf_counter() < end:
        count = max(1, int(_TURN_S / seconds_each(cycle, count)))
    return count


def seconds_each(cycle: Cycle, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        cycle()
    return (time.perf_counter() - start) / count
