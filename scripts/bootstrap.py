"""Add the project and some of its extras to .venv, with uv. Does nothing if they are there."""

from __future__ import annotations  # so that a Python which is too old gets as far as being told so

import argparse
import ast
import csv
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from configparser import ConfigParser
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin/python"
SITE = VENV / f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
COMPLETE = VENV / "setup-complete"  # a digest of the requirements, if the last set-up ran to its end
EXTRAS = VENV / "setup-extras"  # all that were installed so far
LOCATION = VENV / "setup-location"  # where .venv was built: its scripts work only there
TORCH_INDEX = VENV / "setup-torch-index"  # the choice of torch, kept for repairs
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
# uv does not read pip's settings. A setting -> uv's variable for it, and what separates several values.
PIP_SETTINGS = {
    "index-url": ("UV_DEFAULT_INDEX", " "),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "constraint": ("UV_CONSTRAINT", " "),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", " "),
    "proxy": ("HTTPS_PROXY", " "),
    "timeout": ("UV_HTTP_TIMEOUT", " "),
    "default-timeout": ("UV_HTTP_TIMEOUT", " "),
}
RETRY = """Check the network and the free disk space, then run the same command again: it carries on.
If no torch was found, it has no build for this Python. Name another, as in `make setup PYTHON=python3.12`."""


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.is_file() else ""


def run(*command: str | Path, advice: str = RETRY, env: dict[str, str] | None = None) -> None:
    if subprocess.call(command, cwd=ROOT, env=env):
        sys.exit(f"\nSet-up did not finish. {advice}")


def uv(*arguments: str | Path) -> None:
    """Run uv on the package indexes that pip would use. If it is not on PATH, pip puts it in .venv."""
    listed = subprocess.check_output([PYTHON, "-m", "pip", "config", "list"], text=True)
    pip = dict(line.split("=", 1) for line in listed.splitlines())
    env = {"UV_INDEX_STRATEGY": "unsafe-best-match"}  # pip's rule: the best version on any index
    for section in ("global", "install", ":env:"):
        for name, (variable, separator) in PIP_SETTINGS.items():
            if f"{section}.{name}" in pip:
                env[variable] = separator.join(ast.literal_eval(pip[f"{section}.{name}"]).split())
    if any(name.endswith(".no-index") and pip[name].lower() in ("'1'", "'true'", "'yes'") for name in pip):
        arguments += ("--no-index",)
    program = shutil.which("uv") or VENV / "bin/uv"
    if program == VENV / "bin/uv" and not any(SITE.glob("uv-*.dist-info")):
        run(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv>=0.9")
    run(program, *arguments, env={**env, **os.environ})


def forget_damaged() -> None:
    """Remove the records of packages that lack a file, so that they are installed again."""
    for info in SITE.glob("*.dist-info"):
        files = [row[0] for row in csv.reader(read(info / "RECORD").splitlines()) if row]
        files += [f"{info.name}/RECORD", f"{info.name}/INSTALLER"]
        if not all(name.endswith(".pyc") or (SITE / name).exists() for name in files):
            print(f"Found an incomplete installation: {info.stem}.", flush=True)
            shutil.rmtree(info)


def prepare_venv() -> None:
    """Give .venv a working Python and pip, and keep the packages that can still be used."""
    if (VENV / "pyvenv.cfg").exists() and (not SITE.is_dir() or read(LOCATION) not in ("", str(VENV))):
        print(".venv was built in another place or for another Python. Building it again.", flush=True)
        for folder in ("bin", "lib"):
            shutil.rmtree(VENV / folder, ignore_errors=True)
    forget_damaged()
    if not (PYTHON.exists() and any(SITE.glob("pip-*.dist-info"))):
        for link in VENV.glob("bin/python*"):  # venv leaves a link alone, even a dead one
            link.unlink()
        advice = "On Debian and Ubuntu, this needs: sudo apt install python3-venv"
        run(sys._base_executable, "-m", "venv", VENV, advice=advice)
    LOCATION.write_text(str(VENV), encoding="utf-8")


def set_up(extras: set[str], torch: str, repair: bool) -> None:
    has_torch = any(SITE.glob("torch-*.dist-info"))
    if torch and has_torch and not read(TORCH_INDEX):
        print("PyTorch is installed already and stays. To change its build, delete .venv first.")
    inputs = [read(ROOT / name) for name in ("settings.ini", "setup.py", "pyproject.toml")]
    digest = hashlib.sha256(repr([*inputs, SITE]).encode()).hexdigest()
    installed = set(read(EXTRAS).split())
    if PYTHON.exists() and read(COMPLETE) == digest and installed >= extras and not repair:
        return
    COMPLETE.unlink(missing_ok=True)
    prepare_venv()
    if not any(SITE.glob("torch-*.dist-info")):
        if torch:
            TORCH_INDEX.write_text(CPU_INDEX if torch == "cpu" else torch, encoding="utf-8")
        if sys.platform == "linux" and not read(TORCH_INDEX):
            print("Set-up will download about 3 GB, mostly PyTorch's support for NVIDIA GPUs.")
            print("For a tenth of that, press Ctrl-C and add TORCH=cpu to the command.", flush=True)
    install = ["pip", "install", "--python", PYTHON]
    if sys.dont_write_bytecode:  # or Python would compile torch anew at every import
        install.append("--compile-bytecode")
    if read(TORCH_INDEX):  # the two builds must match; what they need comes from the usual index
        uv(*install, "--no-deps", "--default-index", read(TORCH_INDEX), "torch", "torchvision")
    extras = sorted(extras | installed)
    uv(*install, "--reinstall-package", "partial-learning", "--editable", f".[{','.join(extras)}]")
    EXTRAS.write_text(" ".join(extras), encoding="utf-8")
    COMPLETE.write_text(digest, encoding="utf-8")
    print(".venv is ready.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extras", nargs="*", help="as named in settings.ini")
    parser.add_argument("--torch", default="", help="`cpu` for the small build of PyTorch, or an index URL")
    parser.add_argument("--repair", action="store_true", help="check every file, even after a full set-up")
    options = parser.parse_args()
    if options.torch not in ("", "cpu") and "://" not in options.torch:
        parser.error(f"TORCH must be `cpu` or the URL of a package index, not {options.torch!r}")
    settings = ConfigParser()
    settings.read(ROOT / "settings.ini", encoding="utf-8")
    minimum = settings["DEFAULT"]["min_python"]
    if sys.version_info < tuple(map(int, minimum.split("."))):
        sys.exit(
            f"This project needs Python {minimum} or newer, and {sys.executable} is Python "
            f"{sys.version.split()[0]}.\nInstall a newer one from https://www.python.org/downloads/ "
            "and name it, as in `make setup PYTHON=python3.12`."
        )
    with open(__file__) as lock:  # `make lab` and `make demo` may be started side by side
        with suppress(OSError):  # some network drives have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        set_up(set(options.extras), options.torch, options.repair)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nSet-up was interrupted. Run it again and it carries on.")
