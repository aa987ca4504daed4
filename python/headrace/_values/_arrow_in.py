"""What has Arrow's C interface, as the columns that a put takes. Numbers are read in place."""

import contextlib
import ctypes
import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import nanoarrow as na
import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import Limits
from headrace._values import _arrow_rows, _checks
from headrace._values._arrow_rows import NESTED, NUMBERS, extension_of
from headrace._values._ragged import Ragged

_TENSOR = "arrow.fixed_shape_tensor"
_N_BUFFERS_OFFSET = 24  # In `struct ArrowArray`, whose layout never changes.
_OFFSETS = {"+l": np.int32, "+L": np.int64}


class _Numbers(NamedTuple):
    values: NDArray[Any] | Ragged
    present: NDArray[np.bool_]
    # The rows that are present, and have no null inside.
    whole: NDArray[np.bool_]


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    """Each library that makes Arrow data has errors of its own."""
    try:
        yield
    except BadInput:
        raise
    except (ValueError, TypeError, RuntimeError) as error:
        raise BadInput(f"the Arrow data cannot be read: {error}") from error


@_refusing()
def columns_of(table: object) -> dict[str, Any]:
    schema, chunks = _read(table)
    if schema.format != "+s":
        raise BadInput("columns must be a dict or a table, and this is one Arrow array")
    return _members(schema, [(chunk, 0, len(chunk)) for chunk in chunks], Limits.NESTING)


@_refusing()
def column_of(array: object) -> NDArray[Any] | Ragged | list[Any]:
    schema, chunks = _read(array)
    return _column(schema, [(chunk, 0, len(chunk)) for chunk in chunks])


def _read(source: object) -> tuple[Any, list[Any]]:
    chunks, rows = [], 0
    with na.c_array_stream(source) as stream:
        schema = stream.get_schema()
        for chunk in filter(len, stream):
            rows += len(chunk)
            _checks.sample_count(rows)  # A stream may have no end.
            _mend_null_arrays(chunk)
            chunks.append(chunk)
    return schema, chunks


def _mend_null_arrays(array: Any) -> None:
    """Polars gives an array of the null type one unused buffer, and nanoarrow refuses that."""
    if array.schema.format == "n" and array.n_buffers == 1:
        ctypes.c_int64.from_address(array._addr() + _N_BUFFERS_OFFSET).value = 0
    for child in array.children:
        _mend_null_arrays(child)


def _members(struct: Any, slices: list[tuple[Any, int, int]], room: int) -> dict[str, Any]:
    _arrow_rows.require_distinct_names(struct)
    slices = [(array, array.offset + start, rows) for array, start, rows in slices]
    if not all(_present(array.view(), start, rows).all() for array, start, rows in slices):
        raise BadInput("a whole row of the table is null; give it as one field, or make its values null")
    columns: dict[str, Any] = {}
    for index, field in enumerate(struct.children):
        parts = [(array.child(index), start, rows) for array, start, rows in slices]
        is_nested = room > 0 and field.format == "+s" and NESTED in dict((field.metadata or {}).items())
        try:
            columns[field.name] = _members(field, parts, room - 1) if is_nested else _column(field, parts)
        except BadInput as error:
            raise BadInput(f"field `{field.name}`: {error}") from None
    return columns


@_refusing()
def _column(schema: Any, slices: list[tuple[Any, int, int]]) -> NDArray[Any] | Ragged | list[Any]:
    """Each slice is an array, the first of its rows that is wanted, and how many are."""
    if not slices:
        return []
    parts = [_numbers(schema, array.view(), start, rows) for array, start, rows in slices]
    plain = [part for part in parts if part is not None and (part.present == part.whole).all()]
    if len(plain) == len(parts):
        return _joined(plain)
    return _arrow_rows.rows_of(schema, slices)


def _numbers(schema: Any, view: Any, start: int, rows: int, *, may_vary: bool = True) -> _Numbers | None:
    """None unless the layout is that of a dense or a ragged column."""
    start += view.offset
    if schema.dictionary is not None or extension_of(schema) not in {None, _TENSOR}:
        return None
    if schema.format in NUMBERS:
        present = _present(view, start, rows)
        if schema.format == "b":
            return _Numbers(_bits(view.buffer(1), start, rows), present, present)
        return _Numbers(_elements(view.buffer(1), NUMBERS[schema.format])[start : start + rows], present, present)
    if schema.format.startswith("+w:"):
        size = int(schema.format[3:])
        items = _numbers(schema.child(0), view.child(0), start * size, rows * size, may_vary=False)
        if items is None:
            return None
        present, values = _present(view, start, rows), np.asarray(items.values)
        whole = present & items.whole.reshape(rows, size).all(axis=1)
        return _Numbers(_shaped(schema, values.reshape(rows, size, *values.shape[1:])), present, whole)
    if schema.format in _OFFSETS and may_vary:
        offsets = _elements(view.buffer(1), _OFFSETS[schema.format])[start : start + rows + 1]
        first, count = int(offsets[0]), int(offsets[-1] - offsets[0])
        items = _numbers(schema.child(0), view.child(0), first, count, may_vary=False)
        if items is not None and items.whole.all():
            present = _present(view, start, rows)
            return _Numbers(Ragged(np.asarray(items.values), offsets - first), present, present)
    return None


def _shaped(schema: Any, values: NDArray[Any]) -> NDArray[Any]:
    if extension_of(schema) != _TENSOR:
        return values
    layout = json.loads(schema.metadata[b"ARROW:extension:metadata"])
    axes = layout.get("permutation") or range(len(layout["shape"]))
    return np.transpose(values.reshape(len(values), *layout["shape"]), (0, *(axis + 1 for axis in axes)))


def _joined(parts: list[_Numbers]) -> NDArray[Any] | Ragged | list[Any]:
    present = np.concatenate([part.present for part in parts])
    pieces: list[Any] = [part.values for part in parts]
    if isinstance(pieces[0], Ragged):
        if len(pieces) > 1:
            lengths = np.concatenate([piece.lengths for piece in pieces])
            pieces = [Ragged._of(np.concatenate([piece.values for piece in pieces]), lengths)]
        return pieces[0] if present.all() else _arrow_rows.with_nulls(pieces[0], present)
    values: NDArray[Any] = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    if present.all():
        return values
    if values.size == 0:  # A row with no elements has nothing to mask.
        return _arrow_rows.with_nulls(values, present)
    return np.ma.MaskedArray(values, np.repeat(~present, math.prod(values.shape[1:])))


def _present(view: Any, start: int, rows: int) -> NDArray[np.bool_]:
    return _bits(view.buffer(0), start, rows) if view.null_count else np.ones(rows, bool)


def _bits(buffer: Any, start: int, count: int) -> NDArray[np.bool_]:
    packed = _elements(buffer, np.uint8)[start // 8 : (start + count + 7) // 8]
    return np.unpackbits(packed, bitorder="little")[start % 8 :][:count].view(bool)


def _elements(buffer: Any, dtype: Any) -> NDArray[Any]:
    return np.frombuffer(buffer if buffer.size_bytes else b"", dtype)
