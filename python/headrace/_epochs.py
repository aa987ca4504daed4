"""Which rows of a batch go into each of its minibatches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import Fact
from headrace._samples import Samples
from headrace._transport._facts import fact_in
from headrace._values import _checks
from headrace._values._checks import INT32_MAX, INT64_MAX
from headrace._values._encodings import Strings
from headrace._values._nulls import Nullable, Untyped
from headrace._values._packing import Packing, Rows
from headrace._values._ragged import Ragged
from headrace._values._spec import Consumer


def rows_of_parts(
    batch: Samples,
    consumer: Consumer,
    size: int | None,
    max_tokens: int | None,
    epochs: int,
    shuffle: bool,
    seed: int | None,
) -> Iterator[Rows]:
    """Not a generator, so that the call itself refuses a bad argument."""
    epochs, shuffle = _checks.integer("epochs", epochs, 0, INT32_MAX), _checks.flag("shuffle", shuffle)
    packing = Packing(
        INT32_MAX if size is None else _checks.integer("a minibatch's size", size, 1, INT32_MAX),
        INT64_MAX if max_tokens is None else _checks.integer("max_tokens", max_tokens, 1, INT64_MAX),
        _bounds(batch, consumer, by_length=max_tokens is not None) if consumer.ranks > 1 else None,
    )
    lengths = np.zeros(len(batch), np.int64) if max_tokens is None else _lengths(batch, consumer)
    if seed is not None:
        seed = _checks.integer("seed", seed, ~INT64_MAX, 2**64 - 1) % 2**64
    elif consumer.replicas > 1:
        seed = int(batch.ids.max(initial=0))  # Replicas work on the same rows at the same time.
    order = np.random.default_rng(seed).permutation if shuffle else np.arange
    return (rows for _ in range(epochs) for rows in packing.cut(order(len(batch)), lengths))


def _bounds(share: Samples, consumer: Consumer, *, by_length: bool) -> NDArray[np.int64]:
    if by_length and consumer.length_field is None:
        raise BadInput("under ranks, max_tokens needs the consumer's length_field, to give each rank as many parts")
    manifest = share._hold.manifest
    lengths: NDArray[np.int64] | None = fact_in(manifest, Fact.STEP_LENGTHS)
    if by_length and lengths is not None:
        return lengths
    most_rows = fact_in(manifest, Fact.MOST_ROWS)
    return np.zeros(len(share) if most_rows is None else most_rows[0], np.int64)


def _lengths(batch: Samples, consumer: Consumer) -> NDArray[np.int64]:
    """By the consumer's length field, or else by the longest of a row's ragged inputs."""
    if consumer.length_field is not None:
        return _lengths_in(batch._field(consumer.length_field, _as_read))
    columns = (batch._field(name, _as_read) for name in batch._asked)
    ragged = [each for each in columns if isinstance(each.values if isinstance(each, Nullable) else each, Ragged)]
    if not ragged and len(batch) > 0:
        raise BadInput("max_tokens needs a ragged input, or the consumer's length_field, to tell how long a row is")
    return np.maximum.reduce([np.zeros(len(batch), np.int64), *map(_lengths_in, ragged)])  # type: ignore[no-any-return]


def _as_read(_: str, column: Any) -> Any:
    return column


def _lengths_in(column: Any) -> NDArray[np.int64]:
    """As the host counts: an integer's value, an array's first dimension, a text's bytes, and 0 for a null."""
    if isinstance(column, Untyped):
        return np.zeros(column.rows, np.int64)
    if isinstance(column, Strings):
        return column.lengths.astype(np.int64)
    if isinstance(column, Nullable):
        return _lengths_in(column.filled(0)) * column.present
    if isinstance(column, Ragged):
        return column._row_shapes()[:, 0]
    if column.ndim > 1:
        return np.full(len(column), column.shape[1], np.int64)
    return np.clip(np.asarray(column, np.float64), 0, INT32_MAX).astype(np.int64)
