"""Columns that were read, as PyTorch's tensors and TensorDicts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._values import _cuda, _numbers, _tensors
from headrace._values._encodings import Strings
from headrace._values._nulls import Nullable, Untyped
from headrace._values._padding import Padded, Padding, for_field
from headrace._values._ragged import Ragged, _offsets_of

if TYPE_CHECKING:
    import torch

# What stands for a null: one number, or one for each field that is named.
Fill = float | Mapping[str, float] | None


def convert(
    name: str, column: Any, *, device: "torch.device", uploader: _cuda.Uploader, fill: Fill, padding: Padding | None
) -> Any:
    if isinstance(column, Nullable | Untyped):
        column = _filled(name, column, for_field(fill, name))
    if padding and (padded := padding.apply(name, column, for_field(fill, name))):
        return Padded(*(_tensors.to_tensor(array, device, uploader) for array in padded))
    if isinstance(column, Strings | list):
        return column.decoded() if isinstance(column, Strings) else column
    if not isinstance(column, Ragged):
        return _tensors.to_tensor(column, device, uploader)
    if column._layout is None:
        return _tensors.to_jagged(column.values, column.offsets, device, uploader)
    return [_tensors.to_tensor(row, device, uploader) for row in column]


def select(field: Any, rows: NDArray[np.int64], count: int) -> Any:
    """Some of the `count` rows of what `convert` gave. Anything that has no value for each row stays whole."""
    import torch  # noqa: PLC0415

    if isinstance(field, dict):
        return {name: select(each, rows, count) for name, each in field.items()}
    if isinstance(field, list):
        return [field[row] for row in rows] if len(field) == count else field
    if not isinstance(field, torch.Tensor | np.ndarray) or field.ndim == 0 or field.shape[0] != count:
        return field
    if isinstance(field, np.ndarray) or not field.is_nested:
        return field[rows]
    ends = field.offsets().cpu().numpy()
    lengths = np.diff(ends)[rows]
    offsets = _offsets_of(lengths)
    steps = np.arange(offsets[-1]) + np.repeat(ends[rows] - offsets[:-1], lengths)
    return _tensors.jagged_of(field.values()[steps], torch.tensor(offsets, device=field.device), lengths)


def tensordict_of(columns: dict[str, Any], rows: int, device: "torch.device") -> Any:
    from tensordict import NonTensorData, NonTensorStack, TensorDict  # noqa: PLC0415

    def entry(column: Any) -> Any:
        if isinstance(column, dict):
            return tensordict_of(column, rows, device)
        if not isinstance(column, list):
            return column
        return NonTensorStack(*map(NonTensorData, column)) if column else NonTensorData(None, batch_size=[0])

    return TensorDict({name: entry(column) for name, column in columns.items()}, batch_size=[rows], device=device)


def _filled(name: str, column: Nullable | Untyped, fill: Any) -> Any:
    if isinstance(column, Untyped):
        if fill is None and column.rows == 0:
            return []
        column = Nullable(np.empty(0, _dtype_for(fill)), np.zeros(column.rows, bool))
    if fill is None and column.present.all():  # A minibatch may have none of its batch's nulls.
        return column.values
    if fill is None:
        raise BadInput(
            f"field `{name}` is null in row {column.present.argmin()}, and a tensor has no nulls: "
            "give `fill=`, and see `batch.present` for the rows that were filled"
        )
    try:
        return column.filled(fill)
    except BadInput as error:
        raise BadInput(f"field `{name}`: {error}; `fill` can be a dict, with a number for each field") from None


def _dtype_for(fill: object) -> np.dtype[Any]:
    """In a field that has no type yet, a fill gets the one that it would give the field."""
    return (
        fill.dtype
        if isinstance(fill, np.number | np.bool_)
        else _numbers.natural_dtype([fill] * isinstance(fill, int | float))
    )
