"""Tells the store of a thread or a task that has raised, while its process lives on."""

import contextlib
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Collection
from typing import Any, Protocol

from headrace import _core
from headrace._errors import Error
from headrace._transport import _commands

_MAX_REASON_CHARS = 180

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
        error, listeners = sys.exception(), list(_this_thread.listeners)
        assert error is not None
        report(thread)
        for listener in listeners:
            listener.on_thread_error(error)

    return invoke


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
