"""Makes a buffer's store when it is first written to, and ends it when no process has the buffer any more.

The first write tells how much memory the store needs. It may come from a collector process, which must not own the
store, since the store would end with it. So a thread of the process that made the buffer does that, for all who ask.
"""

import contextlib
import os
import socket
import threading
import weakref
from collections.abc import Callable
from multiprocessing import Pipe, reduction, util
from multiprocessing.connection import Connection
from typing import Any

from headrace._buffers._layout import Layout
from headrace._errors import BadInput, Error, HostLost
from headrace._store import Store
from headrace._transport._background import start_thread

Opened = tuple[Layout, Store]

_AFTER_THE_STORES_HAVE_CLOSED = -2


class Owner:
    def __init__(self, make: Callable[[Layout], Store]) -> None:
        self._make = make
        self._opened: Opened | None = None
        self._pid = os.getpid()
        self._making = threading.Lock()
        self._has_ended = threading.Event()
        # Each process that has the buffer has a copy of `door`. The other end reads nothing once they are all closed.
        self._requests, self.door = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        util.register_after_fork(self._requests, socket.socket.close)
        self._at_exit = util.Finalize(None, self.end, exitpriority=_AFTER_THE_STORES_HAVE_CLOSED)
        start_thread("headrace-buffer", self._serve)

    def is_this_process(self) -> bool:
        return self._pid == os.getpid()

    def open(self, layout: Layout | None) -> Opened | None:
        """The first layout that it is given stands."""
        with self._making:
            if self._has_ended.is_set():
                raise BadInput("the buffer is closed")
            if self._opened is None and layout is not None:
                self._opened = layout, self._make(layout)
            return self._opened

    def end(self) -> None:
        with contextlib.suppress(OSError):
            self._requests.shutdown(socket.SHUT_RDWR)
        self._has_ended.wait()

    def _serve(self) -> None:
        try:
            while descriptors := socket.recv_fds(self._requests, 1, 1)[1]:
                with Connection(descriptors[0]) as asker, contextlib.suppress(EOFError, OSError):
                    layout = asker.recv()
                    try:
                        asker.send(self.open(layout))
                    except Error as error:
                        asker.send(error)
        finally:
            with self._making, contextlib.ExitStack() as ending:
                ending.callback(self._at_exit.cancel)
                ending.callback(self._has_ended.set)
                ending.callback(self._requests.close)
                if self._opened is not None:
                    self._opened[1].close(drain=False)


class Claim:
    """One process's hold on a buffer's store. It can be forked, or sent to a process by `multiprocessing`."""

    def __init__(self, door: socket.socket, owner: Owner | None = None) -> None:
        self._door = door
        self._owner = owner
        self._let_go = weakref.finalize(self, door.close)
        self._let_go.atexit = False

    @classmethod
    def to_new(cls, make: Callable[[Layout], Store]) -> "Claim":
        owner = Owner(make)
        return cls(owner.door, owner)

    def open(self, layout: Layout | None) -> Opened | None:
        """None if there is no store yet, and no layout to make one for."""
        if not self._let_go.alive:
            raise BadInput("the buffer is closed")
        if self._owner is not None and self._owner.is_this_process():
            return self._owner.open(layout)
        ours, theirs = Pipe()
        try:
            with ours:
                with theirs:
                    socket.send_fds(self._door, [b"?"], [theirs.fileno()])
                ours.send(layout)
                answer: Opened | Error | None = ours.recv()
        except (EOFError, OSError):
            raise HostLost("the process that made this buffer has closed it, or has ended") from None
        if isinstance(answer, Error):
            raise answer
        return answer

    def close(self) -> None:
        """In the owner's process, it ends the store for all."""
        self._let_go()
        if self._owner is not None and self._owner.is_this_process():
            self._owner.end()

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, (reduction.DupFd(self._door.fileno()),)


def _receive(door: Any) -> Claim:
    return Claim(socket.socket(fileno=door.detach()))
