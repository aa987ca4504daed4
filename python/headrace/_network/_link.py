"""Keeps one client's line to the gateway up, and says what to make of a call that is not being answered."""

import contextlib
import math
import os
import socket
import ssl
import threading
import time

from headrace import _core
from headrace._errors import Error, HostLost, Timeout
from headrace._layout import Network
from headrace._network._dialogue import Dialogue, NotTheStore, call_frame, goodbye
from headrace._network._silence import Silence
from headrace._network._tunnel import tunnel
from headrace._transport import _background, _watch
from headrace._transport._entrance import Entrance

DIAL_S = 10.0
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.01, 0.5
_FAREWELL_S = 2.0
_DRAIN_BYTES = 1 << 16


class Link:
    """The watch of a remote connection. It dials only while a call waits, and on a thread, so that timeouts hold."""

    def __init__(self, entrance: Entrance, grace_s: float, *, is_monitor: bool = False) -> None:
        self.line = _core.Line()
        self._entrance, self._grace_s, self._is_monitor = entrance, grace_s, is_monitor
        self._identity = os.urandom(Network.ID_BYTES)
        self._socket: socket.socket | None = None
        self._silence: Silence | None = None
        self._dialling = threading.Lock()
        self._is_closed = False
        # These outlast a call, so that a caller whose timeouts are short still runs out of grace.
        self._down_since = math.inf
        self._fault = "it has not answered"
        self._verdict: Error | None = None

    def adopt(self, dialogue: Dialogue) -> None:
        """One that has said HELLO."""
        silence = Silence(dialogue.socket, self._grace_s)
        plain = tunnel(dialogue.socket) if isinstance(dialogue.socket, ssl.SSLSocket) else dialogue.socket
        earlier, self._socket, self._silence, self._down_since = self._socket, plain, silence, math.inf
        if earlier is not None:
            earlier.close()
        if not self.line.plug(plain):
            plain.close()

    def is_established(self) -> bool:
        return self._silence is not None and self._silence.is_established()

    def patrol(self, opcode: int, _argument: int, overdue_s: float, is_timed: int, _is_dismissed: int, /) -> bool:
        _background.raise_if_aborted()
        if _background.is_carrier():
            raise HostLost("a finalizer cannot wait for the store on the thread that would bring its answer")
        if (note := self.line.take_note()) is not None:
            self.report(note)
        if self.line.is_up() and self._silence is not None and self._silence.is_too_long():
            self.line.cut()
            self._down_since = time.monotonic() - self._grace_s
        if not self.line.is_up():
            self._require_hope(opcode)
        if is_timed and overdue_s >= _watch.ANSWER_S and opcode in _watch.ONLY_WAIT and not self.line.is_receiving():
            state = "has not answered" if self.line.is_up() else f"is out of reach: {self._fault}"
            raise Timeout(f"the store at {self._entrance.address} {state}")
        return False

    def report(self, refusal: bytes, /) -> None:
        _watch.report(refusal)

    def say_goodbye(self, reason: str | None, /) -> None:
        """The gateway closes the connection once the host has seen the client out."""
        self._is_closed = True
        is_between_frames, link, self._socket = self.line.unplug(), self._socket, None
        if link is None:
            return
        with link, contextlib.suppress(OSError):
            if is_between_frames:
                link.settimeout(_FAREWELL_S)
                link.sendall(call_frame(self.line.last_sent + 1, goodbye(reason)))
                while link.recv(_DRAIN_BYTES):
                    pass

    def _require_hope(self, opcode: int) -> None:
        """A later call tries again."""
        verdict, self._verdict = self._verdict, None
        if verdict is not None:
            is_in_doubt = isinstance(verdict, HostLost) and opcode not in _watch.ONLY_WAIT and not self._is_monitor
            raise HostLost(f"{verdict}. {_watch.OUTCOME_UNKNOWN}") if is_in_doubt else verdict
        if not self._dialling.locked():
            try:
                _background.start_carrier("headrace-dial", self._redial)
            except RuntimeError as error:  # Python is exiting.
                raise self._lost(f"is out of reach: {error}") from None

    def _redial(self) -> None:
        if self._dialling.acquire(blocking=False):
            try:
                self._dial_until_up()
            except NotTheStore:
                self._verdict = self._lost("has gone, and another answers there")
            except Error as refusal:
                self._verdict = refusal.with_traceback(None)
            finally:
                self._dialling.release()

    def _dial_until_up(self) -> None:
        pause_s, self._down_since = _FIRST_PAUSE_S, min(self._down_since, time.monotonic())
        while not (self.line.is_up() or self._is_closed):
            try:
                with Dialogue(self._entrance, DIAL_S) as dialogue:
                    dialogue.hello(self._identity, self.line.last_sent, self._is_monitor * Network.MONITOR)
                    self.adopt(dialogue)
                return
            except Timeout as refusal:  # The gateway is there for as long as a host may come.
                self._fault, self._down_since = str(refusal), time.monotonic()
            except OSError as error:
                self._fault = error.strerror or str(error)
                if time.monotonic() - self._down_since >= self._grace_s:
                    raise self._lost(f"has been out of reach for {self._grace_s} s (`grace`): {self._fault}") from None
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)

    def _lost(self, state: str) -> HostLost:
        return HostLost(f"the store at {self._entrance.address} {state}")
