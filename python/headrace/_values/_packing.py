"""Cuts a batch's rows into minibatches. The Java client does the same, and `minibatches.jsonl` holds both to it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]


class Packing(NamedTuple):
    """The limits of a part.

    Under ranks, `bounds` are lengths that every rank knows, and that no share's, longest first, exceed in number or
    in size. So every share fits in as many parts as they do.
    """

    size: int
    max_tokens: int
    bounds: NDArray[np.int64] | None

    def cut(self, order: Rows, lengths: NDArray[np.int64]) -> list[Rows]:
        """Keeps to the order, unless that would take more parts than the other ranks make."""
        if self.bounds is None:
            return self._split(order, lengths[order], 0)
        count = len(self._starts(self.bounds, 0))
        parts = self._split(order, lengths[order], count)
        if len(parts) > count:
            places = np.argsort(-lengths[order], kind="stable")
            # A row that was amended after its step was cut may have outgrown its bound.
            longest_first = np.minimum(lengths[order[places]], self.bounds[: len(order)])
            parts = [order[each] for each in sorted(self._split(places, longest_first, count), key=np.min)]
        return parts + [order[:0]] * (count - len(parts))

    def _split(self, rows: Rows, lengths: NDArray[np.int64], least: int) -> list[Rows]:
        return [rows[start:end] for start, end in pairwise([*self._starts(lengths, least), len(rows)])]

    def _starts(self, lengths: NDArray[np.int64], least: int) -> list[int]:
        """The last rows come alone, if there would otherwise be fewer parts than `least`."""
        starts: list[int] = []
        tokens = 0
        for row, length in enumerate(lengths.tolist()):
            tokens += length
            is_full = not starts or row - starts[-1] == self.size or tokens > self.max_tokens
            if is_full or len(lengths) - row <= least - len(starts):
                starts.append(row)
                tokens = length
        return starts
