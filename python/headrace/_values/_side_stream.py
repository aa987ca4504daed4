"""Lets one thread copy the next batch to a GPU while another's kernels run."""

import functools
from collections.abc import Iterable
from typing import Any

import torch

from headrace._values._cuda import Uploader


class SideStream:
    """For a thread that does nothing else, and makes this itself. On any device but a GPU it does nothing."""

    def __init__(self, device: torch.device, uploader: Uploader) -> None:
        self._device = device
        self._copied: torch.cuda.Event | None = None
        if device.type == "cuda":
            # Both are the thread's own settings. Its device would else be GPU 0, where each rank would leave a context.
            torch.cuda.set_device(device)
            torch.cuda.set_stream(_stream_of(device))
            uploader.pin(device.index)

    def end_batch(self) -> None:
        """Call on the copying thread."""
        if self._device.type == "cuda":
            self._copied = _stream_of(self._device).record_event()

    def hand_over(self, fields: Iterable[Any]) -> None:
        """Makes the latest batch safe to use on the calling thread's current stream."""
        if self._copied is not None:
            stream = torch.cuda.current_stream(self._device)
            stream.wait_event(self._copied)
            _record_stream(fields, stream)


@functools.cache
def _stream_of(device: torch.device) -> Any:
    """One for all loops, since PyTorch reuses freed memory only on the stream that allocated it."""
    return torch.cuda.Stream(device)


def _record_stream(fields: Iterable[Any], stream: Any) -> None:
    """Otherwise a freed tensor's memory could go to the next copy while queued kernels have yet to read it."""
    for field in fields:
        if isinstance(field, dict):
            _record_stream(field.values(), stream)
        elif isinstance(field, list):
            _record_stream(field, stream)
        elif isinstance(field, torch.Tensor) and field.is_nested:
            _record_stream([field.values(), field.offsets()], stream)
        elif isinstance(field, torch.Tensor) and field.is_cuda:
            field.record_stream(stream)
