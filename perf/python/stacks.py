"""An Atari buffer that stores each frame once, and draws stacks of four with the stacks that follow them."""

import contextlib
import importlib.util
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import headrace as hr
from harness import Cycle, Result, Shape, judge, note, time_contenders

SIZE, BATCH, STACK, EPISODE_STEPS = 30_000, 32, 4, 1000
MOST_BYTES = 1.1
SHAPES = {name: Shape(name, 0, 0) for name in ("bytes", "draw")}
# They repeat in each episode. A step's reward is its number there.
FRAMES = np.random.default_rng(0).integers(0, 256, (EPISODE_STEPS + 1, 84, 84), np.uint8)


def run(shape: Shape) -> Result | None:
    if shape.name == "bytes":
        with tempfile.TemporaryDirectory(dir="/dev/shm") as home, full_store(Path(home, "stacks")) as store:
            used = sum(file.stat().st_blocks * 512 for file in Path(home, "stacks").iterdir())
            frames = store.stats()["size"] * FRAMES[0].nbytes
        return judge("stacks", shape, used / 2**20, frames / 2**20, MOST_BYTES, unit="MiB", against="its frames")
    if importlib.util.find_spec("cpprb") is None:
        note("cpprb is not installed: skipped")
        return None
    us = time_contenders({"Headrace": headrace, "cpprb": cpprb}, shape)
    return judge("stacks", shape, us["Headrace"], us["cpprb"], 1, unit="us", against="cpprb")


@contextlib.contextmanager
def full_store(name: str | Path) -> Iterator[hr.Store]:
    """It has been filled twice over, a step at a time."""
    fields = ["frame", "action", "reward", "done"]
    learner = hr.Consumer(fields, BATCH, select="uniform", reuse=None, window={"frame": (1 - STACK, 1)})
    memory = int(1.05 * SIZE * FRAMES[0].nbytes)
    with hr.create(name, consumers={"learn": learner}, capacity=SIZE, memory=memory, when_full="evict") as store:
        for count in range(2 * SIZE):
            step = count % EPISODE_STEPS
            is_last = np.array([step == EPISODE_STEPS - 1])
            columns = FRAMES[step : step + 1], np.array([0]), np.array([step], np.float32), is_last
            store.put(dict(zip(fields, columns, strict=True)), episodes=[0], last=is_last)
        assert store.stats()["size"] > 0.99 * SIZE
        yield store


@contextlib.contextmanager
def headrace(_: Shape) -> Iterator[Cycle]:
    with full_store(f"bench-{os.getpid()}") as store:
        batches = store.batches("learn")

        def draw() -> tuple[Any, ...]:
            batch = next(batches)
            frames = batch["frame"]
            return frames[:, :-1], frames[:, 1:], batch["action"], batch["reward"], batch["done"]

        yield draw
        obs, next_obs, _action, reward, _done = draw()
        check(obs, next_obs, reward)


@contextlib.contextmanager
def cpprb(_: Shape) -> Iterator[Cycle]:
    """It stacks along the last axis."""
    from cpprb import ReplayBuffer  # noqa: PLC0415

    fields = {"obs": {"shape": (84, 84, STACK), "dtype": np.uint8}, "action": {"dtype": np.int64}, "reward": {}}
    replay = ReplayBuffer(SIZE, fields | {"done": {"dtype": bool}}, next_of="obs", stack_compress="obs")
    for count in range(SIZE):
        step = count % EPISODE_STEPS
        obs, next_obs = (np.moveaxis(stacks_at(np.array([at]))[0], 0, -1) for at in (step, step + 1))
        replay.add(obs=obs, next_obs=next_obs, action=0, reward=step, done=step == EPISODE_STEPS - 1)
        if step == EPISODE_STEPS - 1:
            replay.on_episode_end()
    yield lambda: replay.sample(BATCH)
    drawn = replay.sample(BATCH)
    check(np.moveaxis(drawn["obs"], -1, 1), np.moveaxis(drawn["next_obs"], -1, 1), drawn["reward"])


def stacks_at(steps: NDArray[np.int64]) -> NDArray[np.uint8]:
    return np.asarray(FRAMES[np.maximum(0, steps[:, None] + np.arange(1 - STACK, 1))])


def check(obs: NDArray[np.uint8], next_obs: NDArray[np.uint8], reward: NDArray[np.float32]) -> None:
    steps = reward.reshape(BATCH).astype(np.int64)
    goes_on = steps < EPISODE_STEPS - 1
    np.testing.assert_equal((obs, next_obs[goes_on]), (stacks_at(steps), stacks_at(steps + 1)[goes_on]))
