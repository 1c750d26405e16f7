"""The released names keep working, and the reference lists them.

A line of the fixture is a name and then its arguments in order, with `*` before a keyword-only one.
"""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

import partial_learning
from partial_learning._course.public_names import public_names
from website.reference import reference

LINES = (Path(__file__).parent / "fixtures/released-names.txt").read_text(encoding="utf-8").splitlines()
RELEASED = {name: arguments for name, *arguments in map(str.split, LINES)}


def accepts(value, released):
    """Whether every call that the released arguments allowed is still allowed."""
    if not callable(value):
        return not released
    now = {name: p for name, p in inspect.signature(value).parameters.items() if name != "self"}
    variadic = {name for name, p in now.items() if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    positional = [name for name in released if not name.startswith("*") and name not in variadic]
    names = {name.removeprefix("*") for name in released}
    added = [p for name, p in now.items() if name not in names | variadic]
    return (
        [name for name, p in now.items() if p.kind < p.VAR_POSITIONAL][: len(positional)] == positional
        and names <= set(now)
        and all(p.default is not p.empty for p in added)
    )


def test_every_released_name_imports_and_takes_its_arguments():
    values = {
        name: pkgutil.resolve_name(f"partial_learning.{name.replace('.', ':', 1)}") for name in RELEASED
    }
    assert [name for name, value in values.items() if not accepts(value, RELEASED[name])] == []


def test_only_an_added_optional_argument_is_accepted():
    released = ["X", "S", "*seed"]
    assert accepts(lambda X, S, weight=1, *, seed=0, verbose=False: None, released)
    assert not accepts(lambda S, X, *, seed=0: None, released)
    assert not accepts(lambda X, *, S, seed=0: None, released)
    assert not accepts(lambda X, S, *, random_state=0: None, released)
    assert not accepts(lambda X, S, *, seed=0, verbose: None, released)


def test_the_reference_has_an_anchor_for_every_released_name():
    page = reference()
    assert [name for name in RELEASED if f"{{#{name} ." not in page] == []


def test_the_names_read_off_the_source_are_those_that_the_modules_export():
    modules = [
        found.name for found in pkgutil.iter_modules(partial_learning.__path__) if found.name[0] != "_"
    ]
    exported = {f"{m}.{name}" for m in modules for name in import_module(f"partial_learning.{m}").__all__}
    assert set(public_names()) == exported
