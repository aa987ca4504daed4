from mmap import mmap
from typing import Any, Protocol, final

from numpy.typing import NDArray

# A field's id; its values, whole or in pieces to lay end to end; and their sizes as int32.
_Column = tuple[int, NDArray[Any] | list[NDArray[Any]] | list[bytes], bytes, int]

class _Watch(Protocol):
    def patrol(self, opcode: int, argument: int, overdue_s: float, is_timed: int, is_dismissed: int, /) -> bool: ...
    def report(self, refusal: bytes, /) -> None: ...

def expand_ids(reply: bytes, at: int, /) -> bytearray:
    """The runs of ids at this place in a reply, as an int64 for each row."""

@final
class Slab:
    def __new__(cls, descriptor: int, file_bytes: int, /) -> Slab: ...
    def extent(self) -> tuple[int, int, int]:
        """The address of the values in the writable mapping and in the read-only one, and their size."""

    def detach(self) -> None:
        """Lets go of the file. Living views keep their values."""

@final
class View:
    """Read-only bytes of the slab. Their column's pages are held for as long as this does."""

    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Loan:
    """Gives its batch back when it dies."""

@final
class Hold:
    is_seen: bool
    @property
    def connection(self) -> Connection: ...
    @property
    def manifest(self) -> bytes: ...
    @property
    def rows(self) -> int: ...
    @property
    def column_count(self) -> int: ...
    def is_lent(self) -> bool: ...
    def has_ended(self) -> bool:
        """Not yet, while an ack or a release is on its way."""

    def loan(self, forgotten: list[bytes], /) -> Loan:
        """If the loan dies while the batch is lent and seen, the manifest is added to the list."""

    def view(self, column: int, offset: int, length: int, /) -> Any:
        """Returns a View. It is not typed as one, since NumPy's stubs know no buffers before Python 3.12."""

    def gather(self, column: int, offsets_at: int, lengths: bytes, /) -> bytes:
        """Copies the rows whose offsets are at this place in the manifest. One int64 of length can stand for all."""

    def ack(self, columns: list[_Column], verdicts: bytes, version: bytes, fields_after: bytes, /) -> None: ...
    def release(self) -> None:
        """Ends a batch or a get. The columns that have living views stay held until those die."""

@final
class Connection:
    is_failing: bool
    def __new__(cls, directory_descriptor: int, control: mmap, slab: Slab, watch: _Watch, /) -> Connection: ...
    def call(self, command: bytes, timeout: float | None = None, /) -> Any:
        """Returns a Hold for a take or a get, None at the end of the stream, and otherwise the reply's bytes."""

    def write(self, opening: bytes, columns: list[_Column], sample: int, timeout: float | None, /) -> bytes:
        """Copies the columns into the slab, and sends the opening of a put or an amend followed by the write."""

    def holds_batch(self, forgotten: list[bytes] | None, /) -> bool:
        """Whether any is lent, among those whose loans have this list, or among all."""

    def settle(self) -> None:
        """Waits briefly for the releases that dead views have sent."""

    def nudge(self) -> None:
        """Makes any waiting thread consult the watch now."""

    def stop(self) -> None:
        """Ends any wait, and refuses later calls."""

    def hang_up(self, reason: str | None, /) -> None:
        """Follows stop. The reason is why the client gives up, or None if it has finished its work."""
