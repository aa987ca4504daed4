"""Builds Arrow arrays. A buffer keeps alive the view that it was made from."""

from collections.abc import Mapping, Sequence
from typing import Any

import nanoarrow as na
import numpy as np
from numpy.typing import NDArray

from headrace._values._arrow_rows import NUMBERS
from headrace._values._dtypes import type_name_of
from headrace._values._ragged import Ragged

# Which rows are not null. None if all are.
Present = NDArray[np.bool_] | None

_FORMATS = {dtype: code for code, dtype in NUMBERS.items()}


def array_of(schema: Any, rows: int, present: Present, *buffers: Any, children: Sequence[Any] = ()) -> Any:
    validity = None if present is None or present.all() else np.packbits(present, bitorder="little")
    return na.c_array_from_buffers(schema, rows, [validity, *buffers], children=children)


def nulls(rows: int) -> Any:
    return na.c_array_from_buffers(na.null(), rows, [], null_count=rows)


def dense(values: NDArray[Any], present: Present = None) -> Any:
    if values.ndim > 1:
        rows, size, *rest = values.shape
        return _fixed_lists(dense(values.reshape(rows * size, *rest)), rows, size, present)
    if type_name_of(values.dtype) == "bfloat16":
        values = widened(values)
    schema = na.c_schema(na.int8()).modify(format=_FORMATS[values.dtype])
    data = (
        np.packbits(values, bitorder="little") if values.dtype == bool else np.require(values, requirements=["C", "A"])
    )
    return array_of(schema, len(values), present, data.view(np.uint8))


def ragged(rows: Ragged, present: Present = None) -> Any:
    shapes, items = rows._row_shapes(), dense(rows._used_values().reshape(-1))
    for axis, size in reversed(list(enumerate(rows._row_shape()))):
        counts, valid = shapes[:, :axis].prod(axis=1), present if axis == 0 else None
        if size is None:
            items = lists(items, np.repeat(shapes[:, axis], counts), valid)
        else:
            items = _fixed_lists(items, int(counts.sum()), size, valid)
    return items


def strings(schema: Any, data: Any, lengths: Any, present: Present) -> Any:
    return array_of(schema, len(lengths), present, offsets_of(lengths), data)


def lists(items: Any, lengths: Any, present: Present) -> Any:
    return array_of(na.large_list(items.schema), len(lengths), present, offsets_of(lengths), children=[items])


def struct(
    fields: Mapping[str, Any], rows: int, present: Present = None, metadata: dict[bytes, bytes] | None = None
) -> Any:
    schema = na.c_schema(na.struct({name: field.schema for name, field in fields.items()})).modify(metadata=metadata)
    return array_of(schema, rows, present, children=list(fields.values()))


def widened(bfloat16s: NDArray[Any]) -> NDArray[np.float32]:
    """Arrow has no bfloat16, and a float32 holds each exactly."""
    floats: NDArray[np.float32] = (bfloat16s.view(np.uint16).astype(np.uint32) << np.uint32(16)).view(np.float32)
    return floats


def offsets_of(lengths: Any) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _fixed_lists(items: Any, rows: int, size: int, present: Present) -> Any:
    return array_of(na.fixed_size_list(items.schema, size), rows, present, children=[items])
