"""Python's own numbers, which have no width: the one thing that is cast, and only into a type that holds it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._values import _checks
from headrace._values._dtypes import type_name_of

_LAST_EXACT = 2**53


def are_numbers(values: Iterable[object]) -> bool:
    """NumPy's scalars do not count, since they have a type already."""
    return all(issubclass(kind, int | float) and not issubclass(kind, np.generic) for kind in set(map(type, values)))


def keep_their_kind(numbers: list[Any], type_name: str) -> bool:
    """Whether, in this type, booleans would stay booleans and no other number would become one."""
    kinds = set(map(type, numbers))
    return kinds <= {bool} if type_name == "bool" else bool not in kinds


def are_exact_as_floats(integers: NDArray[np.int64]) -> bool:
    return bool(integers.min(initial=0) >= -_LAST_EXACT and integers.max(initial=0) <= _LAST_EXACT)


def has_floats(numbers: list[Any]) -> bool:
    return any(issubclass(kind, float) for kind in set(map(type, numbers)))


def natural_dtype(numbers: list[Any]) -> np.dtype[Any]:
    if set(map(type, numbers)) == {bool}:
        return np.dtype(bool)
    if has_floats(numbers):
        return np.dtype(np.float64)
    return np.dtype(np.int64 if max(numbers, default=0) < 2**63 else np.uint64)


def cast(numbers: list[Any], dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """None if the type does not hold them. A float may be rounded to a narrower float; nothing else may change."""
    try:
        with np.errstate(all="ignore"):
            if dtype.kind in "biu":
                array = np.array(numbers, dtype)
                return array if array.tolist() == numbers else None
            wide = np.array(numbers, np.float64)
            array, held = _to_bfloat16(wide) if type_name_of(dtype) == "bfloat16" else (wide.astype(dtype),) * 2
    except (OverflowError, TypeError, ValueError):
        return None
    if (np.isinf(held) != np.isinf(wide)).any():
        return None
    if set(map(type, numbers)) != {float} and any(
        given != kept for given, kept in zip(numbers, held.tolist(), strict=True) if not isinstance(given, float)
    ):
        return None
    return array.view(dtype)


def filler(fill: object, dtype: np.dtype[Any]) -> Any:
    """The number that a user gave for gaps, as a scalar of this type."""
    array = cast([fill.item() if isinstance(fill, np.generic) else fill], dtype)
    if array is None:
        raise BadInput(f"{dtype} cannot hold the fill {fill!r}, which is {_checks.kind_of(fill)}")
    return array[0]


def _to_bfloat16(wide: NDArray[np.float64]) -> tuple[NDArray[np.uint16], NDArray[np.float32]]:
    """The bits, rounded to the nearest even, and the values that they stand for."""
    single = wide.astype(np.float32).view(np.uint32)
    rounded = (single + 0x7FFF + (single >> 16 & 1)) >> 16
    bits = np.where(np.isnan(wide), 0x7FC0, rounded).astype(np.uint32)
    return bits.astype(np.uint16), (bits << 16).view(np.float32)
