"""The host's table of options: how a value of each is checked, and spelled in the words of a spec's text."""

import contextlib
import math
import numbers
from typing import Any, NamedTuple

from headrace import _layout
from headrace._errors import BadInput
from headrace._values import _checks

_LISTS = ("inputs", "fields", "patterns")


class Option(NamedTuple):
    """A row of `io.headrace.spec.Option`. The rules between options are left to the host."""

    name: str
    type: str
    is_required: bool
    default: Any
    least: int
    most: int
    choices: tuple[str, ...]
    unlimited: str | None
    requirement: str

    def is_left_out(self, value: object) -> bool:
        """Where None means no limit, `...` stands for an option that is not given."""
        if self.unlimited:
            return value is ...
        return value is None and self.default is None and not self.is_required

    def check(self, value: Any) -> Any:
        """Returns the value in its plain form. A size in text is read by the host."""
        if self.is_left_out(value) or (self.unlimited and value is None):
            return value
        match self.type:
            case "flag":
                return _checks.flag(self.name, value)
            case "choice":
                return _checks.choice(self.name, value, self.choices)
            case "input":
                _checks.name(self.name, value)
                return value
            case "size" if isinstance(value, str):
                return value
            case "real" | "time":
                return self._real(value)
            case "inputs" | "fields" | "patterns":
                names = (_checks.patterns if self.type == "patterns" else _checks.field_names)(self.name, value)
                self._require(self.least <= len(names) <= self.most, value)
                return names
            case "windows" | "shares":
                entries = dict(_checks.mapping(self.name, value))
                self._require(len(entries) > 0, value)
                return {key: self._entry(key, each) for key, each in entries.items()}
            case _:
                if isinstance(value, bool) or not isinstance(value, numbers.Integral):
                    wanted = 'a number of bytes, or a size such as "4GiB"' if self.type == "size" else "an integer"
                    raise BadInput(f"{self.name} must be {wanted}, not {value!r}")
                self._require(self.least <= int(value) <= self.most, int(value))
                return int(value)

    def words(self, value: Any) -> tuple[object, ...]:
        """For a value that has been checked, and is not left out."""
        if value is None:
            return (self.unlimited,)
        if self.type == "flag":
            return ("true" if value else "false",)
        if self.type == "time":
            return (int(min(value * 1e9, _checks.INT64_MAX)),)
        if self.type == "windows":
            return tuple(word for key, steps in value.items() for word in (key, *steps))
        if self.type == "shares":
            return tuple(word for entry in value.items() for word in entry)
        return tuple(value) if self.type in _LISTS else (value,)

    def value(self, words: list[str]) -> Any:
        if self.type in _LISTS:
            return tuple(words)
        if self.type == "windows":
            return {words[at]: (int(words[at + 1]), int(words[at + 2])) for at in range(0, len(words), 3)}
        if self.type == "shares":
            return dict(zip(words[::2], map(float, words[1::2]), strict=True))
        (word,) = words
        match self.type:
            case "flag":
                return word == "true"
            case "choice" | "input":
                return word
            case "real":
                return float(word)
            case "time":
                return int(word) / 1e9
            case _:
                return None if word == self.unlimited else int(word)

    def _entry(self, key: object, value: Any) -> tuple[int, int] | float:
        _checks.name(f"a key of {self.name}", key)
        if self.type == "shares":
            share = _checks.real(f"the share of `{key}`", value)
            self._require(0 < share < math.inf, {key: value})
            return share
        self._require(isinstance(value, tuple | list) and len(value) == 2, {key: value})
        reach = _layout.Limits.WINDOW_REACH
        first, last = (_checks.integer(f"a step of the window of `{key}`", step, -reach, reach) for step in value)
        self._require(first <= last, {key: value})
        return first, last

    def _real(self, value: object) -> float:
        """A time may be endless."""
        number = math.nan
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            with contextlib.suppress(OverflowError):
                number = float(value)
        is_allowed = number > 0 or (number == 0 and self.least == 0)
        self._require(is_allowed and (self.type == "time" or math.isfinite(number)), value)
        return number

    def _require(self, is_met: bool, value: object) -> None:
        if not is_met:
            raise BadInput(f"{self.name} must be {self.requirement}, not {value!r:.40}")


def _table(rows: dict[str, Any]) -> dict[str, Option]:
    return {name: Option(name, *row) for name, row in rows.items()}


STORE_OPTIONS = _table(_layout.STORE_OPTIONS)
CONSUMER_OPTIONS = _table(_layout.CONSUMER_OPTIONS)
