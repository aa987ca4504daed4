"""The relay's five calls and their bytes over a bare TCP socket, with no store: the floor for a remote client.

Usage: plain_sockets.py HOST. It prints its port, and gives each caller a process until its standard input ends.
"""

import contextlib
import os
import socket
import struct
import sys
import threading
from collections.abc import Iterator

import numpy as np

from harness import Cycle, Shape

# The bytes that follow, and those that are wanted back.
_HEADER = struct.Struct("<qq")


@contextlib.contextmanager
def relay(shape: Shape, address: tuple[str, int]) -> Iterator[Cycle]:
    tokens, logp = (array.data.cast("B") for array in shape.arrays())
    nothing, reply = memoryview(b""), np.ones(_HEADER.size + 2 * len(tokens), np.uint8).data
    calls = [(tokens, 0), (nothing, len(tokens)), (logp, 0), (nothing, len(tokens) + len(logp)), (nothing, 0)]
    frames = [((_HEADER.pack(len(sent), wanted), sent), reply[: _HEADER.size + wanted]) for sent, wanted in calls]
    with socket.create_connection(address) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def cycle() -> None:
            for parts, answer in frames:
                link.sendmsg(parts)
                _fill(link, answer)

        yield cycle


def _fill(link: socket.socket, target: memoryview) -> None:
    if len(target) > 0 and link.recv_into(target, 0, socket.MSG_WAITALL) < len(target):
        raise EOFError


def _answer(link: socket.socket) -> None:
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    header, values = memoryview(bytearray(_HEADER.size)), memoryview(b"")
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            _fill(link, header)
            sent, wanted = _HEADER.unpack(header)
            if max(sent, wanted) > len(values):
                values = np.ones(max(sent, wanted), np.uint8).data
            _fill(link, values[:sent])
            link.sendmsg([header, values[:wanted]])


def _serve(listener: socket.socket) -> None:
    while True:
        with listener.accept()[0] as link:
            if os.fork() == 0:
                _answer(link)
                os._exit(0)


if __name__ == "__main__":
    server = socket.create_server((sys.argv[1], 0))
    print(server.getsockname()[1], flush=True)
    threading.Thread(target=_serve, args=[server], daemon=True).start()
    sys.stdin.read()
