"""A list with a number, an array or nested lists for each sample, as arrays of one type."""

from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import Limits
from headrace._values import _checks, _numbers, _sizes, _tensors
from headrace._values._dtypes import NUMBER_TYPES, dtype_of, type_name_of
from headrace._values._spec import Field

# Past this, lists are measured before they are flattened.
_MANY_ITEMS = 1 << 19


class Irregular(Exception):
    """The values are not arrays of one type and rank, though they may be stored as objects."""


class Arrays(NamedTuple):
    type_name: str
    pieces: list[NDArray[Any]]
    shapes: NDArray[np.int64]
    # They are int64 for want of other evidence, and a float64 would hold each.
    could_be_floats: bool = False
    # The same numbers, if some were floats that have been cast to the field's int64.
    floats: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class _Untyped:
    """A value made only of Python's numbers."""

    shape: tuple[int, ...]
    numbers: list[Any]


def as_array(value: Any) -> NDArray[Any] | None:
    """None for what is not an array of any library's."""
    if _tensors.is_tensor(value):
        return _tensors.to_array(value)
    return np.asarray(value) if hasattr(value, "__array__") else None


def type_name(array: NDArray[Any]) -> str:
    name = type_name_of(array.dtype)
    if name is None:
        raise BadInput(f"the store has no type for {array.dtype}")
    return name


def arrays_of(values: list[Any], known: Field | None, *, is_declared: bool) -> Arrays:
    """None of the values is null. Only a declaration lets booleans and other numbers stand for each other."""
    wanted = known.dtype if known is not None and known.dtype in NUMBER_TYPES else None
    if _numbers.are_numbers(values):
        return _of_untyped(values, np.empty((len(values), 0), np.int64), wanted, is_declared)
    # A tuple would not come back as one, so only a field that has arrays already takes it for a list.
    lists = (list, range) if wanted is None else (list, range, tuple)
    rows = [_row_of(value, lists, is_declared) for value in values]
    shapes = _shapes_of(rows, known)
    arrays = [row for row in rows if isinstance(row, np.ndarray)]
    numbers = list(chain.from_iterable(row.numbers for row in rows if isinstance(row, _Untyped)))
    # A value with no elements says nothing of the type, unless nothing else does.
    telling = [array for array in arrays if array.size > 0] or ([] if wanted or numbers else arrays[:1])
    if not telling:
        return _of_untyped(numbers, shapes, wanted, is_declared)
    try:
        name = _one_type(telling)
        pieces = [row if isinstance(row, np.ndarray) else _cast(row.numbers, name, is_declared) for row in rows]
    except Irregular as cause:  # Arrays that differ only in type are more likely a slip than meant as objects.
        raise BadInput(f'{cause}; to keep each as it is, declare it as Field("object")') from None
    return Arrays(name, pieces, shapes)


def _of_untyped(numbers: list[Any], shapes: NDArray[np.int64], wanted: str | None, is_declared: bool) -> Arrays:
    array = None
    if wanted is not None and (is_declared or _numbers.keep_their_kind(numbers, wanted)):
        array = _numbers.cast(numbers, dtype_of(wanted))
    if array is None:
        array = _cast(numbers, _numbers.natural_dtype(numbers).name, is_declared=False)
    name = type_name(array)
    could_be_floats = name == "int64" and not is_declared and _numbers.are_exact_as_floats(array)
    were_floats = could_be_floats and _numbers.has_floats(numbers)
    return Arrays(name, [array], shapes, could_be_floats, np.array(numbers, np.float64) if were_floats else None)


def _row_of(value: Any, lists: tuple[type, ...], is_declared: bool) -> NDArray[Any] | _Untyped:
    if type(value) is np.ndarray:
        return _require_numbers(value)
    shape, level = flatten(value, lists)
    if _numbers.are_numbers(level):
        return _Untyped(shape, level)
    arrays = [None if _numbers.are_numbers([item]) else _require_array(item) for item in level]
    name = _one_type([array for array in arrays if array is not None])
    items = [
        _cast([item], name, is_declared)[0] if array is None else array
        for item, array in zip(level, arrays, strict=True)
    ]
    if not shape:
        return items[0]
    if len({item.shape for item in items}) > 1:
        raise Irregular("the arrays inside one value differ in shape")
    return np.stack([item.view(dtype_of(name)) if name == "bfloat16" else item for item in items]).reshape(
        shape + items[0].shape
    )


def flatten(value: Any, lists: tuple[type[Any], ...]) -> tuple[tuple[int, ...], list[Any]]:
    shape: tuple[int, ...] = ()
    level = [value]
    while level and isinstance(level[0], lists):
        if len(shape) == Limits.DIMENSIONS:
            raise Irregular(f"an array can have at most {Limits.DIMENSIONS} dimensions")
        if not all(isinstance(item, lists) and len(item) == len(level[0]) for item in level):
            raise Irregular("the lists inside one value are not of equal length")
        shape += (len(level[0]),)
        if len(level) * len(level[0]) > _MANY_ITEMS:
            _sizes.require_within_limit(value)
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
        raise Irregular(f"the values do not have the same number of dimensions, but {ranks[0]} and {ranks[1]}")
    return np.array(shapes, np.int64).reshape(len(rows), ranks[0])


def _require_array(item: Any) -> NDArray[Any]:
    # NumPy would give a frame's columns one type.
    array = None if hasattr(item, "columns") or _checks.hides_nulls(item) else as_array(item)
    if array is None:
        raise Irregular(f"the values are not all numbers, all str or all bytes: one has a part {_checks.kind_of(item)}")
    return _require_numbers(array)


def _require_numbers(array: NDArray[Any]) -> NDArray[Any]:
    if type_name_of(array.dtype) is None:
        raise Irregular(f"a field of arrays has no type for {array.dtype}")
    return array


def _one_type(arrays: list[NDArray[Any]]) -> str:
    names = sorted({type_name(array) for array in arrays})
    if len(names) > 1:
        raise Irregular(f"the values must have one type, and these have {' and '.join(names)}")
    return names[0]


def _cast(numbers: list[Any], name: str, is_declared: bool) -> NDArray[Any]:
    if not (is_declared or _numbers.keep_their_kind(numbers, name)):
        raise Irregular("the values mix booleans with other numbers")
    array = _numbers.cast(numbers, dtype_of(name))
    if array is None:
        misfit = next(number for number in numbers if _numbers.cast([number], dtype_of(name)) is None)
        shown = "so large an integer" if isinstance(misfit, int) and misfit.bit_length() > 128 else repr(misfit)
        raise Irregular(f"the values are {name}, which cannot hold {shown}")
    return array
