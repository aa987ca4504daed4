"""The actor that holds the name of TransferQueue's controller while a job is on Headrace.

Ray gives a name to one actor, so a job has one store or the other. A process that lacks the patch finds this actor
too, and is refused, where it would otherwise start a TransferQueue of its own.
"""

import asyncio
import contextlib
from concurrent.futures import Future
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayActorError

import headrace as hr

_NAME, _NAMESPACE = "TransferQueueController", "transfer_queue"


class Opened(NamedTuple):
    store: hr.Store
    metrics_endpoint: str | None


class StandIn:
    def __init__(self) -> None:
        self._opened: Opened | None = None

    def announce(self, opened: Opened) -> None:
        self._opened = opened

    def headrace_store(self) -> Opened | None:
        return self._opened

    async def last(self) -> None:
        """Ends only with the actor."""
        await asyncio.Event().wait()

    def get_config(self) -> None:
        """The first thing that TransferQueue's own client asks of a controller."""
        raise RuntimeError(
            "this job keeps its samples in Headrace, and the calling process is using TransferQueue's own client. "
            "Install headrace on every node, and let verl load its plug-in (see VERL_USE_EXTERNAL_PLUGINS); "
            "`python -c 'import headrace_verl'` shows why it does not load. "
            "Without verl, call headrace.transfer_queue.install() in each process, before importing names from "
            "transfer_queue"
        )


def find() -> Any:
    """The actor that has the name, whichever kind it is; or None."""
    try:
        return ray.get_actor(_NAME, _NAMESPACE)
    except ValueError:
        return None


def is_stand_in(actor: Any) -> bool:
    return hasattr(actor, StandIn.headrace_store.__name__)


def fail_with(stand_in: Any, store: hr.Store) -> None:
    """The actor ends with the store's creator. Later processes could then not find the store, so the job must end."""

    def fail(ended: Future[None]) -> None:
        if isinstance(ended.exception(), RayActorError):
            with contextlib.suppress(hr.Error):  # Usually it has been closed.
                store.fail("the process whose transfer_queue.init() made the store has died")

    stand_in.last.remote().future().add_done_callback(fail)


def claim() -> Any:
    """A new stand-in; or None if another process has been quicker."""
    try:
        return (
            ray.remote(StandIn).options(name=_NAME, namespace=_NAMESPACE, num_cpus=0, max_concurrency=1 << 20).remote()
        )
    except ValueError:
        return None
