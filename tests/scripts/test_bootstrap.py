"""The set-up script, on a tiny project whose requirements are empty wheels in a local folder."""

import ast
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows takes the plain pip route")

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "scripts/bootstrap.py"
SITE = f".venv/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
SETTINGS = "[DEFAULT]\nmin_python = 3.11\nrequirements = torch torchvision\n"
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = r"""
import os, zipfile

def wheel(folder, name, source="", requires=()):
    info = f"{name}-1.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\nProvides-Extra: dev\n"
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {r}\n" for r in requires),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    os.makedirs(folder, exist_ok=True)
    with zipfile.ZipFile(f"{folder}/{name}-1-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{name}-1-py3-none-any.whl"

def build_editable(folder, *args, **kwargs):
    return wheel(folder, "tiny", requires=open("settings.ini").read().split("requirements =")[1].split())
"""
backend = {}
exec(BACKEND, backend)  # noqa: S102


class Project:
    def __init__(self, root):
        self.root = root
        (root / "scripts").mkdir(parents=True)
        shutil.copy(SCRIPT, root / "scripts")
        shutil.copy(ROOT / "Makefile", root)
        for name, text in {
            "settings.ini": SETTINGS,
            "pyproject.toml": PYPROJECT,
            "backend.py": BACKEND,
        }.items():
            (root / name).write_text(text)
        for name in ["torch", "torchvision"]:
            backend["wheel"](root.parent / "wheels", name, "BUILD = 'default'")

    def start(self, *options, python=sys.executable, **changes):
        env = {key: value for key, value in os.environ.items() if not key.startswith("PIP_")}
        env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1"}
        env |= {"PIP_FIND_LINKS": (self.root.parent / "wheels").as_uri()} | changes
        command = [python, self.root / "scripts/bootstrap.py", *options]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def set_up(self, *options, status=0, **changes):
        process = self.start(*options, **changes)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def evaluate(self, expression="torch.BUILD"):
        code = f"import pip, tiny, torch, torchvision; print({expression})"
        return subprocess.check_output([self.root / ".venv/bin/python", "-c", code], text=True).strip()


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
    assert shared.evaluate() == "default" and (shared.root / SITE / "mine.txt").exists()
    assert shared.set_up() == ""


def test_the_download_is_announced_before_it_starts(built):
    assert built.first_output.index("Set-up will download") < built.first_output.index("Obtaining")


def test_a_second_run_is_silent_and_writes_nothing(built):
    def snapshot():
        return {path: path.lstat().st_mtime_ns for path in built.root.rglob("*")}

    before = snapshot()
    assert built.set_up() == "" and snapshot() == before


def test_a_change_of_requirements_is_installed_and_a_failure_is_not_taken_for_done(built):
    (built.root / "settings.ini").write_text(SETTINGS.replace("torchvision", "torchvision later"))
    for _ in range(2):
        assert "run the same command again" in built.set_up(status=1)
    backend["wheel"](built.root.parent / "wheels", "later")
    assert "PyTorch is there already" in built.set_up()
    assert built.evaluate("__import__('later').__name__") == "later"


@pytest.mark.parametrize("lost", ["torch.py", "torch-1.dist-info/RECORD", "torch-1.dist-info/INSTALLER"])
def test_an_interrupted_install_is_finished(built, lost):
    (built.root / ".venv/setup-complete").unlink()
    (built.root / SITE / lost).unlink()
    (built.root / SITE / "~orch").mkdir()
    assert "incomplete installation: torch-1." in built.set_up()
    assert (built.root / SITE / lost).exists() and not (built.root / SITE / "~orch").exists()


def test_repair_finds_damage_in_a_finished_set_up(built):
    (built.root / SITE / "torch.py").unlink()
    assert "incomplete installation: torch-1." in built.set_up("--repair")


def test_a_missing_pip_is_restored(built):
    shutil.rmtree(built.root / SITE / "pip")
    built.set_up()
    assert (built.root / SITE / "pip/__main__.py").exists()


def test_a_dead_interpreter_link_is_mended_without_a_new_download(built):
    for link in (built.root / ".venv/bin").glob("python*"):
        link.unlink()
        link.symlink_to(built.root / "uninstalled/python3")
    output = built.set_up()
    assert "Repairing .venv" in output and "Requirement already satisfied: torch" in output


