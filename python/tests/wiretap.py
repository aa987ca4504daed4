import contextlib
import socket
import time

from support import in_thread


class Wiretap:
    """Passes connections on to a store, and keeps what crosses. While it is deaf, it drops replies.

    It counts the `turns` from calls to replies, which are the round trips.
    """

    def __init__(self, store, delay_s=0):
        self.delay_s, self.turns, self._was_reply = delay_s, 0, False
        self.heard, self.is_deaf, self._ends = bytearray(), False, []
        self._target = tuple(store.address.split(":"))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        in_thread(self._accept)

    def cut(self):
        for end in list(self._ends):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()

    def _accept(self):
        with self._listener:
            while True:
                near, far = self._listener.accept()[0], socket.create_connection(self._target)
                self._ends += near, far
                self.is_deaf = False
                in_thread(lambda near=near, far=far: self._carry(near, far, is_reply=False))
                in_thread(lambda near=near, far=far: self._carry(far, near, is_reply=True))

    def _carry(self, source, target, *, is_reply):
        while data := source.recv(1 << 16):
            self.heard += data
            self.turns += is_reply and not self._was_reply
            self._was_reply = is_reply
            time.sleep(self.delay_s)
            if not (is_reply and self.is_deaf):
                target.sendall(data)
        target.shutdown(socket.SHUT_WR)
