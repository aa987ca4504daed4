"""Reads the columns that a take or a get has put a hold on, as its manifest describes them."""

import math
import struct
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._errors import BadInput
from headrace._layout import TYPES, VARIES, Catalog, Manifest, Mark
from headrace._values import _nesting
from headrace._values._dtypes import BYTE_TYPES, readable_dtype_of
from headrace._values._encodings import Strings
from headrace._values._nulls import Nullable, Untyped
from headrace._values._ragged import Ragged, Scattered

# For each field that was asked for, its place in the manifest.
Places = Mapping[str, int]


class _Type:
    """A column's type and flags, with what reading it needs worked out once."""

    def __init__(self, encoded: bytes) -> None:
        head, code, _, *sizes = struct.unpack(f"<{len(encoded) // 4}i", encoded)
        self.name = TYPES[code - 1]
        self.is_keys = head & Manifest.TAG_MASK == Catalog.KEY_FIELD
        self.has_windows = bool(head & Manifest.WINDOWED)
        self.dtype = readable_dtype_of(self.name)
        self.shape: tuple[Any, ...] = tuple(None if size == VARIES else size for size in sizes)
        self.varying = [axis for axis, size in enumerate(self.shape) if size is None]
        has_bytes = self.name not in {"null", "nested"}
        self.unit_bytes = has_bytes * self.dtype.itemsize * math.prod(size for size in self.shape if size is not None)
        self.is_plain = has_bytes and not (self.varying or self.name in BYTE_TYPES or head & Manifest.MARKED)


class _Types(dict[bytes, _Type]):
    def __missing__(self, encoded: bytes) -> _Type:
        return self.setdefault(encoded, _Type(encoded))


def as_shown(_: str, column: Any) -> Any:
    if isinstance(column, Strings):
        return column.decoded()
    if isinstance(column, Untyped):
        return [None] * column.rows
    return column.shown() if isinstance(column, Nullable) else column


class Reader:
    def __init__(self) -> None:
        self._types = _Types()

    def field(self, hold: _core.Hold, asked: Places, name: str, finish: Callable[[str, Any], Any] = as_shown) -> Any:
        """`finish` gets each leaf's name, and an array, a `Ragged`, `Strings`, a `Nullable` or an `Untyped`."""
        index = asked.get(name)
        if index is None:
            index = self.place_of(hold, asked, name)
        kind = self._types[_core.column_type(hold.manifest, index)]
        if kind.has_windows and kind.name != "nested":
            return finish(name, _read_windows(hold, index, kind))
        if kind.is_plain:
            array = np.ndarray((hold.rows, *kind.shape), kind.dtype, hold.values(index, kind.unit_bytes))
            return array if finish is as_shown else finish(name, array)
        if kind.name != "nested":
            return finish(name, _read(hold, index, kind, hold.rows))
        if hold.rows > 0 and not kind.has_windows and not self.present(hold, asked, name).any():
            return finish(name, Untyped(hold.rows))
        places = self.places(hold, asked)
        branches = {each for each, place in places.items() if self._type_at(hold, place).name == "nested"}
        leaves = (each for each in places if _nesting.parent_of(each, branches) == name)
        return {leaf[len(name) + 1 :]: self.field(hold, places, leaf, finish) for leaf in leaves}

    def present(self, hold: _core.Hold, asked: Places, name: str) -> NDArray[np.bool_]:
        index = self.place_of(hold, asked, name)
        _, marks, _ = _core.column_parts(hold.manifest, index)
        steps, inside = _core.column_window(hold.manifest, index)
        if inside is None:
            return np.ones(hold.rows, bool) if marks is None else _present(marks)
        present = np.frombuffer(inside, bool) & (marks is None or _present(marks))
        return np.asarray(present).reshape(-1, steps)

    def keys(self, hold: _core.Hold) -> Any:
        """None if no row has one."""
        index = hold.column_count - 1
        kind = self._type_at(hold, index)
        return _read(hold, index, kind, hold.rows).decoded() if kind.is_keys else None

    def places(self, hold: _core.Hold, asked: Places) -> dict[str, int]:
        """Those of the fields that were asked for, and of their leaves."""
        others = range(len(asked), hold.column_count)
        return {**asked, **{name: index for index in others if (name := _core.column_parts(hold.manifest, index)[0])}}

    def place_of(self, hold: _core.Hold, asked: Places, name: str) -> int:
        places = asked if name in asked else self.places(hold, asked)
        if name not in places:
            raise BadInput(f"`{name}` is not among this consumer's inputs: {list(places)}")
        return places[name]

    def _type_at(self, hold: _core.Hold, index: int) -> _Type:
        return self._types[_core.column_type(hold.manifest, index)]


