"""The host of a store that this process created: a child JVM, started again if it dies.

The host closes the store when its standard input ends, which happens however this process does.
"""

import contextlib
import logging
import os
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

_lifelines: set["_Process | LockFile"] = set()


def _drop_lifelines() -> None:
    """A forked child must keep neither its parent's host nor its parent's store alive."""
    for lifeline in list(_lifelines):
        lifeline.close()
    _lifelines.clear()


os.register_at_fork(after_in_child=_drop_lifelines)


class _Process:
    def __init__(self, request: bytes) -> None:
        # A signal for the whole job must not end the store under a creator that still wants to save it.
        shell = ["/bin/sh", "-c", 'trap "" HUP INT TERM; exec "$@"', "sh"]
        # By default the heap starts at a share of the machine's memory, which garbage then fills for many minutes.
        command = _jvm.java_command("io.headrace.cli.host.ChildHost", "-XX:-UsePerfData", "-Xms16m")
        self._jvm = _jvm.start(shell + command, stderr=subprocess.STDOUT)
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
        """Relays what the host logs, and returns its exit status."""
        for line in self._lines():
            _relay(line)
        with self._jvm:
            _lifelines.discard(self)
        return self._jvm.returncode

    def dismiss(self) -> None:
        """A line, and not just the end of the input, in case a child that Python did not fork has the pipe."""
        self._send(b"\n")
        self._jvm.send_signal(signal.SIGCONT)

    def close(self) -> None:
        self._input.close()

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
    def __init__(self, directory: Path, request: bytes, every_start: bytes, *, keep: bool) -> None:
        """`every_start` has the lines that a replacement must be told too, since the store does not keep them."""
        self._every_start = every_start
        self._directory = directory
        self._keep = keep
        self._is_closing = False
        self._process = _Process(every_start + request)
        try:
            self._process.await_ready()
            self._locks = LockFile(directory)
        except BaseException:
            self._process.close()
            self._process.await_end()
            raise
        # It tells clients that a dead host will be replaced, and other creators that the name is taken.
        self._locks.hold(Control.SUPERVISOR_LOCK)
        _lifelines.add(self._locks)
        self._supervisor = threading.Thread(target=self._supervise, name="headrace-host", daemon=True)
        self._supervisor.start()

    def close(self) -> None:
        self._is_closing = True
        self._process.dismiss()
        self._supervisor.join()

    def _supervise(self) -> None:
        faults = 0
        while True:
            status = self._process.await_end()
            if self._locks.is_removed() or (self._is_closing and self._keep):
                break
            faults += status >= 0
            if faults > _MAX_FAULTS:
                _LOG.error("%s: the host has failed %d times, and is not started again", self._directory.name, faults)
                break
            _LOG.warning("%s: the host ended with status %d; starting another", self._directory.name, status)
            try:
                self._restart()
            except OSError as error:
                _LOG.error("%s: cannot start another host: %s", self._directory.name, error)
                break
        _lifelines.discard(self._locks)
        self._locks.close()

    def _restart(self) -> None:
        self._process = _Process(self._every_start + _request.resume(self._directory))
        if self._is_closing:
            self._process.dismiss()
        try:
            self._process.await_ready()
        except Error as error:
            _LOG.warning("%s: %s", self._directory.name, error)
