"""Nulls: finding them among the values given, and showing them so that none can pass for a number."""

import sys
from dataclasses import dataclass
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._values import _numbers
from headrace._values._dtypes import type_name_of
from headrace._values._ragged import Ragged


def as_none(rows: list[Any], kinds: set[type]) -> list[Any]:
    """The rows, with None for each that another library calls null. Returns the same list if none can be."""
    pandas = sys.modules.get("pandas")
    markers = set() if pandas is None else {type(pandas.NA), type(pandas.NaT)}
    if not any(kind in markers or _is_masked_kind(kind) for kind in kinds):
        return rows
    return [None if type(value) in markers else _unmasked(row, value) for row, value in enumerate(rows)]


def present_in(rows: list[Any], kinds: set[type]) -> NDArray[np.bool_] | None:
    """None if every row is."""
    return np.array([value is not None for value in rows]) if NoneType in kinds else None


def is_masked(value: object) -> bool:
    return _is_masked_kind(type(value))


def split_masked(array: Any) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """The rows that are not masked, and which those are."""
    mask = _mask_of(array)
    if not mask.any():
        return np.asarray(array), None
    mask = mask.reshape(len(array), -1)
    present: Any = ~mask.all(axis=1)
    if (partly := present & mask.any(axis=1)).any():
        raise _partly_masked(int(partly.argmax()))
    return np.asarray(array)[present], present


class Untyped(NamedTuple):
    """Nulls that were read from a field that has no type yet."""

    rows: int


@dataclass(frozen=True)
class Nullable:
    """Numbers that were read, with nulls. A dense column leaves them out, and a ragged one has empty rows."""

    values: NDArray[Any] | Ragged
    present: NDArray[np.bool_]

    def shown(self) -> NDArray[Any] | list[Any]:
        values, present = self.values, self.present
        if isinstance(values, Ragged):
            return [row if is_present else None for row, is_present in zip(values, present, strict=True)]
        if "float" in str(type_name_of(values.dtype)) and 0 not in values.shape[1:]:
            shown: NDArray[Any] = _masked(self.filled(np.nan), present)
        else:
            shown = np.full(len(present), None, object)
            shown[present] = values if values.ndim == 1 else np.fromiter(values, object, len(values))
        shown.flags.writeable = False
        return shown

    def filled(self, fill: object) -> Any:
        if isinstance(self.values, Ragged):
            return self.values
        dtype = self.values.dtype
        filled = np.full((len(self.present), *self.values.shape[1:]), _numbers.filler(fill, dtype), dtype)
        filled[self.present] = self.values
        return filled


def _is_masked_kind(kind: type) -> bool:
    """NumPy imports `ma` when it is first named, which takes milliseconds."""
    return "numpy.ma" in sys.modules and issubclass(kind, np.ma.MaskedArray)


def _mask_of(array: Any) -> NDArray[np.bool_]:
    """That of records, such as bfloat16's bits, has a member for each of theirs."""
    mask: Any = np.ma.getmaskarray(array)
    return np.asarray(mask if mask.dtype.names is None else mask[mask.dtype.names[0]])


def _unmasked(row: int, value: Any) -> Any:
    if not is_masked(value):
        return value
    mask = _mask_of(value)
    if mask.any() and not mask.all():
        raise _partly_masked(row)
    return None if mask.any() else np.asarray(value)


def _partly_masked(row: int) -> BadInput:
    return BadInput(
        f"row {row} is masked in part, and would lose its mask: only a whole value can be null. "
        "Put the data and the mask as two fields"
    )


def _masked(filled: NDArray[Any], present: NDArray[np.bool_]) -> NDArray[Any]:
    mask = np.zeros(filled.shape, bool)
    mask[~present] = True
    return np.ma.MaskedArray(filled, mask, fill_value=_numbers.filler(np.nan, filled.dtype))
