"""TensorDicts, to and from a buffer's records."""

import math
import pickle
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tensordict import LazyStackedTensorDict, NonTensorData, NonTensorStack, TensorDict, TensorDictBase
from tensordict.utils import is_non_tensor

from headrace._buffers._layout import OBJECTS, Layout, Member
from headrace._errors import BadInput

RECORD = "step"
INDEX = "index"

Key = tuple[str, ...]

# NumPy has no such types, so their bits are kept.
_BITS = {
    torch.bfloat16: torch.int16,
    torch.float8_e4m3fn: torch.int8,
    torch.float8_e5m2: torch.int8,
}
_LEAST_OBJECT_BYTES = 256


def layout_of(rows: TensorDictBase) -> Layout:
    """Here and below, `rows` has one item of the buffer in each place of its first dimension."""
    members, tensors, objects, object_bytes = [], [], [], 0
    branches = [[(), rows.batch_size[1:]]]
    for key, value in _entries(rows):
        if isinstance(value, torch.Tensor):
            bits = torch.empty(0, dtype=_BITS.get(value.dtype, value.dtype)).numpy().dtype
            members.append(Member(".".join(key), bits.name, value.shape[1:]))
            tensors.append([key, str(value.dtype).removeprefix("torch.")])
        elif is_non_tensor(value):
            objects.append([key, value.batch_size[1:]])
            object_bytes += _LEAST_OBJECT_BYTES + 4 * len(pickle.dumps(value[0].tolist()))
        else:
            branches.append([key, value.batch_size[1:]])
    if not any(math.prod(member.shape) for member in members):
        raise BadInput("a transition needs at least one tensor that is not empty")
    notes = {"branches": branches, "tensors": tensors, "objects": objects, "names": rows.names[1:]}
    return Layout.of({RECORD: members}, object_bytes=object_bytes, notes=notes)


class Tree:
    """The keys, shapes and types that every item of a buffer has."""

    def __init__(self, layout: Layout) -> None:
        notes = layout.notes
        self.record = layout.records[RECORD]
        self._branches = [(tuple(key), tuple(shape)) for key, shape in notes["branches"]]
        self._objects = [(tuple(key), tuple(shape)) for key, shape in notes["objects"]]
        self._tensors = [(tuple(key), getattr(torch, dtype)) for key, dtype in notes["tensors"]]
        self._names = notes["names"] if any(notes["names"]) else None
        self.item_shape = self._branches[0][1]
        self.has_objects = bool(self._objects)
        place_of = {key: place for place, (key, _) in enumerate(self._branches)}
        self._tensor_places = [(place_of[key[:-1]], key[-1], dtype in _BITS and dtype) for key, dtype in self._tensors]
        self._object_places = [(place_of[key[:-1]], key[-1], shape) for key, shape in self._objects]
        self._branch_places = [(place_of[key[:-1]], key[-1], shape) for key, shape in self._branches[:0:-1]]

    def pack(self, rows: TensorDictBase, optional: Collection[Key]) -> dict[str, Any]:
        """An optional key is left out if the buffer lacks it, and is zeros if the rows do."""
        given = {key: value for key, value in _entries(rows) if isinstance(value, torch.Tensor) or is_non_tensor(value)}
        known = dict(self._tensors + self._objects)
        if differing := (given.keys() ^ known.keys()).difference(optional):
            key = min(differing)
            raise BadInput(
                f"the buffer's first write {'had no' if key in given else 'had the'} key {_shown(key)}, and this one "
                f"{'has it' if key in given else 'lacks it'}: every write needs the same keys"
            )
        arrays = [
            _array_of(key, given[key], dtype, shape) if key in given else 0
            for (key, dtype), shape in zip(self._tensors, self.record.shapes, strict=True)
        ]
        columns: dict[str, Any] = {RECORD: self.record.pack(len(rows), arrays)}
        if self._objects:
            values = (_objects_in(key, given[key]) for key, _ in self._objects)
            columns[OBJECTS] = list(map(list, zip(*values, strict=True)))
        return columns

    def build(
        self, arrays: Sequence[NDArray[Any]], objects: Any, index: NDArray[np.int64], device: torch.device | None
    ) -> TensorDict:
        """The arrays, which begin with the index's dimensions, become the result's own.

        It skips the checks of `TensorDict`, which take longer than the draw, and which `pack` has made already.
        """
        shape, branches = index.shape, [dict[str, Any]() for _ in self._branches]
        for (branch, name, dtype), array in zip(self._tensor_places, arrays, strict=True):
            branches[branch][name] = torch.from_numpy(array).view(dtype) if dtype else torch.from_numpy(array)
        for column, (branch, name, inner) in enumerate(self._object_places):
            branches[branch][name] = _stack_of([row[column] for row in objects], (*shape, *inner))
        for branch, name, inner in self._branch_places:
            branches[branch][name] = _tensordict_of(branches.pop(), (*shape, *inner))
        indices = torch.from_numpy(index)
        if self.item_shape:
            indices = indices.reshape(*shape, *[1] * len(self.item_shape)).expand(*shape, *self.item_shape).clone()
        branches[0][INDEX] = indices
        data = _tensordict_of(branches[0], (*shape, *self.item_shape))
        if self._names:
            data.names = [None] * len(shape) + self._names
        return data if device == _CPU else data.clear_device_() if device is None else data.to(device)


