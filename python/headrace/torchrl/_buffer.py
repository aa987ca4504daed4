import threading
from collections.abc import Callable, Mapping
from typing import Any

import torch
from tensordict import TensorDictBase
from tensordict.nn.utils import _set_dispatch_td_nn_modules
from tensordict.utils import unravel_key
from torchrl import data
from torchrl.data.replay_buffers import Sampler
from torchrl.data.replay_buffers.utils import pin_memory_output

from headrace._buffers._ring import Ring
from headrace._errors import BadInput
from headrace._store import Store
from headrace.torchrl import _samplers, _slices
from headrace.torchrl._storage import StoreStorage
from headrace.torchrl._tree import INDEX
from headrace.torchrl._writer import StoreWriter

_SAMPLERS: dict[type, type[_samplers.Draws]] = {
    data.RandomSampler: _samplers.RandomSampler,
    data.SamplerWithoutReplacement: _samplers.SamplerWithoutReplacement,
    data.PrioritizedSampler: _samplers.PrioritizedSampler,
    data.SliceSampler: _slices.SliceSampler,
    data.PrioritizedSliceSampler: _slices.PrioritizedSliceSampler,
}


class ReplayBuffer(data.TensorDictReplayBuffer):  # type: ignore[misc,unused-ignore]
    """A `TensorDictReplayBuffer` that is kept and drawn in a store, which its first write makes.

    That write, from any process, fixes the keys, shapes and types. A process that `multiprocessing` or a collector
    gives the buffer to shares it, priorities included, and holds no lock that its death could leave held. Any other
    pickle, or a deep copy, holds the transitions.

    It differs from TorchRL's own in three ways. `buffer[0]` is always the oldest item. The `index` of a write or of a
    draw is no place, and is at least the buffer's size: it names that item until it is overwritten, and nothing after.
    In a slice, only the first step's does. And every slice is as likely as any other, where `SliceSampler` makes every
    trajectory so; all slices have the length of the first.

    Args:
        storage: the most items that it keeps. Or one of TorchRL's storages, unused, for its size, device and `ndim`.
        sampler: a `RandomSampler`, `PrioritizedSampler`, `SamplerWithoutReplacement`, `SliceSampler` or
            `PrioritizedSliceSampler`. The buffer takes it over; a scheduler can still change its `alpha` and `beta`.
        store_options: any of `headrace.create`'s `name`, `memory`, `replace` and `metrics`.
        shared: has no effect, since it can always be shared.

    The other arguments are TorchRL's.
    """

    _storage: StoreStorage
    _sampler: Any

    def __init__(
        self,
        storage: int | data.Storage,
        *,
        sampler: Sampler | Callable[[], Sampler] | None = None,
        batch_size: int | None = None,
        priority_key: str | tuple[str, ...] = "td_error",
        transform: Any = None,
        collate_fn: Callable[[Any], Any] | None = None,
        prefetch: int | None = None,
        pin_memory: bool = False,
        generator: torch.Generator | None = None,
        shared: bool = True,
        store_options: Mapping[str, Any] | None = None,
    ) -> None:
        capacity, device, ndim = _settings_of(storage)
        draws = _draws_like(self._maybe_make_sampler(sampler))
        seed = int(torch.randint(2**62, (), generator=generator, device=generator.device if generator else "cpu"))
        priority = unravel_key(priority_key)
        optional = {priority if isinstance(priority, tuple) else (priority,), ("priority_weight",)}
        ring = Ring(capacity, draws.drawing(batch_size), seed, store_options)
        super().__init__(
            storage=StoreStorage(ring, device, optional),
            sampler=draws,
            writer=StoreWriter(draws, ndim),
            batch_size=batch_size,
            priority_key=priority_key,
            transform=transform,
            collate_fn=collate_fn or _as_it_is,
            prefetch=prefetch,
            pin_memory=pin_memory,
            generator=generator,
        )

    @property
    def store(self) -> Store | None:
        """None until the first write."""
        return self._storage.ring.open()

    def close(self) -> None:
        """Ends the store now. Otherwise it ends when no process has the buffer, or with the process that made it."""
        try:
            self.shutdown()
        finally:
            self._storage.ring.close()

    def share(self, shared: bool = True) -> "ReplayBuffer":
        """Shares the transforms' state. The rest always is, and needs none of the locks that TorchRL would add."""
        if not self.initialized:
            super().share(False)
        elif shared:
            self._share_replay_buffer_transform()
        self.shared = shared
        return self

    def wait_until_sampleable(
        self, min_items: int | None = None, timeout: float | None = None, cancel_event: Any = None
    ) -> bool:
        # Given an event, TorchRL looks again every 0.1 s, and so sees what other processes write.
        return bool(super().wait_until_sampleable(min_items, timeout, cancel_event or threading.Event()))

    def update_tensordict_priority(self, data: TensorDictBase) -> None:
        if not isinstance(self._sampler, _samplers.PrioritizedSampler):
            return
        if (priority := data.get(self.priority_key, None)) is not None:
            self._sampler.update_priority(self._index_of_each_item(data), priority, storage=self._storage)

    def set_at_(self, key: Any, value: Any, index: Any) -> "ReplayBuffer":
        ids = self._storage.ids_of(index) + self._storage.max_size
        items = self._storage[ids].select(key)
        items[key][...] = value
        self._storage[ids] = items
        return self

    def set_(self, key: Any, value: Any) -> "ReplayBuffer":
        return self.set_at_(key, value, ...)

    def update_(self, input_dict_or_td: Any, clone: bool = False, *, keys_to_update: Any = None) -> "ReplayBuffer":
        items = self._storage[:]
        index = items[INDEX].reshape(len(items), -1)[:, 0].clone()
        self._storage[index] = items.update_(input_dict_or_td, keys_to_update=keys_to_update)
        return self

    def __setitem__(self, index: Any, value: Any) -> None:
        """TorchRL's own would write some kinds of index to a copy."""
        if isinstance(index, str) or (isinstance(index, tuple) and unravel_key(index)):
            self.set_(index, value)
        elif isinstance(index, tuple) and len(index) > 1:
            raise BadInput("a Headrace buffer is written by whole items or whole keys: this index has several parts")
        else:
            super().__setitem__(index, value)

    def set_storage(self, *_: object, **__: object) -> None:
        raise BadInput("a Headrace buffer keeps the storage, writer and sampler that it was made with")

    set_writer = set_sampler = set_storage

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = super().__getstate__()
        state.pop("_readiness_condition", None)
        # As a shared one, it would be given back with locks between processes.
        return state | {"shared": False, "_readiness_condition_placeholder": None}

    def _torchrl_checkpoint_detach_from_load_path(self) -> None:
        """Nothing that was loaded refers to its file."""

    @pin_memory_output  # type: ignore[untyped-decorator,unused-ignore]
    def _sample(self, batch_size: int) -> tuple[Any, _samplers.Info]:
        with self._replay_lock:
            drawn, info = self._sampler.draw(self._storage, batch_size)
        info[INDEX] = self._index_of_each_item(drawn)
        drawn = self._collate_fn(drawn)
        if len(self._transform):
            with _set_dispatch_td_nn_modules(True):
                drawn = self._transform(drawn)
        return drawn, info

    def _index_of_each_item(self, items: TensorDictBase) -> Any:
        """The index is repeated along an item's own dimensions."""
        first = (..., *[0] * len(self._storage.tree.item_shape))
        return items[INDEX][first]


def _settings_of(storage: Any) -> tuple[Any, torch.device | None, int]:
    if not isinstance(storage, data.Storage):
        return storage, torch.device("cpu"), 1
    if len(storage) > 0:
        raise BadInput("the storage only gives its settings, and must be empty: use `buffer.extend(storage[:])`")
    device = getattr(storage, "device", None)
    return storage.max_size, None if device in (None, "auto") else torch.device(device), storage.ndim


def _draws_like(sampler: Sampler) -> _samplers.Draws:
    for theirs, ours in _SAMPLERS.items():
        if type(sampler) in (theirs, ours):
            return ours.like(sampler)
    names = ", ".join(kind.__name__ for kind in _SAMPLERS)
    raise BadInput(f"a store cannot draw as a {type(sampler).__name__} does; it can as any of {names}")


def _as_it_is(drawn: Any) -> Any:
    return drawn
