"""The lines in which a new host is told its store. The host's `Request` class reads them, and checks the rest."""

import numbers
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from headrace._errors import BadInput
from headrace._layout import VARIES
from headrace._values import _checks
from headrace._values._spec import Consumer, Field

_ONE_WORD_OPTIONS = (
    "max_deliveries",
    "group_size",
    "ranks",
    "length_field",
    "max_tokens",
    "max_staleness",
    "max_pending",
    "select",
    "min_size",
    "alpha",
    "seed",
    "max_rate",
)


def line(*words: object) -> bytes:
    texts = (word if isinstance(word, str) else str(word) for word in words)  # Of a str enum, str() gives the name.
    return " ".join(quote(_checks.utf8(f"{text!r}", text), safe="") for text in texts).encode() + b"\n"


def settings(
    *,
    consumers: Mapping[str, Consumer],
    capacity: int,
    memory: str | int,
    fields: Mapping[str, Field] | None,
    grace: float,
    keep: bool,
    when_full: str,
) -> bytes:
    if not isinstance(memory, str | numbers.Integral):
        raise BadInput(f'memory must be a number of bytes, or a size such as "4GiB"; it is {memory!r}')
    lines = [
        line("capacity", _checks.integer("capacity", capacity, 1, _checks.INT64_MAX)),
        line("memory", memory),
        line("grace", _nanoseconds(_checks.seconds("grace", grace))),
        line("keep", _checks.flag("keep", keep)),
        line("when_full", _checks.choice("when_full", when_full, ("block", "evict"))),
    ]
    for name, field in _checks.mapping("fields", {} if fields is None else fields).items():
        _require("field", name, field, Field)
        lines.append(line("field", name, field.dtype, *(VARIES if size is None else size for size in field.shape)))
    for name, consumer in _checks.mapping("consumers", consumers).items():
        _require("consumer", name, consumer, Consumer)
        lines.extend(_consumer_lines(name, consumer))
    return b"".join(lines)


def metrics(address: int | str | None) -> bytes:
    """Port 0 is refused, since the caller could not learn which port it stood for."""
    if address is None:
        return b""
    return line("metrics", address if isinstance(address, str) else _checks.integer("metrics", address, 1, 65535))


def _consumer_lines(name: str, consumer: Consumer) -> Iterator[bytes]:
    yield line("consumer", name, consumer.batch, *consumer.inputs)
    yield line("outputs", *consumer.outputs or ())
    yield line("drop_last", bool(consumer.drop_last))
    if consumer.ack_timeout is not None:
        yield line("ack_timeout", _nanoseconds(consumer.ack_timeout))
    for option in _ONE_WORD_OPTIONS:
        if (value := getattr(consumer, option)) is not None:
            yield line(option, value)
    if consumer.partitions is not None:
        yield line("partitions", *consumer.partitions)
    if consumer.reuse is not ...:
        yield line("reuse_until_evicted") if consumer.reuse is None else line("reuse", consumer.reuse)
    if consumer.chunk_fields is not None:
        yield line("chunk", consumer.chunk, *consumer.chunk_fields)
    if consumer.samples_per_insert is not None:
        yield line(
            "samples_per_insert", consumer.samples_per_insert, *[] if consumer.slack is None else [consumer.slack]
        )


def _require(role: str, name: object, value: object, wanted: type) -> None:
    _checks.name(f"a {role}'s name", name)
    if not isinstance(value, wanted):
        raise BadInput(f"{role} `{name}` must be a headrace.{wanted.__name__}, and is {_checks.kind_of(value)}")


def _nanoseconds(seconds: float) -> int:
    return int(min(float(seconds) * 1e9, _checks.INT64_MAX))
