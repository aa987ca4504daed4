"""Stands in for PyTorch's CUDA calls, on the driver's double. Once loaded, that stays, so use a process of its own.

A tensor "on the GPU" is a CPU tensor whose bytes have been through the double. `use` is a kernel that reads one.
"""

import ctypes
import logging
import os
import threading

import torch

driver = ctypes.CDLL(os.environ["CUDA_DOUBLE"])
driver.double_uploaded_from.restype = ctypes.c_int64
DEVICE = torch.device("cuda", 1)
routes, warnings = [], []
_staged, _copies = [], {}
_this_thread = threading.local()


def counter(name):
    return ctypes.c_int64.in_dll(driver, "double_" + name)


def _call(function, *arguments):
    assert getattr(driver, function)(*arguments) == 0, function


def _call_in_context(function, *arguments):
    _call("cuCtxPushCurrent_v2", _context)
    _call(function, *arguments)
    _call("cuCtxPopCurrent_v2", ctypes.byref(ctypes.c_void_p()))


class Stream:
    created = 0

    def __init__(self, device=None):
        self.handle, self.copies, self.awaited = ctypes.c_void_p(), 0, {}
        if device is not None:
            assert device == DEVICE
            Stream.created += 1
            _call_in_context("cuStreamCreate", ctypes.byref(self.handle), 1)

    def record_event(self):
        return {self: self.copies}

    def wait_event(self, event):
        self.awaited |= event


def current_stream(device=DEVICE):
    assert device == DEVICE
    return getattr(_this_thread, "stream", _default_stream)


def _current_device():
    """As on a real machine, a new thread's is GPU 0."""
    return getattr(_this_thread, "device", torch.device("cuda", 0)).index


def _pin_memory(tensor):
    assert _current_device() == DEVICE.index, "this would make a context on another GPU"
    _staged.append(tensor.clone())
    return _staged[-1]


def _to(tensor, device):
    assert device == DEVICE
    source, size, stream = ctypes.c_void_p(tensor.data_ptr()), ctypes.c_size_t(tensor.nbytes), current_stream()
    is_staged = any(tensor is each for each in _staged)
    routes.append("direct" if driver.double_uploaded_from(source) >= 0 else "staged" if is_staged else "pageable")
    address, copy = ctypes.c_void_p(), torch.empty_like(tensor)
    _call_in_context("cuMemAllocAsync", ctypes.byref(address), size, stream.handle)
    _call_in_context("cuMemcpyHtoDAsync_v2", address, source, size, stream.handle)
    _call_in_context("cuMemcpyDtoHAsync_v2", ctypes.c_void_p(copy.data_ptr()), address, size, stream.handle)
    _call_in_context("cuMemFreeAsync", address, stream.handle)
    _call_in_context("cuStreamSynchronize", stream.handle)
    stream.copies += 1
    # It is kept, so that no other tensor gets its address.
    _copies[copy.data_ptr()] = {"tensor": copy, "stream": stream, "number": stream.copies, "users": {stream}}
    return copy


def use(tensor):
    """Holds the caller to PyTorch's rules for a tensor that another stream has made."""
    copy, stream = _copies[tensor.data_ptr()], current_stream()
    assert stream in copy["users"], "no record_stream"
    assert stream is copy["stream"] or stream.awaited.get(copy["stream"], 0) >= copy["number"], "no wait for the copy"
    return tensor.tolist()


def leftovers():
    """The objects that are alive in the driver, less this module's streams and its hold on the context."""
    return counter("objects").value - Stream.created - 1


_context, _default_stream = ctypes.c_void_p(), Stream()
_this_thread.device = DEVICE
_call("cuInit", 0)
_call("cuDevicePrimaryCtxRetain", ctypes.byref(_context), DEVICE.index)
logging.getLogger("headrace").addFilter(lambda record: warnings.append(record.getMessage()))
torch.cuda.is_available = lambda: True
torch.cuda.current_device, torch.cuda.current_stream, torch.cuda.Stream = _current_device, current_stream, Stream
torch.cuda.set_device = lambda device: setattr(_this_thread, "device", device)
torch.cuda.set_stream = lambda stream: setattr(_this_thread, "stream", stream)
torch.Tensor.pin_memory, torch.Tensor.to = _pin_memory, _to
torch.Tensor.is_cuda = property(lambda tensor: not tensor.is_nested and tensor.data_ptr() in _copies)
torch.Tensor.record_stream = lambda tensor, stream: _copies[tensor.data_ptr()]["users"].add(stream)
