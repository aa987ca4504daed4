"""Awaits a call that runs on a background thread.

Calls of one kind queue for one thread, so that any number of tasks cost a few clients, and puts that wait for room
never hold up the takes and acks that would make it.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from headrace._errors import Error, StoreFull
from headrace._transport._attachment import Attachment
from headrace._transport._background import Errand
from headrace._values import _checks

T = TypeVar("T")

# How long past its timeout a call may wait for its turn, before it is made out of turn.
_TURN_S = 0.05
_LONGEST_PAUSE_S = 1.0


async def run(
    attachment: Attachment,
    kind: Hashable,
    call: Callable[[float | None], T],
    timeout: float | None = None,
    *,
    undo: Callable[[T | None], None] | None = None,
    lane: str = "",
) -> T:
    """Runs `call(timeout)`. If the task is cancelled, the call has ended, and been undone, by the time it hears.

    What can be undone is a loan. One made out of turn is to another client, for which its task's next take would wait.
    """
    deadline = None if timeout is None else time.monotonic() + _checks.seconds("a timeout", timeout)

    # An error that stayed in its errand would make a cycle, and keep the task's frames and batches until a collection.
    refusals: list[Error] = []

    def work() -> T:
        try:
            return call(None if deadline is None else max(0, deadline - time.monotonic()))
        except Error as refusal:
            refusals.append(refusal)
            return cast(T, None)

    errand = attachment.runner(kind, lane).submit(work)
    try:
        try:
            turn_s = (timeout or 0) + _TURN_S
            while timeout is not None and not await _ends(errand, turn_s) and errand.cancel():
                errand = attachment.runner(("overdue", kind)).submit(work)
                await _ends(errand)
                if undo is not None and errand.result() is not None:
                    undo(errand.result())
                    errand, turn_s = attachment.runner(kind, lane).submit(work), min(2 * turn_s, _LONGEST_PAUSE_S)
            await _ends(errand)
        except asyncio.CancelledError:
            errand.abort()
            await _ends(errand)
            raise
        if refusals:
            raise refusals.pop()
        return errand.result()
    except BaseException:
        # After a second cancel or Ctrl-C the call may not have ended yet. Otherwise it is undone at once.
        errand.abort()
        errand.add_done_callback(lambda _: undo(errand.result()) if undo and errand.has_succeeded() else None)
        raise


async def run_or_overtake(
    attachment: Attachment, kind: Hashable, call: Callable[[float | None], T], timeout: float | None
) -> T:
    """Like `run`, for a write that may be let in before those ahead of it. While it queues, it polls out of turn."""
    deadline = time.monotonic() + (math.inf if timeout is None else _checks.seconds("a timeout", timeout))

    def work() -> T:
        return call(None if timeout is None else max(0, deadline - time.monotonic()))

    pause = _TURN_S
    while True:
        errand = attachment.runner(kind).submit(work)
        try:
            if await _ends(errand, min(pause, max(0, deadline - time.monotonic()))) or not errand.cancel():
                await _ends(errand)
                return errand.result()
        except asyncio.CancelledError:
            errand.abort()
            await _ends(errand)
            raise
        try:
            return await run(attachment, "overdue", lambda _: call(0))
        except StoreFull:
            if time.monotonic() >= deadline:
                raise
        pause = min(2 * pause, _LONGEST_PAUSE_S)


async def _ends(errand: Errand[T], timeout: float | None = None) -> bool:
    loop = asyncio.get_running_loop()
    ended = asyncio.Event()

    def tell_loop(_: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(ended.set)

    if not errand.done():
        errand.add_done_callback(tell_loop)
        alarm = None if timeout is None else loop.call_later(timeout, ended.set)
        try:
            await ended.wait()
        finally:
            if alarm is not None:
                alarm.cancel()
    return errand.done()
