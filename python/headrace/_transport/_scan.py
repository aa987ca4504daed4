"""One pass over the samples that are live when it begins: it lists and sorts them, and then gets a page at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._layout import Command, Fact
from headrace._transport import _commands
from headrace._transport._facts import fact_in
from headrace._transport._wire import Decoder

_LISTED_RUN = np.dtype([("birth", "<i8"), *_commands.ID_RUN.descr])


class Cursor:
    def __init__(
        self, call: Callable[[bytes], Any], fields: Sequence[str], partition: str | None, lacking: Sequence[str]
    ) -> None:
        self._call, self._fields, self._lacking = call, fields, lacking
        self._runs = self._list(partition)
        self._ends = np.cumsum(self._runs["count"], dtype=np.int64)
        self._total = int(self._runs["count"].sum(dtype=np.int64))
        self._passed = 0
        call(_commands.page(self._runs[:0], fields, lacking)).release()  # So that a misspelled field is refused now.

    def next_page(self) -> _core.Hold | None:
        """None at the end. A page is never empty."""
        while self._passed < self._total:
            hold: _core.Hold = self._call(_commands.page(self._next_runs(), self._fields, self._lacking))
            self._passed += int(fact_in(hold.manifest, Fact.PASSED)[0])
            if hold.rows > 0:
                return hold
        return None

    def _list(self, partition: str | None) -> NDArray[Any]:
        slot, parts = 0, []
        while slot >= 0:
            reply = self._call(_commands.listing(slot, partition, self._lacking))
            slot = Decoder(reply).int32()
            parts.append(reply[4:])
        listed = np.frombuffer(b"".join(parts), _LISTED_RUN)
        order = np.lexsort((listed["first"], listed["birth"]))
        runs = np.empty(len(listed), _commands.ID_RUN)
        runs["first"], runs["count"] = listed["first"][order], listed["count"][order]
        return runs

    def _next_runs(self) -> NDArray[Any]:
        start, stop = self._passed, min(self._passed + Command.PAGE_ROWS, self._total)
        first, last = self._ends.searchsorted((start + 1, stop))
        runs: NDArray[Any] = self._runs[first : last + 1].copy()
        ids, counts = runs["first"], runs["count"]
        passed = start - (self._ends[first] - counts[0])
        ids[0] += passed
        counts[0] -= passed
        counts[-1] -= self._ends[last] - stop
        return runs
