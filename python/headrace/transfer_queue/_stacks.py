"""To and from tensordict's `NonTensorStack`.

Its public calls take some 50 µs to wrap a value and 20 to unwrap it, which is more than the store takes for a whole
put. verl and TransferQueue together allow one release of tensordict, and for that one this goes round them.
"""

from typing import Any

import tensordict
import torch
from tensordict import NonTensorData, NonTensorStack, TensorDict

_IS_KNOWN_RELEASE = tensordict.__version__ == "0.10.0"
_NO_DIMENSIONS = torch.Size()


def values_in(stack: Any) -> list[Any]:
    if _IS_KNOWN_RELEASE and type(stack) is NonTensorStack and len(stack._batch_size) == 1:
        values = []
        for item in stack.tensordicts:
            parts = vars(item)
            inner = parts.get("_tensordict")
            is_plain = type(item) is NonTensorData and not (inner._is_shared or inner._is_memmap)
            values.append(parts["_non_tensordict"]["data"] if is_plain else item.tolist())
        return values
    return list(stack.tolist())


def stack_of(values: list[Any]) -> Any:
    if not _IS_KNOWN_RELEASE:
        return NonTensorStack(*map(NonTensorData, values))
    stack = NonTensorStack(_wrapped(None))
    stack.tensordicts, stack._batch_size = list(map(_wrapped, values)), torch.Size([len(values)])
    return stack


def _wrapped(value: Any) -> Any:
    inner, item = object.__new__(TensorDict), object.__new__(NonTensorData)
    vars(inner).update(_device=None, _tensordict={}, _batch_size=_NO_DIMENSIONS, _td_dim_names=None)
    data = {"data": value, "_metadata": None, "_is_non_tensor": True}
    vars(item).update(_tensordict=inner, _non_tensordict=data, _is_initialized=True)
    return item