def test_an_environment_made_by_hand_is_kept(built):
    for stamp in (built.root / ".venv").glob("setup-*"):
        stamp.unlink()
    assert "Requirement already satisfied: torch" in built.set_up()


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
    fresh.set_up()
    fresh.root = fresh.root.rename(fresh.root.with_name("moved"))
    assert "Building it again" in fresh.set_up()
    assert fresh.evaluate() == "default"
    assert b"moved" in subprocess.check_output([fresh.root / ".venv/bin/pip", "--version"])


def test_another_build_of_torch_replaces_an_environment_of_a_lost_python_and_is_remembered(fresh, tmp_path):
    (fresh.root / ".venv/lib/python3.9/site-packages").mkdir(parents=True)
    (fresh.root / ".venv/pyvenv.cfg").write_text("home = /uninstalled\n")
    index = tmp_path / "index"
    for name in ["torch", "torchvision"]:
        wheel = backend["wheel"](index / name, name, "BUILD = 'small'")
        (index / name / "index.html").write_text(f'<!DOCTYPE html><a href="{wheel}">{wheel}</a>')
    indexes = {"PIP_NO_INDEX": "0", "PIP_FIND_LINKS": "", "PIP_INDEX_URL": (tmp_path / "wheels").as_uri()}
    fresh.set_up("--torch", index.as_uri(), **indexes)
    assert fresh.evaluate() == "small" and not (fresh.root / ".venv/lib/python3.9").exists()
    (fresh.root / SITE / "torch.py").unlink()
    fresh.set_up("--repair", **indexes)
    assert fresh.evaluate() == "small"


def test_cpu_means_the_official_cpu_index(tmp_path, monkeypatch, capsys):
    spec = importlib.util.spec_from_file_location("bootstrap", SCRIPT)
    script, commands = importlib.util.module_from_spec(spec), []
    spec.loader.exec_module(script)
    monkeypatch.setattr(script, "TORCH_INDEX", str(tmp_path / "choice"))
    monkeypatch.setattr(script, "run", lambda command, advice: commands.append(" ".join(command)))
    monkeypatch.setattr(sys, "platform", "linux")
    script.install(str(tmp_path), "")
    assert "TORCH=cpu" in capsys.readouterr().out and len(commands) == 1
    script.install(str(tmp_path), "cpu")
    assert "450 MB" in capsys.readouterr().out
    assert commands[1].endswith("--index-url https://download.pytorch.org/whl/cpu torch torchvision")


def test_a_mistyped_torch_option_is_refused(fresh):
    assert "must be `cpu`" in fresh.set_up("--torch", "gpu", status=2)
    assert not (fresh.root / ".venv").exists()


def test_the_version_is_checked_before_anything_is_made(fresh):
    (fresh.root / "settings.ini").write_text(SETTINGS.replace("3.11", "3.100"))
    assert "needs Python 3.100 or newer" in fresh.set_up(status=1)
    assert not (fresh.root / ".venv").exists()


def test_the_script_has_no_new_syntax():
    nodes = ast.walk(ast.parse(SCRIPT.read_text(), feature_version=(3, 4)))
    assert not any(isinstance(node, ast.JoinedStr | ast.Starred | ast.AnnAssign) for node in nodes)


@pytest.mark.parametrize("version", ["2.7", "3.6", "3.10"])
def test_an_old_python_is_turned_away_but_may_use_a_finished_set_up(fresh, built, version):
    found = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    if not found:
        pytest.skip(f"pyenv has no Python {version}")
    output = fresh.set_up(python=found[0], status=1)
    assert "needs Python 3.11 or newer" in output and f"is Python {version}." in output
    assert not (fresh.root / ".venv").exists()
    assert built.set_up(python=found[0]) == ""


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_sets_up_first_and_passes_options_on(fresh):
    command = [
        "make",
        "--dry-run",
        "--silent",
        "demo",
        "DATASET=yeast",
        "OUT=my figures",
        "ARGS=--quick",
        "TORCH=cpu",
    ]
    env = {"PATH": os.environ["PATH"]}  # without the options of the make that runs this test
    set_up, demo = subprocess.check_output(command, cwd=fresh.root, env=env, text=True).splitlines()
    assert set_up == 'python3 scripts/bootstrap.py --torch "cpu"'
    assert demo == '.venv/bin/partial-learning demo --dataset "yeast" --out "my figures" --quick'
