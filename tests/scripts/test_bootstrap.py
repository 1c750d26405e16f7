"""The set-up script, on a tiny project whose requirements are empty wheels in a local index."""

import ast
import os
import re
import shutil
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

import pytest
from uv import find_uv_bin

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows takes the plain pip route")

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "scripts/bootstrap.py"
SITE = f".venv/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
SETTINGS = "[DEFAULT]\nmin_python = 3.11\nrequirements = torch\n"
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = r"""
import os, zipfile

def wheel(folder, name, files, version="1", metadata=""):
    info, filename = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    os.makedirs(folder, exist_ok=True)
    with zipfile.ZipFile(f"{folder}/{filename}", "w") as archive:
        for path, text in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, text)
    return filename

def build_editable(folder, *args, **kwargs):
    lines = [f"Requires-Dist: {r}" for r in open("settings.ini").read().split("requirements =")[1].split()]
    for extra, name in {"lab": "jupyterlab", "vision": "torchvision"}.items():
        lines += [f"Provides-Extra: {extra}", f"Requires-Dist: {name}; extra == '{extra}'"]
    return wheel(folder, "partial_learning", {"partial_learning.py": ""}, metadata="\n".join(lines))
"""
backend = {}
exec(BACKEND, backend)  # noqa: S102


def publish(index, name, files=None, version="1"):
    wheel = backend["wheel"](index / name, name, files or {f"{name}.py": f"BUILD = {version!r}"}, version)
    (index / name / "index.html").write_text(f'<!DOCTYPE html><a href="{wheel}">{wheel}</a>')


class Project:
    """Its user has no uv, and names the index in pip's configuration file."""

    def __init__(self, root):
        self.root, self.home, self.index = root, root.parent, root.parent / "index"
        (root / "scripts").mkdir(parents=True)
        shutil.copy(SCRIPT, root / "scripts")
        (root / "settings.ini").write_text(SETTINGS)
        (root / "pyproject.toml").write_text(PYPROJECT)
        (root / "backend.py").write_text(BACKEND)
        for name in ["torch", "torchvision", "jupyterlab"]:
            publish(self.index, name)
        publish(self.index, "uv", {"uv-1.data/scripts/uv": f'#!/bin/sh\nexec "{find_uv_bin()}" "$@"'})
        settings = f"index-url = {self.index.as_uri()}\nextra-index-url =\nfind-links =\nconstraint =\n"
        (self.home / "pip.conf").write_text(f"[global]\n{settings}")

    def start(self, *options, python=sys.executable, **changes):
        env = {"HOME": self.home, "PATH": self.home, "PIP_CONFIG_FILE": self.home / "pip.conf"}
        env |= {"UV_OFFLINE": "1", "UV_NO_CACHE": "1"} | changes
        command = [python, self.root / "scripts/bootstrap.py", *options]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def set_up(self, *options, status=0, **changes):
        process = self.start(*options, **changes)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def build(self, name="torch"):
        code = f"import pip.__main__, partial_learning, {name}; print({name}.BUILD)"
        return subprocess.check_output([self.root / ".venv/bin/python", "-IBc", code], text=True).strip()


@pytest.fixture
def fresh(tmp_path):
    return Project(tmp_path / "my [first] café")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built") / "project")
    project.first_output = project.set_up()
    (project.root / SITE / "mine.txt").write_text("not to be wiped")
    return project


@pytest.fixture
def built(shared):
    """A finished set-up. Each test damages it, and must leave it whole and with the user's own files."""
    yield shared
    assert shared.build() == "1" and (shared.root / SITE / "mine.txt").exists()
    assert shared.set_up() == ""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the download is small")
def test_the_large_download_is_announced_before_it_starts(built):
    assert built.first_output.index("TORCH=cpu") < built.first_output.index("+ torch")


def test_a_second_run_is_silent_and_writes_nothing(built):
    def snapshot():
        return {path: path.lstat().st_mtime_ns for path in built.root.rglob("*")}

    before = snapshot()
    assert built.set_up() == "" and snapshot() == before


def test_an_extra_is_installed_when_asked_for_and_then_stays(built):
    assert not (built.root / SITE / "jupyterlab.py").exists()
    built.set_up("lab")
    built.set_up("vision")
    assert built.set_up("lab", "vision") == ""
    (built.root / SITE / "jupyterlab.py").unlink()
    assert "incomplete installation: jupyterlab-1." in built.set_up("--repair")
    assert built.build("jupyterlab") == "1"


def test_a_change_of_requirements_is_installed_and_a_failure_is_not_taken_for_done(built):
    (built.root / "settings.ini").write_text(SETTINGS.replace("torch", "torch later"))
    for _ in range(2):
        assert "run the same command again" in built.set_up(status=1)
    publish(built.home / "other", "later")
    built.set_up(PIP_INDEX_URL=(built.home / "other").as_uri())
    assert built.build("later") == "1"


