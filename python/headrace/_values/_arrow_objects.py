"""The rows of a json or an object field, as an Arrow array of the type that they agree on."""

from itertools import chain
from typing import Any

import nanoarrow as na
import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import Limits
from headrace._values import _arrow_arrays, _numbers, _objects, _tensors
from headrace._values._arrow_rows import JSON
from headrace._values._dtypes import type_name_of
from headrace._values._ragged import Ragged


def array_of(rows: list[Any], place: str = "", room: int = Limits.NESTING) -> Any:
    rows = [_unwrapped(row) for row in rows]
    values = [row for row in rows if row is not None]
    present = np.array([row is not None for row in rows], bool)
    kinds = set(map(type, values))
    if not values:
        return _arrow_arrays.nulls(len(rows))
    if kinds == {str}:
        return _strings(na.large_string(), [(row or "").encode() for row in rows], present)
    if kinds == {bytes}:
        return _strings(na.large_binary(), [row or b"" for row in rows], present)
    if (numbers := _as_numbers(values, kinds)) is not None:
        filled = np.zeros(len(rows), numbers.dtype)
        filled[present] = numbers
        return _arrow_arrays.dense(filled, present)
    if kinds == {np.ndarray} and len({(array.dtype, array.ndim) for array in values}) == 1:
        return _of_arrays(values, present)
    if kinds <= {list, tuple, np.ndarray, dict} and room == 0:
        raise BadInput(f"Arrow cannot hold a value that nests more than {Limits.NESTING} deep")
    if kinds <= {list, tuple, np.ndarray}:
        items = array_of(list(chain.from_iterable(values)), f"{place}[:]", room - 1)
        return _arrow_arrays.lists(items, _lengths(rows), present)
    if kinds == {dict}:
        return _of_dicts(rows, present, place, room - 1)
    return _as_json(rows, present, place)


def _unwrapped(value: Any) -> Any:
    value = _tensors.to_array(value) if _tensors.is_tensor(value) else value
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value


def _as_numbers(values: list[Any], kinds: set[type]) -> NDArray[Any] | None:
    """None unless one type holds them all exactly."""
    if not all(issubclass(kind, int | float | np.generic) for kind in kinds):
        return None
    if len(kinds) == 1 and isinstance(values[0], np.generic):
        return np.array(values)
    numbers = list(map(_plain, values))
    dtype = _numbers.natural_dtype(numbers)
    return _numbers.cast(numbers, dtype) if _numbers.keep_their_kind(numbers, dtype.name) else None


def _plain(value: Any) -> Any:
    """With Python's own lists and numbers."""
    value = _unwrapped(value)
    if isinstance(value, np.ndarray | np.generic):
        is_bfloat16 = type_name_of(value.dtype) == "bfloat16"
        return (_arrow_arrays.widened(np.asarray(value)) if is_bfloat16 else value).tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _of_arrays(arrays: list[NDArray[Any]], present: NDArray[np.bool_]) -> Any:
    shapes = np.zeros((len(present), arrays[0].ndim), np.int64)
    shapes[present] = [array.shape for array in arrays]
    layout = (None,) * arrays[0].ndim, shapes
    return _arrow_arrays.ragged(Ragged._of(np.concatenate(arrays, axis=None), shapes.prod(axis=1), layout), present)


def _of_dicts(rows: list[Any], present: NDArray[np.bool_], place: str, room: int) -> Any:
    dicts = [row or {} for row in rows]
    names = dict.fromkeys(chain.from_iterable(dicts))
    # A struct has room for every key in every row, and its names are C strings.
    if len(names) <= Limits.FIELDS and all(isinstance(name, str) and "\0" not in name for name in names):
        fields = {name: array_of([each.get(name) for each in dicts], f"{place}[{name!r}]", room) for name in names}
        return _arrow_arrays.struct(fields, len(rows), present)
    if None in names:
        raise BadInput(f"a key is None{_at(place)}, which Arrow cannot hold")
    keys = array_of(list(chain.from_iterable(dicts)), f"{place}.keys()", room)
    items = array_of([item for each in dicts for item in each.values()], f"{place}.values()", room)
    schema = na.c_schema(na.map_(keys.schema.modify(nullable=False), items.schema))
    entries = _arrow_arrays.array_of(schema.child(0), len(keys), None, children=[keys, items])
    offsets = _arrow_arrays.offsets_of(_lengths(rows)).astype(np.int32)
    return _arrow_arrays.array_of(schema, len(rows), present, offsets, children=[entries])


def _as_json(rows: list[Any], present: NDArray[np.bool_], place: str) -> Any:
    try:
        texts = [b"" if row is None else _objects.to_json(_plain(row)) for row in rows]
    except (BadInput, RecursionError) as error:
        raise BadInput(f"the values{_at(place)} agree on no Arrow type, and one cannot go as JSON: {error}") from None
    return _strings(na.extension_type(na.large_string(), JSON, ""), texts, present)


def _strings(schema: Any, values: list[bytes], present: NDArray[np.bool_]) -> Any:
    return _arrow_arrays.strings(schema, b"".join(values), _lengths(values), present)


def _lengths(rows: list[Any]) -> list[int]:
    return [0 if row is None else len(row) for row in rows]


def _at(place: str) -> str:
    return f" at {place}" if place else ""
