"""What is done for verl's trainer, beyond answering its calls."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

import headrace as hr
from headrace.transfer_queue._settings import HOW_TO_RAISE

_SAMPLER = "verl.trainer.ppo.v1.replay_buffer"
_LEAST_REST_S = 0.005


class _SamplersTime(threading.local):
    """Takes the place of the `time` module in the sampler's, whose only sleep is the one between its looks."""

    # Of this thread's last look: the store, its count of changes beforehand, and the seconds that it took.
    look: tuple[hr.Store, int, float] | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(time, name)

    def sleep(self, seconds: float) -> None:
        look, self.look = self.look, None
        if look is None:
            time.sleep(seconds)
            return
        store, seen, took_s = look
        # However busy the writers are, the sampler lists the store for at most half of the time.
        rest_s = min(seconds, max(took_s, _LEAST_REST_S))
        time.sleep(rest_s)
        with contextlib.suppress(hr.Timeout):
            store.wait_for_change(seen, seconds - rest_s)


_samplers_time = _SamplersTime()


@contextlib.contextmanager
def looking_at(store: hr.Store) -> Iterator[None]:
    """Wraps a listing, so that the sampler's next sleep ends at the first change that the listing may have missed."""
    sampler = sys.modules.get(_SAMPLER)  # It is patched only now, since verl loads its plug-ins long before it.
    if sampler is None:
        yield
        return
    vars(sampler)["time"] = _samplers_time
    seen, start = store.changes, time.monotonic()
    yield
    _samplers_time.look = store, seen, time.monotonic() - start


def refusal_of(store: hr.Store, full: hr.StoreFull) -> hr.StoreFull:
    """Under verl it fails the job too. The agent loop only logs an error, and training would go on with what fitted."""
    refusal = hr.StoreFull(f"{full}. {HOW_TO_RAISE}")
    if _SAMPLER in sys.modules:
        store.fail(str(refusal))
    return refusal