@pytest.mark.parametrize(
    "lost", ["torch.py", "torch-1.dist-info/RECORD", "torch-1.dist-info/INSTALLER", "../../../bin/uv"]
)
def test_an_interrupted_install_is_finished(built, lost):
    (built.root / ".venv/setup-complete").unlink()
    (built.root / SITE / lost).unlink()
    assert "incomplete installation" in built.set_up()
    assert (built.root / SITE / lost).exists()


def test_a_missing_pip_is_restored(built):
    shutil.rmtree(built.root / SITE / "pip")
    built.set_up("--repair")


def test_a_dead_interpreter_link_is_mended_without_a_new_download(built):
    for link in (built.root / ".venv/bin").glob("python*"):
        link.unlink()
        link.symlink_to(built.root / "uninstalled/python3")
    assert "+ torch" not in built.set_up()


def test_an_environment_made_by_hand_is_kept(built):
    for stamp in (built.root / ".venv").glob("setup-*"):
        stamp.unlink()
    assert "+ torch" not in built.set_up()


def test_an_installed_torch_is_not_swapped_in_silence(built):
    assert "delete .venv first" in built.set_up("--torch", "cpu")


def test_two_set_ups_at_once_install_once(built):
    (built.root / ".venv/setup-complete").unlink()
    processes = [built.start(), built.start()]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert "".join(outputs).count(".venv is ready") == 1


def test_a_stump_is_completed_and_a_moved_project_is_rebuilt(fresh):
    (fresh.root / ".venv/bin").mkdir(parents=True)
    fresh.set_up(PATH=Path(find_uv_bin()).parent)
    assert not (fresh.root / ".venv/bin/uv").exists()
    fresh.root = fresh.root.rename(fresh.root.with_name("moved"))
    assert "Building it again" in fresh.set_up(python=fresh.root / ".venv/bin/python")
    assert fresh.build() == "1"
    assert b"moved" in subprocess.check_output([fresh.root / ".venv/bin/pip", "--version"])


def test_another_build_of_torch_replaces_an_environment_of_a_lost_python_and_is_remembered(fresh):
    (fresh.root / ".venv/lib/python3.9/site-packages").mkdir(parents=True)
    (fresh.root / ".venv/pyvenv.cfg").write_text("home = /uninstalled\n")
    for name in ["torch", "torchvision"]:
        publish(fresh.home / "small", name, version="0.9+cpu")
    fresh.set_up("--torch", (fresh.home / "small").as_uri())
    assert fresh.build() == "0.9+cpu" and not (fresh.root / ".venv/lib/python3.9").exists()
    (fresh.root / SITE / "torch.py").unlink()
    fresh.set_up("--repair", "vision")
    assert fresh.build() == fresh.build("torchvision") == "0.9+cpu"


def test_cpu_means_the_official_cpu_index(fresh):
    publish(fresh.index, "uv", {"uv-1.data/scripts/uv": '#!/bin/sh\necho "$@"'})
    assert "https://download.pytorch.org/whl/cpu torch torchvision\n" in fresh.set_up("--torch", "cpu")


def test_a_mistyped_torch_option_is_refused(fresh):
    assert "must be `cpu`" in fresh.set_up("--torch", "gpu", status=2)
    assert not (fresh.root / ".venv").exists()


def test_an_old_python_gets_as_far_as_being_turned_away(fresh):
    ast.parse(SCRIPT.read_text(), feature_version=(3, 6))
    (fresh.root / "settings.ini").write_text(SETTINGS.replace("3.11", "3.100"))
    assert "needs Python 3.100 or newer" in fresh.set_up(status=1)
    assert not (fresh.root / ".venv").exists()


def commands(folder, *arguments):
    env = {"PATH": os.environ["PATH"]}  # without the options of the make that runs this test
    command = ["make", "--dry-run", "--silent", "--file", ROOT / "Makefile", *arguments]
    return subprocess.check_output(command, cwd=folder, env=env, text=True).splitlines()


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_installs_no_extra_for_the_demo_and_passes_options_on(tmp_path, built):
    set_up, demo = commands(tmp_path, "demo", "DATASET=yeast", "OUT=my figures", "ARGS=--quick", "TORCH=cpu")
    assert set_up == '"python3" scripts/bootstrap.py --torch "cpu"'
    assert demo == '.venv/bin/partial-learning demo --dataset "yeast" --out "my figures" --quick'
    assert commands(built.root, "demo")[0].startswith('".venv/bin/python" ')


def test_make_names_only_extras_that_exist():
    settings = ConfigParser()
    settings.read(ROOT / "settings.ini", encoding="utf-8")
    named = " ".join(re.findall(r"\$\(INSTALL\) ([a-z ]+)", (ROOT / "Makefile").read_text())).split()
    assert named and {f"{extra}_requirements" for extra in named} <= set(settings["DEFAULT"])
