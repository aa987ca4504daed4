"""The actor, on a store's node, that makes the calls of one process on another machine.

It dies with that process, and the host then takes back its batches as it would any dead client's. It is never
restarted, so it knows every call that it has applied, and answers one that Ray sends again from memory.
"""

import asyncio
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

from headrace._errors import BadInput, Error
from headrace._transport._background import Aborted, Errand, Runner
from headrace.ray._agent import Agent


class Refusal(NamedTuple):
    kind: type[Error]
    message: str


class Proxy:
    def __init__(self) -> None:
        self._agents: dict[int, Agent] = {}
        self._runners: list[Runner] = []
        self._calls: dict[int, Errand[Any]] = {}
        self._highest = 0
        self._overtaken: set[int] = set()

    async def serve(self, request: bytes, *parts: Any) -> Any:
        """Calls come in any order. Each lists those whose answers have arrived since, and so can be forgotten."""
        number, answered, handle, operation, arguments = pickle.loads(request)
        for earlier in answered:
            self._calls.pop(earlier, None)
        if self._is_first_copy(number):
            if operation == "attach":
                self._agents[handle] = Agent()
            agent = self._agents.pop(handle, None) if operation == "close" else self._agents.get(handle)
            self._calls[number] = self._start(lambda: _perform(agent, operation, number, arguments + parts))
        call = self._calls.get(number)
        return None if call is None else await asyncio.wrap_future(call)

    async def cancel(self, number: int, handle: int) -> None:
        """When this returns the call has ended, or will never start; and any batch that it took has gone back."""
        self._is_first_copy(number)
        if (call := self._calls.get(number)) is not None:
            call.is_aborted = True
            self._nudge()
            await asyncio.wait([asyncio.wrap_future(call)])
            self._calls.pop(number, None)
        if (agent := self._agents.get(handle)) is not None:
            await asyncio.wrap_future(self._start(lambda: _perform(agent, "release", 0, (number, False))))

    def _is_first_copy(self, number: int) -> bool:
        is_first = number > self._highest or number in self._overtaken
        self._overtaken.discard(number)
        self._overtaken.update(range(self._highest + 1, number))
        self._highest = max(self._highest, number)
        return is_first

    def _start(self, work: Callable[[], Any]) -> Errand[Any]:
        """Each call has a thread to itself, so that one that waits holds up no other."""
        runner = next((runner for runner in self._runners if runner.is_idle()), None)
        if runner is None:
            self._runners.append(runner := Runner(self._nudge))
        return runner.submit(work)

    def _nudge(self) -> None:
        for agent in self._agents.values():
            agent.nudge()


def _perform(agent: Agent | None, operation: str, number: int, arguments: tuple[Any, ...]) -> Any:
    if agent is None:
        return Refusal(BadInput, "the store is closed")
    try:
        return getattr(agent, operation)(number, *arguments)
    except Error as error:
        return Refusal(type(error), str(error))
    except Aborted:
        return None
