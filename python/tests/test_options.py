"""The signatures, the docs and the text of a spec all follow the host's table of options."""

import ast
import inspect
import re

import numpy as np
import pytest

import headrace as hr
from headrace._values import _spec_text
from headrace._values._options import CONSUMER_OPTIONS, STORE_OPTIONS
from support import ROOT

OPTIONS = STORE_OPTIONS | CONSUMER_OPTIONS
NOT_OPTIONS = {"name", "consumers", "fields", "restore", "replace", "metrics", "listen", "tls"}
REQUIRED = inspect.Parameter.empty


def default_of(name):
    option = OPTIONS[name]
    if option.type == "size":
        return f"{option.default / 2**30:g}GiB"
    return REQUIRED if option.is_required else ... if option.unlimited else option.default


def documented_defaults(heading):
    """From the table under a heading of the page on options."""
    words = {"required": REQUIRED, "none": None, "all": None, "false": False, "see below": ...}
    section = (ROOT / "docs/reference/options.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \|", section, re.MULTILINE)
    return {name: words[text] if text in words else ast.literal_eval(re.sub("[`,]", "", text)) for name, text in rows}


@pytest.mark.parametrize(("call", "table"), [(hr.create, STORE_OPTIONS), (hr.Consumer, CONSUMER_OPTIONS)])
def test_a_signature_has_the_tables_options_and_defaults(call, table):
    parameters = inspect.signature(call).parameters
    defaults = {name: each.default for name, each in parameters.items() if name not in NOT_OPTIONS}
    assert defaults == {name: default_of(name) for name in table}
    for name, option in table.items():
        assert f"{name}: " in call.__doc__ or f"`{name}`" in call.__doc__
        assert getattr(parameters[name].annotation, "__args__", ()) == option.choices or not option.choices


@pytest.mark.parametrize(("owner", "table"), [("store", STORE_OPTIONS), ("consumer", CONSUMER_OPTIONS)])
def test_the_manual_has_the_tables_options_and_defaults(owner, table):
    assert documented_defaults(f"A {owner}'s options") == {name: default_of(name) for name in table}


@pytest.mark.parametrize(("spec", "table"), [("StoreSpec", STORE_OPTIONS), ("ConsumerSpec", CONSUMER_OPTIONS)])
def test_java_has_a_builder_method_for_each_option_as_the_manual_says(spec, table):
    source = (ROOT / f"engine/src/main/java/io/headrace/spec/{spec}.java").read_text()
    methods = re.findall(r"public Builder (\w+)\(", source)
    names = {re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), method) for method in methods}
    given_with_another = {"batch", "inputs", "chunk_fields", "slack"}
    not_options = {"set", "consumer", "field", "memory_bytes", "reuse_until_evicted"}
    assert names - not_options == set(table) - given_with_another


def test_the_text_that_java_stores_is_read_and_written_alike():
    source = (ROOT / "engine/src/test/java/io/headrace/spec/SpecTextTest.java").read_text()
    stored = inspect.cleandoc(source.split('"""')[1])
    spec = _spec_text.decode(stored)

    assert (spec["capacity"], spec["memory"], spec["keep"], spec["when_full"]) == (1000, 2**44 - 1, True, "evict")
    assert spec["fields"] == {"z +%\n🎲": hr.Field("uint8", [None, None, 3]), "field": hr.Field("text")}
    assert list(spec["consumers"]) == ["z", "packed", "a", "consumer"]
    first, replay = spec["consumers"]["z"], spec["consumers"]["a"]
    assert (first.inputs, first.ack_timeout, first.reuse) == (("y", "x"), 1e-9, ...)
    assert (replay.reuse, replay.alpha, replay.seed, replay.max_rate) == (None, 0.1 + 0.2, -(2**63), 5e-324)
    written = _spec_text.encode(spec).decode()
    assert set(stored.splitlines()) - set(written.splitlines()) == {"max_rate 4.9E-324"}  # Python writes 5e-324.
    assert _spec_text.decode(written) == spec


def test_an_option_of_a_later_version_is_refused_by_name():
    with pytest.raises(hr.BadInput, match="`colour`"):
        _spec_text.decode("colour red\n")


@pytest.mark.parametrize("name", CONSUMER_OPTIONS)
@pytest.mark.parametrize("value", [object(), np.array("x"), np.array(1), b"x", float("nan")])
def test_a_value_of_no_use_is_refused_at_once_by_name(name, value):
    with pytest.raises(hr.BadInput, match=name):
        hr.Consumer(**{"inputs": ["x"], "batch": 1, name: value})


@pytest.mark.parametrize("name", [name for name, option in CONSUMER_OPTIONS.items() if option.type in {"int", "long"}])
def test_a_whole_number_is_held_to_its_bounds_at_once(name):
    option = CONSUMER_OPTIONS[name]
    for value, beyond in (option.least, option.least - 1), (option.most, option.most + 1):
        assert getattr(hr.Consumer(**{"inputs": ["x"], "batch": 1, name: np.int64(value)}), name) == value
        with pytest.raises(hr.BadInput, match=f"{name} must be from {option.least} to {option.most}, not {beyond}"):
            hr.Consumer(**{"inputs": ["x"], "batch": 1, name: beyond})
