"""Reads the columns that a take or a get has put a hold on, as its manifest describes them."""

import json
import math
import struct
from collections.abc import Set
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._layout import Command
from headrace._transport import _commands
from headrace._transport._files import StoreFiles
from headrace._values._dtypes import BYTE_TYPES, readable_dtype_of
from headrace._values._ragged import Ragged, Scattered
from headrace._values._spec import Field

_INT64 = np.dtype(np.int64)
_RUN_BYTES = _commands.ID_RUN.itemsize
_read_run_count = struct.Struct("<4xi").unpack_from
_read_column_head = struct.Struct("<iiq").unpack_from
_read_labels_head = struct.Struct("<qi").unpack_from
_read_count = struct.Struct("<i").unpack_from


def ids_in(reply: bytes, at: int) -> NDArray[np.int64]:
    return np.frombuffer(_core.expand_ids(reply, at), _INT64)


class Labels(NamedTuple):
    step: int | None
    partition: str | None
    groups: NDArray[np.int64]
    versions: NDArray[np.int64]


class _Type:
    """A field, with what reading it needs worked out once."""

    def __init__(self, field: Field, *, is_chunk: bool) -> None:
        self.name = field.dtype
        self.is_chunk = is_chunk
        self.dtype = readable_dtype_of(field.dtype)
        self.shape: tuple[Any, ...] = (None,) if field.dtype in BYTE_TYPES else tuple(field.shape)
        if is_chunk:
            self.shape = (None, *self.shape[1:])
        self.varying = [axis for axis, size in enumerate(self.shape) if size is None]
        self.unit_bytes = self.dtype.itemsize * math.prod(size for size in self.shape if size is not None)
        self.size_bytes = 4 * len(self.varying)
        self.every_length = struct.pack("<q", self.unit_bytes)

    def rows_of(self, sizes: NDArray[np.int32]) -> tuple[tuple[int, ...], NDArray[np.int64], NDArray[np.int64] | None]:
        """For a `Ragged`: the shape of one step, each row's steps, and each row's shape if the values are flat."""
        if self.varying == [0]:
            return self.shape[1:], sizes[:, 0].astype(np.int64), None
        shapes = np.tile(np.array([size or 0 for size in self.shape], np.int64), (len(sizes), 1))
        shapes[:, self.varying] = sizes
        return (), shapes.prod(axis=1), shapes


class Reader:
    """A consumer has its own, since its options shape its manifests."""

    def __init__(self, files: StoreFiles, chunk_fields: Set[int] = frozenset(), *, is_random: bool = False) -> None:
        self._files = files
        self._chunk_fields = chunk_fields
        self._is_random = is_random
        self._types: dict[int, _Type] = {}

    def column(self, hold: _core.Hold, index: int) -> Any:
        manifest, rows = hold.manifest, hold.rows
        at = 12 + _RUN_BYTES * _read_run_count(manifest)[0]
        while True:
            field_id, is_packed, offset = _read_column_head(manifest, at)
            kind = self._types.get(field_id) or self._learn(field_id)
            sizes_at = at + 8 + 8 * (1 if is_packed else rows)
            if index == 0:
                break
            index, at = index - 1, sizes_at + rows * kind.size_bytes
        if not kind.varying:
            data = hold.view(offset, rows * kind.unit_bytes) if is_packed else hold.gather(at + 8, kind.every_length)
            return np.ndarray((rows, *kind.shape), kind.dtype, data)

        sizes = np.frombuffer(manifest, "<i4", rows * len(kind.varying), sizes_at).reshape(rows, len(kind.varying))
        lengths = sizes.prod(axis=1, dtype=np.int64) * kind.unit_bytes
        if is_packed:
            data = hold.view(offset, int(lengths.sum()))
        elif kind.is_chunk and kind.name not in BYTE_TYPES:
            offsets = np.where(lengths > 0, np.frombuffer(manifest, _INT64, rows, at + 8), 0)
            return Scattered(list(map(hold.view, offsets.tolist(), lengths.tolist())), kind.dtype, *kind.rows_of(sizes))
        else:
            data = hold.gather(at + 8, lengths.tobytes())
        if kind.name in BYTE_TYPES:
            return _as_list(kind, data, lengths)
        step_shape, steps, shapes = kind.rows_of(sizes)
        return Ragged._of(np.ndarray((steps.sum(), *step_shape), kind.dtype, data), steps, shapes)

    def labels(self, hold: _core.Hold) -> Labels:
        manifest, rows = hold.manifest, hold.rows
        at = 12 + _RUN_BYTES * _read_run_count(manifest)[0]
        for _ in range(hold.column_count):
            field_id, is_packed, _ = _read_column_head(manifest, at)
            kind = self._types.get(field_id) or self._learn(field_id)
            at += 8 + 8 * (1 if is_packed else rows) + rows * kind.size_bytes
        if at == len(manifest):
            return Labels(None, None, np.full(rows, -1, _INT64), np.full(rows, -1, _INT64))
        step, name_bytes = _read_labels_head(manifest, at)
        groups_at = at + 12 + name_bytes
        groups, versions_at = _label_column(manifest, groups_at, rows)
        versions, _ = _label_column(manifest, versions_at, rows)
        partition = manifest[at + 12 : groups_at].decode()
        return Labels(None if step == Command.NO_STEP else step, partition or None, groups, versions)

    def probabilities(self, hold: _core.Hold) -> NDArray[np.float64] | None:
        if not self._is_random:
            return None
        from_end = hold.rows * (8 + 4 * bool(self._chunk_fields)) + 4
        return np.frombuffer(hold.manifest, np.float64, hold.rows, len(hold.manifest) - from_end).copy()

    def starts(self, hold: _core.Hold) -> NDArray[np.int64] | None:
        if not self._chunk_fields:
            return None
        return np.frombuffer(hold.manifest, np.int32, hold.rows, len(hold.manifest) - 4 * hold.rows).astype(_INT64)

    def _learn(self, field_id: int) -> _Type:
        field = self._files.field(field_id)
        assert field is not None, "a sample has the field"
        return self._types.setdefault(field_id, _Type(field, is_chunk=field_id in self._chunk_fields))


def _label_column(manifest: bytes, at: int, rows: int) -> tuple[NDArray[np.int64], int]:
    """The labels, and where they end."""
    (count,) = _read_count(manifest, at)
    labels = ~np.frombuffer(manifest, _INT64, count, at + 4) if count else np.full(rows, -1, _INT64)
    return labels, at + 4 + 8 * count


def _as_list(kind: _Type, data: Any, lengths: NDArray[np.int64]) -> list[Any]:
    memory = memoryview(data)
    values = (memory[start:end] for start, end in pairwise([0, *lengths.cumsum().tolist()]))
    if kind.name == "bytes":
        return list(map(bytes, values))
    texts = [str(value, "utf-8", "replace") for value in values]
    return texts if kind.name == "text" else list(map(json.loads, texts))
