"""The contract that every client passes. `docs/internals/testing.md` describes its file."""

import asyncio
import contextlib
import json
import re

import numpy as np
import pytest

import headrace as hr
from headrace._values import _spec_text
from support import PATIENCE_S, ROOT

PLAN_KEYS = (
    "episode_sample_budget",
    "episode_sample_hard_limit",
    "active_chunks_per_second_cap",
    "buffer_size",
    "producer_envs",
    "refill_remaining_chunks",
)
WAITS = {
    "put",
    "amend",
    "take",
    "batches",
    "join",
    "wait_for_refill",
    "upsert",
    "publish",
    "latest",
    "wait_for_version",
    "wait_for_change",
}


def scenarios(snapshot):
    text = (ROOT / "engine/src/test/resources/vectors/scenarios.json").read_text()
    words = {"LONG": "é" * 128, "HALF": "\ud800", "VAST": "v" * (2 << 20), "DEEP": "/d" * 2049, "FILE": snapshot}
    return json.loads(re.sub(r"\$([A-Z]{4})", lambda found: words[found[1]], text))


def column_of(type_text, rows):
    dtype, _, shape = type_text.partition("[")
    if dtype in {"text", "json"}:
        return rows
    if dtype == "bytes":
        return [row.encode() for row in rows]
    return [np.array(row, dtype) for row in rows] if shape == "?]" else np.array(rows, dtype)


def consumer_of(lines):
    return _spec_text.decode("\n".join(["consumer c", *lines]))["consumers"]["c"]


def type_text(field):
    return field.dtype + "".join(f"[{size or '?'}]" for size in field.shape)


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | hr.Ragged):
        return list(map(plain, value))
    return value.decode() if isinstance(value, bytes) else value.tolist() if hasattr(value, "tolist") else value


def only(expected, result):
    if not isinstance(expected, dict) or not isinstance(result, dict):
        return result
    return {key: only(value, result[key]) for key, value in expected.items()}


class Player:
    """Makes a scenario's calls, whose arguments have Python's names, and knows its samples and batches by name."""

    def __init__(self, loop):
        self.loop = loop
        self.ids, self.batches = {}, {}
        self.changes_seen = 0

    def play(self, store, step):
        call, arguments = step["call"], self.arguments_of(step)
        if call in {"fields", "consumers", "partitions", "meta", "version"}:
            return self.outcome(step, getattr(store, call))
        if call == "changes":
            self.changes_seen = store.changes
            return self.changes_seen > 0
        if call == "wait_for_change":
            return store.wait_for_change(self.changes_seen, **arguments) > self.changes_seen
        target = self.batches[arguments.pop("batch")] if call in {"ack", "release"} else store
        if self.loop and call == "batches":
            return self.loop.run_until_complete(self.drain(store.abatches(**arguments)))
        if self.loop and call in {"put", "take", "ack"}:
            return self.outcome(step, self.loop.run_until_complete(getattr(target, f"a{call}")(**arguments)))
        return self.outcome(step, getattr(target, call)(**arguments))

    def arguments_of(self, step):
        def mask(rows):
            return [row in rows for row in range(len(self.batches[step["batch"]]))]

        decoders = {
            "columns": lambda columns: {name: column_of(*column) for name, column in columns.items()},
            "ids": lambda names: [self.ids.get(name, name) for name in names],
            "priorities": lambda numbers: list(map(float, numbers)),
            "plan": lambda parts: dict(zip(PLAN_KEYS, [*parts[:2], float(parts[2]), *parts[3:]], strict=True)),
            "meta": str.encode,
            "retry": mask,
            "drop": mask,
            "again": mask,
            "value": lambda arrays: {name: np.array(numbers, np.int32) for name, numbers in arrays.items()},
            "consumer": lambda given: given if isinstance(given, str) else consumer_of(given),
        }
        arguments = {"timeout": PATIENCE_S} if step["call"] in WAITS else {}
        arguments |= {"columns": {}} if step["call"] in {"put", "amend"} else {}
        for key in step.keys() - {"call", "by", "as", "gives", "error", "says"}:
            arguments[key] = decoders.get(key, lambda same: same)(step[key])
        return arguments

    def outcome(self, step, result):
        match step["call"]:
            case "put" | "upsert":
                for name, sample in zip(step["as"], result.tolist(), strict=True):
                    assert self.ids.setdefault(name, sample) == sample
                result = None
            case "take" if result is not None:
                self.batches[step["as"]] = result
                facts = ("keys", "groups", "versions", "step", "partition", "probabilities", "starts")
                columns = {field: result[field] for field in result._asked}
                contents = {fact: getattr(result, fact) for fact in facts}
                result = contents | {"ids": self.names(result.ids), "columns": columns}
            case "scan":
                result = [
                    {"ids": self.names(page.ids), "keys": page.keys, "partitions": page.partitions}
                    | {"columns": {field: page[field] for field in step["fields"]}}
                    for page in result
                ]
            case "fields":
                result = {name: type_text(field) for name, field in result.items()}
            case "consumers":
                result = list(result)
            case "batches":
                result = [self.names(batch.ids) for batch in result]
            case "find":
                result = self.names(result)
            case "present":
                result = {field: np.flatnonzero(rows) for field, rows in result.items()}
            case "measure":
                puts, draws = result["accepted_episodes_per_wall_second"], result["training_chunks_per_wall_second"]
                result = {"has_puts": puts > 0, "has_draws": draws > 0}
        return plain(result)

    async def drain(self, batches):
        return [self.names(batch.ids) async for batch in batches]

    def names(self, ids):
        name_of = {sample: name for name, sample in self.ids.items()}
        return [name_of.get(sample, sample) for sample in ids.tolist()]


def check(player, store, step):
    if "error" in step:
        with pytest.raises(hr.Error, match=re.escape(step["says"])) as caught:
            player.play(store, step)
        assert caught.type.__name__ == step["error"]
        return
    result = player.play(store, step)
    if "gives" in step:
        assert (only(step["gives"], result) if step["call"] in {"take", "stats"} else result) == step["gives"]


@pytest.mark.parametrize("is_async", [False, True], ids=["threads", "asyncio"])
def test_a_client_follows_every_step(name, tmp_path, is_async):
    for number, scenario in enumerate(scenarios(snapshot=str(tmp_path / "snapshot"))):
        spec = _spec_text.decode("\n".join(scenario["spec"]))
        with contextlib.ExitStack() as stack:
            clients = {None: stack.enter_context(hr.create(f"{name}-{number}", **spec))}
            player = Player(stack.enter_context(contextlib.closing(asyncio.new_event_loop())) if is_async else None)
            for step in (step for step in scenario["steps"] if "call" in step):
                by = step.get("by")
                if by not in clients:
                    clients[by] = stack.enter_context(hr.attach(f"{name}-{number}"))
                try:
                    check(player, clients[by], step)
                except BaseException:
                    print(f"at the step {step!a:.300}")
                    raise
