"""Parquet, as pyarrow writes it, through `load` and `take`."""

import datetime
import decimal
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import headrace as hr

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

VERL = [
    {
        "data_source": "shapes",
        "prompt": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": f"<image>Sides of #{i}? 🔺"},
        ],
        "images": [{"bytes": b"\x89PNG" + bytes([i, 0, 255]), "path": None}] * (i % 3),
        "reward_model": {"style": "rule", "ground_truth": str(i)},
        "extra_info": {"index": i, "split": "train", "weight": None if i % 2 else i / 3, "answers": ["a"] * (i % 2)},
    }
    for i in range(20)
]


def headrace(*arguments, status=0):
    command = [sys.executable, "-m", "headrace", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == status, result.stderr
    return result


def rows_of(batch, fields):
    columns = [[v.tolist() if hasattr(v, "tolist") else v for v in batch[field]] for field in fields]
    return [dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=True)]


def test_a_verl_file_comes_out_equal_in_every_codec_and_through_take(create, name, tmp_path):
    codecs = ["snappy", "zstd", "gzip", "lz4", "none"]
    for at, codec in enumerate(codecs):
        table = pa.Table.from_pylist(VERL).slice(4 * at, 4)
        pq.write_table(
            table, tmp_path / codec, compression=codec, row_group_size=3, data_page_version=f"{1 + at % 2}.0"
        )
    fields = list(VERL[0])
    store = create(python=hr.Consumer(fields, 20), shell=hr.Consumer(fields, 20))

    assert headrace("load", name, *(tmp_path / codec for codec in codecs)).stderr == "loaded 20 samples\n"
    with store.take("python") as batch:
        assert rows_of(batch, fields) == VERL
        batch.ack()

    printed = headrace("take", name, "shell", "--limit", 20).stdout
    assert json.loads(printed.splitlines()[1])["images"] == [{"bytes": {"$hr.bytes": "iVBORwEA/w=="}, "path": None}]
    (tmp_path / "printed").write_text(printed)
    with hr.create(f"{name}-again", consumers={"c": hr.Consumer(fields, 20)}, capacity=20, memory="1MiB") as again:
        headrace("load", f"{name}-again", tmp_path / "printed")
        with again.take("c") as batch:
            assert rows_of(batch, fields) == VERL
            batch.ack()


def test_columns_keep_their_types(create, name, tmp_path):
    lists = pa.list_(pa.list_(pa.int16()))
    same = {
        "i8": (pa.array([-128, None], pa.int8()), "int8"),
        "u32": (pa.array([2**32 - 1, 0], pa.uint32()), "uint32"),
        "u64": (pa.array([2**64 - 1, 0], pa.uint64()), "uint64"),
        "i64": (pa.array([2**53 + 1, None]), "int64"),
        "f16": (pa.array(np.array([0.1, np.inf], "float16")), "float16"),
        "f32": (pa.array([0.1, -0.0], pa.float32()), "float32"),
        "flag": (pa.array([True, None]), "bool"),
        "label": (pa.array(["a", "a"]).dictionary_encode(), "text"),
        "raw": (pa.array([b"\xff\0", None]), "bytes"),
        "tokens": (pa.array([[1, 2], None], pa.list_(pa.int32())), "int32[?]"),
        "empty": (pa.array([[], []], pa.list_(pa.float32())), "float32[?]"),
        "grid": (pa.array([[[1, 2]], [[3], [4]]], lists), "int16[?, ?]"),
        "uneven": (pa.array([[[1]], [[2], [3, 4]]], lists), "json"),
        "holes": (pa.array([[1.5], [None]]), "json"),
        "words": (pa.array([["a"], []]), "json"),
        "plain": (pa.array([{"a": {"b": 1}}, None]), "json"),
        "wild": (pa.array([{"a": 1.0}, {"a": -np.inf}]), "object"),
        "nothing": (pa.array([None, None]), "null"),
    }
    moment = datetime.datetime(2020, 1, 2, 3, 4, 5, 6, datetime.timezone.utc)
    changed = {
        "map": (pa.array([[(1, "a")], []], pa.map_(pa.int32(), pa.string())), [{1: "a"}, {}]),
        "at": (pa.array([moment, None]), ["2020-01-02T03:04:05.000006Z", None]),
        "day": (pa.array([moment.date(), None]), ["2020-01-02", None]),
        "time": (pa.array([moment.time(), None]), ["03:04:05.000006", None]),
        "price": (pa.array([decimal.Decimal("-1.50"), None]), ["-1.50", None]),
    }
    table = pa.table({field: column for field, (column, _) in (same | changed).items()})
    pq.write_table(table, tmp_path / "in")
    pq.write_table(pa.table({}), tmp_path / "empty")
    store = create(python=hr.Consumer(table.column_names, 2), shell=hr.Consumer(list(same), 2))

    headrace("load", name, tmp_path / "empty", tmp_path / "in", "--seal")

    with store.take("python") as batch:
        assert rows_of(batch, list(same)) == table.select(list(same)).to_pylist()
        assert [list(batch[field]) for field in changed] == [values for _, values in changed.values()]
    line = json.loads(headrace("take", name, "shell", "--exact").stdout.splitlines()[0])
    assert line["$hr.types"] == {field: type_ for field, (_, type_) in same.items()}


def test_peers_share_row_groups_and_keep_groups_whole(create, name, tmp_path):
    count = 3000
    table = pa.table({"x": range(count), "prompt": [f"p{i // 6}" for i in range(count)]})
    pq.write_table(table, tmp_path / "in", row_group_size=200)
    store = create(c=hr.Consumer(["x"], count, group_size=6), capacity=count)

    said = headrace("load", name, tmp_path / "in", "--peer", "a", "--job", name, "--group-by", "prompt").stderr

    assert " of 5 shards" in said
    with store.take("c") as batch:
        assert sorted(batch["x"].reshape(-1, 6).tolist()) == np.arange(count).reshape(-1, 6).tolist()


def test_a_file_that_cannot_be_read_loads_nothing(create, name, tmp_path):
    store = create()
    pq.write_table(pa.table({"x": [1]}), tmp_path / "good")
    pq.write_table(pa.table({"x": [1]}), tmp_path / "brotli", compression="brotli")
    pq.write_table(pa.table({"y": [bytes(129 << 20)]}), tmp_path / "vast", compression="zstd", write_statistics=False)

    assert "compressed with BROTLI" in headrace("load", name, tmp_path / "good", tmp_path / "brotli", status=2).stderr
    assert "limit of 64 MiB" in headrace("load", name, tmp_path / "good", tmp_path / "vast", status=2).stderr
    assert store.stats()["put"] == 0


def test_the_memory_of_a_load_does_not_follow_the_size_of_the_file(name, tmp_path):
    group = pa.table({"image": [bytes([row]) * 100_000 for row in range(100)]})
    with pq.ParquetWriter(tmp_path / "images", group.schema, compression="zstd") as file:
        for _ in range(40):
            file.write_table(group)
    consumers = {"c": hr.Consumer(["image"], 1)}
    with hr.create(name, consumers=consumers, capacity=100, memory="16MiB", when_full="evict"):
        command = [sys.executable, "-m", "headrace", "load", name, tmp_path / "images"]
        peak_kib = 0
        with subprocess.Popen(command) as load:
            while load.poll() is None:
                peaks = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{load.pid}/status").read_text())
                peak_kib = max([peak_kib, *map(int, peaks)])
                time.sleep(0.05)
    assert load.returncode == 0
    assert 0 < peak_kib < 600_000
