"""Replay buffers for Stable-Baselines3: `DQN("MlpPolicy", env, replay_buffer_class=headrace.sb3.ReplayBuffer)`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common import buffers
from stable_baselines3.common.preprocessing import get_action_dim, get_obs_shape
from stable_baselines3.common.type_aliases import DictReplayBufferSamples, ReplayBufferSamples
from stable_baselines3.common.utils import get_device
from stable_baselines3.common.vec_env import VecNormalize

from headrace._buffers._layout import Layout, Member
from headrace._buffers._ring import Ring
from headrace._errors import BadInput
from headrace._store import Store

__all__ = ["DictReplayBuffer", "ReplayBuffer"]

_Arrays = list[NDArray[Any]]
_Observation = NDArray[Any] | dict[str, NDArray[Any]]


class ReplayBuffer(buffers.ReplayBuffer):  # type: ignore[misc,unused-ignore]
    """Stable-Baselines3's `ReplayBuffer`, kept and drawn in a store, which is made by the first `add`.

    A pickle, such as `save_replay_buffer` writes, holds the transitions. A process that `multiprocessing` gives the
    buffer to shares it instead. There are no arrays such as `observations` to look into.

    Args:
        store_options: any of `headrace.create`'s `name`, `memory`, `replace` and `metrics`.
    """

    def __init__(
        self,
        buffer_size: int,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        device: torch.device | str = "auto",
        n_envs: int = 1,
        optimize_memory_usage: bool = False,
        handle_timeout_termination: bool = True,
        *,
        store_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.buffer_size = max(buffer_size // n_envs, 1)
        self.observation_space, self.obs_shape = observation_space, get_obs_shape(observation_space)
        self.action_space, self.action_dim = action_space, get_action_dim(action_space)
        self.device = get_device(device)
        self.n_envs = n_envs
        self.optimize_memory_usage = optimize_memory_usage
        self.handle_timeout_termination = handle_timeout_termination
        if optimize_memory_usage:
            raise BadInput("a Headrace buffer does not take optimize_memory_usage")
        self._keys = list(self.obs_shape) if isinstance(self.obs_shape, dict) else None
        self._layout = self._lay_out()
        seed = int(np.random.randint(2**31))  # The model has seeded NumPy.
        self._ring = Ring(self.buffer_size * n_envs, {"select": "uniform", "reuse": None}, seed, store_options)

    @property
    def store(self) -> Store | None:
        """None until the first `add`."""
        return self._ring.open()

    @property
    def pos(self) -> int:
        return -(-self._ring.written // self.n_envs) % self.buffer_size

    @property
    def full(self) -> bool:
        return self.size() == self.buffer_size

    def size(self) -> int:
        return -(-len(self._ring) // self.n_envs)

    def add(
        self,
        obs: _Observation,
        next_obs: _Observation,
        action: NDArray[Any],
        reward: NDArray[Any],
        done: NDArray[Any],
        infos: list[dict[str, Any]],
    ) -> None:
        rows, records = self.n_envs, self._layout.records
        is_cut = [self.handle_timeout_termination and info.get("TimeLimit.truncated", False) for info in infos]
        done = np.reshape(done, (-1, 1))
        outcome = np.reshape(reward, (-1, 1)), (done * np.logical_not(is_cut)[:, None] if any(is_cut) else done)
        before, after, action = self._parts_of(obs), self._parts_of(next_obs), action.reshape(rows, self.action_dim)
        self._ring.open(self._layout)
        self._ring.put({"step": records["step"].pack(rows, [*before, *after, action, *outcome])}, rows)

    def sample(self, batch_size: int, env: VecNormalize | None = None) -> ReplayBufferSamples | DictReplayBufferSamples:
        batch = self._ring.draw(batch_size)
        if batch is None:
            raise BadInput("cannot sample from an empty buffer")
        with batch:
            *observations, action, reward, done = self._layout.records["step"].read(batch)
        before, after = observations[: len(observations) // 2], observations[len(observations) // 2 :]
        return (ReplayBufferSamples if self._keys is None else DictReplayBufferSamples)(
            self._observation_of(before, env),
            self._tensor_of(action),
            self._observation_of(after, env),
            self._tensor_of(done),
            self._tensor_of(self._normalize_reward(reward, env)),
        )

    def reset(self) -> None:
        self._ring.clear()

    def close(self) -> None:
        """Ends the store now. Otherwise it ends when no process has the buffer, or with the process that made it."""
        self._ring.close()

    def _lay_out(self) -> Layout:
        def observation(name: str) -> list[Member]:
            if self._keys is None:
                return [Member(name, self.observation_space.dtype.name, self.obs_shape)]
            return [
                Member(f"{name}.{key}", self.observation_space[key].dtype.name, self.obs_shape[key])
                for key in self._keys
            ]

        members = [
            *observation("obs"),
            *observation("next_obs"),
            Member("action", np.dtype(self._maybe_cast_dtype(self.action_space.dtype)).name, [self.action_dim]),
            Member("reward", "float32", [1]),
            Member("terminated", "float32", [1]),
        ]
        return Layout.of({"step": [each._replace(shape=list(map(int, each.shape))) for each in members]})

    def _parts_of(self, obs: Any) -> _Arrays:
        if self._keys is None:
            return [np.reshape(obs, (self.n_envs, 1)) if self.obs_shape == (1,) else obs]
        return [
            np.reshape(obs[key], (self.n_envs, 1)) if self.obs_shape[key] == (1,) else obs[key] for key in self._keys
        ]

    def _observation_of(self, parts: _Arrays, env: VecNormalize | None) -> Any:
        if self._keys is None:
            return self._tensor_of(self._normalize_obs(parts[0], env))
        normalized = self._normalize_obs(dict(zip(self._keys, parts, strict=True)), env)
        return {key: self._tensor_of(part) for key, part in normalized.items()}

    def _tensor_of(self, array: NDArray[Any]) -> torch.Tensor:
        tensor = torch.from_numpy(array)
        return tensor if self.device.type == "cpu" else tensor.to(self.device)


class DictReplayBuffer(ReplayBuffer, buffers.DictReplayBuffer):  # type: ignore[misc,unused-ignore]
    """`ReplayBuffer`, for a `Dict` of observations."""
