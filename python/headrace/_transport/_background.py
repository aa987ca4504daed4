"""Threads that make calls for an event loop or a training loop, and whose waits can be ended from outside."""

import _thread
import logging
import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_LOG = logging.getLogger("headrace")
_this_thread = threading.local()


class Aborted(BaseException):
    """Ends an errand's wait, as KeyboardInterrupt would."""


class Errand(Generic[T]):
    """Like a `Future`, whose locks Ctrl-C could leave held. Each step here is atomic."""

    def __init__(self, work: Callable[[], T], nudge: Callable[[], None]) -> None:
        self.is_aborted = False
        self._work = work
        self._nudge = nudge
        self._fate: dict[str, bool] = {}  # The first to say whether it is cancelled decides.
        self._has_run = False
        self._error: BaseException | None = None
        self._callbacks: deque[Callable[[Errand[T]], object]] = deque()
        self._unfinished = threading.Lock()
        self._unfinished.acquire()

    def cancel(self) -> bool:
        """Returns whether it will never begin."""
        if self._fate.setdefault("is_cancelled", True):
            self._call_back()
        return self._fate["is_cancelled"]

    def abort(self) -> None:
        """Ends the errand soon. It may still succeed."""
        self.is_aborted = True
        if not self.cancel() and not self.done():
            self._nudge()

    def done(self) -> bool:
        return self._has_run or self._fate.get("is_cancelled", False)

    def add_done_callback(self, callback: Callable[["Errand[T]"], object]) -> None:
        self._callbacks.append(callback)
        if self.done():
            self._call_back()

    def has_succeeded(self) -> bool:
        """Waits for the errand to end."""
        if not self.done():
            with self._unfinished:
                pass
        return self._has_run and self._error is None

    def result(self) -> T:
        if not self.has_succeeded():
            raise self._error or Aborted
        return self._result

    def run(self) -> None:
        if not self._fate.setdefault("is_cancelled", False):
            try:
                self._result = self._run_abortably()
            except BaseException as error:
                self._error = error
            self._has_run = True
        self._unfinished.release()
        self._call_back()

    def _call_back(self) -> None:
        while True:
            try:
                callback = self._callbacks.popleft()
            except IndexError:
                return
            try:
                callback(self)
            except Exception:
                _LOG.exception("what was to follow a call in the background has failed")

    def _run_abortably(self) -> T:
        _this_thread.errand = self
        try:
            return self._work()
        finally:
            _this_thread.errand = None


def raise_if_aborted() -> None:
    errand = getattr(_this_thread, "errand", None)
    if errand is not None and errand.is_aborted:
        raise Aborted


def start_thread(name: str, work: Callable[[], object]) -> None:
    """From another thread, since Ctrl-C in `Thread.start` can turn into a RuntimeError."""
    _thread.start_new_thread(threading.Thread(target=work, name=name, daemon=True).start, ())


def start_carrier(name: str, work: Callable[[], None]) -> None:
    """A thread without which a remote store's answers do not come."""

    def carry() -> None:
        _this_thread.is_carrier = True
        work()

    start_thread(name, carry)


def is_carrier() -> bool:
    return hasattr(_this_thread, "is_carrier")


def tidy(work: Callable[[], object]) -> None:
    """Garbage may be collected on a carrier, which must not wait for an answer."""
    if is_carrier():
        start_thread("headrace-tidy", work)
    else:
        work()


class Runner:
    """Runs errands in order on one thread. Unlike an executor's, the thread does not keep the process from exiting."""

    def __init__(self, nudge: Callable[[], None]) -> None:
        self._nudge = nudge
        self._errands: queue.SimpleQueue[Errand[Any] | None] = queue.SimpleQueue()
        self._unfinished: set[Errand[Any]] = set()
        start_thread("headrace-calls", self._serve)

    def submit(self, work: Callable[[], T]) -> Errand[T]:
        errand = Errand(work, self._nudge)
        self._unfinished.add(errand)
        errand.add_done_callback(self._unfinished.discard)
        self._errands.put(errand)
        return errand

    def is_idle(self) -> bool:
        return not self._unfinished

    def close(self) -> None:
        self._errands.put(None)

    def _serve(self) -> None:
        for errand in iter(self._errands.get, None):
            errand.run()
            del errand  # It refers to the call's values and result.
