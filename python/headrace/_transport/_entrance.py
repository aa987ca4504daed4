"""What it takes to reach a store over the network."""

import re
from dataclasses import dataclass, field

from typing_extensions import Self

from headrace._errors import BadInput
from headrace._values import _checks

_ADDRESS = re.compile(r"(?:([\w.-]+)|\[([\w:.%-]+)]):(\d{1,5})", re.ASCII)
_TOKEN = re.compile(r"[0-9a-f]{32}(\.[0-9a-f]{64})?")
HIGHEST_PORT = 65535


def host_and_port(address: object) -> tuple[str, int] | None:
    """None if it is no address."""
    parts = _ADDRESS.fullmatch(address) if isinstance(address, str) else None
    return None if parts is None or int(parts[3]) > HIGHEST_PORT else (parts[1] or parts[2], int(parts[3]))


@dataclass(frozen=True)
class Entrance:
    address: str
    token: str = field(repr=False)

    @classmethod
    def checked(cls, address: object, token: object) -> Self:
        """Neither is quoted in a refusal, since the two may have changed places."""
        if host_and_port(address) is None:
            raise BadInput(f"with a token, an address is needed: HOST:PORT, with a port of at most {HIGHEST_PORT}")
        if not isinstance(token, str):
            raise BadInput(f"a token must be a str, and is {_checks.kind_of(token)}")
        if not _TOKEN.fullmatch(token.strip()):
            raise BadInput("this is not a store's token, which has 32 or 97 characters, nearly all hex")
        return cls(str(address), token.strip())

    @property
    def pin(self) -> str:
        """The SHA-256 of the gateway's certificate, in hex; empty if the link is not TLS."""
        return self.token.partition(".")[2]
