"""Arrow arrays whose layout the store does not share, as a list with a value for each row."""

import json
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple

import nanoarrow as na
import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import Limits
from headrace._values import _rows

JSON = "arrow.json"
# In the metadata of a struct that stands for a dict of columns, and not for a dict in each row.
NESTED = b"headrace:nested"
# Types go by their format strings in Arrow's C data interface.
NUMBERS: dict[str, np.dtype[Any]] = {
    **{code: np.dtype(f"i{size}") for code, size in zip("csil", (1, 2, 4, 8), strict=True)},
    **{code: np.dtype(f"u{size}") for code, size in zip("CSIL", (1, 2, 4, 8), strict=True)},
    **{code: np.dtype(f"f{size}") for code, size in zip("efg", (2, 4, 8), strict=True)},
    "b": np.dtype(bool),
}
_LEAVES = {*NUMBERS, "n", "u", "U", "vu", "z", "Z", "vz", "w"}
_LISTS = {"+l", "+L", "+vl", "+vL", "+w"}
_EXTENSIONS: dict[str | None, Callable[[Any], Any]] = {JSON: json.loads, "arrow.bool8": bool}

# Takes a value that is not null from nanoarrow's form to the store's. None where they are the same.
_Finisher = Callable[[Any], Any] | None


class _Retyped(NamedTuple):
    array: Any
    schema: Any

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.schema.__arrow_c_schema__(), self.array.__arrow_c_array__()[1]


def rows_of(schema: Any, slices: list[tuple[Any, int, int]]) -> list[Any]:
    finish, bare = _finisher_of(schema, Limits.NESTING), _bare(schema)
    rows: list[Any] = []
    for array, start, count in slices:
        rows += islice(na.iterator.iter_py(_Retyped(array, bare)), start, start + count)
    return _typed(schema, rows if finish is None else [_apply(finish, row) for row in rows])


def with_nulls(rows: Iterable[Any], present: NDArray[np.bool_]) -> list[Any]:
    return [row if is_present else None for row, is_present in zip(rows, present, strict=True)]


def extension_of(schema: Any) -> str | None:
    names = (value for key, value in (schema.metadata or {}).items() if key == b"ARROW:extension:name")
    return next(names, b"").decode() or None


def require_distinct_names(struct: Any) -> None:
    _dict_of([(child.name, None) for child in struct.children])


def _kind_of(schema: Any) -> str:
    return str(schema.format.partition(":")[0])


def _bare(schema: Any) -> Any:
    """Without extensions, of which nanoarrow would warn; and nullable, or it would read a null as what lies beneath."""
    children = [_bare(child) for child in schema.children]
    if schema.format == "+m":
        key, value = children[0].children
        children = [children[0].modify(nullable=False, children=[key.modify(nullable=False), value])]
    dictionary = None if schema.dictionary is None else _bare(schema.dictionary)
    return schema.modify(metadata={}, nullable=True, children=children, dictionary=dictionary)


def _finisher_of(schema: Any, room: int) -> _Finisher:
    """Refuses a type whose values could not come back equal."""
    kind = _kind_of(schema)
    if (extension := extension_of(schema)) is not None:
        if extension not in _EXTENSIONS:
            raise BadInput(f"the Arrow extension type {extension} would not come back; cast it to its storage type")
        return _EXTENSIONS[extension]
    if schema.dictionary is not None:
        return _finisher_of(schema.dictionary, room)
    if kind in _LEAVES:
        return None
    if not kind.startswith("+"):
        raise BadInput(
            f"the store has no type for Arrow's {na.Schema(schema).type.name.lower()}; cast it to text or numbers"
        )
    if room == 0:
        raise BadInput(f"a value can nest at most {Limits.NESTING} deep")
    parts = [_finisher_of(part, room - 1) for part in (schema.child(0) if kind == "+m" else schema).children]
    if kind == "+m":
        return lambda pairs: _dict_of([tuple(map(_apply, parts, pair)) for pair in pairs])
    if kind == "+s":
        require_distinct_names(schema)
        if not parts:
            raise BadInput("an Arrow struct must have at least one field")
    if not any(parts):
        return None
    if kind == "+s":
        return lambda fields: dict(zip(fields, map(_apply, parts, fields.values()), strict=True))
    if kind in _LISTS:
        return lambda items: [_apply(parts[0], item) for item in items]
    if kind == "+r":
        return parts[1]
    raise BadInput("an Arrow union cannot hold a map or an extension type")


def _apply(finish: _Finisher, value: Any) -> Any:
    return value if finish is None or value is None else finish(value)


def _dict_of(pairs: list[tuple[Any, ...]]) -> dict[Any, Any]:
    result = {}
    for key, value in pairs:
        if isinstance(key, list | dict):
            raise BadInput("a map's key cannot be a list or a struct")
        if key in result:
            raise BadInput(f"{key!r:.40} is given twice in one table, struct or map")
        result[key] = value
    return result


def _typed(schema: Any, rows: list[Any]) -> list[Any]:
    """Numbers get back their dtype, unless some row is not the shape of an array, or has a null inside."""
    rank = 0
    while schema.dictionary is not None or _kind_of(schema) in {*_LISTS, "+r"}:
        rank += _kind_of(schema) in _LISTS
        schema = schema.child(schema.n_children - 1) if schema.dictionary is None else schema.dictionary
    if schema.format not in NUMBERS or extension_of(schema) is not None:
        return rows
    try:
        # An empty list says nothing of the other dimensions.
        return [row if row is None or (rank > 1 and not row) else _array(row, rank, schema.format) for row in rows]
    except _rows.Irregular:
        return rows


def _array(row: Any, rank: int, number_format: str) -> Any:
    shape, numbers = _rows.flatten(row, (list,))
    if None in numbers:
        raise _rows.Irregular
    return np.array(numbers, NUMBERS[number_format]).reshape(shape + (0,) * (rank - len(shape)))[()]
