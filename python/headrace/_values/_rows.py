"""A list with a number, an array or nested lists for each sample, as arrays of one type."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import Limits
from headrace._values import _checks, _numbers, _tensors
from headrace._values._dtypes import BYTE_TYPES, dtype_of, type_name_of
from headrace._values._spec import Field


@dataclass(frozen=True)
class _Untyped:
    """A value made only of Python's numbers."""

    shape: tuple[int, ...]
    numbers: list[Any]


def as_array(value: Any) -> NDArray[Any] | None:
    """None for what is not an array of any library's."""
    if isinstance(value, np.ma.MaskedArray):
        raise BadInput("a masked array would lose its mask; put its data and its mask as two fields")
    if _tensors.is_tensor(value):
        return _tensors.to_array(value)
    return np.asarray(value) if hasattr(value, "__array__") else None


def type_name(array: NDArray[Any]) -> str:
    name = type_name_of(array.dtype)
    if name is None:
        raise BadInput(f"the store has no type for {array.dtype}")
    return name


def arrays_of(values: list[Any], known: Field | None) -> tuple[str, list[NDArray[Any]], NDArray[np.int64]]:
    """The type's name, the values in pieces to lay end to end, and each row's shape."""
    wanted = None if known is None or known.dtype in BYTE_TYPES else known.dtype
    if _numbers.are_numbers(values):
        array = _cast_or_natural(values, wanted)
        return type_name(array), [array], np.empty((len(values), 0), np.int64)
    rows = [_row_of(value) for value in values]
    shapes = _shapes_of(rows, known)
    arrays = [row for row in rows if isinstance(row, np.ndarray)]
    numbers = list(chain.from_iterable(row.numbers for row in rows if isinstance(row, _Untyped)))
    # A value with no elements says nothing of the type, unless nothing else does.
    telling = [array for array in arrays if array.size > 0] or ([] if wanted or numbers else arrays[:1])
    if not telling:
        array = _cast_or_natural(numbers, wanted)
        return type_name(array), [array], shapes
    name = _one_type(telling)
    return name, [row if isinstance(row, np.ndarray) else _cast(row.numbers, name) for row in rows], shapes


def _row_of(value: Any) -> NDArray[Any] | _Untyped:
    shape, level = _flatten(value)
    if _numbers.are_numbers(level):
        return _Untyped(shape, level)
    arrays = [None if _numbers.are_numbers([item]) else _require_array(item) for item in level]
    name = _one_type([array for array in arrays if array is not None])
    items = [_cast([item], name)[0] if array is None else array for item, array in zip(level, arrays, strict=True)]
    if not shape:
        return items[0]
    if len({item.shape for item in items}) > 1:
        raise BadInput("the arrays inside one value must all have the same shape")
    return np.stack([item.view(dtype_of(name)) if name == "bfloat16" else item for item in items]).reshape(
        shape + items[0].shape
    )


def _flatten(value: Any) -> tuple[tuple[int, ...], list[Any]]:
    shape: tuple[int, ...] = ()
    level = [value]
    while level and isinstance(level[0], list | tuple | range):
        if len(shape) == Limits.DIMENSIONS:
            raise BadInput(f"a field can have at most {Limits.DIMENSIONS} dimensions")
        if not all(isinstance(item, list | tuple | range) and len(item) == len(level[0]) for item in level):
            raise BadInput('the lists inside one value must be of equal length; or declare it as Field("json")')
        shape += (len(level[0]),)
        level = list(chain.from_iterable(level))
    return shape, level


def _shapes_of(rows: list[NDArray[Any] | _Untyped], known: Field | None) -> NDArray[np.int64]:
    shapes = [row.shape for row in rows]
    # `[]` stands for no elements, whatever the other dimensions.
    model = next((shape for shape in shapes if shape != (0,)), known.shape if known else ())
    empty = (0, *(size or 0 for size in model[1:]))
    shapes = [empty if shape == (0,) else shape for shape in shapes]
    ranks = sorted(set(map(len, shapes)))
    if len(ranks) > 1:
        raise BadInput(f"every value must have the same number of dimensions, and these have {ranks[0]} and {ranks[1]}")
    return np.array(shapes, np.int64).reshape(len(rows), ranks[0])


def _require_array(item: Any) -> NDArray[Any]:
    array = as_array(item)
    if array is None:
        raise BadInput(
            f"the values must be all numbers or arrays, all str or all bytes, and one is {_checks.kind_of(item)}; "
            'for other values, declare it as Field("json")'
        )
    return array


def _one_type(arrays: list[NDArray[Any]]) -> str:
    names = sorted({type_name(array) for array in arrays})
    if len(names) > 1:
        raise BadInput(f"the values must have one type, and these have {' and '.join(names)}")
    return names[0]


def _cast_or_natural(numbers: list[Any], wanted: str | None) -> NDArray[Any]:
    array = None if wanted is None else _numbers.cast(numbers, dtype_of(wanted))
    return _cast(numbers, _numbers.natural_dtype(numbers).name) if array is None else array


def _cast(numbers: list[Any], name: str) -> NDArray[Any]:
    array = _numbers.cast(numbers, dtype_of(name))
    if array is None:
        misfit = next(number for number in numbers if _numbers.cast([number], dtype_of(name)) is None)
        raise BadInput(f"the values are {name}, which cannot hold {misfit!r}")
    return array
