"""Threads that make calls for an event loop or a training loop, and whose waits can be ended from outside."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_this_thread = threading.local()


class Aborted(BaseException):
    """Ends an errand's wait, as KeyboardInterrupt would."""


class Errand(Future[T]):
    def __init__(self, work: Callable[[], T], nudge: Callable[[], None]) -> None:
        super().__init__()
        self.is_aborted = False
        self._work = work
        self._nudge = nudge

    def abort(self) -> None:
        """Ends the errand soon. It may still succeed."""
        self.is_aborted = True
        if not self.cancel() and not self.done():
            self._nudge()

    def has_succeeded(self) -> bool:
        """Waits for the errand to end."""
        return not self.cancelled() and self.exception() is None

    def run(self) -> None:
        if self.set_running_or_notify_cancel():
            try:
                self.set_result(self._run_abortably())
            except BaseException as error:
                self.set_exception(error)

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


def start_carrier(name: str, work: Callable[[], None]) -> None:
    """A thread without which a remote store's answers do not come."""

    def carry() -> None:
        _this_thread.is_carrier = True
        work()

    threading.Thread(target=carry, name=name, daemon=True).start()


def is_carrier() -> bool:
    return hasattr(_this_thread, "is_carrier")


def tidy(work: Callable[[], object]) -> None:
    """Garbage may be collected on a carrier, which must not wait for an answer."""
    if is_carrier():
        threading.Thread(target=work, name="headrace-tidy", daemon=True).start()
    else:
        work()


class Runner:
    """Runs errands in order on one thread. Unlike an executor's, the thread does not keep the process from exiting."""

    def __init__(self, nudge: Callable[[], None]) -> None:
        self._nudge = nudge
        self._errands: queue.SimpleQueue[Errand[Any] | None] = queue.SimpleQueue()
        self._unfinished: set[Future[Any]] = set()
        threading.Thread(target=self._serve, name="headrace-calls", daemon=True).start()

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
