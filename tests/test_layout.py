"""What is private stays private. `make lint` holds the direction of the imports."""

import ast
import json
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest
from IPython.core.inputtransformer2 import TransformerManager

ROOT = Path(__file__).parents[1]
PACKAGE = "partial_learning"
EXPORTED = re.compile(r"^#\s*\|\s*exporti?s?\b", re.MULTILINE)


def imports(code, package=PACKAGE):
    """The dotted path of each name that the code imports from the package, inside functions too."""
    found = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            found += [f"{module}.{alias.name}" for alias in node.names]
    return [path for path in found if path.split(".")[0] == PACKAGE]


def is_module(path):
    place = ROOT.joinpath(*path.split("."))
    return (place / "__init__.py").is_file() or place.with_suffix(".py").is_file()


def is_dunder(path):
    return path.endswith("__")


def takes_a_private_name(path):
    return path.split(".")[-1].startswith("_") and not is_dunder(path) and not is_module(path)


def goes_through_the_facade(path):
    return path == PACKAGE or (path.count(".") == 1 and not is_dunder(path) and not is_module(path))


def reaches_a_private_module(path):
    return "._" in (path if is_module(path) else path.rpartition(".")[0])


@pytest.mark.parametrize("is_wrong", [takes_a_private_name, goes_through_the_facade])
def test_no_module(is_wrong):
    wrong = [
        f"{file.relative_to(ROOT)}: {path}"
        for file in sorted((ROOT / PACKAGE).rglob("*.py"))
        for path in imports(file.read_text(encoding="utf-8"), ".".join(file.parent.relative_to(ROOT).parts))
        if is_wrong(path)
    ]
    assert not wrong, "\n".join(wrong)


def test_lessons_and_guides_import_private_modules_only_in_exported_cells():
    wrong = []
    for file in sorted([*ROOT.glob("nbs/*.ipynb"), *ROOT.glob("nbs/guides/*.ipynb")]):
        for cell in json.loads(file.read_bytes())["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] == "code" and not EXPORTED.search(source):
                found = imports(TransformerManager().transform_cell(source))
                wrong += [f"{file.name}: {path}" for path in found if reaches_a_private_module(path)]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("code", "faults"),
    [
        ("from ..papg import PAPG", []),
        ("from .. import __version__, papg", []),
        ("from numpy._core import _methods", []),
        ("def late():\n    from ..papg import _helper", [takes_a_private_name]),
        ("from .. import PAPG", [goes_through_the_facade]),
        ("import partial_learning as pl", [goes_through_the_facade]),
        ("from partial_learning import _core", [reaches_a_private_module]),
        ("from partial_learning._core.training import Trainer", [reaches_a_private_module]),
    ],
)
def test_the_rules_tell_imports_apart(code, faults):
    rules = [takes_a_private_name, goes_through_the_facade, reaches_a_private_module]
    assert [rule for rule in rules if any(map(rule, imports(code, f"{PACKAGE}._cli")))] == faults
