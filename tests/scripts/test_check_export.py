"""The check that the package is in step with the notebooks, on a project of a few tiny notebooks."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]


def write_notebook(path, module, value=1, execution_count=None):
    sources = [f"#| default_exp {module}", f"#| export\nVALUE = {value}"]
    cells = [
        nbformat.v4.new_code_cell(source, id=f"cell{i}", execution_count=execution_count)
        for i, source in enumerate(sources)
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)


def check(root):
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    command = [sys.executable, ROOT / "scripts/check_export.py"]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before
    return result


@pytest.fixture
def project(tmp_path):
    (tmp_path / "nbs").mkdir()
    (tmp_path / "partial_learning").mkdir()
    (tmp_path / "partial_learning/__init__.py").write_text('__version__ = "0.1.0"\n')
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for module in ["edited", "tampered", "orphan", "executed"]:
        write_notebook(tmp_path / f"nbs/{module}.ipynb", module)
    for command in ["nbdev-clean", "nbdev-export"]:
        subprocess.run([Path(sys.executable).with_name(command)], cwd=tmp_path, check=True)
    return tmp_path


def test_an_exported_project_passes(project):
    result = check(project)
    assert result.returncode == 0, result.stderr


def test_every_kind_of_drift_is_named_and_nothing_is_changed(project):
    write_notebook(project / "nbs/edited.ipynb", "edited", value=2)
    with (project / "partial_learning/tampered.py").open("a") as module:
        module.write("BY_HAND = True\n")
    (project / "nbs/orphan.ipynb").unlink()
    write_notebook(project / "nbs/executed.ipynb", "executed", execution_count=7)
    write_notebook(project / "nbs/new.ipynb", "new")
    write_notebook(project / "nbs/twin.ipynb", "new")
    result = check(project)
    assert result.returncode == 1
    for message in [
        "partial_learning/edited.py is out of date",
        "partial_learning/tampered.py is out of date",
        "partial_learning/new.py is out of date",
        "partial_learning/orphan.py comes from no notebook",
        "nbs/executed.ipynb is not clean",
        "nbs/new.ipynb and nbs/twin.ipynb both export new",
    ]:
        assert message in result.stderr
