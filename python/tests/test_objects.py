"""The codec of objects alone, with no store."""

import collections
import contextlib
import enum
import json
import random
import re
import tracemalloc
from datetime import date

import numpy as np
import pytest

from headrace import BadInput
from headrace._values import _extensions
from headrace._values._dtypes import readable_dtype_of, type_name_of
from headrace._values._objects import as_json, decode, encode, to_json
from support import ROOT

LINES = (ROOT / "engine/src/test/resources/vectors/objects.csv").read_text().splitlines()
VECTORS = [re.split(" ([=<!]) ", line) for line in LINES if not line.startswith("#")]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMBERS = ["bool", *INTEGERS, "float16", "bfloat16", "float32", "float64"]


def shown(value):
    """In the notation of the vectors, which tells every type apart."""
    if isinstance(value, np.ndarray | np.generic):
        name, flat = type_name_of(value.dtype), np.asarray(value).reshape(-1)
        elements = (flat.view("<u2").astype("<u4") << 16).view("<f4") if name == "bfloat16" else flat
        kind = "array" if isinstance(value, np.ndarray) else "scalar"
        return f"{kind}({name!r}, {list(value.shape)}, {elements.tolist()})"
    if type(value).__name__ == "Tensor":
        return f"tensor({str(value.dtype)[6:]!r}, {list(value.shape)}, {value.flatten().tolist()})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{shown(key)}: {shown(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | bytes):
        items = ", ".join(map(shown, value))
        return f"[{items}]" if isinstance(value, list) else f"{type(value).__name__}({items})"
    return repr(value)


def nested(depth, wrap):
    value = 1
    for _ in range(depth):
        value = wrap(value)
    return value


def random_value(rng, room, is_key=False):
    kind = rng.randrange(7 if room == 0 else 8 if is_key else 11)
    if kind in {6, 10}:
        dtype = readable_dtype_of(rng.choice(NUMBERS))
        shape = [rng.randrange(3) for _ in range(rng.randrange(4))] if kind == 10 else []
        data = bytes(rng.randrange(2 if dtype == "bool" else 64) for _ in range(64))
        array = np.ndarray(shape, dtype, data)
        return array.T if kind == 10 else array[()]
    if kind < 6:
        integer = rng.choice([-1, 1]) * 2 ** rng.randrange(90) + rng.randrange(-1, 2)
        real = rng.choice([rng.random(), -0.0, float("inf"), float("nan")])
        return [None, rng.random() < 0.5, integer, real, "aé😀\0"[: rng.randrange(5)], rng.randbytes(3)][kind]
    items = [random_value(rng, room - 1, is_key) for _ in range(rng.randrange(4))]
    if kind == 9:
        return {repr(item)[:3] if rng.random() < 0.5 else random_value(rng, 0, True): item for item in items}
    return tuple(items) if kind == 7 else items


@pytest.mark.parametrize(("digits", "relation", "text"), VECTORS, ids=[vector[0] for vector in VECTORS])
def test_follows_the_vector(digits, relation, text):
    data = bytes.fromhex(digits)
    if relation == "!":
        with pytest.raises(BadInput, match=text):
            decode(data)
        return
    if "tensor" in text:
        pytest.importorskip("torch")
    assert shown(decode(memoryview(data))) == text
    assert relation == "<" or encode(decode(data)) == data


def test_random_values_come_back_with_their_types():
    rng = random.Random(16)
    for _ in range(2000):
        value = random_value(rng, 4)
        assert shown(decode(encode(value))) == shown(value)
        assert (text := as_json(value)) is None or shown(json.loads(text)) == shown(value)


def test_damaged_bytes_are_read_or_refused(monkeypatch):
    monkeypatch.setattr(_extensions, "_torch", lambda: None)
    rng = random.Random(16)
    seeds = [bytes.fromhex(vector[0]) for vector in VECTORS] + [encode(random_value(rng, 4)) for _ in range(200)]
    read = 0
    for _ in range(20_000):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randrange(1, 3)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.randrange(2)] = rng.choice([b"", rng.randbytes(1), rng.randbytes(1), rng.choice(seeds)])
        try:
            value = decode(bytes(data))
        except BadInput:
            continue
        read += 1
        assert shown(decode(encode(value))) == shown(value), data.hex()
    assert read > 1000


