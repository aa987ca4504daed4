"""The 64 processes of the soak. Every value is a function of its sample's `seed`, and every reader checks it."""

import contextlib
import multiprocessing
import os
import random
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import headrace as hr

PARTITION = "load"
CONSUMERS = {
    "load-score": hr.Consumer(["seed", "tokens"], 32, outputs=["logp"], partitions=[PARTITION]),
    "load-train": hr.Consumer(["seed", "tokens", "logp"], 64, partitions=[PARTITION]),
}
PUTS_A_SECOND = 4
# How often, the most samples in a put, and the most tokens in a sample: from 4 bytes to 4 MiB.
SIZES = [(60, 64, 16), (38, 32, 4096), (2, 2, 1 << 20)]


@dataclass
class Worker:
    """Each adds to a pair of `totals` of its own: the samples that it has put or trained on, and their seeds."""

    store_name: str
    index: int
    totals: Any

    def run(self) -> None:
        step, reconnects = ROLES[self.index], self.index % 2 == 1
        random.seed()
        with contextlib.suppress(hr.Sealed):
            while True:
                leave_at = time.monotonic() + (random.uniform(1, 10) if reconnects else float("inf"))
                with hr.attach(self.store_name) as store:
                    while time.monotonic() < leave_at:
                        if not step(self, store):
                            return

    def produce(self, store: Any) -> bool:
        time.sleep(random.expovariate(PUTS_A_SECOND))
        [(_, rows, tokens)] = random.choices(SIZES, [size[0] for size in SIZES])
        seeds = [random.getrandbits(30) for _ in range(random.randint(1, rows))]
        store.put({"seed": seeds, "tokens": [_tokens(seed, tokens) for seed in seeds]}, partition=PARTITION)
        self._count(seeds)
        return True

    def score(self, store: Any) -> bool:
        if batch := store.take("load-score"):
            _check(batch["seed"], batch["tokens"])
            batch.ack({"logp": [_logp(row) for row in batch["tokens"]]})
        return batch is not None

    def train(self, store: Any, pause: Callable[[], None] = lambda: None) -> bool:
        """Pauses with the batch held, and again with its views kept past the ack."""
        if batch := store.take("load-train"):
            views = batch["seed"], batch["tokens"], batch["logp"]
            pause()
            batch.ack()
            self._count(views[0].tolist())
            pause()
            _check(*views)
        return batch is not None

    def straggle(self, store: Any) -> bool:
        return self.train(store, lambda: time.sleep(random.uniform(0.5, 5)))

    def die(self, store: Any) -> bool:
        """With a batch held. Another process takes its place."""
        time.sleep(random.uniform(1, 10))
        batch = store.take(random.choice(list(CONSUMERS)))
        if batch is not None:
            os.kill(os.getpid(), signal.SIGKILL)
        return False

    def _count(self, seeds: list[int]) -> None:
        self.totals[2 * self.index] += len(seeds)
        self.totals[2 * self.index + 1] += sum(seeds)


ROLES: list[Callable[[Worker, Any], bool]] = [
    *[Worker.produce] * 16,
    *[Worker.score] * 20,
    *[Worker.train] * 20,
    *[Worker.straggle] * 4,
    *[Worker.die] * 4,
]


class Crowd(contextlib.AbstractContextManager["Crowd"]):
    def __init__(self, store_name: str) -> None:
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["__main__", "soak_load"])
        self._store_name = store_name
        self._totals = self._context.RawArray("q", 2 * len(ROLES))
        self._processes = [self._start(index) for index in range(len(ROLES))]
        self.kills = 0

    def _start(self, index: int) -> Any:
        process = self._context.Process(target=Worker(self._store_name, index, self._totals).run)
        process.start()
        return process

    def _is_mortal(self, index: int) -> bool:
        return ROLES[index] is Worker.die

    def lasting_pids(self) -> list[int]:
        return [process.pid for index, process in enumerate(self._processes) if not self._is_mortal(index)]

    def replace_the_killed(self) -> None:
        for index, process in enumerate(self._processes):
            if process.exitcode is not None:
                self._require_end(index, -signal.SIGKILL if self._is_mortal(index) else None)
                self.kills += 1
                process.close()
                self._processes[index] = self._start(index)

    def finish(self) -> int:
        """After the seal. Returns the number of samples."""
        for index, process in enumerate(self._processes):
            process.join(timeout=60)
            if not (self._is_mortal(index) and process.exitcode == -signal.SIGKILL):
                self._require_end(index, 0)
        put, trained = self._total(producers=True), self._total(producers=False)
        if put != trained:
            raise AssertionError(f"the count and the sum of seeds were {put} when put, and {trained} when trained on")
        return put[0]

    def _total(self, *, producers: bool) -> list[int]:
        chosen = [i for i, role in enumerate(ROLES) if (role is Worker.produce) == producers]
        return [sum(self._totals[2 * index + part] for index in chosen) for part in (0, 1)]

    def _require_end(self, index: int, expected: int | None) -> None:
        if (status := self._processes[index].exitcode) != expected:
            raise AssertionError(f"process {index} ({ROLES[index].__name__}) has the exit status {status}")

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            process.join()


def _tokens(seed: int, most: int) -> Any:
    return np.arange(seed, seed + 1 + seed % most, dtype=np.int32)


def _logp(tokens: Any) -> Any:
    return -tokens.astype(np.float32)


def _check(seeds: Any, tokens: Any, logp: Any = None) -> None:
    for row, seed in enumerate(seeds.tolist()):
        if not any(len(tokens[row]) == 1 + seed % most for _, _, most in SIZES):
            raise AssertionError(f"the sample with the seed {seed} has {len(tokens[row])} tokens")
    expected = np.repeat(seeds - tokens.offsets[:-1], tokens.lengths) + np.arange(len(tokens.values))
    if not np.array_equal(tokens.values, expected):
        raise AssertionError("tokens are not what was put")
    if logp is not None and not np.array_equal(logp.values, _logp(expected)):
        raise AssertionError("log-probabilities are not what was acked")
