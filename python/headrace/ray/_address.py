import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import ray


@dataclass(frozen=True)
class Address:
    """All that a handle carries from process to process."""

    node_id: str
    directory: Path
    identity: tuple[object, ...]

    @classmethod
    def here(cls, directory: Path) -> Self:
        return cls(ray.get_runtime_context().get_node_id(), directory, _identity_of(directory))

    def is_within_reach(self) -> bool:
        """Whether this process can map the store's files."""
        try:
            return _identity_of(self.directory) == self.identity
        except OSError:
            return False


def _identity_of(directory: Path) -> tuple[object, ...]:
    """A path is not enough: another machine or container may have its own store there, or a network file system."""
    status = directory.stat()
    return Path("/proc/sys/kernel/random/boot_id").read_text(), os.geteuid(), status.st_dev, status.st_ino