def test_counts_that_the_bytes_do_not_bear_out_allocate_nothing():
    data = b"\xdc\xea\x60" * 1000 + bytes(60_000)
    tracemalloc.start()
    with contextlib.suppress(BadInput):
        decode(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(data)


@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: (x,), lambda x: {"a": x}, lambda x: {1: x}])
def test_nests_up_to_the_limit(wrap):
    deepest = nested(64, wrap)
    assert decode(encode(deepest)) == deepest
    for value in (wrap(deepest), nested(10_000, wrap), nested(100, lambda x: wrap([x, x]))):
        assert as_json(value) is None
        for convert in (encode, to_json):
            with pytest.raises(BadInput, match="at most 64 deep"):
                convert(value)
    for more in (1, 900, 100_000):
        with pytest.raises(BadInput, match="at most 64 deep"):
            decode(b"\x91" * more + encode(deepest))


def test_a_value_that_holds_itself_is_refused():
    chat, array = [], np.empty(1, object)
    chat += [{"a": chat}, chat]
    array[0] = array
    for value in (chat, array):
        assert as_json(value) is None
        with pytest.raises(BadInput, match="cannot hold itself"):
            encode(value)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ({1}, "of type set"),
        (date(2020, 1, 1), "of type date"),
        ("\ud83d", "unpaired surrogate"),
        (np.ma.masked_array([1]), "lose its mask"),
        (np.zeros(1, complex), "no type for complex128"),
        (np.datetime64("2020"), "no type for datetime64"),
        (np.broadcast_to(0, 2**28), "1 GiB"),
        ({frozenset(): 1}, "of type frozenset"),
    ],
)
def test_a_refusal_gives_the_reason_and_the_place(value, reason):
    assert as_json({"turns": [0, value]}) is None
    with pytest.raises(BadInput, match=rf"{reason}.* \(at \['turns'\]\[1\]"):
        encode({"turns": [0, value]})


def test_arrays_of_any_layout_come_back_as_copies():
    grid = np.arange(12, dtype=">i4").reshape(3, 4)
    for array in (grid, grid.T, grid[::-1, ::2], np.broadcast_to(np.float16(2), (2, 2))):
        back = decode(encode(array))
        assert (back.dtype.name, back.tolist(), back.flags.writeable) == (array.dtype.name, array.tolist(), True)


def test_subclasses_and_arrays_of_objects_come_back_as_plain_values():
    point = collections.namedtuple("point", "x")
    given = [
        collections.OrderedDict(a=point(1)),
        enum.IntEnum("n", "a").a,
        enum.Enum("s", {"a": "a"}, type=str).a,
        bytearray(1),
    ]
    given += [np.str_("a"), np.array([["a"], ["bc"]]), np.array([{"a": np.array([None])}])]
    assert shown(decode(encode(given))) == shown([{"a": (1,)}, 1, "a", b"\0", "a", [["a"], ["bc"]], [{"a": [None]}]])


def test_tensors_come_back_as_tensors_or_else_as_arrays(monkeypatch):
    torch = pytest.importorskip("torch")
    tensors = [torch.arange(6).reshape(2, 3).T.to(getattr(torch, name)) for name in NUMBERS]
    tensors += [torch.ones((), requires_grad=True), torch.ones((), dtype=torch.bfloat16), torch.ones(0, 2)]
    assert shown(decode(encode(tensors))) == shown(tensors)
    with pytest.raises(BadInput, match="sparse"):
        encode(torch.ones(2).to_sparse())
    with pytest.raises(BadInput, match="a key cannot"):
        encode({torch.ones(1): 1})
    monkeypatch.setattr(_extensions, "_torch", lambda: None)
    assert shown(decode(encode(tensors))) == shown(tensors).replace("tensor", "array")


def test_a_json_field_takes_whatever_comes_back_equal():
    assert as_json({"é": [1, 0.5, None, True, 2**70]}) == f'{{"é":[1,0.5,null,true,{2**70}]}}'.encode()
    assert as_json([np.float64(0.5)]) is None
    assert to_json(collections.OrderedDict(a=np.float64(0.5))) == b'{"a":0.5}'
    for value, reason in [((1,), "come back"), ({1: 2}, "come back"), (b"", "not JSON"), (float("inf"), "not JSON")]:
        assert as_json(value) is None
        with pytest.raises(BadInput, match=reason):
            to_json(value)
