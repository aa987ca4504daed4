"""The lines that a host is told, from the arguments of `create`. Its `Request` and `ChildHost` classes read them."""

import os
import re
from collections.abc import Mapping
from typing import Any

from headrace._errors import BadInput
from headrace._transport._entrance import HIGHEST_PORT
from headrace._transport._files import path_of
from headrace._values import _checks, _spec_text
from headrace._values._spec_text import line

DRAIN = line("drain")
CLOSE = line("close")
# After `listen`: remote clients may name files on the store's machine.
PATHS = line("paths")


def every_start(arguments: Mapping[str, Any]) -> bytes:
    """What a host that replaces another must be told too, since the store does not keep it."""
    return (
        line("creator", os.getpid()) + _metrics(arguments["metrics"]) + _listen(arguments["listen"], arguments["tls"])
    )


def _listen(address: int | str | None, tls: bool | None) -> bytes:
    if address is None:
        if tls is not None:
            raise BadInput("`tls` is for the connections of remote clients, and needs `listen`")
        return b""
    where = line("listen", address if isinstance(address, str) else _checks.integer("listen", address, 0, HIGHEST_PORT))
    return where if tls is None else where + line("tls", str(_checks.flag("tls", tls)).lower())


def _metrics(address: int | str | None) -> bytes:
    """Port 0 is refused, since the caller could not learn which port it stood for."""
    if address is None:
        return b""
    if isinstance(address, str) and re.fullmatch(r"(.*:)?0+", address):
        address = 0
    return line(
        "metrics", address if isinstance(address, str) else _checks.integer("metrics", address, 1, HIGHEST_PORT)
    )


def start(directory: object, arguments: Mapping[str, Any]) -> bytes:
    lines = _spec_text.encode(arguments)
    if _checks.flag("replace", arguments["replace"]):
        lines += line("replace")
    if arguments["restore"] is None:
        return lines + line("create", directory)
    return lines + line("restore", directory, path_of("a snapshot's path", arguments["restore"]))


def resume(directory: object) -> bytes:
    return line("resume", directory)


def fail(reason: str) -> bytes:
    return line("fail", reason)