_CPU = torch.device("cpu")


def _tensordict_of(entries: dict[str, Any], shape: tuple[int, ...]) -> TensorDict:
    return TensorDict._new_unsafe(entries, torch.Size(shape), _CPU, nested=False)


def _entries(data: TensorDictBase, above: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Each branch comes before what is in it. The index is the store's, and is not kept."""
    if isinstance(data, LazyStackedTensorDict) and data._has_exclusive_keys:
        raise BadInput("the TensorDicts of a lazy stack must all have the same keys")
    for name in data.keys():  # noqa: SIM118 - A TensorDict iterates over rows.
        key, value = (*above, name), data.get(name)
        if key == (INDEX,):
            continue
        is_branch = isinstance(value, TensorDictBase) and not is_non_tensor(value)
        if not (is_branch or is_non_tensor(value) or (isinstance(value, torch.Tensor) and not value.is_nested)):
            raise BadInput(f"key {_shown(key)} must be a dense tensor, a TensorDict or non-tensor data")
        yield key, value
        if is_branch:
            yield from _entries(value, key)


def _array_of(key: Key, value: Any, dtype: torch.dtype, shape: tuple[int, ...]) -> NDArray[Any]:
    if not isinstance(value, torch.Tensor):
        raise BadInput(f"key {_shown(key)} was a tensor in the buffer's first write, and here it is not")
    if value.shape[1:] != shape or not (value.dtype == dtype or torch.can_cast(value.dtype, dtype)):
        raise BadInput(
            f"each item's {_shown(key)} was {dtype} of shape {list(shape)} in the buffer's first write, and here it is "
            f"{value.dtype} of shape {list(value.shape[1:])}"
        )
    if dtype in _BITS or value.dtype in _BITS:
        value = value.detach().to(dtype).view(_BITS.get(dtype, dtype))
    return np.asarray(value.numpy(force=True))


def _objects_in(key: Key, value: Any) -> list[Any]:
    if not is_non_tensor(value):
        raise BadInput(f"key {_shown(key)} was not a tensor in the buffer's first write, and here it is")
    return list(value.tolist())


def _stack_of(values: Any, shape: tuple[int, ...]) -> Any:
    if not shape or 0 in shape:
        return NonTensorData(None if shape else values, batch_size=shape)
    return NonTensorStack(*(_stack_of(value, shape[1:]) for value in values))


def _shown(key: Key) -> str:
    return repr(key[0] if len(key) == 1 else key)
