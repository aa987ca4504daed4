from mmap import mmap
from typing import Any, Protocol, final

from numpy.typing import NDArray

# The field, type and nulls, encoded; the values, whole or in pieces to lay end to end; their sizes as int32; and the
# rows, of which a column with no sizes counts only those that are not null.
_Column = tuple[bytes, NDArray[Any] | list[NDArray[Any]] | list[bytes], bytes, int]

class _Watch(Protocol):
    def patrol(self, opcode: int, argument: int, overdue_s: float, is_timed: int, is_dismissed: int, /) -> bool: ...
    def report(self, refusal: bytes, /) -> None: ...

def expand_ids(reply: bytes, at: int, /) -> bytearray:
    """The runs of ids at this place in a reply, as an int64 for each row."""

def column_type(manifest: bytes, column: int, /) -> bytes:
    """The column's head, and then its type."""

def column_parts(manifest: bytes, column: int, /) -> tuple[str, bytes | None, bytes]:
    """Its name, which is empty if it was asked for; its marks, if it has any; and its sizes."""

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

    def values(self, column: int, unit_bytes: int, /) -> Any:
        """A View if they lie end to end; else a list with a View of each chunk, or a gathered copy.

        The unit is the size of a value in which every dimension that varies is 1.
        """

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
