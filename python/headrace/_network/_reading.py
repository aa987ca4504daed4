"""The reply to STATS: a copy of all that a store's stats come from."""

from typing import Any

from headrace._transport._description import Description
from headrace._transport._files import Counters
from headrace._transport._lineup import Lineup
from headrace._transport._wire import Decoder


class Reading(Counters):
    def __init__(self, reply: bytes) -> None:
        rest = Decoder(reply)
        self._host_pid, self._table_bytes = rest.int64(), rest.int64()
        self._is_served, _ = rest.int32s(2)
        self._words = rest.data().cast("q")
        self._lineup = Description(rest, 0).lineup
        self.spec = self._lineup.spec
        self.partitions: dict[str, dict[str, Any]] = {
            rest.text(): {"size": rest.int64(), "put": rest.int64(), "sealed": bool(rest.int32())}
            for _ in range(rest.int32())
        }

    def lineup(self) -> Lineup:
        return self._lineup

    def is_served(self) -> bool:
        return bool(self._is_served)

    def host_pid(self) -> int:
        return self._host_pid

    def table_bytes(self) -> int:
        return self._table_bytes
