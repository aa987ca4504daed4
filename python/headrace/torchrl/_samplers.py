"""TorchRL's samplers, drawing in the store. Each keeps its class's settings, and replaces its work."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tensordict import TensorDict, TensorDictBase
from torchrl import data
from typing_extensions import Self

from headrace._batch import Batch
from headrace._buffers._ring import Drawing
from headrace._errors import BadInput
from headrace.torchrl._storage import StoreStorage

Info = dict[Any, torch.Tensor]

REDUCTIONS: dict[str, Any] = {"max": np.max, "min": np.min, "mean": np.mean, "median": np.median, "sum": np.sum}


class Draws:
    """Uniform, with replacement."""

    requires_shared_state = False
    # The settings that are saved with the buffer, since a scheduler may have changed them.
    saved: tuple[str, ...] = ()

    @classmethod
    def like(cls, sampler: object) -> Self:
        """The two share their settings, since the user or a scheduler may go on changing the first."""
        draws = object.__new__(cls)
        draws.__dict__ = vars(sampler)
        return draws

    def drawing(self, batch_size: int | None) -> Drawing:
        return {"select": "uniform", "reuse": None}

    def draw(self, storage: StoreStorage, batch_size: int) -> tuple[TensorDict, Info]:
        with self._take(storage, batch_size, self.drawing(batch_size)) as batch:
            return storage.read(batch), self._info_of(batch)

    def put(self, storage: StoreStorage, rows: TensorDictBase, environments: int) -> NDArray[np.int64]:
        """The rows go through the environments for each step in turn."""
        return storage.ring.put(storage.pack(rows), len(rows))

    def sample(self, storage: StoreStorage, batch_size: int) -> tuple[torch.Tensor, Info]:
        drawn, info = self.draw(storage, batch_size)
        return drawn["index"], info

    def add(self, index: object) -> None:
        """The store knows of every write."""

    extend = add

    def state_dict(self) -> dict[str, Any]:
        return {name: float(getattr(self, name)) for name in self.saved}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update({name: state_dict[name] for name in self.saved if name in state_dict})
        self._empty()

    def dumps(self, path: Path) -> None:
        Path(path).mkdir(exist_ok=True)
        Path(path, "settings.json").write_text(json.dumps(self.state_dict()))

    def loads(self, path: Path) -> None:
        self.load_state_dict(json.loads(Path(path, "settings.json").read_text()))

    def _empty(self) -> None:
        """The writer empties the store."""

    def _take(self, storage: StoreStorage, rows: int, drawing: Drawing) -> Batch:
        batch = storage.ring.draw(rows, drawing)
        if batch is None:
            raise RuntimeError("Cannot sample from an empty storage.")  # As TorchRL's own do.
        return batch

    def _info_of(self, batch: Batch) -> Info:
        return {}


class RandomSampler(Draws, data.RandomSampler):  # type: ignore[misc]
    pass


class SamplerWithoutReplacement(Draws, data.SamplerWithoutReplacement):  # type: ignore[misc]
    """As in TorchRL's own, each process has its own epochs, and one ends early if the buffer's length changes."""

    len_storage: int
    _left = 0

    def draw(self, storage: StoreStorage, batch_size: int) -> tuple[TensorDict, Info]:
        size = len(storage)
        if self.drop_last and 0 < size < batch_size:
            raise ValueError(f"The batch size ({batch_size}) is greater than the buffer's length ({size}).")
        if self._left == 0 or size != self.len_storage:
            self._left = self.len_storage = size
            storage.ring.draw_afresh()
        rows = max(1, min(batch_size, self._left))
        drawing = {"select": "shuffled", "reuse": None} if self.shuffle else {"select": "oldest"}
        with self._take(storage, rows, drawing) as batch:
            drawn = storage.read(batch)
        left = self._left - rows
        self._remaining_batches = left // batch_size if self.drop_last else -(-left // batch_size)
        self.ran_out = self._remaining_batches == 0
        self._left = 0 if self.ran_out else left
        return drawn, {}

    def _empty(self) -> None:
        self._left, self.ran_out = 0, False


class PrioritizedSampler(Draws, data.PrioritizedSampler):  # type: ignore[misc]
    saved = ("_alpha", "_beta", "_eps")

    def drawing(self, batch_size: int | None) -> Drawing:
        return {"select": "priority", "reuse": None, "alpha": float(self._alpha)}

    def update_priority(self, index: Any, priority: Any, *, storage: StoreStorage) -> None:
        """Items that have been overwritten since they were drawn are passed over."""
        indices, values = self._as_arrays(index, priority)
        if values.size == 1:
            values = np.full(indices.size, values.item())
        elif values.size > indices.size > 0 and values.size % indices.size == 0:
            values = REDUCTIONS[self.reduction](values.reshape(indices.size, -1), axis=1)
        elif values.size != indices.size:
            raise BadInput(f"there are {values.size} priorities for {indices.size} indices")
        is_item = indices >= 0  # TorchRL marks a row that has none with -1.
        storage.ring.prioritize(storage.ids_of(indices[is_item]), values.reshape(-1)[is_item] + self._eps)

    def mark_update(self, index: object, *, storage: object = None) -> None:
        """An item that is changed keeps its priority."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(["_rng", "_sum_tree", "_min_tree"])

    def _retransform_priority_trees(self, old_alpha: float, new_alpha: float) -> None:
        """The next draw brings the new `alpha` to the store."""

    @staticmethod
    def _as_arrays(index: Any, priority: Any) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        indices = torch.as_tensor(index).numpy(force=True).reshape(-1)
        return indices, torch.as_tensor(priority).detach().to("cpu", torch.float64).numpy()

    def _info_of(self, batch: Batch) -> Info:
        return {"priority_weight": torch.from_numpy(batch.weights(float(self._beta)))}
