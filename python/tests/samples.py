"""Random columns of every kind, and the test of whether one came back as it went."""

import math

import numpy as np

import headrace as hr

INTEGERS = [0, 1, -7, 2**53, 2**53 + 1, -(2**63), 2**64 - 1, 10**30]
FLOATS = [0.5, -0.0, 3.0, 1e300, math.inf, math.nan]
TEXTS = ["", "a", "é😀", "nul\0"]
DTYPES = ["bool", "uint8", "int32", "int64", "float16", "float64"]


def any_array(rng, dtype, shape):
    return np.array([rng.randrange(200) for _ in range(math.prod(shape))]).astype(dtype).reshape(shape)


def any_shape(rng, rank):
    return [rng.randrange(4) for _ in range(rank)]


def any_value(rng, depth=3):
    makers = [
        lambda: rng.choice([None, True, False, [], *INTEGERS, *FLOATS, *TEXTS, b"", b"\xff\0"]),
        lambda: any_array(rng, rng.choice(DTYPES), any_shape(rng, rng.randint(1, 2))),
        lambda: any_array(rng, rng.choice(DTYPES[:-2]), [])[()],
        lambda: [any_value(rng, depth - 1) for _ in range(rng.randrange(3))],
        lambda: tuple(any_value(rng, depth - 1) for _ in range(rng.randrange(3))),
        lambda: {rng.choice([*TEXTS, 1]): any_value(rng, depth - 1) for _ in range(rng.randrange(3))},
    ]
    return rng.choice(makers if depth > 0 else makers[:3])()


def any_kind(rng):
    """Returns the maker of one field's columns. They agree in kind, as a real job's do, but not always in type."""
    dtype, rank = rng.choice(DTYPES), rng.randint(1, 3)
    shape, small = any_shape(rng, rank - 1), [0, 1, -7]

    def lists(leaves):
        return [rng.choice(leaves) for _ in range(rng.randrange(3))]

    def rows(*makers):
        def column(count):
            make, chance = rng.choice(makers), rng.choice([0, 0, 0.3, 1])
            return [None if rng.random() < chance else make() for _ in range(count)]

        return column

    def dense(count):
        array = any_array(rng, dtype, [count, *shape])
        if array.size == 0 or rng.random() < 0.5:
            return array
        array = np.ma.masked_array(array)
        array[rng.randrange(count)] = np.ma.masked
        return array

    kinds = [
        dense,
        rows(lambda: rng.choice(small), lambda: rng.choice(small + FLOATS)),
        rows(lambda: rng.choice(INTEGERS), lambda: rng.choice(FLOATS), lambda: rng.choice([True, False, 1])),
        rows(lambda: rng.choice(TEXTS)),
        rows(lambda: rng.randbytes(rng.randrange(3))),
        rows(list, lambda: lists(small), lambda: lists(FLOATS)),
        rows(list, lambda: lists(TEXTS), lambda: lists([{"bytes": b"png"}, {"role": "user"}])),
        rows(lambda: any_array(rng, dtype, any_shape(rng, rank))),
        rows(lambda: {"a": rng.choice(small)}, lambda: {"a": any_value(rng)}),
        rows(lambda: any_value(rng)),
    ]
    return rng.choice(kinds)


def rows_of(column):
    """A list, with None for each null."""
    if np.ma.isMaskedArray(column):
        return [None if mask.any() else row for row, mask in zip(column.data, np.ma.getmaskarray(column), strict=True)]
    return list(column)


def is_identical(found, given):
    if type(found) is not type(given):
        return False
    if isinstance(given, dict):
        return is_identical(list(found.items()), list(given.items()))
    if isinstance(given, list | tuple):
        return len(found) == len(given) and all(map(is_identical, found, given))
    if isinstance(given, np.ndarray | np.generic):
        return (found.dtype, found.shape, found.tobytes()) == (given.dtype, given.shape, given.tobytes())
    return repr(found) == repr(given)


def is_equal(found, given):
    """A field of arrays gives back a list as an array, and any number in its own type. Nothing else may differ."""
    if is_identical(found, given):
        return True
    if isinstance(found, np.ndarray):
        if isinstance(given, np.ndarray) and given.size > 0:
            return False
        return (
            isinstance(given, list | tuple | np.ndarray)
            and len(found) == len(given)
            and all(map(is_equal, found, given))
        )
    if isinstance(found, np.generic) == isinstance(given, np.generic):
        return type(found) is int and isinstance(given, float) and found == given  # Among nulls, integers are Python's.
    found, given = (value.item() if isinstance(value, np.generic) else value for value in (found, given))
    is_number = isinstance(given, int | float) and isinstance(found, bool) == isinstance(given, bool)
    return is_number and (found == given or (found != found and given != given))


def assert_rows_equal(column, given):
    found = rows_of(column)
    assert len(found) == len(given)
    for row, (one, other) in enumerate(zip(found, given, strict=True)):
        assert is_equal(one, other), f"row {row} is {one!r}, and was {other!r}"


def fill_with_every_kind(store):
    """Puts three samples one by one, so that the fields widen. Returns the check of a batch of `EVERY_KIND`."""
    chat = [{"role": "user", "content": "hi"}]
    images = [np.full((1, 2, 3), 1, np.uint8), None, np.full((2, 1, 3), 2, np.uint8)]
    flat = {
        "reward": [1, None, 0.5],
        "count": [None, 2**53 + 1, 3],
        "logp": [[], [], [-0.5]],
        "answer": [None, None, "4"],
        "chat": [[], chat, [{"image": b"png", 1: (np.float32(2), math.inf)}]],
        "image": images,
    }
    position = np.arange(6, dtype=np.float32).reshape(3, 2)
    for rows in (slice(0, 1), slice(1, 2), slice(2, 3)):
        nested = {"pos": position[rows], "camera": {"name": ["left", "right", None][rows]}}
        store.put({name: column[rows] for name, column in flat.items()} | {"obs": nested}, groups=["a", "é", "a"][rows])

    def check(batch):
        for name, column in flat.items():
            assert_rows_equal(batch[name], column)
        assert is_identical(batch["obs"]["pos"], position)
        assert batch["obs"]["camera"] == {"name": ["left", "right", None]}
        assert (batch["unwritten"], batch.groups.tolist()) == ([None] * 3, ["a", "é", "a"])

    return check


EVERY_KIND = hr.Consumer(["reward", "count", "logp", "answer", "chat", "image", "obs"], 3, optional=["unwritten"])
