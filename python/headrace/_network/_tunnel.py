"""Gives the C core a plain socket, and encrypts what goes through it.

This takes a thread, since on the main one Ctrl-C can come out of `ssl` in place of bytes that it has already read.
"""

import contextlib
import select
import socket
import ssl

from headrace._network._dialogue import unforked
from headrace._transport import _background

_BUFFER_BYTES = 256 << 10
_RECORD_BYTES = 16 << 10
_NOT_YET = BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError
_CLOSED = select.POLLHUP | select.POLLERR


def tunnel(secured: ssl.SSLSocket) -> socket.socket:
    """When either end is closed, so is the other."""
    plain, inner = map(unforked, socket.socketpair())
    for end in (plain, inner):
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * _BUFFER_BYTES)
    _background.start_carrier("headrace-tls", lambda: _carry(inner, secured))
    return plain


class _Flow:
    """One direction."""

    def __init__(self, source: socket.socket, target: socket.socket) -> None:
        self.source, self.target = source, target
        self._buffer = memoryview(bytearray(_BUFFER_BYTES))
        self.unsent = self._buffer[:0]
        self._has_ended = False

    def move(self) -> bool:
        """A buffer's worth, or what it can without waiting. Returns whether there can be more."""
        with contextlib.suppress(*_NOT_YET):
            if not self.unsent:
                self._fill()
            while self.unsent:
                self.unsent = self.unsent[self.target.send(self.unsent) :]
        return bool(self.unsent) or not self._has_ended

    def _fill(self) -> None:
        """TLS gives a record at a time, and a short one is most often the last. Part of one must not be left there."""
        filled, count = 0, _RECORD_BYTES
        with contextlib.suppress(*_NOT_YET):
            while count >= _RECORD_BYTES // 2 and filled <= _BUFFER_BYTES - _RECORD_BYTES:
                count = self.source.recv_into(self._buffer[filled:])
                filled += count
        self.unsent, self._has_ended = self._buffer[:filled], count == 0


def _carry(inner: socket.socket, secured: ssl.SSLSocket) -> None:
    with inner, secured, contextlib.suppress(OSError):
        inner.setblocking(False)
        secured.setblocking(False)
        flows = {inner.fileno(): _Flow(inner, secured), secured.fileno(): _Flow(secured, inner)}
        poll = select.poll()
        while True:
            for (descriptor, outward), inward in zip(flows.items(), reversed(flows.values()), strict=True):
                poll.register(descriptor, select.POLLIN * (not outward.unsent) | select.POLLOUT * bool(inward.unsent))
            for descriptor, events in poll.poll():
                outward = flows[descriptor]
                inward = flows[outward.target.fileno()]
                if (events & select.POLLOUT and not inward.move()) or (events & ~select.POLLOUT and not outward.move()):
                    return
                if events & _CLOSED and outward.unsent:
                    return
