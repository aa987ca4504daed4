"""Learns that this process is ending in failure, before Python waits for threads and children that may never end.

Python has no hook for a failing `sys.exit`, nor for a process that multiprocessing has started, so both are wrapped.
"""

import dis
import functools
import os
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from multiprocessing.util import is_exiting
from types import FrameType
from typing import Any

from headrace._transport._failures import reason_of

listeners: list[Callable[[BaseException], None]] = []

_plain_exit = sys.exit
_plain_bootstrap = vars(BaseProcess)["_bootstrap"]
_fatal: list[BaseException] = []
# The main thread's last `sys.exit`, which may yet be caught, with that thread's outermost frame.
_exits: list[tuple[Any, FrameType]] = []


def fatal_error() -> BaseException | None:
    """The exception that is ending the process, if one is."""
    if _fatal:
        return _fatal[0]
    if is_exiting() and (handled := sys.exc_info()[1]) is not None:
        return handled
    stack = _main_stack()
    for frame in stack:
        if frame.f_code is _plain_bootstrap.__code__:  # The child imported this module too late for the wrapper.
            status = frame.f_locals.get("exitcode")
            return SystemExit(status) if status else None
    for status, outermost in _exits:
        if outermost not in stack and not dis.opname[outermost.f_code.co_code[outermost.f_lasti]].startswith("RETURN"):
            return SystemExit(status)
    return None


def _main_stack() -> list[FrameType]:
    innermost = sys._current_frames().get(threading.main_thread().ident or 0)
    return [] if innermost is None else [frame for frame, _ in traceback.walk_stack(innermost)]


def _note(error: BaseException | None) -> None:
    if error is not None and reason_of(error) is not None and not _fatal:
        _fatal.append(error)
        for listener in listeners:
            listener(error)


def _on_shutdown() -> None:
    is_child = any(frame.f_code is _plain_bootstrap.__code__ for frame in _main_stack())
    uncaught = None if is_child or hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    _note(uncaught or fatal_error())


@functools.wraps(_plain_exit)
def _exit(status: Any = None, /) -> Any:
    if threading.current_thread() is threading.main_thread():
        _exits[:] = [(status, _main_stack()[-1])]
    _plain_exit(status)


def _bootstrap(process: Any, *arguments: Any, **options: Any) -> Any:
    plain_run = process.run

    def run() -> None:
        try:
            plain_run()
        except BaseException as error:
            _note(error)
            raise

    process.run = run
    return _plain_bootstrap(process, *arguments, **options)


sys.exit = _exit
BaseProcess._bootstrap = _bootstrap  # type: ignore[attr-defined]
# It runs before the hook that waits for thread pools, which `_failures` has imported and so registered earlier.
threading._register_atexit(_on_shutdown)  # type: ignore[attr-defined]
os.register_at_fork(after_in_child=_fatal.clear)
os.register_at_fork(after_in_child=_exits.clear)
