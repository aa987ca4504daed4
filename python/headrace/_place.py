"""Where a store is: all that a pickled one carries."""

import dataclasses
import os
from pathlib import Path

from typing_extensions import Self

from headrace._transport._attachment import Attachment
from headrace._transport._entrance import Entrance
from headrace._transport._local import attach_to


@dataclasses.dataclass(frozen=True)
class Place:
    """It has a directory, an entrance, or both. With both, `home` tells which processes can use the directory."""

    directory: Path | None
    entrance: Entrance | None = None
    home: tuple[object, ...] | None = None
    # Whether a remote client's snapshots are files of the store's machine.
    has_paths: bool = False

    def __str__(self) -> str:
        return " at ".join(str(each) for each in (self.directory, self.entrance and self.entrance.address) if each)

    def as_seen_by(self, attachment: Attachment) -> Self:
        """With the entrance that a store on this machine has now."""
        if self.directory is None or attachment.is_remote or (entrance := attachment.route.entrance()) is None:
            return self
        return dataclasses.replace(self, entrance=entrance, home=_home_of(self.directory))

    def attach(self, timeout_s: float) -> Attachment:
        if self.directory is not None and (self.entrance is None or self.home == _home_of(self.directory)):
            return attach_to(self.directory, timeout_s)
        from headrace._network._remote import attach_at  # noqa: PLC0415

        assert self.entrance is not None
        return attach_at(self.entrance, timeout_s, has_paths=self.has_paths)


def _home_of(directory: Path) -> tuple[object, ...]:
    """A path is not enough: another machine or container may have its own store there, or a network file system."""
    try:
        status = directory.parent.stat()
        return Path("/proc/sys/kernel/random/boot_id").read_text(), os.geteuid(), status.st_dev, status.st_ino
    except OSError:
        return ()
