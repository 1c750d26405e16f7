"""Run the library's tests with the oldest versions that settings.ini allows, and on the newest Python.

Each gets an environment in .tools/, which uv builds. Arguments that are not listed here go to pytest.
"""

import argparse
import os
import shutil
import subprocess
import sys
from configparser import ConfigParser
from importlib.metadata import distributions
from pathlib import Path

from bootstrap import ROOT, uv

EXTRAS = ("vision", "text")
TOOLS = ("pytest", "pytest-xdist", "hypothesis", "nbformat", "nbclient", "ipykernel")
TESTS = ["tests/core", "tests/lessons", "tests/reading"]
TESTS += [f"tests/test_{name}.py" for name in ("history", "plots", "saving", "vision")]
NEED_OTHER_LIBRARIES = ["tests/lessons/test_significance.py"]
# This test's own trick needs a newer torch: 2.5 cannot make a tensor subclass while operators are counted.
NOT_ON_OLDEST = ["tests/lessons/test_documents.py::test_the_work_and_the_waits_of_a_step"]


def installed_pythons() -> dict[tuple[int, ...], str]:
    """The interpreters on the path, and pyenv's, by version."""
    paths = [shutil.which(f"python3.{minor}") for minor in range(11, 30)]
    if shutil.which("pyenv"):
        folder = subprocess.run(["pyenv", "root"], capture_output=True, text=True, check=False).stdout.strip()
        paths += map(str, Path(folder).glob("versions/3.*[0-9]/bin/python3"))
    found = {}
    for path in filter(None, paths):
        ask = [path, "-c", "import sys; print(*sys.version_info[:3])"]
        if not (answer := subprocess.run(ask, capture_output=True, text=True, check=False)).returncode:
            found[tuple(map(int, answer.stdout.split()))] = path
    return found


def choose_python(which: str, minimum: str) -> list[str]:
    """The options that tell uv which interpreter to take. It downloads one that is not installed."""
    oldest, found = tuple(map(int, minimum.split("."))), installed_pythons()
    fitting = [v for v in found if (v[:2] == oldest if which == "oldest" else v[:2] > oldest)]
    if fitting:
        return ["--python", found[max(fitting)]]
    return ["--managed-python", "--python", minimum if which == "oldest" else f">{minimum},!={minimum}.*"]


def build(which: str, torch: str) -> Path:
    """Make the environment afresh, and return its Python."""
    parser = ConfigParser()
    parser.read(ROOT / "settings.ini", encoding="utf-8")
    settings, folder = parser["DEFAULT"], ROOT / ".tools" / f"{which}-versions"
    uv("venv", "--clear", "--no-project", *choose_python(which, settings["min_python"]), folder)
    install = ["pip", "install", "--python", str(folder), *(["--torch-backend", "cpu"] * (torch == "cpu"))]
    wanted = " ".join(settings[key] for key in ("requirements", *(f"{e}_requirements" for e in EXTRAS)))
    uv(*install, "--resolution", "lowest-direct" if which == "oldest" else "highest", *wanted.split())
    installed = distributions(path=list(map(str, folder.glob("lib/*/site-packages"))))
    frozen = "\n".join(f"{package.name}=={package.version}" for package in installed)
    (folder / "versions.txt").write_text(frozen, encoding="utf-8")  # the tools must not upgrade anything
    uv(*install, "--constraints", folder / "versions.txt", *TOOLS)
    return folder / "bin/python"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", choices=["oldest", "newest"])
    parser.add_argument("--torch", default="", help="`cpu` for the small build of PyTorch")
    options, rest = parser.parse_known_args()
    files, failed = [*TESTS, *(f"--ignore={path}" for path in NEED_OTHER_LIBRARIES)], []
    for which in [options.only] if options.only else ["oldest", "newest"]:
        pytest = [build(which, options.torch), "-m", "pytest", "-n", "auto", "--maxprocesses", "4"]
        pytest += [f"--deselect={test}" for test in NOT_ON_OLDEST if which == "oldest"]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        if subprocess.run([*pytest, *files, *rest], cwd=ROOT, env=environment, check=False).returncode:
            failed.append(which)
    if failed:
        sys.exit(f"Tests failed with the {' and the '.join(failed)} versions.")


if __name__ == "__main__":
    main()
