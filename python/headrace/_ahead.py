"""Takes a loop's next batch on another thread, during the work on this one."""

import contextlib
import os
import queue
import sys
from collections.abc import Callable
from typing import Generic, TypeVar, cast

from headrace._batch import Batch, give_back
from headrace._transport._background import Errand, tidy

T = TypeVar("T")


class Lookahead(Generic[T]):
    """What it fetches is a batch, or is made from one. One that does not reach the loop goes back unseen."""

    def __init__(
        self, submit: Callable[[Callable[[], T | None]], Errand[T | None]], batch_of: Callable[[T], Batch]
    ) -> None:
        self._submit, self._batch_of = submit, batch_of
        self._errand: Errand[T | None] | None = None
        # Whether the loop wants the batch, once it has said. Not an Event, whose lock Ctrl-C could leave held.
        self._demand: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._is_poll = False
        self._pid = os.getpid()

    def begin(self, fetch: Callable[[], T | None], patience_s: float | None = None) -> None:
        """With a patience, the fetch is a poll, and its batch goes back unless it is asked for within that time."""
        self._is_poll = patience_s is not None
        demand = self._demand = queue.SimpleQueue()

        def fetch_and_keep() -> T | None:
            fetched = fetch()
            with contextlib.suppress(queue.Empty):
                if fetched is None or patience_s is None or demand.get(timeout=patience_s):
                    return fetched
            give_back(self._batch_of(cast(T, fetched)))
            return None

        self._errand = self._submit(fetch_and_keep)

    def is_busy(self) -> bool:
        """Whether a batch is on its way, or waiting."""
        errand = self._errand
        return errand is not None and (not errand.done() or self._unseen_in(errand) is not None)

    def result(self) -> T | None:
        self._demand.put(True)
        return None if self._errand is None else self._errand.result()

    def renewed(self) -> T | None:
        """After a step, the host checks the batch again. None if there was none, or it is no longer fit."""
        fetched = self.result()
        return fetched if fetched is not None and self._batch_of(fetched)._renew() else None

    def cancel(self) -> None:
        """Call it before the loop gives back its own batch, which might else be the one that this is lent."""
        self._demand.put(False)
        errand, self._errand = self._errand, None
        has_thread = self._pid == os.getpid() and not sys.is_finalizing()
        if errand is not None and has_thread:
            if self._is_poll:
                errand.cancel()  # An abort could cut short its giving back.
            else:
                errand.abort()
            tidy(lambda: give_back(self._unseen_in(errand)))

    def _unseen_in(self, errand: Errand[T | None]) -> Batch | None:
        fetched = errand.result() if errand.has_succeeded() else None
        batch = None if fetched is None else self._batch_of(fetched)
        return batch if batch is not None and batch._hold.is_lent() and not batch._hold.is_seen else None
