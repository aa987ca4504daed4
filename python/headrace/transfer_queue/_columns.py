"""How fields and tags lie in the store's columns.

A TransferQueue field may change type from one row to the next, and a store's field may not. So each type has a column
of its own, named `FIELD:KIND`, such as `input_ids:int64[1]` for rows of one dimension, or `raw_prompt:object`. Each
tag has one too, `NAME:tag`, so that the host merges tags as it does fields.
"""

import contextlib
import functools
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from tensordict import TensorDictBase
from tensordict.utils import is_non_tensor

from headrace._layout import TYPES, Limits
from headrace._values import _tensors
from headrace._values._cuda import Uploader
from headrace._values._ragged import Ragged
from headrace.transfer_queue import _objects, _stacks

TAG, OBJECT = "tag", "object"

_TYPE_NAMES = {getattr(torch, name): name for name in TYPES[: TYPES.index("float64") + 1]}
_CPU, _NO_UPLOADS = torch.device("cpu"), Uploader(None)


def name_of(name: str, kind: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"the name of a field or a tag must be a str, and one is {name!r}")
    return f"{name}:{kind}"


@functools.lru_cache(4 * Limits.FIELDS)
def parts_of(column: str) -> tuple[str, str]:
    """The name and the kind."""
    name, _, kind = column.rpartition(":")
    return name, kind


def dtype_in(column: str) -> Any:
    """None for objects."""
    kind = parts_of(column)[1]
    return None if kind == OBJECT else getattr(torch, kind.partition("[")[0])


def of_batch(fields: Any) -> dict[str, Any]:
    """The columns for a TensorDict."""
    columns, encode = {}, _objects.encoder()
    for name, values in fields.items():
        if isinstance(values, torch.Tensor):
            kind, rows = _of_nested(values) if values.is_nested else _of_dense(values)
        elif is_non_tensor(values):
            kind, rows = OBJECT, _stacks.values_in(values)
        else:
            kind, rows = OBJECT, values.unbind(0) if isinstance(values, TensorDictBase) else values
        columns[name_of(name, kind)] = encode(rows) if kind == OBJECT else rows
    return columns


def of_row(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The columns for a dict of one sample's values."""
    columns, encode = {}, _objects.encoder()
    for name, value in fields.items():
        if not isinstance(value, torch.Tensor):
            kind, rows = OBJECT, [value.tolist() if is_non_tensor(value) else value]
        elif value.is_nested:
            raise ValueError(f"field `{name}` is a nested tensor, which is a batch: use kv_batch_put")
        elif (kind := _kind_of(value, value.dim())) == OBJECT:
            rows = [value]
        else:
            array = _tensors.to_array(value)
            rows = [array] if array.ndim > 0 else array[None]  # type: ignore[assignment]
        columns[name_of(name, kind)] = encode(rows) if kind == OBJECT else rows
    return columns


def rows_in(column: str, values: Any) -> list[Any]:
    """Each row's own value, from what the store gave for a column."""
    if parts_of(column)[1] in {OBJECT, TAG}:
        return _objects.decode(values)
    return [_tensor(row) for row in values] if isinstance(values, Ragged) else list(_tensor(values))


def field_in(column: str, values: Any) -> Any:
    """What TransferQueue gives for a field, from the column that has all of its rows."""
    if isinstance(values, np.ndarray):
        return _tensor(values)
    if isinstance(values, Ragged) and values._layout is None:
        return _tensors.to_jagged(values.values, values.offsets, _CPU, _NO_UPLOADS)
    return field_of(rows_in(column, values))


def field_of(rows: list[Any]) -> Any:
    """Tensors make the first of these that can hold them: a vector, a jagged tensor, a strided one, and a stack."""
    if all(isinstance(row, torch.Tensor) for row in rows):
        if all(row.dim() == 0 for row in rows):
            return torch.stack(rows)
        for layout in (torch.jagged, torch.strided):
            with contextlib.suppress(RuntimeError, TypeError):
                return torch.nested.as_nested_tensor(rows, layout=layout)
    return _stacks.stack_of(rows)


def _kind_of(tensor: Any, rank: int) -> str:
    name = _TYPE_NAMES.get(tensor.dtype)
    return OBJECT if name is None or rank > Limits.DIMENSIONS or tensor.is_sparse else f"{name}[{rank}]"


def _of_dense(tensor: Any) -> tuple[str, Any]:
    """Rows go as a list, which leaves their column open to other shapes."""
    kind = _kind_of(tensor, tensor.dim() - 1)
    if kind == OBJECT:
        return kind, [row.clone() for row in tensor]  # The pickle of a view would have all the rows.
    array = _tensors.to_array(tensor)
    return kind, array if array.ndim == 1 else [array[row] for row in range(len(array))]


def _of_nested(nested: Any) -> tuple[str, Any]:
    kind = _kind_of(nested, nested.dim() - 1)
    # With more dimensions, verl moves the jagged one in a way that only `unbind` sees.
    if kind != OBJECT and nested.dim() == 2 and nested.layout == torch.jagged and nested.lengths() is None:
        values = _tensors.to_array(nested.values())
        return kind, [values[start:end] for start, end in pairwise(nested.offsets().tolist())]
    rows = nested.unbind()
    if kind == OBJECT:
        return kind, [row.clone() for row in rows]
    arrays = list(map(_tensors.to_array, rows))
    return kind, arrays if nested.dim() > 1 else np.stack(arrays)


def _tensor(array: Any) -> Any:
    return _tensors.to_tensor(array, _CPU, _NO_UPLOADS)
