"""Seeded calls of the `transfer_queue` module, and what each gives, in a form that `==` can compare."""

import asyncio
import dataclasses
import fractions
import random

import numpy as np
import torch
import transfer_queue as tq
from PIL import Image
from tensordict import NonTensorStack, TensorDict, TensorDictBase

KEYS = [*"abcdefg", "a/b", "é", ""]
# For each field, its type and the shape of a row, in which None varies.
TENSORS = {
    "tokens": (torch.int64, (None,)),
    "log:probs": (torch.bfloat16, (None,)),
    "mask": (torch.bool, (4,)),
    "reward": (torch.float32, ()),
    "experts": (torch.int16, (None, 2, 3)),
    "positions": (torch.int64, (3, None)),
    "pixels": (torch.uint8, (None, None)),
}
OBJECTS = ["chat", "extra"]
FIELDS = [*TENSORS, *OBJECTS]


def play(seed, count, directory):
    """Returns each call's name, with its result or its kind of error."""
    player = Player(seed, directory)
    calls = {
        player.put: 5,
        player.batch_put: 6,
        player.get: 7,
        player.get_by_meta: 2,
        player.list: 3,
        player.clear: 2,
        player.bridge: 3,
        player.save: 0.3,
        player.load: 0.3,
    }
    outcomes = []
    for call in player.random.choices(list(calls), list(calls.values()), k=count):
        try:
            outcomes.append((call.__name__, plain(call())))
        except (ValueError, FileNotFoundError) as error:
            outcomes.append((call.__name__, type(error)))
    return outcomes


class Player:
    def __init__(self, seed, directory):
        self.random, self.directory = random.Random(seed), directory
        self.partitions = [f"train {seed}", f"val/{seed}"]
        self.meta = tq.KVBatchMeta()

    def call(self, name, **arguments):
        if self.random.random() < 0.3:
            return asyncio.run(getattr(tq, f"async_{name}")(**arguments))
        return getattr(tq, name)(**arguments)

    def put(self):
        fields = self.maybe({name: self.value(name) for name in self.some(FIELDS)})
        (key,), tag = self.some(KEYS, 1), self.maybe(self.tag())
        return self.call("kv_put", key=key, partition_id=self.partition(), fields=fields, tag=tag)

    def batch_put(self):
        keys = self.some(KEYS, 6)
        fields, tags = self.maybe(self.batch(len(keys))), self.maybe([self.tag() for _ in keys])
        self.meta = self.call("kv_batch_put", keys=keys, partition_id=self.partition(), fields=fields, tags=tags)
        return self.meta

    def get(self):
        keys, fields = self.one_or_list(self.some(KEYS, 4)), self.maybe(self.one_or_list(self.some([*FIELDS, "no"])))
        return self.call("kv_batch_get", keys=keys, partition_id=self.partition(), select_fields=fields)

    def get_by_meta(self):
        return self.call("kv_batch_get_by_meta", meta=self.meta, select_fields=self.maybe(self.some(FIELDS, 1), 0.5))

    def list(self):
        """With the keys' order."""
        listing = self.call("kv_list", partition_id=self.maybe(self.partition()))
        return {name: [*listing[name].items()] for name in self.partitions if name in listing}

    def clear(self):
        return self.call("kv_clear", keys=self.one_or_list(self.some(KEYS, 3)), partition_id=self.partition())

    def bridge(self):
        """What verl does around a worker's method."""
        client, keys, partition = tq.get_client(), self.some(KEYS, 4), self.partition()

        async def bridge():
            meta = await client.async_kv_retrieve_meta(keys, partition)
            before = [meta.size, meta.is_ready, meta.custom_meta]
            if meta.size == 0:
                return before
            inputs = await client.async_get_data(meta.select_fields(self.some(FIELDS)))
            meta = await client.async_put(self.batch(meta.size), meta)
            return before, inputs, meta.field_names, await client.async_kv_retrieve_keys(meta.global_indexes, partition)

        return asyncio.run(bridge())

    def save(self):
        tq.save_checkpoint(self.directory / self.partitions[0])

    def load(self):
        tq.load_checkpoint(self.directory / self.partitions[0])

    def partition(self):
        return self.random.choice(self.partitions)

    def some(self, items, most=None):
        return self.random.sample(items, self.random.randint(1, most or len(items)))

    def maybe(self, value, chance=0.8):
        return value if self.random.random() < chance else None

    def one_or_list(self, items):
        return items[0] if len(items) == 1 and self.random.random() < 0.5 else items

    def tag(self):
        values = ["running", "finished", 1, 2.5, True, None, [1, "two"], {"nested": 3}]
        return {name: self.random.choice(values) for name in self.some(["status", "steps", "tokens"])[1:]}

    def batch(self, rows):
        return TensorDict({name: self.column(name, rows) for name in self.some(FIELDS)}, rows)

    def column(self, name, rows):
        values = [self.value(name) for _ in range(rows)]
        if name in OBJECTS:
            return NonTensorStack(*values)
        if len({value.shape for value in values}) == 1:
            return torch.stack(values)
        return torch.nested.as_nested_tensor(values, layout=torch.strided if name == "pixels" else torch.jagged)

    def value(self, name):
        if name in OBJECTS:
            return self.object()
        dtype, shape = TENSORS[name]
        sizes = [size or self.random.randint(0 if len(shape) == 1 else 1, 4) for size in shape]
        return torch.tensor(np.random.default_rng(self.random.getrandbits(32)).integers(0, 100, sizes)).to(dtype)

    def object(self):
        number = self.random.randrange(100)
        return self.random.choice(
            [
                None,
                number,
                number / 7,
                f"text {number}",
                b"\0" * number,
                [{"role": "user", "content": f"{number} + 1?"}],
                {"score": number, "turns": [], 7: None},
                {"pixel_values": torch.full((2, 3), number / 2), "grid": np.arange(number % 5)},
                np.full((2, 2), number, np.float32),
                Image.new("L", (2, 2), number),
                {"image": Image.new("RGB", (1, 2), (number, 0, 0))},
                fractions.Fraction(number, 7),
            ]
        )


def plain(value):
    match value:
        case tq.KVBatchMeta():
            return plain({"size": value.size} | dataclasses.asdict(value))
        case NonTensorStack():
            return "stack", plain(value.tolist())
        case TensorDictBase():
            return "tensordict", value.batch_size, {name: plain(value.get(name)) for name in value.keys()}  # noqa: SIM118
        case torch.Tensor() if value.is_nested:
            is_jagged_first = value.layout == torch.jagged and value._ragged_idx == 1
            padded = value.to_padded_tensor(0).shape if is_jagged_first and value.values().numel() else None
            return value.layout, padded, plain(value.unbind())
        case torch.Tensor() | np.ndarray():
            return str(value.dtype), value.shape, value.tolist()
        case Image.Image():
            return value.mode, value.size, value.tobytes()
        case dict():
            return type(value), {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return type(value), [plain(item) for item in value]
    return type(value), value
