"""A store, as TorchRL's `Storage`."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Storage

from headrace._batch import Batch
from headrace._buffers._layout import OBJECTS, Layout
from headrace._buffers._ring import Ring
from headrace._errors import BadInput, SampleGone
from headrace._layout import Limits
from headrace.torchrl._tree import RECORD, Key, Tree, layout_of

# The store names only a slice's first step. The index of each later one is greater by this, and so names no item.
STEP_IN_SLICE = 1 << 52


class StoreStorage(Storage):  # type: ignore[misc,unused-ignore]
    """An index below `max_size` is a place, counted from the oldest item. Any other is that size plus a sample's id."""

    checkpointer = None
    _compilable = False

    def __init__(self, ring: Ring, device: torch.device | None, optional: set[Key]) -> None:
        self.ring = ring
        self.max_size = ring.capacity
        self.device = device
        self._optional = optional
        self._tree: Tree | None = None
        self._listed: tuple[object, NDArray[np.int64]] = None, np.empty(0, np.int64)

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            if (layout := self.ring.layout) is None:
                raise IndexError("the buffer has never been written to")
            self._tree = Tree(layout)
        return self._tree

    def pack(self, rows: TensorDictBase) -> dict[str, Any]:
        if self._tree is None:
            self.ring.open(layout_of(rows))
        return self.tree.pack(rows, self._optional)

    def read(self, batch: Batch) -> TensorDict:
        tree = self._tree or self.tree
        objects = batch[OBJECTS] if tree.has_objects else None
        return tree.build(tree.record.read(batch), objects, batch.ids + self.max_size, self.device)

    def ids_of(self, index: Any) -> NDArray[np.int64]:
        if index is Ellipsis or isinstance(index, slice):
            return self._live_ids()[index]
        numbers = index.numpy(force=True) if isinstance(index, torch.Tensor) else np.asarray(index)
        if numbers.dtype == bool:
            return np.asarray(self._live_ids()[numbers])
        if numbers.size > 0 and numbers.dtype.kind not in "iu":
            raise IndexError(f"an index must be made of integers, and this is of {numbers.dtype}")
        ids = np.asarray(numbers.astype(np.int64, copy=False) - self.max_size)
        if ids.size > 0 and ids.max() >= STEP_IN_SLICE:
            raise IndexError("of a slice's indices, only the first names an item")
        if ids.size > 0 and ids.min() < 0:
            ids[ids < 0] = self._live_ids()[numbers[ids < 0]]
        return ids

    def get(self, index: Any) -> TensorDict:
        tree, ids, store = self.tree, self.ids_of(index), self.ring.open()
        assert store is not None
        flat, fields = ids.reshape(-1), [RECORD, OBJECTS] if tree.has_objects else [RECORD]
        packed, objects = np.empty((len(flat), tree.record.bytes), np.uint8), []
        for start in range(0, len(flat), Limits.BATCH):
            try:
                columns = store.get(flat[start : start + Limits.BATCH], fields)
            except SampleGone:
                raise IndexError("an index is past the end of the buffer, or its item has been overwritten") from None
            packed[start : start + Limits.BATCH] = columns[RECORD]
            objects += columns.get(OBJECTS, [])
        rows = tree.build(tree.record.unpack(packed), objects, flat + self.max_size, self.device)
        return rows if ids.ndim == 1 else rows[0] if ids.ndim == 0 else rows.unflatten(0, ids.shape)

    def set(self, cursor: Any, data: TensorDictBase, *, set_cursor: bool = False) -> None:
        """Overwrites items that are there, in the keys that `data` has."""
        ids = self.ids_of(cursor)
        rows = self.get(ids + self.max_size).update(data)
        if ids.size > 0:
            self.ring.amend(ids.reshape(-1), self.pack(rows.reshape(ids.size, *self.tree.item_shape)))

    def __len__(self) -> int:
        return len(self.ring)

    def contains(self, item: Any) -> bool:
        if isinstance(item, TensorDictBase):
            raise BadInput("look for an index, not for a TensorDict")
        return 0 <= item < len(self) or item - self.max_size in self._live_ids()

    def attach(self, buffer: object) -> None:
        """It has no news for its buffer, and without a reference to it, a buffer that is let go ends at once."""

    def state_dict(self) -> dict[str, Any]:
        if (layout := self.ring.layout) is None:
            return {"layout": "", "snapshot": torch.empty(0, dtype=torch.uint8)}
        return {"layout": layout.text, "snapshot": torch.frombuffer(bytearray(self.ring.to_bytes()), dtype=torch.uint8)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if "snapshot" not in state_dict:
            raise BadInput(_NOT_OURS)
        if state_dict["layout"]:
            self.ring.load_bytes(Layout(state_dict["layout"]), state_dict["snapshot"].numpy(force=True).data)
        else:
            self.ring.clear()

    def dumps(self, path: Path) -> None:
        (folder := Path(path)).mkdir(parents=True, exist_ok=True)
        layout = self.ring.layout
        self.ring.save(folder / "snapshot")
        (folder / "layout.json").write_text("" if layout is None else layout.text)

    def loads(self, path: Path) -> None:
        if (folder := Path(path)).is_dir() and not (folder / "layout.json").exists():
            raise BadInput(_NOT_OURS)
        if text := (folder / "layout.json").read_text():
            self.ring.load(Layout(text), folder / "snapshot")
        else:
            self.ring.clear()

    def register_save_hook(self, hook: object) -> None:
        raise BadInput("a Headrace buffer is saved as a snapshot of its store, which no hook can change")

    register_load_hook = register_save_hook

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rng": None, "_listed": (None, np.empty(0, np.int64))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state

    def __repr__(self) -> str:
        return f"StoreStorage(max_size={self.max_size}, store={self.ring.open()})"

    @property
    def _last_cursor_index(self) -> int:
        return len(self) - 1

    def _empty(self) -> None:
        """The writer has done it."""

    def _live_ids(self) -> NDArray[np.int64]:
        if (now := self.ring.progress()) != self._listed[0]:
            self._listed = now, self.ring.ids()
        return self._listed[1]


_NOT_OURS = (
    "this is not the state of a Headrace buffer. Load it into one of TorchRL's, and then `buffer.extend(that[:])`"
)
