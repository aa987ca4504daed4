"""The lines that a new host is told besides its spec. The host's `Request` class reads them, and checks the rest."""

import re

from headrace._values import _checks
from headrace._values._spec_text import line


def metrics(address: int | str | None) -> bytes:
    """Port 0 is refused, since the caller could not learn which port it stood for."""
    if address is None:
        return b""
    if isinstance(address, str) and re.fullmatch(r"(.*:)?0+", address):
        address = 0
    return line("metrics", address if isinstance(address, str) else _checks.integer("metrics", address, 1, 65535))


def start(directory: object, snapshot: object | None) -> bytes:
    return line("create", directory) if snapshot is None else line("restore", directory, snapshot)


def resume(directory: object) -> bytes:
    return line("resume", directory)
