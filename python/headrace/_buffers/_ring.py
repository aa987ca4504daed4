"""A store that keeps the newest `capacity` transitions, for one buffer in any number of processes."""

import contextlib
import copy
import functools
import os
import random
import secrets
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from multiprocessing.context import get_spawning_popen
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from headrace._batch import Batch
from headrace._buffers._layout import Layout
from headrace._buffers._owner import Claim
from headrace._errors import BadInput, Error, Timeout
from headrace._layout import Catalog, Limits
from headrace._opening import create
from headrace._store import Store
from headrace._values import _checks
from headrace._values._spec import Consumer

# Options of a `Consumer`, less its inputs, batch and seed. A `window` is one range, for every field.
Drawing = dict[str, Any]

_CONSUMER = "draw"
_STORE_OPTIONS = ("name", "memory", "replace", "metrics")
_MOST_PUT_BYTES = 8 << 20
_SPARE_BYTES = 8 << 20
_MOST_LEFT_OPEN = Limits.OPEN_EPISODES // 64


class Ring:
    """`multiprocessing` shares one with another process. Any other pickle, or a deep copy, holds its transitions."""

    def __init__(self, capacity: int, drawing: Drawing, seed: int, options: Mapping[str, Any] | None) -> None:
        options = dict(_checks.mapping("store_options", {} if options is None else options))
        for option in options:
            _checks.choice("each of store_options", option, _STORE_OPTIONS)
        self.capacity = _checks.integer("the buffer's size", capacity, 1, Limits.CAPACITY)
        self._drawing = drawing
        self._seed = seed
        self._seeds = random.Random(seed)
        self._memory = {"memory": options["memory"]} if "memory" in options else {}
        self._claim = Claim.to_new(functools.partial(_create, self.capacity, drawing, seed, options))
        self._layout: Layout | None = None
        self._store: Store | None = None
        self._stepper: Store | None = None
        self._episodes = np.arange(0)
        # A consumer that a process has added for itself: the process, how it draws, and its name.
        self._extra: tuple[int, Drawing, str] | None = None

    def open(self, layout: Layout | None = None) -> Store | None:
        """The store, which is made for this layout if there is none yet."""
        if self._store is None and (opened := self._claim.open(layout)) is not None:
            self._layout, self._store = opened
        return self._store

    @property
    def layout(self) -> Layout | None:
        self.open()
        return self._layout

    def __len__(self) -> int:
        return self._word(Catalog.SIZE)

    @property
    def written(self) -> int:
        """The store's version marks where the count began, since every process and every snapshot has that."""
        began = self._word(Catalog.VERSION)
        return self._word(Catalog.PUT) - began

    def progress(self) -> tuple[int, int, int]:
        """It changes whenever a transition comes or goes. A restore counts as a rewind."""
        return self._word(Catalog.REWINDS), self._word(Catalog.PUT), len(self)

    def put(self, columns: dict[str, Any], rows: int, **each: Any) -> NDArray[np.int64]:
        """`each` has arguments of `Store.put` with a value for each row."""
        store, layout = self._opened()
        if "episodes" in each:
            store = self._stepper = self._stepper or copy.copy(store)
        if rows == 1:
            ids = store.put(columns, **each)
        else:
            ids = np.concatenate([store.put(_cut(columns, part), **_cut(each, part)) for part in self._parts(rows)])
        if layout.object_bytes and self._is_short_of_memory(store, layout):
            warnings.warn(
                f"the buffer keeps fewer than {self.capacity} transitions, since the values that are not tensors have "
                "grown beyond the room that was left for them: give a larger `memory` in store_options",
                stacklevel=2,
            )
        return ids

    def put_steps(
        self, columns: dict[str, Any], is_last: NDArray[np.bool_], is_new: NDArray[np.bool_] | None
    ) -> NDArray[np.int64]:
        """`is_last` has a row for each time and a column for each of this process's environments.

        `is_new` marks those whose first step does not follow their last write's; None for all. Their earlier episodes
        stay open, until there are so many that all are ended.
        """
        environments = is_last.shape[1]
        if (
            is_new is None
            or len(self._episodes) != environments
            or self._episodes.max() > _MOST_LEFT_OPEN + environments
        ):
            self.end_episodes()
            self._episodes = np.arange(environments)
        else:
            self._episodes[is_new] = self._episodes.max() + 1 + np.arange(is_new.sum())
        episodes = np.broadcast_to((os.getpid() << 32) + self._episodes, is_last.shape)
        return self.put(columns, is_last.size, episodes=episodes.reshape(-1), last=is_last.reshape(-1))

    def end_episodes(self) -> None:
        """Those of this process, which end with the handle that put them."""
        stepper, self._stepper = self._stepper, None
        if stepper is not None:
            stepper.close()

    def amend(self, ids: NDArray[np.int64], columns: dict[str, Any]) -> None:
        for part in self._parts(len(ids)):
            self._opened()[0].amend(ids[part], _cut(columns, part))

    def prioritize(self, ids: NDArray[np.int64], priorities: NDArray[np.float64]) -> None:
        for start in range(0, len(ids), Limits.BATCH):
            self._opened()[0].prioritize(ids[start : start + Limits.BATCH], priorities[start : start + Limits.BATCH])

    def draw(self, rows: int, drawing: Drawing | None = None) -> Batch | None:
        """None if nothing can be drawn. With no `drawing`, it draws as it was made to."""
        store = self._store or self.open()
        if store is None:
            return None
        consumer = _CONSUMER if drawing is None or drawing == self._drawing else self._consumer_for(store, drawing)
        while True:
            try:
                return store.take(consumer, batch=rows, timeout=0)
            except Timeout:
                if store.stats()["host_alive"]:
                    return None
                store.wait_for_version(0)  # The next host answers.

    def draw_afresh(self) -> None:
        """The next draw that names a `drawing` has a new consumer, which has drawn nothing."""
        self._extra = None

    def ids(self) -> NDArray[np.int64]:
        """Oldest first."""
        store = self.open()
        return np.concatenate([np.empty(0, np.int64), *(page.ids for page in (store.scan([]) if store else ()))])

    def clear(self, *, recount: bool = True) -> None:
        if (store := self.open()) is None:
            return
        ids = self.ids()
        for start in range(0, len(ids), Limits.BATCH):
            store.drop(ids[start : start + Limits.BATCH])
        if recount:
            store.advance(self._word(Catalog.PUT))

    def save(self, path: Path) -> bool:
        """Writes nothing, and returns False, if it has never been written to."""
        if (store := self.open()) is not None:
            store.snapshot(path)
        return store is not None

    def load(self, layout: Layout, path: Path) -> None:
        """If the file is refused, the ring keeps what it had."""
        self.open(layout)
        store, own = self._opened()
        if not own.reads_like(layout):
            raise BadInput(f"the saved buffer has {layout}; and this one has {own}")
        with _scratch_file() as before:
            store.snapshot(before)
            try:
                self._restore(store, path)
            except Error:
                self._restore(store, before)
                raise

    def to_bytes(self) -> bytes:
        with _scratch_file() as path:
            return path.read_bytes() if self.save(path) else b""

    def load_bytes(self, layout: Layout, saved: bytes | memoryview) -> None:
        with _scratch_file() as path:
            path.write_bytes(saved)
            self.load(layout, path)

    def close(self) -> None:
        store, self._store = self._store, None
        self.end_episodes()
        self._claim.close()
        if store is not None:
            store.close(drain=False)

    def __reduce__(self) -> tuple[Any, ...]:
        if get_spawning_popen() is not None:
            return _share(self)
        layout, settings = self.layout, (self.capacity, self._drawing, self._seed, self._memory)
        return _copy, (settings, layout and layout.text, self.to_bytes())

    def _opened(self) -> tuple[Store, Layout]:
        if self.open() is None:
            raise BadInput("the buffer has never been written to")
        return cast("tuple[Store, Layout]", (self._store, self._layout))

    def _parts(self, rows: int) -> Iterator[slice]:
        most = _most_in_a_put(self.capacity, self._opened()[1])
        return (slice(start, start + most) for start in range(0, rows, most))

    def _word(self, offset: int) -> int:
        store = self._store or self.open()
        return 0 if store is None else store._attachment().route.word(offset)

    def _is_short_of_memory(self, store: Store, layout: Layout) -> bool:
        size, used = len(self), self._word(Catalog.USED_BYTES)
        return size < self.capacity and used > size * layout.row_bytes and used > 0.8 * store.stats()["memory_bytes"]

    def _consumer_for(self, store: Store, drawing: Drawing) -> str:
        earlier, pid = self._extra, os.getpid()
        if earlier is not None and earlier[:2] == (pid, drawing):
            return earlier[2]
        for name in store.consumers:
            _, *maker = name.split("-")
            if maker and (int(maker[0]) == pid or not Path("/proc", maker[0]).exists()):
                with contextlib.suppress(BadInput):  # Another process may have been quicker.
                    store.remove_consumer(name)
        name = f"{_CONSUMER}-{pid}-{secrets.token_hex(4)}"
        store.add_consumer(name, _consumer(self._opened()[1], self.capacity, drawing, self._seeds.getrandbits(62)))
        self._extra = pid, drawing, name
        return name

    def _restore(self, store: Store, path: Path) -> None:
        self._remove_extras(store)
        self.clear(recount=False)
        store.restore(path)
        self._remove_extras(store)

    def _remove_extras(self, store: Store) -> None:
        self._extra = None
        for name in store.consumers:
            if name.startswith(f"{_CONSUMER}-"):
                store.remove_consumer(name)


