"""Columns as they cross the network.

A large one goes whole through Ray's object store. But each object costs several round trips between the nodes, which is
most of the time for a column of a few megabytes; so smaller writes and batches travel inside the call and its answer.
"""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._core import Column

INLINE_BYTES = 8 << 20
# Ray moves any larger argument to the object store.
_SLICE_BYTES = 96 << 10

# A column's own head, the number of its parts, its sizes and its rows.
Head = tuple[bytes, int, bytes, int]


def split(columns: list[Column]) -> tuple[list[Head], list[Any]]:
    """What `Writer.prepare` returns, as heads and parts. Each part must be an argument of its own."""
    arrays = [_bytes_of(column.joined()) for column in columns]
    is_inline = sum(map(len, arrays)) <= INLINE_BYTES
    parts = [_slices_of(array) if is_inline else [array] for array in arrays]
    heads = [(column.head, len(own), column.sizes, column.rows) for column, own in zip(columns, parts, strict=True)]
    return heads, [part for own in parts for part in own]


def assemble(heads: list[Head], parts: Iterable[Any]) -> list[Column]:
    remaining = iter(parts)
    return [Column(head, list(islice(remaining, count)), sizes, rows) for head, count, sizes, rows in heads]


def _bytes_of(values: Any) -> NDArray[np.uint8]:
    return np.frombuffer(values if isinstance(values, bytes) else values.reshape(-1).view(np.uint8), np.uint8)


def _slices_of(array: NDArray[np.uint8]) -> list[Any]:
    return [array[start : start + _SLICE_BYTES].tobytes() for start in range(0, len(array), _SLICE_BYTES)]
