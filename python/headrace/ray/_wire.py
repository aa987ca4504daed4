"""Columns as they cross the network.

A large one goes whole through Ray's object store. But each object costs several round trips between the nodes, which is
most of the time for a column of a few megabytes; so smaller writes and batches travel inside the call and its answer.
"""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

INLINE_BYTES = 8 << 20
# Ray moves any larger argument to the object store.
_SLICE_BYTES = 96 << 10

# A column's own head, the number of its parts, its sizes and its rows.
Head = tuple[bytes, int, bytes, int]


def split(columns: list[Any]) -> tuple[list[Head], list[Any]]:
    """What `Writer.prepare` returns, as heads and parts. Each part must be an argument of its own."""
    arrays = [_joined(values) for _, values, *_ in columns]
    is_inline = sum(map(len, arrays)) <= INLINE_BYTES
    parts = [_slices_of(array) if is_inline else [array] for array in arrays]
    heads = [(head, len(own), sizes, rows) for (head, _, sizes, rows), own in zip(columns, parts, strict=True)]
    return heads, [part for own in parts for part in own]


def assemble(heads: list[Head], parts: Iterable[Any]) -> list[Any]:
    remaining = iter(parts)
    return [(head, list(islice(remaining, count)), sizes, rows) for head, count, sizes, rows in heads]


def _joined(values: Any) -> NDArray[np.uint8]:
    pieces = values if isinstance(values, list) else [values]
    flat = [piece if isinstance(piece, bytes) else piece.reshape(-1).view(np.uint8) for piece in pieces]
    return np.frombuffer(flat[0] if len(flat) == 1 else b"".join(flat), np.uint8)


def _slices_of(array: NDArray[np.uint8]) -> list[Any]:
    return [array[start : start + _SLICE_BYTES].tobytes() for start in range(0, len(array), _SLICE_BYTES)]
