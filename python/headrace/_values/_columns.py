"""Turns what a user gives for one field into a column: its type, and its values ready to be laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import Command, Limits
from headrace._values import _checks, _encodings, _jagged, _nesting, _nulls, _rows, _tables, _tensors
from headrace._values._dtypes import dtype_of
from headrace._values._ragged import Ragged
from headrace._values._spec import Field

NESTED = Field("nested")
_NULL = Field("null")
_EMPTY_LISTS = Field("null", [None])
_TEXT, _BYTES, _JSON, _OBJECT = map(Field, ("text", "bytes", "json", "object"))


@dataclass
class Column:
    field: Field
    rows: int
    pieces: list[NDArray[Any]] | list[bytes]
    total_bytes: int = 0
    sizes: bytes = b""
    # The flags of `Command` that say how the type may widen.
    looseness: int = 0
    # None if no row is null.
    present: NDArray[np.bool_] | None = None
    # The same numbers, if some were floats that have been cast to the field's int64.
    floats: NDArray[np.float64] | None = None

    def as_floats(self) -> "Column | None":
        """What to write instead if the field can still become float64."""
        if self.floats is None:
            return None
        field, looseness = Field("float64", self.field.shape), self.looseness & Command.LOOSE_SHAPE
        return replace(self, field=field, pieces=[self.floats], looseness=looseness, floats=None)

    def buffers(self) -> list[Any]:
        """The pieces, each in one stretch of memory and in the store's byte order."""
        return [
            piece if isinstance(piece, bytes) else np.ascontiguousarray(piece, piece.dtype.newbyteorder("<"))
            for piece in self.pieces
        ]

    def spread_over(self, present: NDArray[np.bool_] | None) -> "Column":
        """Puts nulls among the rows."""
        if present is not None:
            sizes = np.zeros((len(present), self.field.shape.count(None)), "<i4")
            sizes[present] = np.frombuffer(self.sizes, "<i4").reshape(self.rows, sizes.shape[1])
            self.rows, self.sizes, self.present = len(present), sizes.tobytes(), present
        return self


def column_of(values: Any, known: Field | None, *, is_declared: bool = False) -> Column:
    """The column has the known type if the values suit it. If not it has their own, which the host may refuse."""
    values = _unwrap(values)
    _checks.sample_count(len(values))
    if known in {_JSON, _OBJECT} and not isinstance(values, list):
        values = _as_rows(values, as_lists=is_declared and known == _JSON)
    if isinstance(values, list):
        return _of_list(values, known, is_declared)
    if isinstance(values, Ragged):
        return _of_ragged(values, known)
    array, present = _nulls.split_masked(values) if _nulls.is_masked(values) else (values, None)
    return _of_dense(array, known).spread_over(present)


def of_bytes(field: Field, values: list[bytes], present: NDArray[np.bool_] | None = None) -> Column:
    lengths = np.fromiter(map(len, values), np.int64, len(values))
    _require_within_limit(lengths.max(initial=0))
    return Column(field, len(values), values, int(lengths.sum()), lengths.astype("<i4").tobytes(), present=present)


def _unwrap(values: Any) -> Ragged | NDArray[Any] | list[Any]:
    if not isinstance(values, list | np.ndarray):
        values = _tables.column_of(values)
    if isinstance(values, Ragged):
        return values
    if _tensors.is_tensor(values) and values.is_nested:
        return _jagged.rows_of(values)
    if _nesting.is_non_tensor(values):
        values = values.tolist()
    if isinstance(values, Sequence) and not isinstance(values, str | bytes | bytearray | memoryview):
        _checks.sample_count(len(values))
        return list(values)
    array = values if _nulls.is_masked(values) else _rows.as_array(values)
    if array is None or array.ndim == 0:
        raise BadInput(
            f"give an array or a list, with a value for each sample; this is one value, {_checks.kind_of(values)}"
        )
    return array.tolist() if array.dtype.kind in "OSUT" else array


def _as_rows(values: Ragged | NDArray[Any], *, as_lists: bool) -> list[Any]:
    return [row.tolist() for row in values] if as_lists else list(values)


