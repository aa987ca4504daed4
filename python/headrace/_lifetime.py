"""Ties a store's attachment, and its host if this process created it, to the process."""

import contextlib
import os
import threading
import traceback
import weakref
from multiprocessing.util import Finalize, register_after_fork
from typing import Protocol

from headrace import _exits
from headrace._errors import BadInput, Error
from headrace._place import Place
from headrace._transport._attachment import Attachment
from headrace._transport._background import tidy
from headrace._transport._failures import reason_of

ATTACH_TIMEOUT_S = 30
# Below zero, a finalizer runs after multiprocessing has waited for the children, which may be using the store.
_EXIT_PRIORITY = -1
_LAST_ATTACH_TIMEOUT_S = 2

_lifetimes: weakref.WeakSet["Lifetime"] = weakref.WeakSet()


def _forget_parents_stores() -> None:
    for lifetime in _lifetimes:
        lifetime.forget()


os.register_at_fork(after_in_child=_forget_parents_stores)


def _fail_jobs(error: BaseException | None) -> None:
    for lifetime in list(_lifetimes):
        lifetime.fail_job(error)


_exits.listeners.append(_fail_jobs)


class Host(Protocol):
    def fail(self, reason: str) -> None: ...
    def close(self, *, drain: bool) -> None: ...


class Lifetime:
    """A copy made by a fork or by pickling attaches when it is first used, and never owns the host."""

    def __init__(self, place: Place, host: Host | None = None) -> None:
        self.place = place
        self.attachment: Attachment | None = None
        self.owner_id: int | None = None
        self._host = host
        self._is_closed = False
        self._lock = threading.RLock()
        self._finalizer: Finalize | None = None
        _lifetimes.add(self)

    def attach(self, owner: object, timeout_s: float = ATTACH_TIMEOUT_S) -> Attachment:
        """It is closed at exit; and before that when `owner` is collected, unless this process is the creator."""
        with self._lock:
            if self._is_closed:
                raise BadInput("the store is closed")
            if self.attachment is None:
                self.attachment = self.place.attach(timeout_s)
                self.place = self.place.as_seen_by(self.attachment)
                # Unlike atexit's, this also runs in a process that multiprocessing has forked.
                self._finalizer = Finalize(None if self._host else owner, self._finalize, exitpriority=_EXIT_PRIORITY)
            return self.attachment

    def fail_job(self, error: BaseException | None) -> None:
        """If this process is the creator, and the error is one."""
        host, reason = self._host, reason_of(error)
        if host is not None and reason is not None:
            host.fail(f"its creator raised {reason}")

    def close(self, error: BaseException | None, *, drain: bool = True) -> None:
        """Leaving through an error tells the store that this process's work is unfinished."""
        with self._lock:
            self.fail_job(error)
            self._is_closed = True
            attachment, host, finalizer = self.attachment, self._host, self._finalizer
            self.attachment = self._host = self._finalizer = None
            if finalizer is not None:
                finalizer.cancel()
            try:
                if attachment is not None:
                    attachment.close(reason_of(error))
            finally:
                if host is not None:
                    host.close(drain=drain and reason_of(error) is None)

    def abort_if_unused(self, error: BaseException) -> None:
        if self.attachment is None:
            with contextlib.suppress(Error):
                self.attach(self, _LAST_ATTACH_TIMEOUT_S)
            self.close(error)

    def forget(self) -> None:
        self.attachment = self._host = self._finalizer = None
        self._lock = threading.RLock()

    def _finalize(self) -> None:
        error = _exits.fatal_error()
        tidy(lambda: self.close(error))


def _on_exit() -> None:
    """A child that dies before its first call is lost to the stores that its code names, not to all it inherited."""
    error = _exits.fatal_error()
    if error is None or reason_of(error) is None:
        return
    _fail_jobs(error)
    named: set[int] = set()
    for frame, _ in traceback.walk_tb(error.__traceback__):
        named.update(map(id, [*frame.f_locals.values(), *map(frame.f_globals.get, frame.f_code.co_names)]))
    for lifetime in list(_lifetimes):
        if lifetime.owner_id in named:
            lifetime.abort_if_unused(error)


def _watch_exit(_: object = None) -> None:
    Finalize(None, _on_exit, exitpriority=0)


_watch_exit()
register_after_fork(Lifetime, _watch_exit)  # A forked child starts with no finalizers.
