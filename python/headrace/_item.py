"""What a `Dataset` yields: a dict of tensors that also answers for its batch."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from headrace._batch import Batch
from headrace._minibatch import Minibatch
from headrace._samples import Samples
from headrace._transport._writer import Columns
from headrace._values import _to_torch


class Use:
    """What a loop has done with a batch, through any copy or part of its item."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        # A step cannot have trained on what it has not looked at.
        self.is_read = False
        self._is_counted = False

    def count_as_trained(self) -> None:
        """A stage with outputs has not finished a step until it acks with them."""
        batch = self.batch
        if self.is_read and batch._hold.is_lent() and not batch._stage.consumer.outputs:
            batch._finish()
            self._is_counted = True

    def ack(self, columns: Columns | None, options: dict[str, Any]) -> None:
        if not self._is_counted or columns is not None or options:
            self.batch.ack(columns, **options)


class _Keys(list[str | None]):
    """The samples' keys, which can still be called for the names of the fields."""

    def __init__(self, keys: Iterable[str | None], names: Callable[[], Any]) -> None:
        super().__init__(keys)
        self._names = names

    def __call__(self) -> Any:
        return self._names()

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def _reading(method: Callable[..., Any]) -> Any:
    @functools.wraps(method)
    def read(self: "Tensors", *arguments: Any, **options: Any) -> Any:
        self._use.is_read = True
        return method(self, *arguments, **options)

    return read


class Tensors(dict[str, Any]):
    """Fields as `batch.torch` gives them, with the samples' `ids`, `keys`, `groups` and `versions`."""

    _was_read_when_copied: bool | None = None

    def __init__(self, fields: dict[str, Any], samples: Samples, use: Use) -> None:
        super().__init__(fields)
        self._samples, self._use = samples, use

    __getitem__ = _reading(dict.__getitem__)
    __iter__ = _reading(dict.__iter__)  # Having its own also makes `**item` and `dict(item)` use `__getitem__`.
    get = _reading(dict.get)
    items = _reading(dict.items)
    values = _reading(dict.values)
    pop = _reading(dict.pop)
    popitem = _reading(dict.popitem)
    setdefault = _reading(dict.setdefault)

    ids = property(_reading(lambda self: self._samples.ids))
    keys: Any = property(_reading(lambda self: _Keys(self._samples.keys, functools.partial(dict.keys, self))))
    groups = property(_reading(lambda self: self._samples.groups))
    versions = property(_reading(lambda self: self._samples.versions))
    partitions = property(lambda self: self._samples.partitions)

    @property
    def step(self) -> int | None:
        return self._use.batch.step

    @property
    def partition(self) -> str | None:
        return self._use.batch.partition

    def present(self, field: str) -> NDArray[np.bool_]:
        return self._samples.present(field)

    def weights(self, beta: float) -> NDArray[np.float32]:
        return self._samples.weights(beta)

    def __copy__(self) -> Self:
        clone = dict.__new__(type(self))
        dict.update(clone, dict.items(self))
        vars(clone).update(vars(self), _was_read_when_copied=self._use.is_read)
        return clone

    def update(self, *others: Any, **fields: Any) -> None:
        """A DataLoader copies an item, and reads the original only to update the copy. That does not count."""
        super().update(*others, **fields)
        if self._was_read_when_copied is False and len(others) == 1 and list(others[0]) == list(dict.keys(self)):
            self._use.is_read = False
        self._was_read_when_copied = None

    def __reduce__(self) -> tuple[Any, ...]:
        """The batch stays in this process."""
        return dict, (dict(self.items()),)


class Part(Tensors):
    """A minibatch of an item. `rows` says where its rows are in that."""

    def __init__(self, item: "Item", part: Minibatch) -> None:
        fields = _to_torch.select(dict(item.items()), part.rows, len(item._samples))
        super().__init__(fields, part, item._use)
        self.rows = part.rows


class Item(Tensors):
    """One batch of a `Dataset`."""

    @property
    def probabilities(self) -> NDArray[np.float64] | None:
        return self._use.batch.probabilities

    @property
    def starts(self) -> NDArray[np.int64] | None:
        return self._use.batch.starts

    def ack(self, columns: Columns | None = None, **options: Any) -> None:
        """As `Batch.ack`. With no arguments, it does nothing if a snapshot has already acked the batch."""
        self._use.ack(columns, options)

    def release(self) -> None:
        self._use.batch.release()

    def minibatches(self, size: int | None = None, **options: Any) -> Iterator[Part]:
        """As `Batch.minibatches`, but cut from this dict, with whatever the loop has added to it for each row."""
        return (Part(self, part) for part in self._use.batch.minibatches(size, **options))
