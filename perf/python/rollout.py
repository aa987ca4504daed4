"""The relay as a language model's job makes it: rows of differing lengths, given as lists of arrays."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import headrace as hr
import relay
from harness import Cycle, Result, Shape, judge, time_contenders

SHORTEST, LONGEST = 200, 1848
GROUP_SIZE = 8
TEXT_BYTES = 500
TIMES_THE_FLOOR = {"ragged": 2, "keyed": 4, "one-by-one": 20}
SHAPES = {name: Shape(name, 256, LONGEST) for name in TIMES_THE_FLOOR}

Rows = list[NDArray[Any]]


def run(shape: Shape) -> Result:
    us = time_contenders({"Headrace": headrace, "floor": concatenating}, shape)
    target = TIMES_THE_FLOOR[shape.name]
    return judge("rollout", shape, us["Headrace"], us["floor"], target, unit="us", against="concatenating")


def headrace(shape: Shape) -> contextlib.AbstractContextManager[Cycle]:
    return {"ragged": _ragged, "keyed": _keyed, "one-by-one": _one_by_one}[shape.name](shape)


@contextlib.contextmanager
def concatenating(shape: Shape) -> Iterator[Cycle]:
    tokens, logp = _rows(shape)
    all_tokens, all_logp = np.concatenate(tokens), np.concatenate(logp)

    def cycle() -> None:
        np.concatenate(tokens, out=all_tokens)
        np.concatenate(logp, out=all_logp)

    yield cycle


@contextlib.contextmanager
def _ragged(shape: Shape) -> Iterator[Cycle]:
    tokens, logp = _rows(shape)
    with _store(shape, ["tokens", "logp"], group_size=1) as store:
        cycle = relay.cycle_through(store, tokens, logp)
        yield cycle
        np.testing.assert_equal(list(map(list, cycle())), [tokens, logp])


@contextlib.contextmanager
def _keyed(shape: Shape) -> Iterator[Cycle]:
    tokens, logp = _rows(shape)
    prompts = [f"Problem {row}: ".ljust(TEXT_BYTES, "x") for row in range(shape.rows)]
    names, groups, steps = _names(shape), np.arange(shape.rows) // GROUP_SIZE, itertools.count()
    with _store(shape, ["tokens", "logp", "prompt"], GROUP_SIZE) as store:

        def cycle() -> tuple[Any, ...]:
            step = next(steps)
            prefix = f"step-{step}"
            store.put(
                {"tokens": tokens, "prompt": prompts},
                keys=[prefix + name for name in names],
                groups=groups + step * shape.rows,
                version=step,
            )
            store.take("score").ack({"logp": logp})
            batch = store.take("train")
            values = batch["tokens"], batch["logp"], batch["prompt"], batch.keys
            batch.ack()
            return values

        yield cycle
        *values, keys = cycle()
        np.testing.assert_equal(list(map(list, values)), [tokens, logp, prompts])
        prefix = f"step-{next(steps) - 1}"
        assert keys == [prefix + name for name in names]


@contextlib.contextmanager
def _one_by_one(shape: Shape) -> Iterator[Cycle]:
    tokens, logp = _rows(shape)
    names, group_count, steps = _names(shape), shape.rows // GROUP_SIZE, itertools.count()
    order = sorted(range(shape.rows), key=lambda row: row % group_count)  # A batch has each group's rows together.
    logp = [logp[row] for row in order]
    with _store(shape, ["tokens", "logp"], GROUP_SIZE) as store:

        def cycle() -> tuple[Any, ...]:
            step = next(steps)
            prefix, first_group = f"step-{step}", step * group_count
            for row, name in enumerate(names):
                store.put({"tokens": [tokens[row]]}, keys=[prefix + name], groups=[first_group + row % group_count])
            store.take("score").ack({"logp": logp})
            batch = store.take("train")
            values = batch["tokens"], batch["logp"], batch.keys
            batch.ack()
            return values

        yield cycle
        *values, keys = cycle()
        np.testing.assert_equal(list(map(list, values)), [[tokens[row] for row in order], logp])
        assert all(key.endswith(names[row]) for key, row in zip(keys, order, strict=True))


def _rows(shape: Shape) -> tuple[Rows, Rows]:
    """Tokens and log-probabilities."""
    random = np.random.default_rng(0)
    lengths = random.integers(SHORTEST, LONGEST, shape.rows, endpoint=True)
    tokens = [random.integers(0, 50_000, length, np.int32) for length in lengths]
    return tokens, [(-row / 2).astype(np.float32) for row in tokens]


def _names(shape: Shape) -> list[str]:
    return [f"/sample-{row}" for row in range(shape.rows)]


def _store(shape: Shape, trained_on: list[str], group_size: int) -> Any:
    consumers = {
        "score": hr.Consumer(["tokens"], shape.rows, outputs=["logp"], group_size=group_size),
        "train": hr.Consumer(trained_on, shape.rows, group_size=group_size),
    }
    return hr.create(f"bench-{os.getpid()}", consumers=consumers)