def _of_list(rows: list[Any], known: Field | None, is_declared: bool) -> Column:
    kinds = set(map(type, rows))
    if (plain := _nulls.as_none(rows, kinds)) is not rows:
        rows, kinds = plain, set(map(type, plain))
    present = _nulls.present_in(rows, kinds)
    kinds.discard(NoneType)
    if not kinds:
        return Column(_NULL, 0, []).spread_over(present)
    if known == NESTED:
        raise BadInput("it is nested, and so is written leaf by leaf: give a dict of columns, and not a list of rows")
    if known == _OBJECT:
        return of_bytes(_OBJECT, _encodings.objects(rows), present)
    if known == _JSON:
        return of_bytes(_JSON, _encodings.declared_json(rows), present) if is_declared else _of_any(rows, present)
    if all(issubclass(kind, str) for kind in kinds):
        return of_bytes(_TEXT, _encodings.texts(rows), present)
    if all(issubclass(kind, bytes | bytearray | memoryview) for kind in kinds):
        return of_bytes(_BYTES, _encodings.byte_strings(rows), present)
    values = rows if present is None else list(compress(rows, present))
    fixed = None if known is None or known.dtype == "null" else known
    if fixed is None and kinds == {list} and not any(values):
        return Column(_EMPTY_LISTS, len(values), [], sizes=bytes(4 * len(values))).spread_over(present)
    try:
        return _of_numbers(values, fixed, is_declared).spread_over(present)
    except _rows.Irregular as cause:
        if fixed is not None:
            raise BadInput(f'it is {fixed}, and {cause}; for any values, declare it as Field("object")') from None
    return _of_any(rows, present)


def _of_any(rows: list[Any], present: NDArray[np.bool_] | None) -> Column:
    encoded = _encodings.plain_json(rows)
    return of_bytes(_JSON, encoded, present) if encoded else of_bytes(_OBJECT, _encodings.objects(rows), present)


def _of_numbers(values: list[Any], known: Field | None, is_declared: bool) -> Column:
    arrays = _rows.arrays_of(values, known, is_declared=is_declared)
    is_suited = _suits(known, arrays.type_name, arrays.shapes)
    field = known if known is not None and is_suited else _own_field(arrays.type_name, arrays.shapes)
    column = _of_arrays(field, arrays.pieces, arrays.shapes)
    column.looseness, column.floats = Command.LOOSE_NUMBERS * arrays.could_be_floats, arrays.floats
    if field.shape and not is_suited:
        column.looseness |= Command.LOOSE_SHAPE
    return column


def _of_ragged(ragged: Ragged, known: Field | None) -> Column:
    array, shapes = ragged._used_values(), ragged._row_shapes()
    # The store would take whatever follows the values in its memory for the rest of them.
    if shapes.min(initial=0) < 0 or shapes.prod(axis=1).sum() != array.size:
        raise BadInput("this Ragged's values or offsets have been changed, and no longer agree")
    name = _rows.type_name(array)
    field = known if known is not None and _suits(known, name, shapes) else Field(name, ragged._row_shape())
    return _of_arrays(field, [array], shapes)


def _of_dense(array: NDArray[Any], known: Field | None) -> Column:
    own = Field(_rows.type_name(array), array.shape[1:])
    _require_within_limit(array[:1].nbytes)
    if known == _EMPTY_LISTS and own.shape:
        known = Field(own.dtype, (None, *own.shape[1:]))
    if known is not None and None in known.shape:
        shapes = np.broadcast_to(np.array(own.shape, np.int64), (len(array), len(own.shape)))
        if _suits(known, own.dtype, shapes):
            return _of_arrays(known, [array], shapes)
    return Column(own, len(array), [array], array.nbytes)


def _of_arrays(field: Field, pieces: list[NDArray[Any]], shapes: NDArray[np.int64]) -> Column:
    value_bytes = shapes.prod(axis=1) * dtype_of(field.dtype).itemsize
    _require_within_limit(value_bytes.max(initial=0))
    if shapes.max(initial=0) > _checks.INT32_MAX:
        raise BadInput(f"a dimension can be at most {_checks.INT32_MAX}")
    sizes = shapes[:, [axis for axis, size in enumerate(field.shape) if size is None]]
    return Column(field, len(shapes), pieces, int(value_bytes.sum()), sizes.astype("<i4").tobytes())


def _suits(field: Field | None, type_name: str, shapes: NDArray[np.int64]) -> bool:
    return (
        field is not None
        and (field.dtype, len(field.shape)) == (type_name, shapes.shape[1])
        and all(size is None or (shapes[:, axis] == size).all() for axis, size in enumerate(field.shape))
    )


def _own_field(type_name: str, shapes: NDArray[np.int64]) -> Field:
    is_fixed = (shapes == shapes[0]).all(axis=0)
    return Field(type_name, [int(size) if axis > 0 and is_fixed[axis] else None for axis, size in enumerate(shapes[0])])


def _require_within_limit(largest_value_bytes: int) -> None:
    if largest_value_bytes > Limits.VALUE_BYTES:
        raise BadInput(f"a row has {largest_value_bytes} bytes, which is past the limit of 1 GiB in a value")
