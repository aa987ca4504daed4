"""DQN on CartPole: actor processes put steps, and this one learns from them by priority, at the store's pace.

    pip install ".[torch]" gymnasium
    python python/examples/replay.py

Each state is stored once, and a window gives the learner the next. The store measures both sides' speeds, and chooses
how often each step is drawn.
"""

import argparse
import contextlib
import copy
import multiprocessing
import time
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
import torch

import headrace as hr

ENVIRONMENT = "CartPole-v1"
FIELDS = ["state", "action", "reward", "discount"]
ENVS_PER_ACTOR = 2
GAMMA = 0.99
BATCH = 512
MIN_SIZE, CAPACITY = 10_000, 40_000
REUSE = 4, 32
ALPHA, BETA = 0.6, 0.4
EPSILON = 0.1
UPDATES_PER_TARGET = 20
TRIALS = 100


def make_network() -> Any:
    layers = [torch.nn.Linear(4, 64), torch.nn.ReLU(), torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 2)]
    return torch.nn.Sequential(*layers)


def best_actions(network: Any, states: Any) -> Any:
    with torch.no_grad():
        return network(torch.from_numpy(states)).argmax(1).numpy()


def act(store: hr.Store, network: Any, seed: int) -> None:
    """Explores with the learner's own weights, which are in shared memory. A put waits while the buffer is full."""
    random = np.random.default_rng(seed)
    envs = gym.make_vec(ENVIRONMENT, ENVS_PER_ACTOR)
    episodes = seed * ENVS_PER_ACTOR + np.arange(ENVS_PER_ACTOR)
    state, _ = envs.reset(seed=seed)
    has_ended = np.zeros(ENVS_PER_ACTOR, bool)
    with store, contextlib.suppress(hr.Sealed):
        while True:
            explores = random.random(ENVS_PER_ACTOR) < EPSILON
            action = np.where(explores, random.integers(0, 2, ENVS_PER_ACTOR), best_actions(network, state))
            next_state, reward, has_fallen, is_cut_short, _ = envs.step(action)
            columns = dict(zip(FIELDS, [state, action, reward, np.float32(GAMMA) * ~has_fallen], strict=True))
            # An episode's last step has only its final state: the environment ignores that action, and resets.
            store.put(columns, episodes=episodes, last=has_ended, partition=ENVIRONMENT)
            state, has_ended = next_state, has_fallen | is_cut_short


def learn(store: hr.Store, network: Any) -> Iterator[int]:
    """Double DQN. Yields the number of updates after each."""
    target = copy.deepcopy(network)
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-3, fused=True)
    for update, batch in enumerate(store.batches("learn"), 1):
        states, action, reward, discount = batch.torch().values()
        (state, next_state), has_next = states.unbind(1), torch.tensor(batch.present("state")[:, 1])
        with torch.no_grad():
            next_value = target(next_state).gather(1, network(next_state).argmax(1, keepdim=True))[:, 0]
        error = has_next * (network(state).gather(1, action[:, None])[:, 0] - (reward + discount * next_value))
        optimizer.zero_grad()
        (torch.from_numpy(batch.weights(BETA)) * error**2).mean().backward()
        optimizer.step()
        batch.ack(priorities=error.abs() + 1e-3)
        if update % UPDATES_PER_TARGET == 0:
            target.load_state_dict(network.state_dict())
        yield update


def evaluate(network: Any) -> float:
    """The mean return of the greedy policy, over the first episode of each of many environments."""
    envs = gym.make_vec(ENVIRONMENT, TRIALS)
    state, _ = envs.reset()
    returns, is_running = np.zeros(TRIALS), np.ones(TRIALS, bool)
    while is_running.any():
        state, reward, has_fallen, is_cut_short, _ = envs.step(best_actions(network, state))
        returns += reward * is_running
        is_running &= ~(has_fallen | is_cut_short)
    return float(returns.mean())


def train(store: hr.Store, network: Any, options: argparse.Namespace) -> None:
    start, goal = time.monotonic(), gym.spec(ENVIRONMENT).reward_threshold
    for update in learn(store, network):
        if update % options.report_every == 0:
            score, plan = evaluate(network), store.stats()["consumers"]["learn"]["plan"]
            print(f"update {update}: return {score:.0f}; reuse {plan['reuse']}", flush=True)
            if score >= goal:
                print(f"solved with {store.stats()['put']} steps, in {time.monotonic() - start:.0f} s")
                return
        if update == options.updates:
            print(f"not solved in {update} updates")
            return


def main() -> None:
    parser = argparse.ArgumentParser(description="DQN on CartPole, with prioritized replay at the store's pace.")
    parser.add_argument("--actors", type=int, default=2, help="processes that play")
    parser.add_argument("--updates", type=int, default=100_000, help="give up after this many")
    parser.add_argument("--report-every", type=int, default=250, help="updates between trials")
    parser.add_argument("--seed", type=int, default=0, help="for the first weights and the environments")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    network = make_network().share_memory()

    replay: dict[str, Any] = {"select": "priority", "alpha": ALPHA, "reuse": REUSE[0], "min_size": MIN_SIZE}
    learner = hr.Consumer(FIELDS, BATCH, window={"state": (0, 1)}, **replay)
    with hr.create("cartpole", consumers={"learn": learner}, capacity=CAPACITY, memory="64MiB") as store:
        store.pace("learn", reuse=REUSE)
        fork = multiprocessing.get_context("fork")  # Safe until PyTorch has started its threads or CUDA.
        seeds = range(options.seed * options.actors, (options.seed + 1) * options.actors)
        actors = [fork.Process(target=act, args=(store, network, seed), daemon=True) for seed in seeds]
        for actor in actors:
            actor.start()
        train(store, network, options)
        store.seal()
        for actor in actors:
            actor.join()
        store.clear(ENVIRONMENT)  # What is left is not needed, and the store would warn of losing it.


if __name__ == "__main__":
    main()
