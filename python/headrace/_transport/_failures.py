"""Tells the store of a thread, a pool's function or a task that has raised, while its process lives on."""

import contextlib
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Collection
from concurrent.futures import Future
from concurrent.futures.thread import _WorkItem
from typing import Any, Protocol, cast

from headrace import _core
from headrace._errors import Error, SampleGone, StoreFull, Timeout
from headrace._transport import _commands

_MAX_REASON_CHARS = 180
# A pool's function that ends in one of these is passing on the store's answer, and has not failed.
_ANSWERS = SampleGone, StoreFull, Timeout

_this_thread = threading.local()


class Listener(Protocol):
    def on_thread_error(self, error: BaseException) -> None: ...


def reason_of(error: BaseException | None) -> str | None:
    """Why a client's work is unfinished; None if this is a normal way to end."""
    if error is None or isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code):
        return None
    summary = traceback.format_exception_only(error)[0].strip()
    return summary[:_MAX_REASON_CHARS].encode(errors="replace").decode()


def watch_this_thread(listener: Listener) -> None:
    """Hooks the thread's own call of `threading.excepthook`, since programs replace that hook and do not chain it."""
    thread: Any = threading.current_thread()
    if not hasattr(_this_thread, "listeners"):
        _this_thread.listeners = weakref.WeakSet()
        thread._invoke_excepthook = _tell_listeners_after(thread._invoke_excepthook)
    _this_thread.listeners.add(listener)


def _tell_listeners_after(report: Callable[[threading.Thread], None]) -> Callable[[threading.Thread], None]:
    def invoke(thread: threading.Thread) -> None:
        error, listeners = sys.exc_info()[1], list(_this_thread.listeners)
        assert error is not None
        report(thread)
        for listener in listeners:
            listener.on_thread_error(error)

    return invoke


def watch_pooled_function(listener: Listener, then: Callable[[], None]) -> None:
    """If a `ThreadPoolExecutor` is running one on this thread. `then` is called here once the function has ended."""
    callee = None
    for frame, _ in traceback.walk_stack(sys._getframe(1)):
        if frame.f_code is _WorkItem.run.__code__:
            break
        callee = frame if frame.f_globals.get("__package__") != "concurrent.futures" else callee
    else:
        return
    future = frame.f_locals["self"].future
    if future.done():  # This is one of its callbacks.
        then()
        return
    # One call, as in `asyncio.to_thread(store.put, ...)`, is no worker: its error is its caller's.
    is_one_call = callee is not None and callee.f_globals.get("__package__") == "headrace"
    if not is_one_call:
        _tell_before_failure(future, weakref.ref(listener))
    future.add_done_callback(lambda _: then())


def _tell_before_failure(future: Any, listener: weakref.ref[Listener]) -> None:
    """Before, since whoever awaits the future adds frames of its own to the traceback."""
    same_future = weakref.ref(future)  # A cycle would keep its result, which may be a batch.
    earlier = vars(future).get("set_exception") or (lambda error: Future.set_exception(cast(Any, same_future()), error))

    def set_exception(error: BaseException) -> None:
        try:
            if not isinstance(error, _ANSWERS) and (living := listener()) is not None:
                living.on_thread_error(error)
        finally:
            earlier(error)

    future.set_exception = set_exception


def give_back_batches_in(error: BaseException, connections: Collection[_core.Connection]) -> None:
    """Those that only its traceback refers to, which may be kept for long. Each counts as a delivery."""
    for connection in connections:
        connection.is_failing = True
    try:
        traceback.clear_frames(error.__traceback__)
    finally:
        for connection in connections:
            connection.is_failing = False


def end_work(connection: _core.Connection, reason: str | None) -> None:
    """The client no longer counts as a worker or a writer. With a reason, it counts as lost."""
    with contextlib.suppress(Error):  # The store has ended, and nobody waits.
        connection.call(_commands.abort(reason or ""))
