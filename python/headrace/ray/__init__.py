"""A store under a Ray actor, for a job on many machines."""

import inspect
import math
import os
import time
from collections.abc import Mapping
from typing import Any

import ray

import headrace as hr
from headrace import _opening
from headrace._lifetime import ATTACH_TIMEOUT_S, Lifetime
from headrace._transport._files import directory_of, path_of
from headrace._values import _checks
from headrace.ray import _keeper

__all__ = ["attach", "create"]

_POLL_S = 0.1


def create(name: str | os.PathLike[str], *, consumers: Mapping[str, hr.Consumer], **options: Any) -> hr.Store:
    """Starts a store under an actor, and returns a handle that can be passed to any task or actor.

    The store listens on its node's address, with TLS, and the handle carries its token. `listen=PORT` chooses the port,
    and "HOST:PORT" the interface too. Paths given to `snapshot` and `restore` are on the store's machine. If that
    machine has another store of this name, this waits 20 s for it to end. A handle is for one store: after a
    replacement, call `attach` again.

    Args:
        options: those of `headrace.create`; and any of Ray's for an actor, such as `resources`, `scheduling_strategy`,
            `namespace` and `max_restarts`. A store with `lifetime="detached"` lasts until its actor is killed.
    """
    parameters = inspect.signature(_opening.create).parameters
    settings = {key: options.pop(key, each.default) for key, each in parameters.items()}
    if settings["restore"] is not None:
        settings["restore"] = path_of("a snapshot's path", settings["restore"])
    owner = _keeper.Owner(_name_of(name), settings | {"name": name, "consumers": consumers}, options)
    return owner.store(is_detached=options.get("lifetime") == "detached")


def attach(
    name: str | os.PathLike[str], timeout: float | None = ATTACH_TIMEOUT_S, *, namespace: str | None = None
) -> hr.Store:
    """Returns a handle to the store of this name in a Ray namespace, by default the job's. Waits for it to appear."""
    name, timeout = _name_of(name), math.inf if timeout is None else _checks.seconds("a timeout", timeout)
    deadline = time.monotonic() + timeout
    while (place := _keeper.find(name, namespace, deadline)) is None:
        if time.monotonic() >= deadline:
            namespace = namespace or ray.get_runtime_context().namespace
            raise hr.Timeout(f"there is no store `{name}` in the Ray namespace `{namespace}`, after {timeout} s")
        time.sleep(_POLL_S)
    return hr.Store(Lifetime(place))


def _name_of(name: str | os.PathLike[str]) -> str:
    """A bare name stays bare, since it is the store's machine that says where it leads."""
    directory = directory_of(name)
    return name if isinstance(name, str) and "/" not in name else str(directory)
