"""One `sample` from a full buffer of TorchRL's or Stable-Baselines3's, and from the adapter that takes its place."""

import contextlib
import functools
import importlib.util
from collections.abc import Iterator
from typing import Any

import numpy as np

import transitions
from harness import Cycle, Result, Shape, judge, note, time_contenders
from transitions import ALPHA, BUFFERS, DISTINCT, Buffer

BETA = 0.4
LIBRARIES = {"torchrl": ("TorchRL", "torchrl", 1 / 3), "sb3": ("Stable-Baselines3", "stable_baselines3", 1)}
SHAPES = {
    name: Shape(name, 0, 0) for name in ["torchrl-small", "torchrl-priority", "torchrl-atari", "sb3-small", "sb3-atari"]
}


def run(shape: Shape) -> Result | None:
    library = shape.name.split("-")[0]
    rival, module, target = LIBRARIES[library]
    if importlib.util.find_spec(module) is None:
        note(f"{rival} is not installed: skipped")
        return None
    start = torchrl if library == "torchrl" else stable_baselines
    us = time_contenders({"Headrace": functools.partial(start, True), rival: functools.partial(start, False)}, shape)
    return judge("adapters", shape, us["Headrace"], us[rival], target, unit="us", against=rival)


@contextlib.contextmanager
def torchrl(is_ours: bool, shape: Shape) -> Iterator[Cycle]:
    """The items have the keys that a collector gives for a Gymnasium environment. A prioritized draw updates them."""
    import torch  # noqa: PLC0415
    from tensordict import TensorDict  # noqa: PLC0415
    from torchrl import data  # noqa: PLC0415

    from headrace.torchrl import ReplayBuffer  # noqa: PLC0415

    buffer, is_prioritized = _buffer_of(shape), shape.name.endswith("priority")
    known = transitions.distinct_transitions(buffer)
    columns = {name: torch.from_numpy(column) for name, column in known.items()}
    ends = dict.fromkeys(["done", "terminated", "truncated"], columns["done"][:, None])
    following = {"observation": columns["next_obs"], "reward": columns["reward"][:, None], **ends}
    collector = {"traj_ids": torch.arange(DISTINCT)}
    items = TensorDict(
        {"observation": columns["obs"], "action": columns["action"], **ends, "next": following, "collector": collector},
        [DISTINCT],
    )[torch.arange(buffer.size // 200) % DISTINCT]
    replay = (ReplayBuffer if is_ours else data.TensorDictReplayBuffer)(
        storage=data.LazyTensorStorage(buffer.size),
        sampler=data.PrioritizedSampler(buffer.size, ALPHA, BETA) if is_prioritized else None,
        batch_size=buffer.batch,
    )
    errors = torch.from_numpy(transitions.priorities_for(buffer))

    def by_priority() -> None:
        replay.update_tensordict_priority(replay.sample().set("td_error", errors))

    with contextlib.closing(replay) if is_ours else contextlib.nullcontext():
        for _ in range(200):
            replay.extend(items)
        yield by_priority if is_prioritized else replay.sample
        drawn = replay.sample()
        keys = "observation", ("next", "observation"), "action", ("next", "reward"), ("next", "done")
        transitions.check({name: drawn[key].numpy() for name, key in zip(known, keys, strict=True)}, known, buffer)
        assert len(replay) == buffer.size


@contextlib.contextmanager
def stable_baselines(is_ours: bool, shape: Shape) -> Iterator[Cycle]:
    """It is filled by a vector of environments."""
    from gymnasium.spaces import Box  # noqa: PLC0415
    from stable_baselines3.common import buffers  # noqa: PLC0415

    from headrace.sb3 import ReplayBuffer  # noqa: PLC0415

    buffer = _buffer_of(shape)
    known, infos = transitions.distinct_transitions(buffer), [dict[str, Any]()] * DISTINCT
    spaces = Box(0, 255, buffer.obs_shape, buffer.obs_dtype), Box(0, 1, (6,))
    replay: Any = (ReplayBuffer if is_ours else buffers.ReplayBuffer)(buffer.size, *spaces, "cpu", n_envs=DISTINCT)
    with contextlib.closing(replay) if is_ours else contextlib.nullcontext():
        for _ in range(buffer.size // DISTINCT):
            replay.add(infos=infos, **known)
        yield functools.partial(replay.sample, buffer.batch)
        names = "obs", "action", "next_obs", "done", "reward"
        transitions.check(dict(zip(names, map(np.asarray, replay.sample(buffer.batch)), strict=False)), known, buffer)
        assert replay.full


def _buffer_of(shape: Shape) -> Buffer:
    return BUFFERS["atari" if shape.name.endswith("atari") else "small"]
