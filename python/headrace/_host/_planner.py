"""The engine's planner, which runs as `headrace plan --json` in a child process that is kept for the next call."""

import atexit
import json
import numbers
import os
import subprocess
import threading
from typing import Any, cast

import numpy as np
from typing_extensions import NotRequired, TypedDict, Unpack

from headrace._errors import BadInput, Error
from headrace._host import _jvm
from headrace._values import _checks


class PlanInputs(TypedDict):
    """The two rates, or else the keys of a `Throughput`; and the rest."""

    accepted_episodes_per_second: NotRequired[float]
    training_chunks_per_second: NotRequired[float]
    accepted_episodes_per_active_second: NotRequired[float]
    accepted_episodes_per_wall_second: NotRequired[float]
    training_chunks_per_active_second: NotRequired[float]
    training_chunks_per_wall_second: NotRequired[float]
    window_seconds: NotRequired[float]
    min_chunks_per_episode: int
    max_chunks_per_episode: int
    hard_max_chunks_per_episode: int
    qualified: bool
    profile_id: str
    scope: str
    measurement_scope: NotRequired[str]
    batch_size: int
    producer_envs: int
    min_cache_episodes: NotRequired[int]
    first_publication_p95_seconds: float
    latency_safety_factor: NotRequired[float]
    cache_memory_bytes: NotRequired[int | None]
    bytes_per_episode: NotRequired[int | None]


class Plan(TypedDict):
    """A dict, as `headrace plan --json` prints it."""

    episode_sample_budget: int
    episode_sample_hard_limit: int
    balance_chunks_per_episode: float
    batch_size: int
    producer_envs: int
    buffer_size: int
    cache_bytes: int | None
    initial_chunk_budget: int
    initial_max_updates: int
    initial_remainder_chunks: int
    refill_remaining_chunks: int
    active_chunks_per_second_cap: float
    training_chunks_per_second_target: float
    training_updates_per_second_target: float
    publication_episodes_per_second_target: float
    training_duty_fraction: float
    producer_duty_fraction: float
    expected_training_throttle_fraction: float
    expected_producer_throttle_fraction: float
    profile_id: str
    profile_scope: str
    profile_qualified: bool
    measurement_scope: str
    notes: list[str]


class Throughput(TypedDict):
    """A dict, as `headrace plan --measure --json` prints it. The active rates leave out waiting, and go into a plan."""

    accepted_episodes_per_active_second: float
    accepted_episodes_per_wall_second: float
    training_chunks_per_active_second: float
    training_chunks_per_wall_second: float
    window_seconds: float


def plan(**inputs: Unpack[PlanInputs]) -> Plan:
    """Plans how often to reuse each episode, how many to keep and how fast to draw.

    In place of the two rates it takes a measurement: `plan(**store.measure(consumer), batch_size=...)`.

    A refusal is a `BadInput` that starts with its code, or with the name of the input at fault. The first call in a
    process starts a JVM; later ones are quick.
    """
    request = json.dumps({name: _plain(name, value) for name, value in inputs.items()})
    answer = json.loads(_planner.ask(request.encode() + b"\n"))
    if "refused" in answer:
        code, message = answer["refused"], answer["message"]
        raise BadInput(message if message.startswith(f"`{code}`") else f"{code}: {message}")
    return cast("Plan", answer)


def _plain(name: str, value: object) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, float | numbers.Integral | str | None):
        raise BadInput(f"`{name}` must be an int, a float, a bool or a str, and is {_checks.kind_of(value)}")
    return value


class _Planner:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def ask(self, request: bytes) -> bytes:
        with self._turn:
            # A child that was killed since the last call is only found out by this one.
            answer = self._exchange(request) or self._exchange(request)
        if not answer:
            raise Error("the planner's JVM ended without an answer; run `headrace plan --json` to see why")
        return answer

    def stop(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            with child:
                child.kill()

    def disown(self) -> None:
        """In a forked child, which must neither talk to its parent's planner nor keep it alive."""
        child, self._child, self._turn = self._child, None, threading.Lock()
        if child is not None:
            assert child.stdin is not None
            child.stdin.close()
            child.returncode = 0

    def _exchange(self, request: bytes) -> bytes:
        answer = b""
        try:
            child = self._child = self._child or _start()
            assert child.stdin is not None
            assert child.stdout is not None
            while request:
                request = request[child.stdin.write(request) :]
            while not answer.endswith(b"\n") and (piece := child.stdout.read(1 << 16)):
                answer += piece
        except BrokenPipeError:
            pass
        finally:
            # After Ctrl-C, say, the answer would otherwise go to the next call.
            if not answer.endswith(b"\n"):
                answer = b""
                self.stop()
        return answer


def _start() -> "subprocess.Popen[bytes]":
    command = _jvm.java_command(
        "io.headrace.cli.Main", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1", "-Xms8m", "-Xlog:disable"
    )
    return _jvm.start([*command, "plan", "--json"], stderr=subprocess.DEVNULL)


_planner = _Planner()
atexit.register(_planner.stop)
os.register_at_fork(after_in_child=_planner.disown)
