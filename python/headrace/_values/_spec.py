"""What a store is made from: its consumers and its declared fields."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from types import EllipsisType
from typing import Literal

from headrace._errors import BadInput
from headrace._layout import TYPES, Limits
from headrace._values import _checks
from headrace._values._dtypes import BYTE_TYPES
from headrace._values._options import CONSUMER_OPTIONS


@dataclass(frozen=True)
class Field:
    """The type and shape of one sample's value. `None` is a dimension that varies: `Field("int32", [None])`."""

    dtype: str
    shape: Sequence[int | None] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.dtype, str) or self.dtype not in TYPES:
            raise BadInput(f"{self.dtype!r} is not a type; the types are {', '.join(TYPES)}")
        shape = tuple(
            None if size is None else _checks.integer("a dimension", size, 0, _checks.INT32_MAX)
            for size in _checks.items("a field's shape", self.shape)
        )
        if len(shape) > Limits.DIMENSIONS:
            raise BadInput(f"a field can have at most {Limits.DIMENSIONS} dimensions, not {len(shape)}")
        if shape and self.dtype in BYTE_TYPES:
            raise BadInput(f"a {self.dtype} field has no shape")
        object.__setattr__(self, "shape", shape)

    def __repr__(self) -> str:
        return f"Field({self.dtype!r}, {list(self.shape)})" if self.shape else f"Field({self.dtype!r})"


@dataclass(frozen=True)
class Consumer:
    """A named stage, which gets `batch` samples at a time, each once it has all of `inputs`.

    Args:
        optional: fields that are read if they are there, and never waited for. A row without one reads as null.
        outputs: the fields that every ack must write.
        drop_last: drop a short last batch, and count it, instead of delivering it.
        ack_timeout: the seconds after which a held batch goes to another worker.
        max_deliveries: drop a sample, for every consumer, once it has come back this many times.
        group_size: deliver the samples of a group together, once this many are ready.
        ranks: make each batch a step, cut into one share for each rank.
        length_field: the input that gives a sample's length, for `max_tokens` or for balancing ranks.
        max_tokens: close a batch when the next sample or group would pass this total length.
        max_staleness: drop samples whose version is more than this far behind the store's.
        max_pending: make puts wait while this many samples are neither acked nor dropped.
        partitions: read only those that match one of these patterns, with `*` and `?`.
        select: the order of samples. "uniform" and "priority" draw with replacement, and "shuffled" without.
        reuse: the most times that a sample is delivered, or None for until it is evicted. It must be given for a
            random order, and is otherwise 1.
        min_size: hold takes back while fewer samples than this are ready.
        alpha: draw in proportion to this power of each priority.
        seed: make the draws repeatable.
        chunk: make each draw a random window of this many steps of `chunk_fields`.
        chunk_fields: the inputs to cut, along their first dimension.
        samples_per_insert: keep draws at this ratio to puts, by making whichever side runs ahead wait.
        slack: the draws by which either side may run ahead; by default, one batch and one insert.
        max_rate: the most draws a second.
        max_wait: deliver a short batch once its samples have been ready for this many seconds.
        replicas: give each share to this many workers, for tensor or pipeline parallelism.
        lossy: for logging and evaluation: get what it can, keep no sample alive, and hold up nobody.
        window: for some inputs, the first and the last step to give around each drawn one, which is step 0:
            `{"obs": (-3, 1)}`. Puts must then give `episodes`.
        mix: the share of each batch that comes from each partition: `{"demos": 0.25, "online": 0.75}`.
    """

    inputs: Sequence[str]
    batch: int
    _: KW_ONLY
    optional: Sequence[str] | None = None
    outputs: Sequence[str] | None = None
    drop_last: bool = False
    ack_timeout: float | None = None
    max_deliveries: int | None = None
    group_size: int = 1
    ranks: int = 1
    length_field: str | None = None
    max_tokens: int | None = None
    max_staleness: int | None = None
    max_pending: int | None = None
    partitions: Sequence[str] | None = None
    select: Literal["oldest", "uniform", "priority", "shuffled"] = "oldest"
    reuse: int | EllipsisType | None = ...
    min_size: int = 1
    alpha: float = 1.0
    seed: int | None = None
    chunk: int | None = None
    chunk_fields: Sequence[str] | None = None
    samples_per_insert: float | None = None
    slack: float | None = None
    max_rate: float | None = None
    max_wait: float | None = None
    replicas: int = 1
    lossy: bool = False
    window: Mapping[str, tuple[int, int]] | None = None
    mix: Mapping[str, float] | None = None

    def __post_init__(self) -> None:
        for name, option in CONSUMER_OPTIONS.items():
            object.__setattr__(self, name, option.check(getattr(self, name)))
