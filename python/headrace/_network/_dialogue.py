"""A new connection to a gateway: each end proves that it has the token, and then calls are made with plain waits."""

import hashlib
import hmac
import os
import socket
import ssl
import struct
import weakref
from collections.abc import Iterator
from typing import cast

from typing_extensions import Self

from headrace._errors import BadInput, of_status
from headrace._layout import Command, Network
from headrace._transport._entrance import Entrance, host_and_port
from headrace._transport._wire import encode_bytes, encode_int, encode_long

_GREETING = struct.Struct(f"<{len(Network.STAMP)}si{Network.NONCE_BYTES}s")
_CALL = struct.Struct("<qqqi")
_REPLY = struct.Struct("<qqii")
_MAGIC_BYTES = 4
_CHUNK_BYTES = 1 << 20
# With this, closing resets the connection, and so a killed client's death overtakes whatever it had not yet sent.
_NO_LINGER = struct.pack("ii", 1, 0)

_sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def _close_parents_sockets() -> None:
    for each in list(_sockets):
        each.close()


os.register_at_fork(after_in_child=_close_parents_sockets)


def unforked(each: socket.socket) -> socket.socket:
    """A forked child's copy of it would hide this process's death."""
    _sockets.add(each)
    return each


class NotTheStore(BadInput):
    """What answers at the address is not the store that the token is for."""


def dial(address: str, timeout_s: float) -> socket.socket:
    try:
        return unforked(socket.create_connection(cast("tuple[str, int]", host_and_port(address)), timeout_s))
    except UnicodeError:
        raise BadInput(f"{address} cannot be an address: a part of its host's name is empty or too long") from None


def call_frame(number: int, command: bytes, timeout_s: float | None = None, payload_bytes: int = 0) -> bytes:
    timeout_ns = Network.FOREVER if timeout_s is None else int(timeout_s * 1e9)
    return _CALL.pack(number, timeout_ns, payload_bytes, len(command)) + command


def goodbye(reason: str | None) -> bytes:
    return encode_int(Network.GOODBYE) + encode_bytes((reason or "").encode())


class Dialogue:
    """The network's faults are raised as OSError. Leaving it by an exception closes the socket."""

    def __init__(self, entrance: Entrance, timeout_s: float) -> None:
        """The timeout is that of each wait."""
        self._entrance = entrance
        self._timeout_s = timeout_s
        self.socket = dial(entrance.address, timeout_s)
        with self:
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
            self._prove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            self.socket.close()

    def hello(self, identity: bytes, last_sent: int = 0, flags: int = 0) -> bytes:
        """Raises Timeout if the store has no host for now."""
        head = encode_int(Network.HELLO | flags)
        command = head + identity + encode_long(os.getpid()) + encode_long(last_sent)
        self.socket.sendall(call_frame(0, command, self._timeout_s / 2))
        return self.read_reply()[0]

    def read_reply(self) -> tuple[bytes, int]:
        """Returns its body, and the size of the payload that is still to be read."""
        status = Network.STILL_WAITING
        while status == Network.STILL_WAITING:
            _, payload_bytes, status, body_bytes = _REPLY.unpack(self._read(_REPLY.size))
            body = self._read(body_bytes)
        if status > Command.ENDED:
            raise of_status(status, body[4:])
        return body, payload_bytes

    def chunks(self, count: int) -> Iterator[bytes]:
        while count > 0:
            chunk = self.socket.recv(min(count, _CHUNK_BYTES))
            if not chunk:
                raise ConnectionError("the connection was closed")
            count -= len(chunk)
            yield chunk

    def _read(self, count: int) -> bytes:
        return b"".join(self.chunks(count))

    def _prove(self) -> None:
        entrance = self._entrance
        stamp = self._read(len(Network.STAMP))
        if stamp != Network.STAMP:
            raise NotTheStore(_about_stamp(entrance.address, stamp))
        _, is_tls, theirs = _GREETING.unpack(stamp + self._read(_GREETING.size - len(stamp)))
        ours = os.urandom(Network.NONCE_BYTES)

        def proof(role: str) -> bytes:
            return hmac.digest(entrance.token.encode(), role.encode() + theirs + ours, "sha256")

        if bool(is_tls) == bool(entrance.pin) and (not is_tls or self._encrypt() == entrance.pin):
            self.socket.sendall(ours + proof(Network.CLIENT_ROLE))
            if hmac.compare_digest(self._read(Network.PROOF_BYTES), proof(Network.GATEWAY_ROLE)):
                return
        raise NotTheStore(f"the token is not that of the store at {entrance.address}")

    def _encrypt(self) -> str:
        """Returns the hash of the gateway's certificate. No authority has signed that: the token vouches for it."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        self.socket = secured = context.wrap_socket(self.socket, do_handshake_on_connect=False)
        unforked(secured)
        secured.do_handshake()
        return hashlib.sha256(secured.getpeercert(binary_form=True) or b"").hexdigest()


def _about_stamp(address: str, stamp: bytes) -> str:
    if stamp[:_MAGIC_BYTES] != Network.STAMP[:_MAGIC_BYTES]:
        return f"what listens at {address} is not a Headrace store"
    theirs, ours = (int.from_bytes(each[_MAGIC_BYTES:], "little") for each in (stamp, Network.STAMP))
    return f"the store at {address} speaks version {theirs} of the protocol, and this release version {ours}"
