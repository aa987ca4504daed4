"""A process's numbered calls to its proxy on another node."""

import contextlib
import functools
import gc
import itertools
import os
import pickle
import queue
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, Self

import ray
from ray.exceptions import RayActorError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from headrace._errors import BadInput, Error, HostLost
from headrace._transport import _background
from headrace.ray._proxy import Proxy, Refusal
from headrace.ray._wire import INLINE_BYTES

# A proxy takes a second to start, so it outlasts its last handle, for the worker's next task.
_LINGER_S = 60.0
_ANY_NUMBER = 1_000_000

_links: weakref.WeakValueDictionary[tuple[str | None, str], "Link"] = weakref.WeakValueDictionary()
_linking = threading.Lock()
_is_forked_from_ray = False
# Ray takes a lock to return it, which a signal handler or a finalizer could find held by its own thread.
_context = functools.cache(ray.get_runtime_context)


def _note_fork() -> None:
    global _is_forked_from_ray  # noqa: PLW0603
    _is_forked_from_ray = ray.is_initialized()


os.register_at_fork(after_in_child=_note_fork)
gc.callbacks.append(_background.note_collection)


def _require_ray() -> None:
    """Left to itself, Ray would start a new cluster, or hang."""
    if _is_forked_from_ray:
        raise BadInput("the store is on another machine, and Ray cannot be used after a fork: use a task or an actor")
    if not ray.is_initialized():
        raise BadInput("the store is on another machine, and this process is not connected to Ray: call ray.init()")


def connection_to_ray() -> str | None:
    """Differs after each `ray.init()`. An actor's handle is of use only on the connection that it came from."""
    if not ray.is_initialized():
        return None
    context = _context()
    return f"{context.get_node_id()} {context.get_worker_id()}"


def link_to(node_id: str) -> "Link":
    _require_ray()
    key = connection_to_ray(), node_id
    with _linking:
        link = _links.get(key)
        if link is None or link.is_lost:
            link = _links[key] = Link(node_id)
        return link


class Link:
    """Shared by a process's handles to the stores of one node. The proxy ends when this is collected."""

    def __init__(self, node_id: str) -> None:
        self.proxy = (
            ray.remote(Proxy)
            .options(
                num_cpus=0,
                scheduling_strategy=NodeAffinitySchedulingStrategy(node_id, soft=False),
                max_concurrency=_ANY_NUMBER,
                max_restarts=0,
                max_task_retries=-1,
                enable_task_events=False,
                runtime_env={"env_vars": {"RAY_max_direct_call_object_size": str(INLINE_BYTES)}},
            )
            .remote()
        )
        self._connection = connection_to_ray()
        self.numbers = itertools.count(1)
        self.handles = itertools.count()
        self.answered: deque[int] = deque()
        self.sleepers: set[queue.SimpleQueue[object]] = set()
        self.is_lost = False
        self._lingering: threading.Timer | None = None

    def require_ray(self) -> None:
        _require_ray()
        if self._connection != connection_to_ray():
            raise HostLost("this handle's proxy ended at ray.shutdown(); headrace.ray.attach gives a new handle")

    def linger(self) -> None:
        earlier, self._lingering = self._lingering, threading.Timer(_LINGER_S, _drop, [[self]])
        self._lingering.daemon = True
        with contextlib.suppress(RuntimeError):  # Python is exiting.
            self._lingering.start()
        if earlier is not None:
            earlier.cancel()

    def nudge(self) -> None:
        for sleeper in list(self.sleepers):
            sleeper.put(None)

    def pop_answered(self) -> list[int]:
        numbers = []
        with contextlib.suppress(IndexError):
            while True:
                numbers.append(self.answered.popleft())
        return numbers


def _drop(links: list[Link]) -> None:
    links.clear()


class Call:
    """Applied once, however often Ray sends it. It exists before it is sent, so that Ctrl-C can always cancel it."""

    def __init__(self, link: Link, handle: int) -> None:
        link.require_ray()
        self._link, self._handle = link, handle
        self.number = next(link.numbers)

    def send(self, operation: str, arguments: tuple[Any, ...], parts: Sequence[Any] = ()) -> Self:
        link = self._link
        try:
            # Ray spends a while on each argument, and least on bytes.
            request = pickle.dumps((self.number, link.pop_answered(), self._handle, operation, arguments))
            self._reference = link.proxy.serve.remote(request, *parts)
            self.answer: Future[Any] = self._reference.future()
        except BaseException:
            self.cancel()
            raise
        return self

    def result(self) -> Any:
        """Ctrl-C, or the cancelling of a task, cancels the call."""
        link = self._link
        sleeper: queue.SimpleQueue[object] = queue.SimpleQueue()
        try:
            link.sleepers.add(sleeper)
            self.answer.add_done_callback(lambda _: sleeper.put(None))
            while not self.answer.done():
                _background.raise_if_aborted()
                sleeper.get()
        except BaseException:
            self.cancel()
            raise
        finally:
            link.sleepers.discard(sleeper)
        if isinstance(fault := self.answer.exception(), RayError):
            link.is_lost |= isinstance(fault, RayActorError)
            self.cancel()
            raise HostLost(f"Ray has lost this process's call to the store's node: {fault}")
        link.answered.append(self.number)
        answer = self.answer.result()
        if isinstance(answer, Refusal):
            raise answer.kind(answer.message)
        return answer

    def cancel(self) -> None:
        """Returns once the call has ended, and any batch that it took has gone back unseen."""
        with contextlib.suppress(Error, RayError):
            self._link.require_ray()
            self._link.proxy.cancel.remote(self.number, self._handle).future().result()

    def answer_unread(self) -> None:
        """Nobody will ask for the result."""
        link, number = self._link, self.number
        self.answer.add_done_callback(lambda _: link.answered.append(number))
