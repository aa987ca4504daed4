"""What a reply says of its samples, other than their fields."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._layout import Fact, Manifest
from headrace._transport import _commands

_RUN_BYTES = _commands.ID_RUN.itemsize
_read_int = struct.Struct("<i").unpack_from
_read_column_head = struct.Struct("<ii").unpack_from

# A row of `Fact`.
_Fact = tuple[int, str, int]


def fact_in(manifest: bytes, fact: _Fact) -> Any:
    """A text, or an array that the caller owns; None if the manifest has no such column."""
    body, type_name = _body_of(manifest, fact), fact[1]
    if body is None:
        return None
    return str(body, "utf-8") if type_name == "text" else np.frombuffer(body, type_name).copy()


def fact_of_each_row(hold: _core.Hold, fact: _Fact) -> NDArray[Any]:
    _, type_name, absent = fact
    numbers: NDArray[Any] | None = fact_in(hold.manifest, fact)
    return np.full(hold.rows, absent, type_name) if numbers is None else numbers


def groups_of(hold: _core.Hold) -> NDArray[Any]:
    numbers, texts = fact_of_each_row(hold, Fact.GROUP), _body_of(hold.manifest, Fact.GROUP_TEXT)
    if texts is None:
        return numbers
    groups = numbers.astype(object)
    for row, text in enumerate(_texts_in(texts, hold.rows)):
        if text:
            groups[row] = text
    return groups


def partitions_of(hold: _core.Hold) -> list[str | None]:
    texts = _body_of(hold.manifest, Fact.ROW_PARTITION)
    if texts is None:
        return [fact_in(hold.manifest, Fact.PARTITION)] * hold.rows
    return [text or None for text in _texts_in(texts, hold.rows)]


def _texts_in(body: memoryview, rows: int) -> Iterator[str]:
    at = 0
    for _ in range(rows):
        (length,) = _read_int(body, at)
        at += 4 + length
        yield str(body[at - length : at], "utf-8")


def _body_of(manifest: bytes, fact: _Fact) -> memoryview | None:
    at = 12 + _RUN_BYTES * _read_int(manifest, 4)[0]
    while at < len(manifest):
        head, length = _read_column_head(manifest, at)
        at += Manifest.COLUMN_HEAD_BYTES + length
        if head & Manifest.TAG_MASK == fact[0]:
            return memoryview(manifest)[at - length : at]
    return None
