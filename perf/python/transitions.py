"""A full replay buffer, as an off-policy learner uses it: add one transition, or draw a batch and read every field."""

import contextlib
import importlib.util
import itertools
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import headrace as hr
from harness import Cycle, Result, Shape, judge, note, time_contenders

Transitions = dict[str, NDArray[Any]]

ALPHA = 0.6
# The transitions differ, and repeat after this many. Each one's reward is its number.
DISTINCT = 50


class Buffer(NamedTuple):
    size: int
    batch: int
    obs_shape: tuple[int, ...]
    obs_dtype: type


BUFFERS = {"small": Buffer(1_000_000, 256, (17,), np.float32), "atari": Buffer(30_000, 32, (4, 84, 84), np.uint8)}
TARGETS = {
    "small-add": (2, "Stable-Baselines3"),
    "small-uniform": (0.8, "cpprb"),
    "small-priority": (0.5, "cpprb"),
    "atari-add": (2, "Stable-Baselines3"),
    "atari-uniform": (1, "cpprb"),
    "atari-priority": (1, "cpprb"),
}
SHAPES = {name: Shape(name, 0, 0) for name in TARGETS}


def run(shape: Shape) -> Result | None:
    contenders = {"Headrace": headrace}
    for name, module, peer in [("cpprb", "cpprb", cpprb), ("Stable-Baselines3", "stable_baselines3", stable_baselines)]:
        if importlib.util.find_spec(module) is None:
            note(f"{name} is not installed: skipped")
        elif peer is cpprb or _parts_of(shape)[1] != "priority":
            contenders[name] = peer
    us = time_contenders(contenders, shape)
    note(f"transitions {shape.name}, us a cycle: " + ", ".join(f"{name} {time:.1f}" for name, time in us.items()))
    target, rival = TARGETS[shape.name]
    if rival not in us:
        return None
    return judge("transitions", shape, us["Headrace"], us[rival], target, unit="us", against=rival)


@contextlib.contextmanager
def headrace(shape: Shape) -> Iterator[Cycle]:
    buffer, call = _parts_of(shape)
    known, priorities = distinct_transitions(buffer), priorities_for(buffer)
    arrivals, fields = _one_by_one(known), list(known)
    consumer = (
        hr.Consumer(fields, buffer.batch, select="priority", alpha=ALPHA, reuse=None)
        if call == "priority"
        else hr.Consumer(fields, buffer.batch, select="uniform", reuse=None)
    )
    store: Any
    with hr.create(
        f"bench-{os.getpid()}",
        consumers={"learn": consumer},
        capacity=buffer.size,
        memory=sum(column[0].nbytes for column in known.values()) * buffer.size * 5 // 4,
        when_full="evict",
    ) as store:
        batches = store.batches("learn")

        def add() -> None:
            store.put(next(arrivals))

        def uniform() -> Transitions:
            batch = next(batches)
            return {field: batch[field] for field in fields}

        def priority() -> Transitions:
            batch = next(batches)
            drawn = {field: batch[field] for field in fields}
            _ = batch.probabilities
            batch.ack(priorities=priorities)
            return drawn

        for _ in range(buffer.size):
            add()
        yield {"add": add, "uniform": uniform, "priority": priority}[call]
        check(priority() if call == "priority" else uniform(), known, buffer)
        assert store.stats()["size"] > 0.99 * buffer.size


@contextlib.contextmanager
def cpprb(shape: Shape) -> Iterator[Cycle]:
    from cpprb import PrioritizedReplayBuffer, ReplayBuffer  # noqa: PLC0415

    buffer, call = _parts_of(shape)
    known, priorities = distinct_transitions(buffer), priorities_for(buffer)
    arrivals = _one_by_one(known)
    fields = {name: {"shape": column.shape[1:] or 1, "dtype": column.dtype} for name, column in known.items()}
    replay = (
        PrioritizedReplayBuffer(buffer.size, fields, alpha=ALPHA)
        if call == "priority"
        else ReplayBuffer(buffer.size, fields)
    )

    def add() -> None:
        replay.add(**next(arrivals))

    def uniform() -> Any:
        return replay.sample(buffer.batch)

    def priority() -> None:
        replay.update_priorities(replay.sample(buffer.batch)["indexes"], priorities)

    for _ in range(0, buffer.size, DISTINCT):
        replay.add(**known)
    yield {"add": add, "uniform": uniform, "priority": priority}[call]
    check(uniform(), known, buffer)
    assert replay.get_stored_size() == buffer.size


@contextlib.contextmanager
def stable_baselines(shape: Shape) -> Iterator[Cycle]:
    """It has no priorities, and its draws are tensors."""
    from gymnasium.spaces import Box  # noqa: PLC0415
    from stable_baselines3.common.buffers import ReplayBuffer  # noqa: PLC0415

    buffer, call = _parts_of(shape)
    known = distinct_transitions(buffer)
    arrivals, infos = _one_by_one(known), [dict[str, Any]()]
    replay = ReplayBuffer(buffer.size, Box(0, 255, buffer.obs_shape, buffer.obs_dtype), Box(0, 1, (6,)), "cpu")

    def add() -> None:
        replay.add(infos=infos, **next(arrivals))

    def uniform() -> Any:
        return replay.sample(buffer.batch)

    for _ in range(buffer.size):
        add()
    yield {"add": add, "uniform": uniform}[call]
    obs, action, next_obs, done, reward = (tensor.numpy() for tensor in uniform()[:5])
    check({"obs": obs, "next_obs": next_obs, "action": action, "reward": reward, "done": done}, known, buffer)
    assert replay.full


def _parts_of(shape: Shape) -> tuple[Buffer, str]:
    buffer, call = shape.name.split("-")
    return BUFFERS[buffer], call


def distinct_transitions(buffer: Buffer) -> Transitions:
    random = np.random.default_rng(0)
    obs, next_obs = random.integers(0, 256, (2, DISTINCT, *buffer.obs_shape)).astype(buffer.obs_dtype)
    return {
        "obs": obs,
        "next_obs": next_obs,
        "action": random.random((DISTINCT, 6), np.float32),
        "reward": np.arange(DISTINCT, dtype=np.float32),
        "done": random.random(DISTINCT) < 0.1,
    }


def _one_by_one(known: Transitions) -> Iterator[Transitions]:
    """As a vector of one environment gives them."""
    return itertools.cycle([{name: column[row : row + 1] for name, column in known.items()} for row in range(DISTINCT)])


def priorities_for(buffer: Buffer) -> NDArray[np.float32]:
    return np.random.default_rng(0).uniform(0.1, 1, buffer.batch).astype(np.float32)


def check(drawn: Mapping[str, NDArray[Any]], known: Transitions, buffer: Buffer) -> None:
    numbers = drawn["reward"].reshape(buffer.batch).astype(int)
    assert len(set(numbers)) > 1
    for name, column in known.items():
        np.testing.assert_equal(drawn[name].reshape(buffer.batch, *column.shape[1:]), column[numbers])
