"""A checkpoint is a directory with a snapshot in it, and TransferQueue's `metadata.json`."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import headrace as hr
from headrace.transfer_queue._settings import HOW_TO_RAISE

_SNAPSHOT, _METADATA = "headrace.snapshot", "metadata.json"
_TRANSFER_QUEUES_OWN = "controller_state.pkl"


def save(store: hr.Store, directory: Path, metadata: dict[str, Any]) -> None:
    """A save that fails leaves any earlier checkpoint, and no new directory: verl loads whichever exists."""
    text = json.dumps({"storage_saved": True, "user_metadata": metadata}, indent=2)
    directory.parent.mkdir(parents=True, exist_ok=True)
    draft = directory.with_name(directory.name + ".tmp")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        store.snapshot(draft / _SNAPSHOT)
        (draft / _METADATA).write_text(text)
        if directory.exists():
            for name in (_SNAPSHOT, _METADATA):
                (draft / name).replace(directory / name)
            (directory / _TRANSFER_QUEUES_OWN).unlink(missing_ok=True)  # Or TransferQueue would load an earlier state.
        else:
            draft.rename(directory)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def load(store: hr.Store, directory: Path) -> None:
    """Replaces all that the store has. If the checkpoint is refused, that is put back."""
    if (directory / _TRANSFER_QUEUES_OWN).exists():
        raise RuntimeError(
            f"{directory} was saved by TransferQueue's own storage, which Headrace cannot read. Resume with the "
            "backend that saved it, or move it away to resume without the samples that were in flight"
        )
    for path in (directory, directory / _METADATA, directory / _SNAPSHOT):
        if not path.exists():
            raise FileNotFoundError(f"there is no checkpoint to load: {path} was not found")
    try:
        _replace_with(store, directory / _SNAPSHOT)
    except hr.StoreFull as full:
        raise hr.StoreFull(f"{full}. {HOW_TO_RAISE}") from None


def _replace_with(store: hr.Store, snapshot: Path) -> None:
    if store.stats()["size"] == 0:
        store.restore(snapshot)
        return
    with tempfile.TemporaryDirectory(prefix="headrace-") as scratch:
        store.snapshot(Path(scratch, _SNAPSHOT))
        for partition in store.partitions:
            store.clear(partition)
        try:
            store.restore(snapshot)
        except hr.Error:
            store.restore(Path(scratch, _SNAPSHOT))
            raise
