"""What a scan yields."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from headrace._errors import BadInput
from headrace._samples import Samples
from headrace._transport._attachment import Attachment
from headrace._transport._scan import Cursor


class Page(Samples):
    """Samples of a scan. It reads like a batch, needs no ack, and keeps its values for as long as it is referred to."""

    __slots__ = ()

    def __getitem__(self, field: str) -> Any:
        if field not in self._asked and field not in self:
            raise BadInput(f"`{field}` is not among the fields of this scan: {list(self._asked)}")
        return super().__getitem__(field)

    def __del__(self) -> None:
        self._read.clear()
        self._hold.release()  # An array that outlives the page then keeps only its own field.

    def __reduce__(self) -> str:
        raise BadInput("a page belongs to the process that scanned it, and cannot be pickled; its fields can")

    def __repr__(self) -> str:
        return f"<Page of {len(self)}: {', '.join(self._asked)}>"


def pages(store: object, attachment: Attachment, fields: Sequence[str], cursor: Cursor) -> Iterator[Page]:
    """Not a generator, whose variables would keep each page until the next."""
    asked = {name: index for index, name in enumerate(fields)}
    return map(functools.partial(Page, store, attachment, asked), iter(cursor.next_page, None))