def _cut(columns: Mapping[str, Any], part: slice) -> dict[str, Any]:
    return {name: values[part] for name, values in columns.items()}


def _most_in_a_put(capacity: int, layout: Layout) -> int:
    """So many fit beside a full buffer, and so evict no more transitions than they add."""
    return min(capacity, _MOST_PUT_BYTES // layout.row_bytes or 1, Limits.BATCH)


@contextlib.contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="headrace-") as folder:
        yield Path(folder, "buffer")


def _consumer(layout: Layout, capacity: int, drawing: Drawing, seed: int) -> Consumer:
    """Each take names its own size."""
    if "window" in drawing:
        drawing = drawing | {"window": dict.fromkeys(layout.fields, drawing["window"])}
    return Consumer(list(layout.fields), 1, seed=None if drawing["select"] == "oldest" else seed, **drawing)


def _create(capacity: int, drawing: Drawing, seed: int, options: dict[str, Any], layout: Layout) -> Store:
    # A client packs its puts into runs of pages, and up to a fifth of a run can be left over.
    full, put = capacity * layout.row_bytes * 5 // 4, _most_in_a_put(capacity, layout) * layout.row_bytes
    needed = full + 2 * put + _SPARE_BYTES
    store = create(
        **{"name": f"buffer-{os.getpid()}-{secrets.token_hex(4)}", "memory": needed} | options,
        consumers={_CONSUMER: _consumer(layout, capacity, drawing, seed)},
        capacity=capacity,
        fields=layout.fields,
        when_full="evict",
    )
    least = capacity * (layout.row_bytes - layout.object_bytes)
    if (memory := store.stats()["memory_bytes"]) < least:
        store.close(drain=False)
        raise BadInput(f"{capacity} transitions take {least} bytes, and `memory` is {memory}: leave it out")
    return store


def _share(ring: Ring) -> tuple[Any, ...]:
    return object.__new__, (Ring,), vars(ring)


def _copy(settings: tuple[int, Drawing, int, dict[str, Any]], layout: str | None, saved: bytes) -> Ring:
    ring = Ring(*settings)
    if layout is not None:
        ring.load_bytes(Layout(layout), saved)
    return ring


ForkingPickler.register(Ring, _share)
