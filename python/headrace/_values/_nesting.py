"""Dicts of columns, which are stored leaf by leaf under dotted names."""

import contextlib
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from headrace._errors import BadInput
from headrace._layout import Limits
from headrace._values import _checks

# Stands for a dict of columns, once its leaves have names of their own.
BRANCH = object()


def flatten(columns: object) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, values in _items(_checks.mapping("columns", columns)):
        if not _checks.utf8("a field's name", name):  # The host would take it for the keys.
            raise BadInput("a field's name cannot be empty")
        _add(flat, name, values, 0)
    return flat


def parent_of(name: str, branches: set[str]) -> str | None:
    """The nearest of the branches that the name lies under."""
    while name := name.rpartition(".")[0]:
        if name in branches:
            return name
    return None


def is_non_tensor(values: object) -> bool:
    """Whether this is a TensorDict's list of plain values, which may pass for a mapping."""
    return "tensordict" in sys.modules and bool(sys.modules["tensordict"].utils.is_non_tensor(values))


def _items(columns: Any) -> Iterable[tuple[Any, Any]]:
    """A lazy stack's own `items` leaves out the keys that some of its rows lack."""
    if "tensordict" not in sys.modules or not isinstance(columns, sys.modules["tensordict"].LazyStackedTensorDict):
        return list(columns.items())
    rows = columns.unbind(0)
    keys = dict.fromkeys(key for row in rows for key in row.keys())  # noqa: SIM118 - A TensorDict iterates over rows.
    return [(key, _stacked(columns, rows, key)) for key in keys]


def _stacked(stack: Any, rows: Iterable[Any], key: str) -> Any:
    """Rows that differ in shape, or are missing, stay a list."""
    with contextlib.suppress(RuntimeError):
        if key in stack:
            return stack.get(key)
    return [row[key] if key in row else None for row in rows]  # noqa: SIM401 - `get` wraps what is not a tensor.


def _add(flat: dict[str, Any], name: str, values: Any, depth: int) -> None:
    if name in flat:
        raise BadInput(f"field `{name}` is given twice: by that name, and inside a dict of columns")
    _checks.field_count(len(flat) + 1)
    if not isinstance(values, Mapping) or is_non_tensor(values):
        flat[name] = values
        return
    if depth == Limits.NESTING:
        raise BadInput(f"field `{name:.40}...`: dicts of columns can nest at most {Limits.NESTING} deep")
    flat[name] = BRANCH
    for key, leaf in _items(values):
        if not isinstance(key, str) or not key or "." in key:
            raise BadInput(
                f"field `{name}`: the keys of a dict of columns must be str, not empty and with no dot, and one is "
                f"{key!r:.40}. For other keys, give a list with a dict for each sample"
            )
        _checks.utf8(f"field `{name}`: a key", key)
        _add(flat, ".".join((name, key)), leaf, depth + 1)
