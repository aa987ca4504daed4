from collections.abc import Callable
from mmap import mmap
from socket import socket
from typing import Any, Protocol, final

import numpy as np
from numpy.typing import NDArray

class _Watch(Protocol):
    def patrol(self, opcode: int, argument: int, overdue_s: float, is_timed: int, is_dismissed: int, /) -> bool: ...
    def report(self, refusal: bytes, /) -> None: ...

class _LineWatch(_Watch, Protocol):
    def say_goodbye(self, reason: str | None, /) -> None: ...

def learn_arrays(
    array_type: type,
    array_of_tensor: Callable[[Any], Any],
    of_ids: np.dtype[Any],
    dtypes: list[np.dtype[Any] | None],
    /,
) -> None:
    """There is a dtype for each of the store's types that is one of NumPy's own numbers."""

def ids_in(reply: bytes, at: int, /) -> NDArray[np.int64]:
    """The runs of ids at this place in a reply, as one for each row."""

def column_type(manifest: bytes, column: int, /) -> bytes:
    """The column's head, and then its type."""

def column_window(manifest: bytes, column: int, /) -> tuple[int, bytes | None]:
    """The steps in each row's window, and for each step whether it is in its episode. Without windows, 0 and None."""

def column_parts(manifest: bytes, column: int, /) -> tuple[str, bytes | None, bytes]:
    """Its name, which is empty if it was asked for; its marks, if it has any; and its sizes."""

def decode_texts(data: Any, lengths: NDArray[Any], /) -> list[str]:
    """They lie end to end, in UTF-8. The lengths are int32."""

def measure_columns(
    forms: dict[str, Form], columns: object, rows: int | None, form_of_keys: Form | None, keys: object, /
) -> list[Column] | None:
    """None unless this is a dict of columns that all suit their forms, as any keys do, and have the same rows."""

@final
class Column:
    """The head is the field, type and nulls, encoded. A column with no sizes counts only the rows that are not null."""

    def __new__(cls, head: bytes, pieces: list[Any], sizes: bytes, rows: int, /) -> Column: ...
    @property
    def head(self) -> bytes: ...
    @property
    def sizes(self) -> bytes: ...
    @property
    def rows(self) -> int: ...
    @property
    def total_bytes(self) -> int: ...
    def joined(self) -> Any:
        """Its only piece, or else a copy of them all as bytes."""

@final
class Form:
    """A field's type. The letter is that of its elements in the buffer protocol; a string has the shape `(None,)`."""

    def __new__(
        cls,
        head: bytes,
        head_of_numbers: bytes,
        element: type,
        letter: str,
        item_bytes: int,
        shape: tuple[int | None, ...],
        /,
    ) -> Form: ...
    def measure(self, values: object, /) -> Column | None:
        """None unless they suit it as they are."""

@final
class Slab:
    def __new__(cls, descriptor: int, file_bytes: int, /) -> Slab: ...
    def extent(self) -> tuple[int, int, int]:
        """The address of the values in the writable mapping and in the read-only one, and their size."""

    def detach(self) -> None:
        """Lets go of the file. Living views keep their values."""

@final
class View:
    """Read-only bytes of the slab, or of a reply. Their column's pages are held for as long as this does."""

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

    def array(self, column: int, /) -> NDArray[Any] | None:
        """None unless it is dense, has no marks, and is of one of NumPy's own numbers."""

    def values(self, column: int, unit_bytes: int, /) -> Any:
        """A View if they lie end to end; else a list with a View of each chunk, or a gathered copy.

        The unit is the size of a value in which every dimension that varies is 1.
        """

    def split(self, column: int, widths: tuple[int, ...], /) -> list[bytearray]:
        """Cuts each value of a dense column into parts of these many bytes. Returns a copy of each part's rows."""

    def ack(
        self, columns: list[Column], flags: int, options: bytes, fields_after: bytes, then_take: bytes = ..., /
    ) -> Hold | None:
        """With `then_take`, which is a partition or empty, it may bring the consumer's next batch."""

    def release(self) -> None:
        """Ends a batch or a get. The columns that have living views stay held until those die."""

@final
class Line:
    """A remote client's socket. It begins down."""

    @property
    def last_sent(self) -> int:
        """The highest number of a call that any socket has been given."""

    def plug(self, link: socket, /) -> bool:
        """It keeps a descriptor of its own, and sends any unanswered call again. False if it is up, or closed."""

    def is_up(self) -> bool: ...
    def is_receiving(self) -> bool: ...
    def take_note(self) -> bytes | None:
        """What the gateway has said that the call is waiting for."""

    def cut(self) -> None: ...
    def unplug(self) -> bool:
        """For good. Returns whether another frame can be sent on the last socket."""

@final
class Connection:
    is_failing: bool
    def __new__(cls, directory_descriptor: int, control: mmap, slab: Slab, watch: _Watch, /) -> Connection: ...
    @classmethod
    def over(cls, line: Line, watch: _LineWatch, /) -> Connection: ...
    def call(self, command: bytes, timeout: float | None = None, /) -> Any:
        """Returns a Hold for a take, get or latest, None at the end of the stream, and otherwise the reply's bytes."""

    def write(self, opening: bytes, columns: list[Column], sample: int, timeout: float | None, /) -> bytes:
        """Sends the opening of a put, amend or publish, and the write. The columns go to the slab, or follow it."""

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
