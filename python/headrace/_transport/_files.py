"""What can be read of a store without asking its host."""

import abc
import contextlib
import fcntl
import mmap
import os
import struct
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from headrace import _core
from headrace._errors import BadInput, Error
from headrace._layout import Catalog, Consumer, Control, Gateway, Limits, Meta, Slab
from headrace._layout import Lineup as LineupFile
from headrace._transport._entrance import Entrance
from headrace._transport._lineup import Lineup
from headrace._transport._wire import Decoder, encode_long
from headrace._values import _checks, _spec_text

_FLOCK = struct.Struct("hhqqi4x")
_STAMP_BYTES = 8
_MAGIC_BYTES = 4


class OlderFiles(Error):
    """An earlier release wrote the store, and no host of this one has yet migrated it."""


def path_of(role: str, path: object) -> Path:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if b"\0" in _checks.utf8(role, text):
        raise BadInput(f"{role} cannot have a NUL character in it")
    return Path(str(text)).absolute()


def directory_of(name: str | os.PathLike[str]) -> Path:
    """A path, or a name with a slash in it, is the directory itself."""
    if not isinstance(name, os.PathLike) and b"/" not in _checks.utf8("a store's name", name):
        if name in {".", ".."}:
            raise BadInput(f"`{name}` cannot be a store's name; for a directory, write {name}/")
        _checks.name("a store's name", name)
        name = Path(os.environ.get("HEADRACE_HOME") or f"/dev/shm/headrace-{os.geteuid()}", name)
    return Path(os.path.normpath(path_of("a store's name", name)))


def text_at(file: bytes | mmap.mmap, offset: int) -> str:
    """The host may be writing it."""
    (length,) = struct.unpack_from("<i", file, offset)
    return file[offset + 4 : offset + 4 + length].decode(errors="replace")


