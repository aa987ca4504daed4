"""A shared-memory sample store for reinforcement learning and online training."""

from headrace._batch import Batch
from headrace._errors import (
    BadInput,
    BatchExpired,
    Error,
    HostLost,
    SampleGone,
    Sealed,
    StoreFull,
    Timeout,
    UpstreamLost,
)
from headrace._host._planner import Plan, Throughput, plan
from headrace._minibatch import Minibatch
from headrace._opening import attach, create
from headrace._pages import Page
from headrace._store import Store
from headrace._values._ragged import Ragged
from headrace._values._spec import Consumer, Field

__all__ = [
    "BadInput",
    "Batch",
    "BatchExpired",
    "Consumer",
    "Error",
    "Field",
    "HostLost",
    "Minibatch",
    "Page",
    "Plan",
    "Ragged",
    "SampleGone",
    "Sealed",
    "Store",
    "StoreFull",
    "Throughput",
    "Timeout",
    "UpstreamLost",
    "attach",
    "create",
    "plan",
]

# Pickles and printed types name these as users do, whichever folder holds them.
for _public in (Consumer, Field, Plan, Ragged, Throughput):
    _public.__module__ = __name__
