"""The host of a store that this process created: a child JVM, started again if it dies.

If its standard input ends, the host knows that this process has died, and serves on while the store has clients.
"""

import contextlib
import logging
import os
import select
import selectors
import signal
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from headrace._errors import BadInput, Error, StoreFull
from headrace._host import _jvm, _request
from headrace._layout import Control
from headrace._transport._files import LockFile

_LOG = logging.getLogger("headrace")
_REFUSALS: dict[str, type[Error]] = {"BadInputException": BadInput, "StoreFullException": StoreFull}
_MAX_FAULTS = 3
_KILLED = 128
_POLL_S = 0.01
# A signal for the whole job must not end the store under a creator that still wants to save it. The shell stays, as the
# JVM's parent, because Ray kills the children of a worker that ends.
_SHELL = ["/bin/sh", "-c", 'trap "" HUP INT TERM; (exec "$@" 2>&1); exit', "sh"]

_lifelines: set["_Process | LockFile"] = set()


def _drop_lifelines() -> None:
    """A forked child must keep neither its parent's host nor its parent's store alive."""
    for lifeline in list(_lifelines):
        lifeline.close()
    _lifelines.clear()


os.register_at_fork(after_in_child=_drop_lifelines)


class _Process:
    def __init__(self, request: bytes) -> None:
        # By default the heap starts at a share of the machine's memory, which garbage then fills for many minutes.
        # It needs to hold only one call, however large the store.
        heap = "-Xms16m", "-XX:ErgoHeapSizeLimit=2g"
        # With its usual inlining the optimizing compiler outlasts the warm-up, and its code is no faster.
        inlining = "-XX:FreqInlineSize=80", "-XX:InlineSmallCode=800"
        command = _jvm.java_command("io.headrace.cli.host.ChildHost", "-XX:-UsePerfData", *heap, *inlining)
        self._jvm = _jvm.start(_SHELL + command, stderr=subprocess.DEVNULL)
        assert self._jvm.stdin is not None
        self._input = self._jvm.stdin
        _lifelines.add(self)
        self._send(request)

    def await_ready(self) -> None:
        for line in self._lines():
            if line == "ready":
                return
            if line.startswith("refused "):
                _, kind, message = line.split(" ", 2)
                raise _REFUSALS.get(kind, Error)(message)
            _relay(line)
        raise Error(f"the host ended with status {self._jvm.wait()} as it started; its output has been logged")

    def await_end(self) -> int:
        """Relays what the host logs, and returns its exit status. Its gateway may outlive it, and log on."""
        assert self._jvm.stdout is not None
        with os.fdopen(os.dup(self._jvm.stdout.fileno())) as pipe, selectors.PollSelector() as unread:
            unread.register(pipe, selectors.EVENT_READ)
            relaying = threading.Thread(target=self._relay_rest, name="headrace-log", daemon=True)
            relaying.start()
            status = self._jvm.wait()
            # If only the shell was killed, the JVM serves on, and has ended when its input has no reader.
            unheard = select.poll()
            unheard.register(self._input, select.POLLERR)
            unheard.poll()
            while relaying.is_alive() and unread.select(0):
                relaying.join(_POLL_S)
        self.close()
        _lifelines.discard(self)
        return status

    def tell(self, lines: bytes) -> None:
        """Also wakes a host that has been stopped."""
        self._send(lines)
        self.signal(signal.SIGCONT)

    def signal(self, number: int) -> None:
        if not self._input.closed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._jvm.pid, number)

    def close(self) -> None:
        self._input.close()

    def _relay_rest(self) -> None:
        assert self._jvm.stdout is not None
        with self._jvm.stdout:
            for line in self._lines():
                _relay(line)

    def _send(self, data: bytes) -> None:
        # A host that has ended needs to hear nothing more, and its output says why.
        with contextlib.suppress(BrokenPipeError, ValueError):
            while data:
                data = data[self._input.write(data) :]

    def _lines(self) -> Iterator[str]:
        assert self._jvm.stdout is not None
        return (line.decode(errors="replace").rstrip("\n") for line in self._jvm.stdout)


def _relay(line: str) -> None:
    warning = line.removeprefix("headrace: warning: ")
    _LOG.log(logging.ERROR if warning == line else logging.WARNING, "%s", warning.removeprefix("headrace: "))


class Host:
    def __init__(self, directory: Path, request: bytes, every_start: bytes) -> None:
        self._every_start = every_start
        self._directory = directory
        self._is_closing = False
        self._told = b""
        self._telling = threading.RLock()
        self._has_ended = threading.Event()
        self._process = _Process(every_start + request)
        try:
            self._process.await_ready()
            self._locks = LockFile(directory)
            # It tells clients that a dead host will be replaced, and other creators that the name is taken.
            self._locks.hold(Control.SUPERVISOR_LOCK)
        except BaseException:
            self._process.tell(_request.CLOSE)
            self._process.await_end()
            raise
        _lifelines.add(self._locks)
        threading.Thread(target=self._supervise, name="headrace-host", daemon=True).start()

    def fail(self, reason: str) -> None:
        self._tell(_request.fail(reason))

    def close(self, *, drain: bool) -> None:
        """Ctrl-C ends a drain, and the store with it."""
        self._is_closing = True
        try:
            if drain:
                self._tell(_request.DRAIN)
                self._has_ended.wait()
        finally:
            self._tell(_request.CLOSE)
            self._has_ended.wait()

    def _tell(self, lines: bytes) -> None:
        with self._telling:
            self._told += lines
            self._process.tell(lines)

    def _supervise(self) -> None:
        try:
            self._restart_until_closed()
        except OSError as error:
            self._give_up(f"cannot start another host: {error}")
        finally:
            _lifelines.discard(self._locks)
            self._locks.close()
            self._has_ended.set()

    def _restart_until_closed(self) -> None:
        faults = 0
        while True:
            status = self._process.await_end()
            if self._locks.is_removed() or (self._is_closing and status == 0):
                return
            faults += 0 <= status < _KILLED
            if faults > _MAX_FAULTS:
                self._give_up(f"the host has failed {faults} times, and is not started again")
                return
            _LOG.warning("%s: the host ended with status %d; starting another", self._directory.name, status)
            self._restart()

    def _restart(self) -> None:
        with self._telling:
            self._process = _Process(self._every_start + _request.resume(self._directory) + self._told)
        try:
            self._process.await_ready()
        except Error as error:
            _LOG.warning("%s: %s", self._directory.name, error)
        if self._locks.is_removed():
            self._process.signal(signal.SIGKILL)  # Whatever it has found under the name is another creator's.

    def _give_up(self, cause: str) -> None:
        _LOG.error("%s: %s. Its files stay, for `create` with keep=True to resume", self._directory.name, cause)
