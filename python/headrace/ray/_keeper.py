"""The actor that hosts a store. Ray restarts it on the same node, where it resumes the store from its files."""

import contextlib
import logging
import threading
import time
import warnings
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy, PlacementGroupSchedulingStrategy

import headrace as hr
from headrace._transport._files import LockFile, directory_of
from headrace.ray import _leftovers
from headrace.ray._address import Address
from headrace.ray._link import connection_to_ray

_LOG = logging.getLogger("headrace")
_PREFIX = "headrace:"
_PLACING = (
    "accelerator_type",
    "fallback_strategy",
    "label_selector",
    "num_cpus",
    "num_gpus",
    "resources",
    "runtime_env",
    "scheduling_strategy",
)
_POLL_S = 0.01
# How long an actor that exists has to answer, however short the caller's timeout.
_ANSWER_S = 2.0


class Keeper:
    def __init__(self, name: str, settings: dict[str, Any]) -> None:
        self._directory = directory_of(name)
        self._settings: dict[str, Any] = settings | {"keep": True}
        self._is_kept = bool(settings.get("keep"))
        self._refusal: hr.Error | None = None
        self._actor_id = ray.get_runtime_context().get_actor_id()
        if _is_restart():
            self._store = self._resume()
        else:
            try:
                self._store = self._create()
            except hr.Error as error:
                self._refusal = error  # If it were raised, the creator would hear only that the actor has died.
                return
        if not self._is_kept:
            self._sweeper = _leftovers.Sweeper(self._store._attachment().files, self._actor_id)

    def address(self) -> Address | hr.Error:
        return self._refusal or Address.here(self._directory, dict(self._settings["consumers"]))

    def close(self) -> None:
        size = self._store.stats()["size"]
        self._store.close()
        if not self._is_kept:
            if size > 0 and any(consumer.reuse is not None for consumer in self._settings["consumers"].values()):
                _LOG.warning("%s: closed with samples left (%d), which are lost", self._directory.name, size)
            _leftovers.remove(self._directory)
            self._sweeper.dismiss()

    def _create(self) -> hr.Store:
        if _leftovers.owner_of(self._directory) is not None:
            _leftovers.once_unhosted(lambda: _leftovers.remove(self._directory))
        elif not self._is_kept and self._settings.get("restore") is None and _leftovers.is_kept(self._directory):
            raise hr.BadInput(f"the store {self._directory} was kept. Resume it with keep=True, or remove it first")
        return hr.create(self._directory, **self._settings)

    def _resume(self) -> hr.Store:
        """Never serves an empty store in the place of one that has gone."""
        with contextlib.suppress(FileNotFoundError):
            locks = LockFile(self._directory)
            if self._is_kept or _leftovers.owner_of(self._directory) == self._actor_id:
                settings: dict[str, Any] = self._settings | {"restore": None}
                store = _leftovers.once_unhosted(lambda: hr.create(self._directory, **settings))
                if not locks.is_removed():
                    return store
                store.close()
                _leftovers.remove(self._directory)
        raise hr.HostLost(f"the store {self._directory} cannot be resumed: its files are not on this node")


class Owner:
    """The creator's hold on a keeper."""

    def __init__(self, name: str, settings: dict[str, Any], options: dict[str, Any]) -> None:
        self._name, self._namespace = name, options.get("namespace")
        if _keeper_of(name, self._namespace) is not None:
            raise hr.BadInput(f"the store `{name}` is live, under the Ray actor `{_PREFIX}{name}`")
        options = {"num_cpus": 0, "max_restarts": -1, "max_task_retries": -1} | options
        try:
            self._keeper = ray.remote(Keeper).options(name=_PREFIX + name, **_pinned(options)).remote(name, settings)
        except (RayError, TypeError, ValueError) as error:
            raise hr.BadInput(f"Ray will not start the store's actor: {error}") from None
        self._connection = connection_to_ray()
        try:
            self.address = _address_from(self._keeper.address.remote())
        except BaseException:
            self._kill()
            raise

    def close(self) -> None:
        if self._connection == connection_to_ray():
            with contextlib.suppress(RayError):  # The actor has gone, or its node has.
                self._keeper.close.remote().future().result()
            self._kill()

    def _kill(self) -> None:
        """Returns once the name is free."""
        ray.kill(self._keeper)
        while _keeper_of(self._name, self._namespace) == self._keeper:
            time.sleep(_POLL_S)


def find(name: str, namespace: str | None, deadline: float) -> Address | None:
    keeper = _keeper_of(name, namespace)
    if keeper is not None:
        with contextlib.suppress(hr.Error, TimeoutError):
            patience_s = max(_ANSWER_S, deadline - time.monotonic())
            return _address_from(keeper.address.remote(), min(patience_s, threading.TIMEOUT_MAX))
    return None


def _keeper_of(name: str, namespace: str | None) -> Any:
    try:
        return ray.get_actor(_PREFIX + name, namespace)
    except ValueError:
        return None


def _address_from(reference: Any, timeout_s: float | None = None) -> Address:
    try:
        address: Address | hr.Error = reference.future().result(timeout_s)
    except RayError as error:
        raise hr.HostLost(f"the store's actor has failed: {error}") from None
    if isinstance(address, hr.Error):
        raise address
    return address


def _pinned(options: dict[str, Any]) -> dict[str, Any]:
    """Ray would restart the actor on any node that suits its options, so a task with the same ones chooses for good."""
    if isinstance(options.get("scheduling_strategy"), PlacementGroupSchedulingStrategy):
        return options
    scout = ray.remote(_node_id).options(**{key: options[key] for key in _PLACING if key in options})
    node_id = scout.remote().future().result()
    return options | {"scheduling_strategy": NodeAffinitySchedulingStrategy(node_id, soft=False)}


def _is_restart() -> bool:
    with warnings.catch_warnings(action="ignore"):  # Ray warns of a deprecated name that it uses itself.
        return bool(ray.get_runtime_context().was_current_actor_reconstructed)


def _node_id() -> str:
    return str(ray.get_runtime_context().get_node_id())
