"""What to make of a call that is not being answered. The C core consults this about twenty times a second."""

import gc
import logging
import math
import time

from headrace._errors import Error, HostLost, Timeout, UpstreamLost
from headrace._layout import Catalog, Command, Consumer, Control
from headrace._transport import _background
from headrace._transport._files import StoreFiles

_LOG = logging.getLogger("headrace")
_MINUTE_S = 60.0
# How long a living host may take over a cancel, before a call that can do so goes on without the answer.
ANSWER_S = 2.0
ONLY_WAIT = {Command.TAKE, Command.JOIN, Command.REFILL, Command.DESCRIBE, Command.LATEST, Command.AWAIT}
OUTCOME_UNKNOWN = "The call's outcome is unknown: it has landed by now, or never will"


def report(refusal: bytes) -> None:
    _LOG.warning("still waiting: %s", refusal[4:].decode(errors="replace"))
    gc.collect()  # It may be waiting for a batch that only garbage refers to.


class Watch:
    def __init__(self, files: StoreFiles) -> None:
        self._files = files
        self._grace_s = files.spec["grace"]
        # These outlast a call, so that a caller whose timeouts are short still runs out of grace.
        self._host_gone_epoch = 0
        self._host_gone_since = 0.0
        self._silence_logged_at = -math.inf

    def patrol(self, opcode: int, argument: int, overdue_s: float, is_timed: int, is_dismissed: int, /) -> bool:
        """Raises to end the wait, or returns whether the host has closed with nothing left to wait for.

        A call is overdue once it has been asked for its answer: at its timeout, or after each minute without one.
        """
        _background.raise_if_aborted()
        try:
            return self._patrol(opcode, argument, overdue_s, is_timed, is_dismissed)
        except HostLost as error:
            if opcode in ONLY_WAIT:
                raise
            raise HostLost(f"{error}. {OUTCOME_UNKNOWN}") from None

    def _patrol(self, opcode: int, argument: int, overdue_s: float, is_timed: int, is_dismissed: int) -> bool:
        files = self._files
        is_alive = files.is_host_alive()
        if is_dismissed:
            raise HostLost(f"the host of {files.directory} has dropped this client; see its log")
        if files.has_host_stopped() and files.failure() is None and self._is_over(opcode, argument):
            return True
        if not is_alive:
            self._require_hope()
        if overdue_s >= (ANSWER_S if is_alive else 0):
            silence = self._about_host("has not answered" if is_alive else "is gone, and no other has taken over")
            if not is_timed:
                self._log_each_minute(silence)
            elif opcode in ONLY_WAIT:
                raise Timeout(silence)
            elif is_alive and overdue_s >= max(self._grace_s, _MINUTE_S):
                raise self._lost(silence)
        return False

    def report(self, refusal: bytes, /) -> None:
        report(refusal)

    def _is_over(self, opcode: int, argument: int) -> bool:
        if opcode == Command.TAKE:
            return self._files.word(Catalog.SEALED) != 0 and self._files.counter(argument, Consumer.REMAINING) == 0
        return opcode == Command.JOIN and self._files.word(Catalog.UNFINISHED) == 0

    def _require_hope(self) -> None:
        files = self._files
        fate = self._about_host("has closed" if files.has_host_stopped() else "has died")
        # A host that takes over is the supervisor only until it is alive, so that is looked at again.
        is_supervised = files.locks.is_held(Control.SUPERVISOR_LOCK) or files.is_host_alive()
        if files.locks.is_removed() or not (is_supervised or files.spec["keep"] or files.locks.is_marked()):
            raise self._lost(f"{fate}, and the store has gone with it")
        if self._host_gone_epoch != files.epoch():
            self._host_gone_epoch, self._host_gone_since = files.epoch(), time.monotonic()
        if not is_supervised and time.monotonic() - self._host_gone_since >= self._grace_s:
            raise self._lost(f"{fate}, and no other has taken over in {self._grace_s} s (`grace`)")

    def _log_each_minute(self, silence: str) -> None:
        if time.monotonic() - self._silence_logged_at >= _MINUTE_S:
            self._silence_logged_at = time.monotonic()
            _LOG.warning("still waiting: %s", silence)

    def _about_host(self, state: str) -> str:
        return f"the host of {self._files.directory}, process {self._files.host_pid()}, {state}"

    def _lost(self, message: str) -> Error:
        failure = self._files.failure()
        return HostLost(message) if failure is None else UpstreamLost(f"the job has failed: {failure}")
