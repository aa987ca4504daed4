"""Stable-Baselines3's own buffers are the model."""

import contextlib
import pickle

import numpy as np
import pytest

import headrace as hr

stable_baselines3 = pytest.importorskip("stable_baselines3")

import gymnasium  # noqa: E402
import torch  # noqa: E402
from gymnasium import spaces  # noqa: E402
from stable_baselines3.common import buffers  # noqa: E402
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize  # noqa: E402

from headrace import sb3  # noqa: E402

SIZE = 25
VECTOR = spaces.Box(-1, 1, (3,))
MIXED = spaces.Dict(
    image=spaces.Box(0, 255, (2, 5, 3), np.uint8),
    cell=spaces.Discrete(7),
    keys=spaces.MultiBinary(3),
    joints=spaces.Box(-1, 1, (1,), np.float64),
)


class Environments:
    """Gives what a model would add, for episodes that end at random or by a time limit."""

    def __init__(self, observation_space, action_space, count, random):
        self.observations = gymnasium.vector.utils.batch_space(observation_space, count)
        self.actions = gymnasium.vector.utils.batch_space(action_space, count)
        self.observations.seed(0)
        self.actions.seed(0)
        self.count, self.random = count, random
        self.obs = self.observations.sample()

    def step(self):
        obs, next_obs, done = self.obs, self.observations.sample(), self.random.random(self.count) < 0.2
        infos = [{"TimeLimit.truncated": True} if end and self.random.random() < 0.5 else {} for end in done]
        self.obs = where(done, self.observations.sample(), next_obs)
        return obs, next_obs, self.actions.sample(), self.random.normal(size=self.count), done, infos


def where(mask, these, others):
    if isinstance(these, dict):
        return {key: where(mask, these[key], others[key]) for key in these}
    return np.where(mask, these.T, others.T).T


def transitions_in(buffer, env=None):
    """The type of a draw, and each of its distinct rows. So many draws miss none."""
    drawn = buffer.sample(40 * SIZE, env)
    columns = [each for part in drawn for each in (part.values() if isinstance(part, dict) else [part])]
    columns = [each for each in columns if each is not None]
    assert all(each.is_contiguous() for each in columns)
    rows = torch.cat([each.reshape(len(each), -1).double() for each in columns], dim=1)
    return type(drawn), [(each.dtype, each.shape) for each in columns], set(map(tuple, rows.tolist()))


@pytest.mark.parametrize(
    ("kind", "observation_space", "action_space", "n_envs", "options"),
    [
        ("ReplayBuffer", VECTOR, spaces.Discrete(3), 1, {}),
        ("ReplayBuffer", spaces.Discrete(9), spaces.MultiDiscrete([2, 3]), 4, {"handle_timeout_termination": False}),
        ("DictReplayBuffer", MIXED, spaces.Box(-1, 1, (2,), np.float64), 3, {}),
    ],
)
def test_random_calls_leave_what_they_leave_in_the_librarys_own(kind, observation_space, action_space, n_envs, options):
    np.random.seed(0)
    random = np.random.default_rng(n_envs)
    environments = Environments(observation_space, action_space, n_envs, random)
    arguments = SIZE, observation_space, action_space, "cpu", n_envs
    ours, theirs = (getattr(module, kind)(*arguments, **options) for module in (sb3, buffers))
    for call in range(200):
        if call == 120:
            with contextlib.closing(ours):
                ours = pickle.loads(pickle.dumps(ours))
        elif random.random() < 0.02:
            ours.reset()
            theirs.reset()
        else:
            step = environments.step()
            ours.add(*step)
            theirs.add(*step)
        assert (ours.size(), ours.pos, ours.full) == (theirs.size(), theirs.pos, theirs.full)
        if ours.size() and random.random() < 0.3:
            assert transitions_in(ours) == transitions_in(theirs)
    ours.close()


def test_a_model_trains_on_it_and_saves_it_for_another(tmp_path, home):
    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1", max_episode_steps=7)] * 2))
    models = [
        stable_baselines3.DQN("MlpPolicy", env, buffer_size=SIZE, learning_starts=10, replay_buffer_class=kind, seed=0)
        for kind in (sb3.ReplayBuffer, None)
    ]
    ours, theirs = (model.replay_buffer for model in models)
    assert ours.store is None, "a model that is only loaded to act needs no store"
    add = ours.add
    ours.add = lambda *step: (add(*step), theirs.add(*step))
    models[0].learn(60)
    del ours.add
    assert transitions_in(ours, env) == transitions_in(theirs, env) != transitions_in(theirs)

    models[0].save_replay_buffer(tmp_path / "buffer")
    ours.close()
    models[1].load_replay_buffer(tmp_path / "buffer")
    with contextlib.closing(models[1].replay_buffer) as loaded:
        assert transitions_in(loaded) == transitions_in(theirs)
        models[1].learn(20)
    assert not list(home.glob("buffer-*"))


@pytest.mark.parametrize("obs_bytes", [26_000, 33_000])
def test_the_memory_that_it_chooses_holds_the_whole_buffer(obs_bytes):
    """These sizes leave the most unused in a client's run of pages, and in a page."""
    frame, zero = np.zeros((1, obs_bytes), np.uint8), np.zeros(1)
    with contextlib.closing(
        sb3.ReplayBuffer(2000, spaces.Box(0, 1, [obs_bytes], np.uint8), spaces.Discrete(2))
    ) as ours:
        for step in range(5000):
            ours.add(frame, frame, zero, zero, zero, [{}])
            assert ours.size() == min(step + 1, 2000)


def test_mistakes_are_refused_with_their_cause():
    step = Environments(VECTOR, VECTOR, 1, np.random.default_rng(0)).step()
    with pytest.raises(hr.BadInput, match="each of store_options"):
        sb3.ReplayBuffer(SIZE, VECTOR, VECTOR, store_options={"capacity": 3})
    with pytest.raises(hr.BadInput, match="`memory` is 1048576: leave it out"):
        sb3.ReplayBuffer(100_000, VECTOR, VECTOR, store_options={"memory": "1MiB"}).add(*step)
    ours = sb3.ReplayBuffer(SIZE, VECTOR, VECTOR)
    with pytest.raises(hr.BadInput, match="empty buffer"):
        ours.sample(1)
    ours.close()
    with pytest.raises(hr.BadInput, match="closed"):
        ours.add(*step)
