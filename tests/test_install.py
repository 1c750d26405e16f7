"""The package as a user gets it: installed outside the checkout, from a wheel and from a git URL.

Nothing is downloaded. The new environment borrows the declared requirements, and only those, from the
one that runs the tests, so an import that settings.ini does not declare fails here.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from configparser import ConfigParser
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from partial_learning._course.editions import Edition
from partial_learning._course.wheel import WHEEL

ROOT = Path(__file__).parents[1]
pytestmark = [
    pytest.mark.skipif(os.name == "nt", reason="borrows packages through symbolic links"),
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout"),
]


def run(*command, cwd):
    env = {
        key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "GIT_", "PARTIAL_"))
    }
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def installed_with(requirements):
    """The installed distributions that these requirements need, directly or not."""
    found, seen, queue = {}, set(), [Requirement(text) for text in requirements]
    while queue:
        requirement = queue.pop()
        package = distribution(requirement.name)
        found[package.name] = package
        for extra in {"", *requirement.extras}:
            if (package.name, extra) not in seen:
                seen.add((package.name, extra))
                needs = map(Requirement, package.requires or [])
                queue += [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
    return found.values()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of what is in the checkout now, committed or not, less what git ignores."""
    folder = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in [["init"], ["add", "."], ["commit", "--no-verify", "-m", "Snapshot"]]:
        run(*git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, source, tmp_path_factory):
    """The `bin` folder of a new environment, with the package installed in it."""
    folder = tmp_path_factory.mktemp(request.param)
    venv.create(folder / "env", symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "env"}))
    settings = ConfigParser()
    settings.read(source / "settings.ini", encoding="utf-8")
    for package in installed_with([*settings["DEFAULT"]["requirements"].split(), "setuptools"]):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(package.locate_file(name))
    if request.param == "wheel":  # built from the sdist, so that both are checked
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source, cwd=folder)
        (target,) = folder.glob("*.whl")
    else:
        target = f"git+{source.as_uri()}"
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "--no-cache-dir"]
    run(*pip, "install", "--no-index", "--no-build-isolation", target, cwd=folder)
    return folder / "env/bin"


def test_the_installed_copy_is_imported_and_is_complete(installed, source, tmp_path):
    code = "import partial_learning; print(partial_learning.__path__[0])"
    package = Path(run(installed / "python", "-c", code, cwd=tmp_path).strip())
    assert package.is_relative_to(installed.parent)
    shipped = {path.relative_to(package) for path in package.rglob("*")}
    assert {path.relative_to(source / package.name) for path in (source / package.name).rglob("*")} <= shipped


def test_the_demo_runs_and_draws_its_figures(installed, tmp_path):
    output = run(installed / "partial-learning", "demo", "--quick", "--out", tmp_path / "out", cwd=tmp_path)
    assert "PAPG" in output
    for name in ["reward_dynamics.png", "confidences.png"]:
        assert (tmp_path / "out" / name).read_bytes().startswith(b"\x89PNG")


def test_the_course_is_written_as_from_the_checkout_with_a_wheel_that_installs(installed, source, tmp_path):
    run(installed / "partial-learning", "course", "lessons", cwd=tmp_path)
    edition = Edition(solved=False, source=source / "nbs")
    assert [
        name for name in edition.places if (tmp_path / "lessons" / name).read_bytes() != edition.content(name)
    ] == []
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--no-cache-dir",
        "install",
        "--no-index",
        "--no-deps",
        "--no-compile",
    ]
    run(*pip, "--target", "colab", tmp_path / "lessons" / WHEEL, cwd=tmp_path)
    code = "from partial_learning import widgets as w; w.meta_step().save_html('a.html'); print(w.__file__)"
    assert Path(run(installed / "python", "-c", code, cwd=tmp_path / "colab").strip()).is_relative_to(
        tmp_path
    )
    (info,) = (tmp_path / "colab").glob("*.dist-info")
    assert "License-Expression: Apache-2.0" in (info / "METADATA").read_text(encoding="utf-8")
    assert (info / "licenses/LICENSE").is_file()


TRAINING = """
import importlib.util, sys
import numpy as np
from partial_learning import *

assert not importlib.util.find_spec("nbdev") and not importlib.util.find_spec("fastcore")
data = load_dataset()
X, Y, verified = data.X[:300], data.Y[:300], np.arange(300) < 50
S = np.where(verified[:, None], Y, add_candidates(Y, "high", random_state=0))
for model in [
    PAPG(max_epochs=2, random_state=0).fit(X, hide_positives(Y, 0.5, random_state=0)),
    PMLMD(max_epochs=2, random_state=0).fit(X, S, verified=verified),
]:
    assert 0 < evaluate(Y, model.decision_function(X), model.predict(X))["average_precision"] <= 1
print(*{name.partition(".")[0] for name in sys.modules})
"""


def test_training_imports_no_notebook_widget_or_download_library(installed, tmp_path):
    imported = set(run(installed / "python", "-c", TRAINING, cwd=tmp_path).split())
    assert "torch" in imported
    assert not imported & {"nbdev", "fastcore", "pooch", "requests", "anywidget", "ipywidgets", "IPython"}
