"""A whole spec as text, in the format that `io.headrace.spec.SpecText` describes."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

from headrace._errors import BadInput
from headrace._layout import VARIES
from headrace._values import _checks
from headrace._values._options import CONSUMER_OPTIONS, STORE_OPTIONS, Option
from headrace._values._spec import Consumer, Field


def line(*words: object) -> bytes:
    texts = (word if isinstance(word, str) else str(word) for word in words)  # Of a str enum, str() gives the name.
    return " ".join(quote(_checks.utf8(f"{text!r}", text), safe="*") for text in texts).encode() + b"\n"


def encode(arguments: Mapping[str, Any]) -> bytes:
    """Takes the arguments of `create` by name, and ignores those that are no part of the spec."""
    lines = list(_option_lines(STORE_OPTIONS, arguments))
    for name, field in _checks.mapping("fields", {} if arguments["fields"] is None else arguments["fields"]).items():
        _check_entry("field", name, field, Field)
        lines.append(line("field", name, field.dtype, *(VARIES if size is None else size for size in field.shape)))
    consumers = _checks.mapping("consumers", arguments["consumers"])
    return b"".join([*lines, *(encode_consumer(name, consumer) for name, consumer in consumers.items())])


def encode_consumer(name: str, consumer: Consumer) -> bytes:
    _check_entry("consumer", name, consumer, Consumer)
    return b"".join([line("consumer", name), *_option_lines(CONSUMER_OPTIONS, vars(consumer))])


def decode(text: str) -> dict[str, Any]:
    """Returns the arguments of `create` that make the spec: each option of the store, `fields` and `consumers`."""
    store = {name: option.default for name, option in STORE_OPTIONS.items()}
    fields: dict[str, Field] = {}
    consumers: dict[str, dict[str, Any]] = {}
    latest: dict[str, Any] = {}
    for first, *words in (map(unquote, each.split(" ")) for each in text.splitlines()):
        if first == "field":
            fields[words[0]] = Field(words[1], [None if int(size) == VARIES else int(size) for size in words[2:]])
        elif first == "consumer":
            latest = consumers[words[0]] = {}
        elif first in STORE_OPTIONS:
            store[first] = STORE_OPTIONS[first].value(words)
        elif first in CONSUMER_OPTIONS:
            latest[first] = CONSUMER_OPTIONS[first].value(words)
        else:
            raise BadInput(f"the store has the option `{first}`, which needs a later version of Headrace")
    return store | {"fields": fields, "consumers": {name: Consumer(**options) for name, options in consumers.items()}}


def _option_lines(table: Mapping[str, Option], values: Mapping[str, Any]) -> Iterator[bytes]:
    for name, option in table.items():
        if not option.is_left_out(values[name]):
            yield line(name, *option.words(option.check(values[name])))


def _check_entry(role: str, name: object, value: object, wanted: type) -> None:
    _checks.name(f"a {role}'s name", name)
    if not isinstance(value, wanted):
        raise BadInput(f"{role} `{name}` must be a headrace.{wanted.__name__}, and is {_checks.kind_of(value)}")