class LockFile:
    """The file whose bytes serve as numbered locks, which the kernel releases when their process dies."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / Control.LOCK_NAME
        self._descriptor = os.open(self._path, os.O_RDWR)
        self.close = _closer(self, self._descriptor)

    def hold(self, index: int) -> None:
        self._fcntl(fcntl.F_OFD_SETLK, index)

    def is_held(self, index: int) -> bool:
        return self._fcntl(fcntl.F_OFD_GETLK, index) != fcntl.F_UNLCK

    def is_marked(self) -> bool:
        """Whether a Ray actor has written its id here, and so will be restarted to resume the store."""
        return os.fstat(self._descriptor).st_size > 0

    def is_removed(self) -> bool:
        """Whether the store has been removed, or replaced by another of its name."""
        return os.fstat(self._descriptor).st_nlink == 0

    def _fcntl(self, command: int, index: int) -> int:
        lock = fcntl.fcntl(self._descriptor, command, _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, index, 1, 0))
        return int(_FLOCK.unpack(lock)[0])


def _closer(owner: object, descriptor: int) -> "weakref.finalize[[int], object]":
    closer = weakref.finalize(owner, os.close, descriptor)
    closer.atexit = False  # Stores are closed at exit, and need their files for that.
    return closer


class Counters(abc.ABC):
    """What a store's stats come from: its files, or a copy."""

    spec: dict[str, Any]
    _words: memoryview

    def word(self, offset: int) -> int:
        """A word of the catalog."""
        return self._words[offset // 8]

    def counter(self, consumer: int, offset: int) -> int:
        return self.word(Catalog.CONSUMERS + consumer % Limits.CONSUMERS * Consumer.BYTES + offset)

    @abc.abstractmethod
    def lineup(self) -> Lineup: ...

    @abc.abstractmethod
    def is_served(self) -> bool: ...

    @abc.abstractmethod
    def host_pid(self) -> int: ...

    @abc.abstractmethod
    def table_bytes(self) -> int: ...


class StoreFiles(Counters):
    """Raises FileNotFoundError until a host has finished making a store in the directory."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        if {directory.stat().st_uid, directory.lstat().st_uid} != {os.geteuid()}:
            raise Error(f"{directory} belongs to another user")
        self.descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
        _closer(self, self.descriptor)
        self.locks = LockFile(directory)
        with self._open(Control.NAME, Control.STAMP, Control.BYTES) as file:
            self.control = mmap.mmap(file.fileno(), Control.BYTES)
        with self._open(Catalog.NAME, Catalog.STAMP, Catalog.BYTES) as file:
            self._catalog = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._words = memoryview(self._catalog)[: Catalog.BYTES].cast("q")
        self.spec = _spec_text.decode(text_at(self._catalog, self.word(Catalog.SPEC_AT)))
        self._lineup = Lineup.as_made(self.spec)
        with self._open(Slab.NAME, Slab.STAMP, Slab.DATA + self.spec["memory"]) as file:
            self.slab = _core.Slab(file.fileno(), os.fstat(file.fileno()).st_size)
        self._meta: mmap.mmap | None = None
        with contextlib.suppress(FileNotFoundError), self._open(Meta.NAME, Meta.STAMP, Meta.DATA) as file:
            self._meta = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        # The files are of one store only if the directory and the lock file, which were opened first, are still there.
        if self.locks.is_removed() or not os.path.samestat(os.fstat(self.descriptor), directory.stat()):
            raise FileNotFoundError(directory)

    @contextlib.contextmanager
    def _open(self, name: str, stamp: bytes, least_bytes: int) -> Iterator[BinaryIO]:
        path = self.directory / name
        with path.open("r+b") as file:
            found = file.read(_STAMP_BYTES)
            if not any(found):
                raise FileNotFoundError(path)
            if found[:_MAGIC_BYTES] != stamp[:_MAGIC_BYTES]:
                raise Error(f"{path} is not a Headrace file of this kind")
            if found != stamp:
                theirs, ours = (int.from_bytes(each[_MAGIC_BYTES:], "little") for each in (found, stamp))
                kind = OlderFiles if theirs < ours else Error
                raise kind(f"{path} has format version {theirs}, and this release reads version {ours}")
            if (size := os.fstat(file.fileno()).st_size) < least_bytes:
                raise Error(f"{path} is truncated: it has {size} of {least_bytes} bytes")
            yield file

    def failure(self) -> str | None:
        return text_at(self._catalog, Catalog.FAILURE) if self.word(Catalog.FAILED) else None

    def epoch(self) -> int:
        return int(struct.unpack_from("<i", self.control, Control.EPOCH)[0])

    def host_pid(self) -> int:
        return int(struct.unpack_from("<q", self.control, Control.HOST_PID)[0])

    def has_host_stopped(self) -> bool:
        return self.control[Control.STOPPED] != 0

    def is_host_alive(self) -> bool:
        return not self.has_host_stopped() and self.locks.is_held(Control.HOST_LOCK)

    def is_served(self) -> bool:
        """Not yet, while a new host is taking over."""
        return not self.has_host_stopped() and self.locks.is_held(Control.SERVING_LOCK)

    def read(self, name: str, offset: int = 0, size: int = -1) -> bytes:
        """From a file of this store, never of its successor; nothing if there is no such file."""
        try:
            with os.fdopen(os.open(name, os.O_RDONLY, dir_fd=self.descriptor), "rb") as file:
                file.seek(offset)
                data = file.read(size)
        except FileNotFoundError:
            return b""
        return b"" if self.locks.is_removed() else data

    def meta(self) -> bytes:
        """A restore may have written it since the store was opened."""
        return (self.read(Meta.NAME) or self._meta or b"")[Meta.DATA :]

    def entrance(self) -> Entrance | None:
        """None unless the store listens. An earlier host may have left the file."""
        file = self.read(Gateway.NAME)
        if file.startswith(Gateway.STAMP) and any(
            map(self.locks.is_held, (Control.LISTENER_LOCK, Control.GATEWAY_LOCK))
        ):
            body = Decoder(file, Gateway.BODY)
            return Entrance(body.text(), body.text())
        return None

    def lineup(self) -> Lineup:
        """The consumers that the store has now; or, once it has been removed, those that it was last seen with."""
        while (serial := self.word(Catalog.LINEUP)) != self._lineup.serial:
            file = self.read(f"{LineupFile.NAME}{serial % 2}")
            if serial == self.word(Catalog.LINEUP):  # Otherwise the file may have been rewritten meanwhile.
                if not file.startswith(LineupFile.STAMP + encode_long(serial)):
                    break
                self._lineup = Lineup.decode(serial, Decoder(file, LineupFile.BODY))
        return self._lineup

    def table_bytes(self) -> int:
        total = 0
        for path in () if self.locks.is_removed() else self.directory.glob("*"):
            with contextlib.suppress(FileNotFoundError):
                total += 0 if path.name == Slab.NAME else path.stat().st_size
        return total
