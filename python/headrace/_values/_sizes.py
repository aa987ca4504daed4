"""Refuses a value that is too large to store, however little memory it takes by sharing its parts."""

import contextlib
from collections.abc import Collection, Mapping
from operator import length_hint
from typing import Any

import numpy as np

from headrace._errors import BadInput
from headrace._layout import Limits

_NUMBERS = frozenset({type(None), bool, int, float})
_LEAVES = _NUMBERS | {str, bytes}


class _TooDeep(Exception):
    pass


def require_within_limit(value: object) -> None:
    with contextlib.suppress(_TooDeep):  # Encoding stops at the same place, and can name it.
        _least_bytes(value, Limits.NESTING, {})


def _least_bytes(value: Any, room: int, measured: dict[int, tuple[int, object]]) -> int:
    """`measured` has each part beside its size, so that no other part can get its id."""
    parts: Collection[Any]
    if isinstance(value, list | tuple):
        parts = value
    elif isinstance(value, dict | Mapping):
        parts = value.values()
    elif isinstance(value, np.ndarray) and value.dtype.kind == "O":
        parts = value.ravel()
    else:
        return value.size if isinstance(value, np.ndarray) else 1
    if id(value) in measured:
        return measured[id(value)][0]
    if room == 0:
        raise _TooDeep
    size = 1
    if _NUMBERS.issuperset(map(type, parts)):
        size += len(parts)
    else:
        for part in parts:
            size += 1 + length_hint(part) if type(part) in _LEAVES else _least_bytes(part, room - 1, measured)
    if size > Limits.VALUE_BYTES:
        raise BadInput("it is past the limit of 1 GiB in a value, where a part counts each time that it is repeated")
    measured[id(value)] = size, value
    return size
