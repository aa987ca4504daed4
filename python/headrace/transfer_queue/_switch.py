"""Decides which store this process uses, and sends each call of the `transfer_queue` module there."""

import contextlib
import functools
import inspect
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
import transfer_queue
from ray.exceptions import RayActorError
from transfer_queue import interface

import headrace as hr
from headrace.transfer_queue import _settings, _stand_in
from headrace.transfer_queue._calls import Calls, Unsupported

_ANSWERED = [name for name in vars(Calls) if not name.startswith("_")]
_REFUSED_CLASSES = ("StreamingDataLoader", "StreamingDataset", "TransferQueueClient")
_POLL_S = 0.05


class _Use(NamedTuple):
    calls: Calls
    store: hr.Store
    stand_in: Any
    is_creator: bool


class _Switch:
    def __init__(self) -> None:
        self.is_installed = False
        self.is_default = False
        self._use: _Use | None = None
        self._lock = threading.RLock()

    def calls(self) -> Calls | None:
        """None unless the job is on Headrace. As in TransferQueue, a process attaches even if it skips `init`."""
        if self._use is None and interface._TQ_CLIENT is None and ray.is_initialized():
            with self._lock:
                self._follow(_stand_in.find())
        use = self._use
        return None if use is None else use.calls

    def init(self, own_init: Callable[[Any], Any], conf: Any) -> Any:
        is_asked = self.is_default or _settings.asks_for_headrace(conf)
        with self._lock:
            while (actor := _stand_in.find()) is None and is_asked:
                if (claimed := _stand_in.claim()) is not None:
                    self._create(claimed, conf)
                    return conf
            self._follow(actor)
            if self._use is not None:
                return conf
        if is_asked:
            raise RuntimeError(
                "Headrace was asked for, and this Ray cluster already runs TransferQueue's own controller: "
                "end that job, or find the process that called transfer_queue.init() first"
            )
        return own_init(conf)

    def close(self) -> bool:
        """Returns whether this process was using Headrace. The store ends only with its creator's use."""
        with self._lock:
            use, self._use = self._use, None
            if use is not None:
                try:
                    use.store.close()
                finally:
                    if use.is_creator:
                        _dismiss(use.stand_in)
            return use is not None

    def _create(self, stand_in: Any, conf: Any) -> None:
        self.close()
        try:
            opened = _settings.create(conf)
        except BaseException:
            _dismiss(stand_in)
            raise
        self._use = _Use(Calls(*opened), opened.store, stand_in, is_creator=True)
        stand_in.announce.remote(opened).future().result()

    def _follow(self, actor: Any) -> None:
        """Attaches if the actor is a stand-in. Ray uses a worker again, so it may still be on an earlier store."""
        if self._use is not None and self._use.stand_in != actor:
            if not _stand_in.is_stand_in(actor) and _is_served(self._use.store):
                raise hr.UpstreamLost("the process that made this job's Headrace store has died")
            self.close()
        if self._use is None and _stand_in.is_stand_in(actor):
            try:
                while (opened := actor.headrace_store.remote().future().result()) is None:
                    time.sleep(_POLL_S)
            except RayActorError as error:
                raise hr.HostLost("the job's Headrace store has ended, or failed to start; see its driver") from error
            self._use = _Use(Calls(*opened), opened.store.__enter__(), actor, is_creator=False)
            _stand_in.fail_with(actor, opened.store)


_switch = _Switch()


def install(*, only_if_asked: bool) -> None:
    _switch.is_default |= not only_if_asked
    if _switch.is_installed:
        return
    own_init, own_close = interface.init, interface.close

    @functools.wraps(own_init)
    def init(conf: Any = None) -> Any:
        return _switch.init(own_init, conf)

    @functools.wraps(own_close)
    def close() -> None:
        if not _switch.close():
            own_close()

    # All is looked up before anything is changed, in case this TransferQueue lacks a name.
    patches = {"init": init, "close": close} | {name: _switched(name) for name in _ANSWERED}
    classes = [getattr(transfer_queue, name) for name in _REFUSED_CLASSES]
    for module in (transfer_queue, interface):
        vars(module).update(patches)
    for each in classes:
        each.__init__ = _refused(each)
    _switch.is_installed = True


def _switched(name: str) -> Callable[..., Any]:
    own, ours = getattr(interface, name), getattr(Calls, name)

    @functools.wraps(own)
    def call(*args: Any, **kwargs: Any) -> Any:
        calls = _switch.calls()
        return own(*args, **kwargs) if calls is None else ours(calls, *args, **kwargs)

    @functools.wraps(own)
    async def async_call(*args: Any, **kwargs: Any) -> Any:
        return await call(*args, **kwargs)

    return async_call if inspect.iscoroutinefunction(own) else call


def _refused(kind: Any) -> Callable[..., None]:
    own = kind.__init__

    @functools.wraps(own)
    def construct(*args: Any, **kwargs: Any) -> None:
        if _switch._use is not None:
            raise Unsupported(kind.__name__)
        own(*args, **kwargs)

    return construct


def _is_served(store: hr.Store) -> bool:
    with contextlib.suppress(hr.Error):
        return bool(store.stats()["host_alive"])
    return False


def _dismiss(stand_in: Any) -> None:
    """Returns once the name is free."""
    if ray.is_initialized():
        with contextlib.suppress(ray.exceptions.ActorHandleNotFoundError):  # It went with an earlier `ray.init`.
            ray.kill(stand_in)
        while _stand_in.find() == stand_in:
            time.sleep(_POLL_S)
