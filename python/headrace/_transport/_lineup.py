"""The consumers that a store has at one time, as the engine's `Lineup` describes them."""

from typing import Any, NamedTuple

from headrace._transport._wire import Decoder
from headrace._values import _spec_text


class Lineup(NamedTuple):
    """`spec` has the arguments of `create`. Commands name a consumer by its number, which no later one gets."""

    serial: int
    spec: dict[str, Any]
    numbers: dict[str, int]

    @classmethod
    def as_made(cls, spec: dict[str, Any]) -> "Lineup":
        return cls(0, spec, {name: number for number, name in enumerate(spec["consumers"])})

    @classmethod
    def decode(cls, serial: int, body: Decoder) -> "Lineup":
        spec = _spec_text.decode(body.text())
        return cls(serial, spec, {name: body.int32() for name in spec["consumers"]})
