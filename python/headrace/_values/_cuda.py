"""Copies to a GPU, straight from the store's memory where the driver will pin it."""

import _thread
import contextlib
import ctypes
import logging
import threading
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._errors import Error

if TYPE_CHECKING:
    import torch

_LOG = logging.getLogger("headrace")
_PORTABLE = 1  # Pinned for every device. The mapping is writable, so it needs no read-only flag.


def resolve(device: "torch.device | str | int | None") -> "torch.device":
    """A GPU gets its number, since "cuda" means the calling thread's current one."""
    import torch  # noqa: PLC0415

    resolved = torch.device("cuda", device) if isinstance(device, int) else torch.device(device or "cpu")
    if resolved.type != "cuda":
        return resolved
    if not torch.cuda.is_available():
        raise Error("no GPU can be used, because PyTorch finds no NVIDIA driver and device, or was built without CUDA")
    return torch.device("cuda", torch.cuda.current_device()) if resolved.index is None else resolved


class Uploader:
    """Copies from the writable mapping of a store, once that is pinned. Any thread."""

    def __init__(self, slab: _core.Slab | None) -> None:
        self._start, self._views_start, self._bytes = (0, 0, 0) if slab is None else slab.extent()
        self._pinning_lock = threading.RLock()
        self._copying_lock = threading.RLock()
        self._may_pin = slab is not None
        self._is_closed = False
        self._pinning: contextlib.ExitStack | None = None

    def pin(self, ordinal: int) -> None:
        """Slow for a large store. Never on the main thread, where Ctrl-C could lose the record of what to undo."""
        with self._pinning_lock:
            if not self._may_pin:
                return
            self._may_pin = False
            try:
                self._pinning = _pin(self._start, self._bytes, ordinal)
            except OSError as refusal:
                _LOG.warning(
                    "the CUDA driver would not pin the store's memory (%s), so each batch is first copied to pinned"
                    " memory, which is slower",
                    refusal,
                )
            if self._is_closed:  # The close may have been interrupted while it waited.
                self.close()

    def upload(self, array: NDArray[Any], device: "torch.device") -> "torch.Tensor":
        """Returns when the copy has ended, so that the batch can be acked. It does not wait for the pinning."""
        import torch  # noqa: PLC0415

        if array.size == 0:
            return torch.from_numpy(array.copy()).to(device)
        array = np.require(array, requirements="C")
        address = array.ctypes.data
        offset = address - self._views_start
        if 0 <= offset < self._bytes:
            with self._copying_lock:
                if self._pinning is not None:
                    return _tensor_at(self._start + offset, array).to(device)
            if self._may_pin:
                _thread.start_new_thread(self.pin, (device.index,))
        return _tensor_at(address, array).pin_memory().to(device)

    def close(self) -> None:
        """Call before the mapping changes, or the device would go on reading the old pages."""
        self._is_closed, self._may_pin = True, False
        with self._pinning_lock, self._copying_lock:
            pinning, self._pinning = self._pinning, None
            if pinning is not None:
                with contextlib.suppress(OSError):  # A failed kernel fails every later call, and the store must close.
                    pinning.close()


def _tensor_at(address: int, like: NDArray[Any]) -> "torch.Tensor":
    """PyTorch warns of a read-only array, even one that it would only read, so this makes one that is not marked."""
    import torch  # noqa: PLC0415

    memory = memoryview((ctypes.c_char * like.nbytes).from_address(address))
    return torch.from_numpy(np.ndarray(like.shape, like.dtype, memory))


def _pin(start: int, size: int, ordinal: int) -> contextlib.ExitStack:
    """Returns what undoes it. A refusal through the CUDA runtime would resurface at PyTorch's next kernel launch."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        if result := getattr(driver, function)(*arguments):
            raise OSError(f"{function} gave CUDA error {result}")

    device, context, address = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_void_p(start)
    with contextlib.ExitStack() as undo:
        call("cuInit", 0)
        call("cuDeviceGet", ctypes.byref(device), ordinal)
        call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        undo.callback(call, "cuDevicePrimaryCtxRelease_v2", device)

        def call_in_context(function: str, *arguments: object) -> None:
            call("cuCtxPushCurrent_v2", context)
            try:
                call(function, *arguments)
            finally:
                call("cuCtxPopCurrent_v2", ctypes.byref(ctypes.c_void_p()))

        call_in_context("cuMemHostRegister_v2", address, ctypes.c_size_t(size), _PORTABLE)
        undo.callback(call_in_context, "cuMemHostUnregister", address)
        return undo.pop_all()
