import operator
from collections.abc import Sequence
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headrace._errors import BadInput
from headrace._values import _checks, _numbers

# Of rows whose values are flat: their shape, with None where it may vary, and each row's own.
Layout = tuple[tuple[int | None, ...], NDArray[np.int64]]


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

    def padded(self, fill: Any = 0) -> NDArray[Any]:
        """A new array with a row for each, as large as the largest and filled out with `fill`."""
        filler, shapes = _numbers.filler(fill, self.values.dtype), self._row_shapes()
        largest = np.maximum(shapes.max(axis=0, initial=0), [size or 0 for size in self._row_shape()])
        padded = np.full((len(self), *largest), filler, self.values.dtype)
        if self._layout is None:
            padded[np.arange(padded.shape[1]) < shapes[:, :1]] = self._used_values()
        else:
            for target, row in zip(padded, self, strict=True):
                target[tuple(map(slice, row.shape))] = row
        return padded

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
        return np.ndarray((self.offsets[row + 1] - self.offsets[row], *self._step_shape), self._dtype, self._views[row])


def _offsets_of(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:])
    offsets.setflags(write=False)
    return offsets
