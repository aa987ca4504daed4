"""Removes the files of a store that is kept only so that its actor can be restarted.

Such a store has a mark in its lock file, which is otherwise empty: the actor's id, and a word that each start changes.
"""

import subprocess
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from headrace._errors import BadInput
from headrace._host import _jvm
from headrace._layout import Control
from headrace._transport._files import OlderFiles, StoreFiles

T = TypeVar("T")

_HANDOVER_S = 20
_REMOVE = [*_jvm.java_command("io.headrace.cli.Main", "-XX:TieredStopAtLevel=1"), "rm"]
# In the background, because Ray kills an actor's own children.
_SWEEP = f"""
grace=$1 lock=$2 mark=$3 && shift 3
exec 3<&0 >/dev/null
{{
    read -r _ <&3 && exit
    sleep "$grace"
    for _ in $(seq {_HANDOVER_S}); do
        [ "$(cat "$lock")" = "$mark" ] || exit
        "$@" || sleep 1
    done
}} &
"""


class Sweeper:
    """A process that removes the store if this one ends, as it does with its creator, and `grace` brings no other."""

    def __init__(self, files: StoreFiles, actor_id: str) -> None:
        lock, mark = files.directory / Control.LOCK_NAME, f"{actor_id} {uuid.uuid4().hex}"
        with lock.open("r+") as file:
            file.write(mark)
        grace = f"{files.spec['grace']:f}"
        arguments = [grace, str(lock), mark, *_REMOVE, str(files.directory)]
        self._shell = _jvm.start(["/bin/sh", "-c", _SWEEP, "headrace-sweeper", *arguments], stderr=subprocess.DEVNULL)
        self._shell.wait()

    def dismiss(self) -> None:
        self._shell.communicate(b"\n")


def owner_of(directory: Path) -> str | None:
    """The id of the actor that has marked the store, if one has."""
    try:
        return (directory / Control.LOCK_NAME).read_text().partition(" ")[0] or None
    except OSError:
        return None


def is_kept(directory: Path) -> bool:
    try:
        return bool(StoreFiles(directory).spec["keep"])
    except OlderFiles:
        return True  # It may have been, and must then not be lost.
    except OSError:
        return False


def once_unhosted(action: Callable[[], T]) -> T:
    """Hosts take a moment to end after their actor has died, and it may even have started one as it did."""
    deadline = time.monotonic() + _HANDOVER_S
    while True:
        try:
            return action()
        except BadInput as error:
            if "is live" not in str(error) or time.monotonic() >= deadline:
                raise


def remove(directory: Path) -> None:
    remover = _jvm.start([*_REMOVE, str(directory)], stderr=subprocess.STDOUT)
    output, _ = remover.communicate()
    if remover.returncode != 0:
        raise BadInput(output.decode(errors="replace").strip().removeprefix("headrace: "))
