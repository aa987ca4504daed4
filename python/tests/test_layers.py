"""The C core and the package each depend one way."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter

from support import ROOT

PACKAGE = ROOT / "python/headrace"
# From the bottom. The API is every module that is not named.
LAYERS = ["_layout", "_errors", "_core", "_values", "_transport", "_network", "_host", "the API", "torch", "ray"]
LAYERS += ["_buffers", "sb3", "torchrl", "transfer_queue"]


def module_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


def imports_by_module():
    sources = {module_of(path): path.read_text() for path in PACKAGE.rglob("*.py*") if path.suffix in {".py", ".pyi"}}
    imports = defaultdict(set)
    for module, source in sources.items():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                imports[module].update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                imports[module].update(name if name in sources else node.module for name in names)
    return {module: used & sources.keys() for module, used in imports.items()}


def layer_of(module):
    name = module.removeprefix("headrace.").partition(".")[0]
    return LAYERS.index(name if name in LAYERS else "the API")


def assert_has_no_cycle(uses):
    assert any(uses.values())
    TopologicalSorter(uses).prepare()


def test_no_module_imports_a_higher_layer():
    imports = imports_by_module()
    assert "headrace._transport._facts" in imports["headrace._batch"]
    assert not [(user, used) for user in imports for used in imports[user] if layer_of(used) > layer_of(user)]


def test_no_modules_import_each_other_in_a_circle():
    assert_has_no_cycle(imports_by_module())


def test_no_files_of_the_core_include_each_other_in_a_circle():
    includes = defaultdict(set)
    for path in (ROOT / "python/core").glob("*.[ch]"):
        includes[path.stem] |= set(re.findall(r'#include "(\w+)\.h"', path.read_text())) - {path.stem}
    assert_has_no_cycle(includes)
