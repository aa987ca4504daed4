"""Makes each asyncio task a worker, though the tasks that take from one consumer share a client.

The host takes that client for one worker, and so tells it the end while it holds a batch, and never sees it die.
"""

import asyncio
import contextlib
import gc
import logging
import math
import time
import weakref
from collections.abc import Callable
from typing import Any, Protocol, cast

from headrace import _core
from headrace._batch import Batch, give_back
from headrace._errors import Timeout
from headrace._transport import _aio, _failures
from headrace._transport._attachment import Attachment
from headrace._values import _checks

_LOG = logging.getLogger("headrace")
_MINUTE_S = 60.0
# Between the polls of all the tasks that wait for their siblings, taken together.
_POLL_S = 0.005
_LONGEST_PAUSE_S = 1.0
_LEAST_TO_PRUNE = 16


class Holding(Protocol):
    def has_ended(self) -> bool: ...


class Worker:
    """The running task; and the one that called `atake`, which differs under `create_task`, `gather` or `wait_for`."""

    def __init__(self, caller: asyncio.Task[Any] | None) -> None:
        self._task = weakref.ref(cast("asyncio.Task[Any]", asyncio.current_task()))
        self.caller = None if caller is None else weakref.ref(caller)

    def holds_what(self, taker: "Worker") -> bool:
        """What a task took passes to its caller when it ends."""
        task = taker._task()
        return self._task is taker._task or ((task is None or task.done()) and self.caller is taker.caller)


class Stream:
    """One pass through a partition. The host gives a cleared one's end once, and each task that had begun needs it."""

    has_ended = False


def running_task() -> asyncio.Task[Any] | None:
    with contextlib.suppress(RuntimeError):  # There is no loop yet.
        return asyncio.current_task()
    return None


def team_of(attachment: Attachment, consumer: str, rank: int | None, replica: int | None) -> "Team":
    teams = attachment.stage(consumer).teams
    return cast(Team, teams.get((rank, replica)) or teams.setdefault((rank, replica), Team(consumer, rank, replica)))


class Team:
    """The tasks that take from one consumer, as one replica of one rank."""

    def __init__(self, consumer: str, rank: int | None, replica: int | None) -> None:
        self._consumer = consumer
        self._kind = "take", consumer, rank, replica
        self._holdings: dict[Holding, tuple[Worker, str | None]] = {}
        self._prune_at = _LEAST_TO_PRUNE
        self._waiting: set[Worker] = set()
        self._living: set[weakref.ref[asyncio.Task[Any]]] = set()
        self._connections: set[_core.Connection] = set()
        self._failure: str | None = None
        self._streams: weakref.WeakValueDictionary[str | None, Stream] = weakref.WeakValueDictionary()
        self._begun: weakref.WeakKeyDictionary[asyncio.Task[Any], dict[str | None, Stream]] = (
            weakref.WeakKeyDictionary()
        )

    async def take(
        self,
        attachment: Attachment,
        take: Callable[[float | None, bool], Batch | None],
        worker: Worker,
        partition: str | None,
        timeout: float | None,
    ) -> Batch | None:
        must_wait = False
        caller = None if worker.caller is None else worker.caller()
        begun = {} if caller is None else self._begun.setdefault(caller, {})
        stream = begun[partition] = begun.get(partition) or self._open_stream(partition)

        def ask(left: float | None) -> Batch | None:
            """On the client's own thread, so that no sibling is lent anything meanwhile."""
            nonlocal must_wait
            connection = attachment.seat().connection
            self._connections.add(connection)
            batch = take(left, stream.has_ended)
            stream.has_ended |= batch is None
            must_wait = batch is None and self._must_wait(worker, partition)
            if batch is None and not must_wait:  # A sibling may have let go just after the host's answer.
                attachment.collect_batches(self._consumer)
                batch = take(left, True)
            if batch is not None:
                self._waiting.discard(worker)
                self.note(batch._hold, worker, batch.partition or "")
            return batch

        report_at = time.monotonic() + _MINUTE_S
        deadline = time.monotonic() + (math.inf if timeout is None else _checks.seconds("a timeout", timeout))
        self._enrol(worker)
        batch = None
        try:
            self._waiting.add(worker)
            while True:
                left = None if timeout is None else max(0, deadline - time.monotonic())
                batch = await _aio.run(attachment, self._kind, ask, left, undo=give_back, lane=partition or "")
                if not must_wait:
                    if batch is None:
                        begun.pop(partition, None)
                    return batch
                state = f"all that {self._consumer} has left is lent to other tasks, and may come back"
                if time.monotonic() >= deadline:
                    raise Timeout(state)
                if timeout is None and time.monotonic() >= report_at:
                    report_at += _MINUTE_S
                    _LOG.warning("still waiting: %s", state)
                    gc.collect()
                await asyncio.sleep(min(_POLL_S * len(self._waiting), _LONGEST_PAUSE_S, deadline - time.monotonic()))
        except BaseException:
            give_back(batch)
            raise
        finally:
            self._waiting -= {worker}  # Not a call, after which Python would look for a signal.

    def note(self, holding: Holding, worker: Worker, partition: str | None) -> None:
        """The partition is "" for the default one, and None for any."""
        if len(self._holdings) >= self._prune_at:
            self._prune()
        self._holdings[holding] = worker, partition

    def _open_stream(self, partition: str | None) -> Stream:
        stream = self._streams.get(partition)
        if stream is None or stream.has_ended:
            stream = self._streams[partition] = Stream()
        return stream

    def _prune(self) -> None:
        for holding in list(self._holdings):
            if holding.has_ended():
                self._holdings.pop(holding, None)
        self._prune_at = max(_LEAST_TO_PRUNE, 2 * len(self._holdings))

    def _must_wait(self, worker: Worker, partition: str | None) -> bool:
        """The host's rule: a worker stays while a batch may come back, unless it holds one and every holder waits."""
        self._prune()
        takers = [
            taker
            for taker, held in self._holdings.copy().values()
            if partition is None or held is None or held == partition
        ]
        if not any(map(worker.holds_what, takers)):
            return bool(takers)
        waiting = list(self._waiting)
        return not all(any(other.holds_what(taker) for other in waiting) for taker in takers)

    def _enrol(self, worker: Worker) -> None:
        if worker.caller is not None and worker.caller not in self._living and (task := worker.caller()) is not None:
            self._living.add(worker.caller)
            self._failure = None
            task.add_done_callback(self._on_end)

    def _on_end(self, task: asyncio.Task[Any]) -> None:
        """While another task works on, the stage has not been lost."""
        ended, connections = weakref.ref(task), list(self._connections)
        self._living.discard(ended)
        # Asking the task for its exception would keep asyncio from logging one that nobody awaits.
        error = getattr(task, "_exception", None)
        if (error is not None or task.cancelled()) and any(
            taker.caller is ended and not holding.has_ended() for holding, (taker, _) in self._holdings.copy().items()
        ):
            for kept in gc.get_referents(task):
                if isinstance(kept, BaseException):
                    _failures.give_back_batches_in(kept, connections)
        self._failure = _failures.reason_of(error) or self._failure
        if self._failure is not None and not self._living:
            for connection in connections:
                _failures.end_work(connection, self._failure)
            self._failure = None
