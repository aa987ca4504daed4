"""Checks that an argument can be encoded, and returns it in the form that a command needs. The host checks the rest."""

import contextlib
import numbers
import operator
from collections.abc import Iterable, Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import Limits
from headrace._values._tensors import is_tensor

INT32_MAX = 2**31 - 1
INT64_MAX = 2**63 - 1


def kind_of(value: object) -> str:
    return "None" if value is None else f"of type {type(value).__name__}"


def hides_nulls(array: Any) -> bool:
    """Whether it has nulls that `np.asarray` would pass off as numbers: a masked array's, pandas's or Arrow's."""
    if hasattr(getattr(array, "dtype", None), "na_value") and hasattr(array, "isna"):
        return bool(array.isna().any())
    count = getattr(array, "null_count", None)
    if count is not None:
        return bool(count() if callable(count) else count)
    return hasattr(array, "_mask") and bool(np.any(array._mask))


def utf8(role: str, text: object) -> bytes:
    if not isinstance(text, str):
        raise BadInput(f"{role} must be a str, and is {kind_of(text)}")
    try:
        return str.encode(text)
    except UnicodeEncodeError:
        raise BadInput(f"{role} has an unpaired surrogate, which UTF-8 cannot hold") from None


def name(role: str, text: object) -> bytes:
    encoded = utf8(role, text)
    if not encoded:
        raise BadInput(f"{role} cannot be empty")
    if len(encoded) > Limits.NAME_BYTES:
        raise BadInput(f"{role} can have at most {Limits.NAME_BYTES} bytes, and `{text!s:.40}...` has {len(encoded)}")
    return encoded


def items(role: str, values: object) -> list[Any]:
    """A lone string is refused, where Python would take it for a list of letters."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise BadInput(f"{role} must be a list, and is {kind_of(values)}")
    return list(values)


def field_names(role: str, values: object) -> tuple[str, ...]:
    names = tuple(items(role, values))
    field_count(len(names))
    for field in names:
        name("a field's name", field)
    return names


def patterns(role: str, values: object) -> tuple[str, ...]:
    listed = tuple(items(role, values))
    for pattern in listed:
        name("a pattern for partitions", pattern)
    return listed


def keys(values: object) -> list[bytes]:
    listed = items("keys", values)
    sample_count(len(listed))
    return [utf8("a key", key) for key in listed]


def mapping(role: str, values: object) -> Mapping[Any, Any]:
    if not isinstance(values, Mapping):
        raise BadInput(f"{role} must be a dict, and is {kind_of(values)}")
    return values


def integer(role: str, value: Any, least: int, most: int) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, numbers.Integral)):
        raise BadInput(f"{role} must be an integer, not {value!r}")
    if not least <= operator.index(value) <= most:
        raise BadInput(f"{role} must be from {least} to {most}, not {value}")
    return operator.index(value)


def int32(role: str, value: object) -> int:
    return integer(role, value, ~INT32_MAX, INT32_MAX)


def int64(role: str, value: object) -> int:
    return integer(role, value, ~INT64_MAX, INT64_MAX)


def seconds(role: str, value: object) -> float:
    if not isinstance(value, numbers.Real) or not float(value) >= 0:
        raise BadInput(f"{role} must be a number of seconds, not less than 0; it is {value!r}")
    return float(value)


def real(role: str, value: object) -> float:
    with contextlib.suppress(OverflowError):
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            return float(value)
    raise BadInput(f"{role} must be a number, not {value!r:.40}")


def flag(role: str, value: object) -> bool:
    """By Python's own rule, the text "false" from a file of settings would be true."""
    if not isinstance(value, numbers.Integral | np.bool_):
        raise BadInput(f"{role} must be True or False, and is {kind_of(value)}")
    return bool(value)


def choice(role: str, value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise BadInput(f"{role} must be one of {', '.join(map(repr, choices))}; it is {value!r}")
    return value


def one_each(role: str, values: Sized, rows: int | None) -> int:
    """Returns the number of samples, which these fix if nothing has."""
    if rows is not None and rows != len(values):
        raise BadInput(f"there are {len(values)} {role} for {rows} samples")
    return len(values)


def sample_count(count: int) -> None:
    if count > Limits.BATCH:
        raise BadInput(f"one call can name at most {Limits.BATCH} samples, not {count}")


def field_count(count: int) -> None:
    if count > Limits.FIELDS:
        raise BadInput(f"a store can have at most {Limits.FIELDS} fields, not {count}")


def int64s(role: str, values: object) -> NDArray[np.int64]:
    array = _vector(role, values, "iu", "integers")
    if array.dtype.kind == "u" and array.max(initial=0) > INT64_MAX:
        raise BadInput(f"{role} must fit int64, and {array.max()} does not")
    return np.ascontiguousarray(array, np.int64)


def groups(values: Any) -> NDArray[np.int64] | list[bytes]:
    """Integers, or texts. NumPy never sees a list of texts, since it would drop the NULs that end one."""
    if type(values) is not list and hasattr(values, "__array__") and not is_tensor(values):
        array = np.asarray(values)
        values = array.tolist() if array.dtype.kind in "OUT" else values
    kinds = set(map(type, values)) if isinstance(values, (list, tuple)) else {int}
    if kinds == {int} or not any(issubclass(kind, str) for kind in kinds):
        return int64s("groups", values)
    sample_count(len(values))
    with contextlib.suppress(TypeError, UnicodeEncodeError):
        encoded = list(map(str.encode, values))
        if all(encoded) and max(map(len, encoded)) <= Limits.NAME_BYTES:
            return encoded
    return [name("among groups that are text, each", group) for group in values]  # To say which is wrong.


def priorities(values: Any) -> NDArray[np.float64]:
    """The host checks their range."""
    if is_tensor(values) and values.is_floating_point():
        values = values.detach().cpu().double()  # NumPy has no bfloat16.
    return _vector("priorities", values, "iuf", "numbers").astype(np.float64, copy=False)


def mask(role: str, values: object, rows: int) -> NDArray[np.bool_]:
    array = _vector(role, values, "b", "booleans, one for each row")
    if len(array) != rows:
        raise BadInput(f"{role} has {len(array)} values for {rows} samples")
    return array.astype(bool, copy=False)  # NumPy takes an empty list for floats.


def _vector(role: str, values: Any, kinds: str, wanted: str) -> NDArray[Any]:
    is_plain = type(values) is list or type(values) is np.ndarray
    if not is_plain and hides_nulls(values):
        raise BadInput(f"{role} cannot have nulls")
    try:
        array = np.asarray(values.detach().cpu() if not is_plain and is_tensor(values) else values)
    except (TypeError, ValueError) as error:
        raise BadInput(f"{role} must be a list or array of {wanted}: {error}") from None
    if array.ndim != 1 or (array.dtype.kind not in kinds and array.size > 0):
        raise BadInput(f"{role} must be a list or array of {wanted}, not {array.dtype} of shape {array.shape}")
    sample_count(len(array))
    return array
