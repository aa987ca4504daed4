"""Which fields `batch.torch` pads, and how."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from headrace._errors import BadInput
from headrace._values import _checks
from headrace._values._ragged import SIDES, Ragged, Side

# For every ragged field, or for each that is named.
Pad = Side | Mapping[str, Side] | None
Length = int | Mapping[str, int] | None


class Padded(NamedTuple):
    values: Any
    mask: Any


class Padding:
    def __init__(self, pad: Pad, length: Length, has_field: Callable[[str], bool]) -> None:
        for side in pad.values() if isinstance(pad, Mapping) else [] if pad is None else [pad]:
            _checks.choice("pad", side, SIDES)
        self._pad, self._length = pad, length
        self._named = {name for option in (pad, length) if isinstance(option, Mapping) for name in option}
        for name in self._named:
            if not has_field(name):
                raise BadInput(f"`{name}` cannot be padded, since it is not among the fields that were read")

    def apply(self, name: str, column: Any, fill: Any) -> Padded | None:
        """None for a column that is to stay as it is."""
        side, length = for_field(self._pad, name), for_field(self._length, name)
        if name in self._named and not isinstance(column, Ragged):
            column = _as_ragged(name, column)
        # One length is for the fields that `pad` names, if it names any.
        is_wanted = name in self._named or side is not None or (length is not None and self._pad is None)
        if not is_wanted or not isinstance(column, Ragged):
            return None
        to: Side = side or "right"
        try:
            return Padded(column.padded(0 if fill is None else fill, to, length), column.mask(to, length))
        except BadInput as error:
            raise BadInput(f"field `{name}`: {error}") from None


def for_field(option: Any, name: str) -> Any:
    return option.get(name) if isinstance(option, Mapping) else option


def with_masks(fields: dict[str, Any]) -> dict[str, Any]:
    """Gives the mask of each padded field a name of its own."""
    flat = {}
    for name, field in fields.items():
        if not isinstance(field, Padded):
            flat[name] = with_masks(field) if isinstance(field, dict) else field
        elif (mask := f"{name}.mask") in fields:
            raise BadInput(f"field `{name}` cannot be padded, since its mask would hide the field `{mask}`")
        else:
            flat[name], flat[mask] = field
    return flat


def _as_ragged(name: str, column: Any) -> Any:
    """Rows of one length are padded like any others. A field with no type yet has nothing to pad."""
    if isinstance(column, list):
        return column
    if not isinstance(column, np.ndarray) or column.ndim < 2:
        raise BadInput(f"field `{name}` cannot be padded, since its rows are not arrays")
    rows, steps, *step_shape = column.shape
    return Ragged._of(column.reshape(rows * steps, *step_shape), np.full(rows, steps))
