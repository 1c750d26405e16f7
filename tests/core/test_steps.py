"""A training step never makes the host wait for the device, and imports run one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from torch.utils._python_dispatch import TorchDispatchMode
from toy import GPU, fit, needs_cuda, never_waiting

import partial_learning
from partial_learning import meta, papg

STEPS = [
    ("papg", papg._PAPGLearner, {}),
    ("papg", papg._PAPGLearner, {"gradient": "sampled", "n_samples": 3}),
    ("pmlmd", meta._LinearMetaLearner, {}),
    ("pmlmd", meta._MetaLearner, {"model": "mlp"}),
]


def wrap_step(learner, context, monkeypatch):
    step = learner.step

    def watched(*arguments):
        with context():
            return step(*arguments)

    monkeypatch.setattr(learner, "step", watched)


@pytest.mark.parametrize(("case", "learner", "settings"), STEPS)
def test_a_step_reads_no_value_back(case, learner, settings, monkeypatch):
    used = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            used.add(function.overloadpacket.__name__)
            return function(*args, **kwargs or {})

    wrap_step(learner, Watch, monkeypatch)
    fit(case, max_epochs=1, early_stopping=False, **settings)
    assert len(used) > 10 and not used & {
        "item",
        "_local_scalar_dense",
        "is_nonzero",
        "nonzero",
        "masked_select",
    }


@needs_cuda
@pytest.mark.parametrize(("case", "learner", "settings"), STEPS)
def test_a_step_does_not_synchronise_with_cuda(case, learner, settings, monkeypatch):
    wrap_step(learner, never_waiting, monkeypatch)
    assert GPU.upper() in fit(case, device=GPU, **settings).history_.provenance["device"]


def imports(path):
    """The package's modules that this one imports as it loads."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("partial_learning")):
            module = (node.module or "").removeprefix("partial_learning").lstrip(".")
            yield from [module] if module else (alias.name for alias in node.names)


def test_imports_run_one_way():
    paths = {path.stem: path for path in Path(partial_learning.__file__).parent.glob("*.py")}
    graph = {name: set(imports(path)) & paths.keys() for name, path in paths.items()}
    below, lesson = {}, {}
    for name in TopologicalSorter(graph).static_order():  # raises on a cycle
        below[name] = graph[name].union(*(below[other] for other in graph[name]))
        source = paths[name].read_text(encoding="utf-8").partition("File to edit: ../nbs/")[2]
        if source[:1].isdigit():
            lesson[name] = source.partition("_")[0]
    assert len(lesson) > 10
    for name, number in lesson.items():
        assert [other for other in below[name] if lesson.get(other, "") > number] == [], name
        assert not below[name] & {"experiments", "_runner", "_cli", "saving", "reading"}, name
    for name in ("_training", "_estimator", "history"):
        assert not below[name] & lesson.keys(), name