def _read_windows(hold: _core.Hold, index: int, kind: _Type) -> Any:
    """An array if it can be one, and otherwise a list of steps for each row."""
    steps, _ = _core.column_window(hold.manifest, index)
    if kind.is_plain:
        return np.ndarray((hold.rows, steps, *kind.shape), kind.dtype, hold.values(index, kind.unit_bytes))
    column = _read(hold, index, kind, hold.rows * steps)
    if isinstance(column, np.ndarray):
        return column.reshape(hold.rows, steps, *kind.shape)
    values = list(as_shown("", column))
    if isinstance(column, Nullable):
        values = [value if is_present else None for value, is_present in zip(values, column.present, strict=True)]
    return [values[start : start + steps] for start in range(0, len(values), steps)]


def _read(hold: _core.Hold, index: int, kind: _Type, rows: int) -> Any:
    data = hold.values(index, kind.unit_bytes)
    _, marks, size_bytes = _core.column_parts(hold.manifest, index)
    sizes = np.frombuffer(size_bytes, "<i4")
    if kind.name in BYTE_TYPES:
        return Strings(kind.name, _joined(data), sizes, marks, None if marks is None else _present(marks))
    if kind.name == "null" and not kind.shape:
        return Untyped(rows)
    if marks is None:
        return _as_ragged(kind, data, sizes.reshape(rows, len(kind.varying)))
    present, data = _present(marks), _joined(data)
    sizes = sizes.reshape(rows, len(kind.varying))
    if Mark.EARLIER in marks:
        data = _widened(data, marks, present * sizes.prod(axis=1, dtype=np.int64) * (kind.unit_bytes // 8))
    values = (
        _as_ragged(kind, data, sizes) if kind.varying else np.ndarray((present.sum(), *kind.shape), kind.dtype, data)
    )
    return values if present.all() else Nullable(values, present)


def _joined(data: Any) -> Any:
    return b"".join(data) if isinstance(data, list) else data


def _present(marks: bytes) -> NDArray[np.bool_]:
    codes = np.frombuffer(marks, np.uint8)
    present: NDArray[np.bool_] = (codes != Mark.ABSENT) & (codes != Mark.NULL)
    return present


def _widened(data: Any, marks: bytes, elements: NDArray[np.int64]) -> bytes:
    """Converts the rows that were written while a float64 field was still int64."""
    is_integer = np.repeat(np.frombuffer(marks, np.uint8) == Mark.EARLIER, elements)
    floats = np.frombuffer(data, np.float64).copy()
    floats[is_integer] = np.frombuffer(data, np.int64)[is_integer]
    return bytes(floats)


def _as_ragged(kind: _Type, data: Any, sizes: NDArray[np.int32]) -> Ragged:
    if kind.varying == [0]:
        step_shape, steps, shapes = kind.shape[1:], sizes[:, 0].astype(np.int64), None
    else:
        shapes = np.tile(np.array([size or 0 for size in kind.shape], np.int64), (len(sizes), 1))
        shapes[:, kind.varying] = sizes
        step_shape, steps = (), shapes.prod(axis=1)
    layout = None if shapes is None else (kind.shape, shapes)
    if isinstance(data, list):
        return Scattered(data, kind.dtype, step_shape, steps, layout)
    return Ragged._of(np.ndarray((steps.sum(), *step_shape), kind.dtype, data), steps, layout)
