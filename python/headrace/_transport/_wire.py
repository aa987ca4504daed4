"""The numbers, texts and lists of which commands, replies and files are made."""

import struct
from collections.abc import Sequence

encode_int = struct.Struct("<i").pack
encode_long = struct.Struct("<q").pack
_decode_int = struct.Struct("<i").unpack_from


def encode_list(items: Sequence[bytes]) -> bytes:
    return encode_int(len(items)) + b"".join(items)


def encode_bytes(data: bytes) -> bytes:
    return encode_int(len(data)) + data


class Decoder:
    def __init__(self, data: bytes | memoryview, at: int = 0) -> None:
        self._data = data
        self.at = at

    def is_at_end(self) -> bool:
        return self.at == len(self._data)

    def int32(self) -> int:
        self.at += 4
        return int(_decode_int(self._data, self.at - 4)[0])

    def int32s(self, count: int) -> tuple[int, ...]:
        numbers = struct.unpack_from(f"<{count}i", self._data, self.at)
        self.at += 4 * count
        return numbers

    def int64(self) -> int:
        self.at += 8
        return int(struct.unpack_from("<q", self._data, self.at - 8)[0])

    def data(self) -> memoryview:
        length = self.int32()
        self.at += length
        return memoryview(self._data)[self.at - length : self.at]

    def text(self) -> str:
        return str(self.data(), "utf-8")
