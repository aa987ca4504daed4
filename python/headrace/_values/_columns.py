"""Turns what a user gives for one field into a column: its type, and its values ready to be laid end to end."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import Limits
from headrace._values import _checks, _rows, _tensors
from headrace._values._dtypes import dtype_of
from headrace._values._ragged import Ragged
from headrace._values._spec import Field


@dataclass(frozen=True)
class Column:
    field: Field
    rows: int
    pieces: list[NDArray[Any]] | list[bytes]
    total_bytes: int
    sizes: bytes

    def buffers(self) -> list[Any]:
        """The pieces, each in one stretch of memory and in the store's byte order."""
        return [
            piece if isinstance(piece, bytes) else np.ascontiguousarray(piece, piece.dtype.newbyteorder("<"))
            for piece in self.pieces
        ]


def column_of(values: Any, known: Field | None) -> Column:
    """The column has the known type if the values suit it. If not it has their own, which the host will refuse."""
    values = _unwrap(values)
    _checks.sample_count(len(values))
    if known is not None and known.dtype == "json" and not isinstance(values, Ragged):
        return _of_json(values.tolist() if isinstance(values, np.ndarray) else values)
    if isinstance(values, Ragged):
        array, shapes = values._used_values(), values._row_shapes()
        # The store would take whatever follows the values in its memory for the rest of them.
        if shapes.min(initial=0) < 0 or shapes.prod(axis=1).sum() != array.size:
            raise BadInput("this Ragged's values or offsets have been changed, and no longer agree")
        return _of_arrays(_rows.type_name(array), [array], shapes, known)
    if isinstance(values, np.ndarray):
        return _of_dense(values, known)
    return _of_list(values, known)


def of_bytes(field: Field, values: list[bytes]) -> Column:
    lengths = np.fromiter(map(len, values), np.int64, len(values))
    _require_within_limit(lengths)
    return Column(field, len(values), values, int(lengths.sum()), lengths.astype("<i4").tobytes())


def _unwrap(values: Any) -> Ragged | NDArray[Any] | list[Any]:
    if isinstance(values, Ragged):
        return values
    if _tensors.is_tensor(values) and values.is_nested:
        if _tensors.is_packed_jagged(values):
            return Ragged(_tensors.to_array(values.values()), _tensors.to_array(values.offsets()))
        return list(values.unbind())
    if "tensordict" in sys.modules and sys.modules["tensordict"].utils.is_non_tensor(values):
        values = values.tolist()
    if isinstance(values, Sequence) and not isinstance(values, str | bytes | bytearray | memoryview):
        _checks.sample_count(len(values))
        return list(values)
    array = None if isinstance(values, Mapping) else _rows.as_array(values)
    if array is None or array.ndim == 0:
        raise BadInput(
            f"give an array or a list, with a value for each sample; this is one value, {_checks.kind_of(values)}"
        )
    return array.tolist() if array.dtype.kind in "OSUT" else array


def _of_list(values: list[Any], known: Field | None) -> Column:
    kinds = set(map(type, values))
    if not values:
        return Column(known or Field("bytes"), 0, [], 0, b"")
    if all(issubclass(kind, str) for kind in kinds):
        return of_bytes(Field("text"), [_checks.utf8(f"row {row}", text) for row, text in enumerate(values)])
    if all(issubclass(kind, bytes | bytearray | memoryview) for kind in kinds):
        return of_bytes(Field("bytes"), list(map(bytes, values)))
    if any(issubclass(kind, dict) for kind in kinds):
        return _of_json(values)
    type_name, pieces, shapes = _rows.arrays_of(values, known)
    return _of_arrays(type_name, pieces, shapes, known)


def _of_json(values: list[Any]) -> Column:
    encoded = []
    for row, value in enumerate(values):
        try:
            text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        except (TypeError, ValueError, RecursionError) as error:
            raise BadInput(f"row {row} is not JSON: {error}") from None
        if json.loads(text) != value:
            raise BadInput(f"row {row} would not come back from JSON as it is: use lists, and keys that are str")
        encoded.append(_checks.utf8(f"row {row}", text))
    return of_bytes(Field("json"), encoded)


def _of_dense(array: NDArray[Any], known: Field | None) -> Column:
    own = Field(_rows.type_name(array), array.shape[1:])
    _require_within_limit(np.array([array[:1].nbytes]))
    if known is not None and None in known.shape:
        shapes = np.broadcast_to(np.array(own.shape, np.int64), (len(array), len(own.shape)))
        if _suits(known, own.dtype, shapes):
            return _of_arrays(own.dtype, [array], shapes, known)
    return Column(own, len(array), [array], array.nbytes, b"")


def _of_arrays(type_name: str, pieces: list[NDArray[Any]], shapes: NDArray[np.int64], known: Field | None) -> Column:
    field = known if known is not None and _suits(known, type_name, shapes) else _own_field(type_name, shapes)
    if known is None and None in field.shape[1:]:
        raise BadInput(f"the values differ in a dimension other than the first; to allow that, declare it as {field}")
    value_bytes = shapes.prod(axis=1) * dtype_of(type_name).itemsize
    _require_within_limit(value_bytes)
    if shapes.max(initial=0) > _checks.INT32_MAX:
        raise BadInput(f"a dimension can be at most {_checks.INT32_MAX}")
    sizes = shapes[:, [axis for axis, size in enumerate(field.shape) if size is None]]
    return Column(field, len(shapes), pieces, int(value_bytes.sum()), sizes.astype("<i4").tobytes())


def _suits(field: Field, type_name: str, shapes: NDArray[np.int64]) -> bool:
    return (field.dtype, len(field.shape)) == (type_name, shapes.shape[1]) and all(
        size is None or (shapes[:, axis] == size).all() for axis, size in enumerate(field.shape)
    )


def _own_field(type_name: str, shapes: NDArray[np.int64]) -> Field:
    distinct = [np.unique(sizes) for sizes in shapes.T]
    return Field(
        type_name, [int(sizes[0]) if axis > 0 and len(sizes) == 1 else None for axis, sizes in enumerate(distinct)]
    )


def _require_within_limit(value_bytes: NDArray[np.int64]) -> None:
    if value_bytes.max(initial=0) > Limits.VALUE_BYTES:
        raise BadInput(f"row {value_bytes.argmax()} is past the limit of 1 GiB in a value")
