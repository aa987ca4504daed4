"""Tells a peer that has gone from one that has nothing to say, or is not reading."""

import socket
import struct
import time

_ESTABLISHED = 1
# Of Linux's `tcp_info`: the state, the retransmissions and probes that are unanswered, and the ms since the last ack.
_INFO = struct.Struct("BxBB52xI")
_LONGEST_PROBE_S = 3600
_PROBES = 10
# Probes of a full window can be minutes apart, so the last may only just have left.
_DOUBT_S = 0.5


class Silence:
    """TCP_USER_TIMEOUT would also end a healthy connection whose window is shut."""

    def __init__(self, link: socket.socket, limit_s: float) -> None:
        self._link, self._limit_s = link, limit_s
        self._suspect_since: float | None = None
        seconds = int(min(max(1, limit_s / 4), _LONGEST_PROBE_S))
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, seconds)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, seconds)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, _PROBES)

    def is_established(self) -> bool:
        return self._info()[0] == _ESTABLISHED

    def is_too_long(self) -> bool:
        _, retransmissions, probes, silent_ms = self._info()
        if not (retransmissions or probes) or silent_ms < 1000 * self._limit_s:
            self._suspect_since = None
        elif self._suspect_since is None:
            self._suspect_since = time.monotonic()
        return self._suspect_since is not None and time.monotonic() - self._suspect_since >= _DOUBT_S

    def _info(self) -> tuple[int, ...]:
        try:
            return _INFO.unpack(self._link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _INFO.size))
        except OSError:  # Another thread has closed it.
            return 0, 0, 0, 0
