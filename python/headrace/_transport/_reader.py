"""Reads the columns that a take or a get has put a hold on, as its manifest describes them."""

import json
import math
import struct
from itertools import pairwise, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._layout import Manifest
from headrace._transport import _commands
from headrace._transport._description import Description
from headrace._values._dtypes import BYTE_TYPES, readable_dtype_of
from headrace._values._ragged import Ragged, Scattered
from headrace._values._spec import Field

_INT64 = np.dtype(np.int64)
_RUN_BYTES = _commands.ID_RUN.itemsize
_read_run_count = struct.Struct("<4xi").unpack_from
_read_column_head = struct.Struct("<ii").unpack_from
_read_offset = struct.Struct("<q").unpack_from
_HEAD_BYTES = Manifest.COLUMN_HEAD_BYTES

# A row of `Fact`.
_Fact = tuple[int, str, int]


def ids_in(reply: bytes, at: int) -> NDArray[np.int64]:
    return np.frombuffer(_core.expand_ids(reply, at), _INT64)


def fact_in(manifest: bytes, fact: _Fact) -> Any:
    """A text, or an array that the caller owns; None if the manifest has no such column."""
    tag, type_name, _ = fact
    at = 12 + _RUN_BYTES * _read_run_count(manifest)[0]
    while at < len(manifest):
        head, length = _read_column_head(manifest, at)
        at += _HEAD_BYTES + length
        if head & Manifest.TAG_MASK == tag:
            body = memoryview(manifest)[at - length : at]
            return str(body, "utf-8") if type_name == "text" else np.frombuffer(body, type_name).copy()
    return None


def fact_of_each_row(hold: _core.Hold, fact: _Fact) -> NDArray[Any]:
    _, type_name, absent = fact
    numbers: NDArray[Any] | None = fact_in(hold.manifest, fact)
    return np.full(hold.rows, absent, type_name) if numbers is None else numbers


class _Type:
    """A column's field and flags, with what reading it needs worked out once."""

    def __init__(self, field: Field, head: int) -> None:
        self.name = field.dtype
        self.is_packed = bool(head & Manifest.PACKED)
        self.is_chunk = bool(head & Manifest.CHUNKED)
        self.dtype = readable_dtype_of(field.dtype)
        self.shape: tuple[Any, ...] = (None,) if field.dtype in BYTE_TYPES else tuple(field.shape)
        if self.is_chunk:
            self.shape = (None, *self.shape[1:])
        self.varying = [axis for axis, size in enumerate(self.shape) if size is None]
        self.unit_bytes = self.dtype.itemsize * math.prod(size for size in self.shape if size is not None)
        self.every_length = struct.pack("<q", self.unit_bytes)

    def rows_of(self, sizes: NDArray[np.int32]) -> tuple[tuple[int, ...], NDArray[np.int64], NDArray[np.int64] | None]:
        """For a `Ragged`: the shape of one step, each row's steps, and each row's shape if the values are flat."""
        if self.varying == [0]:
            return self.shape[1:], sizes[:, 0].astype(np.int64), None
        shapes = np.tile(np.array([size or 0 for size in self.shape], np.int64), (len(sizes), 1))
        shapes[:, self.varying] = sizes
        return (), shapes.prod(axis=1), shapes


class Reader:
    def __init__(self, description: Description) -> None:
        self._description = description
        self._types: dict[int, _Type] = {}

    def column(self, hold: _core.Hold, index: int) -> Any:
        manifest, rows = hold.manifest, hold.rows
        end = 12 + _RUN_BYTES * _read_run_count(manifest)[0]
        left = index
        while left >= 0:
            head, length = _read_column_head(manifest, end)
            left, end = left - 1, end + _HEAD_BYTES + length
        at = end - length
        kind = self._types.get(head) or self._learn(hold, head)
        if not kind.varying:
            if kind.is_packed:
                data = hold.view(index, _read_offset(manifest, at)[0], rows * kind.unit_bytes)
            else:
                data = hold.gather(index, at, kind.every_length)
            return np.ndarray((rows, *kind.shape), kind.dtype, data)

        count = rows * len(kind.varying)
        sizes = np.frombuffer(manifest, "<i4", count, end - 4 * count).reshape(rows, len(kind.varying))
        lengths = sizes.prod(axis=1, dtype=np.int64) * kind.unit_bytes
        if kind.is_packed:
            data = hold.view(index, _read_offset(manifest, at)[0], int(lengths.sum()))
        elif kind.is_chunk and kind.name not in BYTE_TYPES:
            offsets = np.where(lengths > 0, np.frombuffer(manifest, _INT64, rows, at), 0)
            views = map(hold.view, repeat(index), offsets.tolist(), lengths.tolist())
            return Scattered(list(views), kind.dtype, *kind.rows_of(sizes))
        else:
            data = hold.gather(index, at, lengths.tobytes())
        if kind.name in BYTE_TYPES:
            return _as_list(kind, data, lengths)
        step_shape, steps, shapes = kind.rows_of(sizes)
        return Ragged._of(np.ndarray((steps.sum(), *step_shape), kind.dtype, data), steps, shapes)

    def _learn(self, hold: _core.Hold, head: int) -> _Type:
        field_id = head & Manifest.TAG_MASK
        if field_id not in self._description.types:
            self._description.refresh(hold.connection)
        field = self._description.types[field_id]
        return self._types.setdefault(head, _Type(field, head))


def _as_list(kind: _Type, data: Any, lengths: NDArray[np.int64]) -> list[Any]:
    memory = memoryview(data)
    values = (memory[start:end] for start, end in pairwise([0, *lengths.cumsum().tolist()]))
    if kind.name == "bytes":
        return list(map(bytes, values))
    texts = [str(value, "utf-8", "replace") for value in values]
    return texts if kind.name == "text" else list(map(json.loads, texts))
