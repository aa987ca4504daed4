"""The actor that hosts a store. Ray restarts it on the same node, where it takes the store over again."""

import atexit
import concurrent.futures
import contextlib
import threading
import time
import warnings
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy, PlacementGroupSchedulingStrategy

import headrace as hr
from headrace import _exits
from headrace._host import _request
from headrace._host._child import Host
from headrace._layout import Control
from headrace._lifetime import ATTACH_TIMEOUT_S, Lifetime
from headrace._place import Place
from headrace._transport._files import directory_of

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
_HANDOVER_S = 20
# How long an actor that exists has to answer, however short the caller's timeout.
_ANSWER_S = 2.0

_created: dict["Owner", Lifetime] = {}


class Keeper:
    """Only `close` ends the store. However else the actor ends, the host takes it for the creator's death.

    It writes its id in the store's lock file, which is otherwise empty, so that after a restart it knows its own.
    """

    def __init__(self, name: str, settings: dict[str, Any]) -> None:
        self._directory = directory_of(name)
        self._settings = settings | {"listen": on_this_node(settings["listen"])}
        self._refusal: hr.Error | None = None
        actor_id = ray.get_runtime_context().get_actor_id() or ""
        if _is_restart():
            if self._mark() != actor_id:
                raise hr.HostLost(f"the store {self._directory} cannot be resumed: its files are not on this node")
            self._host = self._start(_request.resume(self._directory))
        else:
            try:
                self._host = self._start(_request.start(self._directory, settings))
            except hr.Error as error:
                self._refusal = error  # If it were raised, the creator would hear only that the actor has died.
                return
            (self._directory / Control.LOCK_NAME).write_text(actor_id)
        # So that a creator which dies is a lost client, even if it has made no call of its own.
        self._attachment = Place(self._directory).attach(ATTACH_TIMEOUT_S)

    def place(self) -> Place | hr.Error:
        return self._refusal or Place(self._directory, has_paths=True).as_seen_by(self._attachment)

    def fail(self, reason: str) -> None:
        self._host.fail(reason)

    def close(self, *, drain: bool) -> None:
        self._attachment.close(None)
        self._host.close(drain=drain)

    def _start(self, request: bytes) -> Host:
        """Another actor's store stays live for a moment after Ray has given up that actor."""
        deadline = time.monotonic() + _HANDOVER_S
        while True:
            try:
                return Host(self._directory, request, _request.every_start(self._settings) + _request.PATHS)
            except hr.BadInput as error:
                if "is live" not in str(error) or not self._mark() or time.monotonic() >= deadline:
                    raise

    def _mark(self) -> str:
        try:
            return (self._directory / Control.LOCK_NAME).read_text()
        except OSError:
            return ""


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
        self._connection = _connection_to_ray()
        try:
            self._place = _place_from(self._keeper.place.remote())
        except BaseException:
            self._kill()
            raise

    def store(self, *, is_detached: bool) -> hr.Store:
        lifetime = Lifetime(self._place, None if is_detached else self)
        if not is_detached:
            _created[self] = lifetime
        return hr.Store(lifetime)

    def fail(self, reason: str) -> None:
        if self._connection == _connection_to_ray():
            with contextlib.suppress(RayError):  # The actor has gone, or its node has.
                self._keeper.fail.remote(reason).future().result()

    def close(self, *, drain: bool) -> None:
        _created.pop(self, None)
        if self._connection == _connection_to_ray():
            try:
                with contextlib.suppress(RayError):
                    self._keeper.close.remote(drain=drain).future().result()
            finally:
                self._kill()

    def _kill(self) -> None:
        """Returns once the name is free."""
        ray.kill(self._keeper)
        while _keeper_of(self._name, self._namespace) == self._keeper:
            time.sleep(_POLL_S)


@atexit.register
def _close_before_ray_does() -> None:
    """Ray's own hook, which was registered first and so runs later, would make a clean exit look like a death."""
    for lifetime in list(_created.values()):
        lifetime.close(_exits.fatal_error())


def find(name: str, namespace: str | None, deadline: float) -> Place | None:
    keeper = _keeper_of(name, namespace)
    if keeper is not None:
        with contextlib.suppress(hr.Error, TimeoutError, concurrent.futures.TimeoutError):
            patience_s = max(_ANSWER_S, deadline - time.monotonic())
            return _place_from(keeper.place.remote(), min(patience_s, threading.TIMEOUT_MAX))
    return None


def _keeper_of(name: str, namespace: str | None) -> Any:
    try:
        return ray.get_actor(_PREFIX + name, namespace)
    except ValueError:
        return None


def _place_from(reference: Any, timeout_s: float | None = None) -> Place:
    try:
        place: Place | hr.Error = reference.future().result(timeout_s)
    except RayError as error:
        raise hr.HostLost(f"the store's actor has failed: {error}") from None
    if isinstance(place, hr.Error):
        raise place
    return place


def _pinned(options: dict[str, Any]) -> dict[str, Any]:
    """Ray would restart the actor on any node that suits its options, so a task with the same ones chooses for good."""
    if isinstance(options.get("scheduling_strategy"), PlacementGroupSchedulingStrategy):
        return options
    scout = ray.remote(_node_id).options(**{key: options[key] for key in _PLACING if key in options})
    node_id = scout.remote().future().result()
    return options | {"scheduling_strategy": NodeAffinitySchedulingStrategy(node_id, soft=False)}


def on_this_node(listen: int | str | None) -> str:
    """A port alone is on the node's address, where `hr.create` would have it on loopback."""
    if isinstance(listen, str) and ":" in listen:
        return listen
    host = ray.util.get_node_ip_address()
    return f"{f'[{host}]' if ':' in host else host}:{0 if listen is None else listen}"


def _connection_to_ray() -> str | None:
    """Differs after each `ray.init()`. An actor's handle is of use only on the connection that it came from."""
    if not ray.is_initialized():
        return None
    context = ray.get_runtime_context()
    return f"{context.get_node_id()} {context.get_worker_id()}"


def _is_restart() -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Ray warns of a deprecated name that it uses itself.
        return bool(ray.get_runtime_context().was_current_actor_reconstructed)


def _node_id() -> str:
    return str(ray.get_runtime_context().get_node_id())
