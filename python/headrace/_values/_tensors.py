"""PyTorch's tensors, to and from NumPy. PyTorch is imported only by a program that uses it."""

import sys
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._errors import BadInput
from headrace._layout import TYPES
from headrace._values._cuda import Uploader
from headrace._values._dtypes import BFLOAT16_BITS, NATIVE_DTYPES, type_name_of

if TYPE_CHECKING:
    import torch


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def to_array(tensor: "torch.Tensor") -> NDArray[Any]:
    """Shares a CPU tensor's memory, and copies any other's."""
    torch = sys.modules["torch"]
    try:
        if tensor.dtype == torch.bfloat16:
            return np.asarray(tensor.detach().resolve_neg().view(torch.int16).numpy(force=True)).view(BFLOAT16_BITS)
        return np.asarray(tensor.numpy(force=True))
    except (TypeError, RuntimeError) as error:
        raise BadInput(
            f"this tensor ({tensor.dtype}, {tensor.layout}, on {tensor.device}) cannot be stored: {error}"
        ) from None


def in_place(value: Any) -> Any:
    """An ordinary tensor's own memory, as an array; None for any other value."""
    torch = sys.modules.get("torch")
    if torch is None or type(value) is not torch.Tensor:
        return None
    return value.numpy(force=True) if value.is_cpu and not value.is_nested and value.dtype != torch.bfloat16 else None


_core.learn_arrays(np.ndarray, in_place, NATIVE_DTYPES["int64"], list(map(NATIVE_DTYPES.get, TYPES)))


def to_tensor(array: NDArray[Any], device: "torch.device", uploader: Uploader) -> "torch.Tensor":
    """A copy that the caller owns."""
    import torch  # noqa: PLC0415

    if type_name_of(array.dtype) == "bfloat16":
        return to_tensor(array.view(np.int16), device, uploader).view(torch.bfloat16)
    return uploader.upload(array, device) if device.type == "cuda" else torch.from_numpy(array.copy()).to(device)


def to_jagged(
    values: NDArray[Any], offsets: NDArray[np.int64], device: "torch.device", uploader: Uploader
) -> "torch.Tensor":
    return jagged_of(to_tensor(values, device, uploader), to_tensor(offsets, device, uploader), np.diff(offsets))


def jagged_of(values: "torch.Tensor", offsets: "torch.Tensor", lengths: NDArray[np.int64]) -> "torch.Tensor":
    import torch  # noqa: PLC0415

    least, most = (int(lengths.min()), int(lengths.max())) if len(lengths) > 0 else (0, 0)
    return torch.nested.nested_tensor_from_jagged(values, offsets, min_seqlen=least, max_seqlen=most)
