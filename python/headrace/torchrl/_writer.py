"""Puts items into a store, as TorchRL's `Writer`."""

import math
from pathlib import Path
from typing import Any

import torch
from tensordict import TensorDictBase
from torchrl.data import Writer

from headrace._errors import BadInput
from headrace.torchrl._samplers import Draws
from headrace.torchrl._storage import StoreStorage


class StoreWriter(Writer):  # type: ignore[misc,unused-ignore]
    """Of the `ndim` leading dimensions that `extend` is given, the last is time, and the others are environments.

    All that it knows is in the store, and is saved with that.
    """

    _storage: StoreStorage

    def __init__(self, draws: Draws, ndim: int) -> None:
        super().__init__()
        self._draws = draws
        self._ndim = ndim

    def add(self, data: TensorDictBase) -> int | torch.Tensor:
        self._check(data, self._ndim - 1)
        index = self.extend(data.unsqueeze(self._ndim - 1))[..., 0]
        return int(index) if self._ndim == 1 else index

    def extend(self, data: TensorDictBase) -> torch.Tensor:
        self._check(data, self._ndim)
        storage, shape = self._storage, data.batch_size[: self._ndim]
        environments, rows = math.prod(shape[:-1]), data
        if self._ndim > 1:
            rows = data.reshape(environments, shape[-1], *data.batch_size[self._ndim :]).transpose(0, 1).flatten(0, 1)
        ids = self._draws.put(storage, rows, environments)
        return torch.from_numpy(ids + storage.max_size).reshape(-1, environments).T.reshape(shape)

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        pass

    def dumps(self, path: Path) -> None:
        pass

    loads = dumps

    @property
    def _write_count(self) -> int:
        return self._storage.ring.written

    def _empty(self, empty_write_count: bool = True) -> None:
        self._storage.ring.clear(recount=empty_write_count)

    @staticmethod
    def _check(data: object, ndim: int) -> None:
        if not isinstance(data, TensorDictBase):
            raise BadInput(f"the buffer takes TensorDicts, and this is a {type(data).__name__}")
        if data.ndim < ndim or 0 in data.batch_size[:ndim]:
            raise BadInput(
                f"this write needs a batch size that begins with {ndim} dimension{'s' * (ndim > 1)} of at least 1, and "
                f"has {list(data.batch_size)}"
            )
