"""Streams a snapshot to or from the caller's own file, over a connection that is made for the purpose."""

import contextlib
import os
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from headrace._errors import BadInput, Error, HostLost
from headrace._layout import Command, Network
from headrace._network._dialogue import Dialogue, call_frame
from headrace._network._link import DIAL_S
from headrace._network._silence import Silence
from headrace._transport import _commands
from headrace._transport._entrance import Entrance


def save(entrance: Entrance, grace_s: float, path: Path, meta: bytes) -> None:
    """Whatever is at the path stays until the whole snapshot is on the disk."""
    _check_length(path)
    with _faults_of(Error, f"cannot write the snapshot {path}"):
        descriptor, name = tempfile.mkstemp(".partial", ".headrace-", path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines(_download(entrance, grace_s, meta))
                file.flush()
                os.fsync(descriptor)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)
        directory = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)


def restore(entrance: Entrance, grace_s: float, path: Path) -> None:
    _check_length(path)
    with _faults_of(BadInput, f"cannot read the snapshot {path}"):
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadInput(f"{path} is not a snapshot, nor any ordinary file")
        file = path.open("rb")
    with file, _visit(entrance, grace_s) as dialogue:
        size = os.fstat(file.fileno()).st_size
        dialogue.socket.sendall(call_frame(1, _commands.restore(b""), payload_bytes=size))
        if size > 0 and dialogue.socket.sendfile(file, 0, size) < size:
            raise BadInput(f"the snapshot {path} was cut short as it was read")
        try:
            dialogue.read_reply()
        except BadInput as error:
            raise BadInput(f"cannot restore {path}: {error}") from None


def _check_length(path: Path) -> None:
    if len(bytes(path)) > Command.MAX_PATH_BYTES:
        raise BadInput(f"a path can have at most {Command.MAX_PATH_BYTES} bytes")


def _download(entrance: Entrance, grace_s: float, meta: bytes) -> Iterator[bytes]:
    with _visit(entrance, grace_s) as dialogue:
        dialogue.socket.sendall(call_frame(1, _commands.snapshot(b"", meta)))
        yield from dialogue.chunks(dialogue.read_reply()[1])


@contextlib.contextmanager
def _visit(entrance: Entrance, grace_s: float) -> Iterator[Dialogue]:
    with (
        _faults_of(HostLost, f"the connection to the store at {entrance.address} was lost"),
        Dialogue(entrance, max(DIAL_S, min(grace_s, 3600))) as dialogue,
        dialogue.socket,
    ):
        dialogue.hello(os.urandom(Network.ID_BYTES), flags=Network.ERRAND)
        Silence(dialogue.socket, grace_s)
        dialogue.socket.settimeout(None)
        yield dialogue


@contextlib.contextmanager
def _faults_of(kind: type[Error], failure: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except OSError as error:
        raise kind(f"{failure}: {error.strerror or error}") from None
