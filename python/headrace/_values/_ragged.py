import operator
from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from headrace._errors import BadInput
from headrace._values import _checks, _numbers

# Of rows whose values are flat: their shape, with None where it may vary, and each row's own.
Layout = tuple[tuple[int | None, ...], NDArray[np.int64]]
Side = Literal["left", "right"]
SIDES = ("left", "right")


class Ragged(Sequence[NDArray[Any]]):
    """Arrays of differing shapes, laid end to end: row `i` is `values[offsets[i]:offsets[i + 1]]`.

    If a dimension other than the first varies, `values` is flat, `offsets` and `lengths` count elements, and each row
    is reshaped.
    """

    __slots__ = ("_layout", "offsets", "values")

    def __init__(self, values: ArrayLike, offsets: ArrayLike) -> None:
        if _checks.hides_nulls(values):
            raise BadInput("a Ragged's values cannot have nulls; give a list, with None for each row that is null")
        self.values: NDArray[Any] = np.asarray(values)
        self.offsets: NDArray[np.int64] = np.asarray(offsets)
        self._layout: Layout | None = None
        ends = self.offsets
        if self.values.ndim == 0 or ends.ndim != 1 or ends.dtype.kind not in "iu" or len(ends) == 0:
            raise BadInput(
                "a Ragged is made of an array of values and a list of integers: each row's start, and the end"
            )
        self.offsets = ends = ends.astype(np.int64, copy=False)
        if ends[0] < 0 or ends[-1] > len(self.values) or (ends[1:] < ends[:-1]).any():
            raise BadInput(f"a Ragged's offsets must rise, from 0 at the least to {len(self.values)} at the most")

    @classmethod
    def _of(cls, values: NDArray[Any], lengths: NDArray[np.int64], layout: Layout | None = None) -> Self:
        ragged = cls.__new__(cls)
        ragged.values, ragged.offsets, ragged._layout = values, _offsets_of(lengths), layout
        return ragged

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def padded(self, fill: Any = 0, side: Side = "right", length: int | None = None) -> NDArray[Any]:
        """A new array with a row for each, filled out with `fill` on one side.

        It is as large as the largest row, or has `length` steps; a longer row is refused, never cut.
        `side` and `length` are for the first dimension that varies, and any other is filled at its end.
        """
        filler, mask = _numbers.filler(fill, self.values.dtype), self.mask(side, length)
        step_shape = [size or 0 for size in self._row_shape()[mask.ndim - 1 :]]
        padded = np.full((*mask.shape, *step_shape), filler, self.values.dtype)
        padded[mask] = self._used_values().reshape(np.count_nonzero(mask), *step_shape)
        return padded

    def mask(self, side: Side = "right", length: int | None = None) -> NDArray[np.bool_]:
        """True where `padded` has a row's own values. It leaves out the dimensions after the last that varies."""
        is_left = _checks.choice("side", side, SIDES) == "left"
        shape, shapes = self._row_shape(), self._row_shapes()
        varying = [axis for axis, size in enumerate(shape) if size is None]
        mask = np.ones(len(self), bool)
        for axis, sizes in enumerate(shapes.T[: varying[-1] + 1]):
            is_first = axis == varying[0]
            places = np.arange(shape[axis] or _width(sizes, length if is_first else None))
            is_own = (places[::-1] if is_first and is_left else places) < sizes[:, None]
            mask = mask[..., None] & np.expand_dims(is_own, tuple(range(1, axis + 1)))
        return mask

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[NDArray[Any]]: ...
    def __getitem__(self, index: int | slice) -> NDArray[Any] | list[NDArray[Any]]:
        rows = range(len(self))
        if isinstance(index, slice):
            return [self[row] for row in rows[index]]
        row = rows[operator.index(index)]
        values = self._values_of(row)
        return values if self._layout is None else values.reshape(self._layout[1][row])

    def __repr__(self) -> str:
        return f"Ragged({self.values.dtype}, lengths={self.lengths})"

    def _values_of(self, row: int) -> NDArray[Any]:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def _used_values(self) -> NDArray[Any]:
        return self.values[self.offsets[0] : self.offsets[-1]]

    def _row_shape(self) -> tuple[int | None, ...]:
        return (None, *self.values.shape[1:]) if self._layout is None else self._layout[0]

    def _row_shapes(self) -> NDArray[np.int64]:
        if self._layout is not None:
            return self._layout[1]
        shapes = np.empty((len(self), self.values.ndim), np.int64)
        shapes[:, 0], shapes[:, 1:] = self.lengths, self.values.shape[1:]
        return shapes


class Scattered(Ragged):
    """Rows that are read where they lie. They are copied end to end only if `values` is asked for."""

    __slots__ = ("_dtype", "_step_shape", "_views")

    def __init__(
        self,
        views: list[Any],
        dtype: np.dtype[Any],
        step_shape: tuple[int, ...],
        lengths: NDArray[np.int64],
        layout: Layout | None,
    ) -> None:
        self._views, self._dtype, self._step_shape = views, dtype, step_shape
        self.offsets, self._layout = _offsets_of(lengths), layout

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name != "values":
            raise AttributeError(f"a Ragged has no attribute {name!r}")
        self.values = np.ndarray((self.offsets[-1], *self._step_shape), self._dtype, b"".join(self._views))
        return self.values

    def __reduce__(self) -> tuple[Any, ...]:
        return Ragged._of, (self.values, self.lengths, self._layout)

    def _values_of(self, row: int) -> NDArray[Any]:
        shape: tuple[int, ...] = (self.offsets[row + 1] - self.offsets[row], *self._step_shape)
        values: NDArray[Any] = np.ndarray(shape, self._dtype, self._views[row])
        return values


def _width(sizes: NDArray[np.int64], length: int | None) -> int:
    longest = int(sizes.max(initial=0))
    if length is not None and _checks.integer("length", length, 0, _checks.INT32_MAX) < longest:
        raise BadInput(f"row {sizes.argmax()} has a length of {longest}, and cannot be padded to {length}")
    return longest if length is None else length


def _offsets_of(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:])
    offsets.setflags(write=False)
    return offsets
