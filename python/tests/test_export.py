"""What `headrace export` writes, as pyarrow reads it."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import headrace as hr

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


def headrace(*arguments, **environment):
    command = [sys.executable, "-m", "headrace", *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=60, check=False, env=os.environ | environment
    )
    assert result.returncode == 0, result.stderr
    return result


def test_pyarrow_reads_every_kind_of_column_and_its_changes_load_back(create, name, tmp_path):
    store = create(retain=["*"])
    columns = {
        "x": np.array([2**32 - 1, 0], np.uint32),
        "half": np.array([[0.5, -1], [2, 3]], np.float16),
        "tokens": [np.array([1, 2], np.int32), np.array([], np.int32)],
        "raw": [b"\0\xff", None],
        "obs": {"pos": np.array([1.5, 2.5]), "name": ["a", "😀"]},
        "any": [(1, b"a"), {"k": [None]}],
        "never": [None, None],
    }
    ids = store.put(columns, keys=["a", "b"], groups=["g", "g"], version=3, partition="train")
    store.amend(ids[:1], {"reward": np.array([0.25], np.float32)}, version=3)
    headrace("export", name, tmp_path / "out.parquet")

    table = pq.read_table(tmp_path / "out.parquet")
    assert table.to_pydict() == {
        "x": [2**32 - 1, 0],
        "half": [[0.5, -1], [2, 3]],
        "tokens": [[1, 2], []],
        "raw": [b"\0\xff", None],
        "obs": [{"pos": 1.5, "name": "a"}, {"pos": 2.5, "name": "😀"}],
        "any": ['{"$hr.tuple":[1,{"$hr.bytes":"YQ=="}]}', '{"k":[null]}'],
        "never": [None, None],
        "reward": [0.25, None],
        "$hr.key": ["a", "b"],
        "$hr.group": [None, None],
        "$hr.group_text": ["g", "g"],
        "$hr.version": [3, 3],
        "$hr.partition": ["train", "train"],
        "$hr.absent": [[], ["reward"]],
    }
    assert [table.schema.field(field).type for field in ("x", "reward")] == [pa.uint32(), pa.float32()]

    filled = table.select(["$hr.key", "$hr.partition", "$hr.absent"]).append_column("reward", pa.array([1.0, 2.0]))
    pq.write_table(filled, tmp_path / "filled.parquet")
    headrace("load", name, tmp_path / "filled.parquet", "--upsert")
    assert [json.loads(line)["reward"] for line in headrace("scan", name).stdout.splitlines()] == [1, 2]


def test_the_memory_of_an_export_does_not_follow_the_size_of_the_store(name, tmp_path):
    images = np.random.default_rng(0).integers(256, size=(100, 100_000), dtype=np.uint8)
    with hr.create(name, consumers={}, retain=["*"], capacity=3000, memory="512MiB") as store:
        for _ in range(24):
            store.put({"image": [image.tobytes() for image in images]})
        headrace("export", name, tmp_path / "out.parquet", JAVA_TOOL_OPTIONS="-Xmx200m")
    assert pq.read_metadata(tmp_path / "out.parquet").num_rows == 2400
