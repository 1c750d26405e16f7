"""Run parts of the GPU job. Each needs no other, takes a few minutes, and leaves one archive, PART.zip.

This is the entry point of gpu-job.pyz. It installs nothing, and writes only to --out and a temporary folder.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

# In order of worth. The commands of one part run side by side, each given --device and --out.
PARTS = {
    "tests": [["gpu_tests.py"]],
    "recordings": [["record.py", step] for step in ("papg", "papg-cnn", "pmlmd")],
    **{f"cifar10-{seed}": [["gpu_cifar10.py", str(seed)]] for seed in range(3)},
    **{f"bench-{part}": [["bench.py", part]] for part in ("epochs", "fits", "growth")},
}
NAME_THE_GPU = "import torch; print(torch.cuda.get_device_name() if torch.cuda.is_available() else '')"


def environment(root: Path) -> dict[str, str]:
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(root), os.environ.get("PYTHONPATH")])),
        "PYTHONUNBUFFERED": "1",
        "PARTIAL_LEARNING_DATA": str(root / "data"),
        "PARTIAL_LEARNING_CACHE": str(root / "cache"),
        "HF_HUB_OFFLINE": "1",
        "MPLBACKEND": "Agg",
        "OMP_NUM_THREADS": "1",
    }


def run_script(root: Path, arguments: list[str], log: list[str]) -> bool:
    """Whether the script succeeded. Its output is shown as it comes, in case the job is cut short."""
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=root / "scripts",
        env=environment(root),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            log.append(line)
    return process.returncode == 0


def run_part(part: str, root: Path, out: Path, gpu: str) -> bool:
    """Run a part on this GPU, or shrunk on the CPU if it has no name. A failure leaves an archive too."""
    folder, log, started = root / "made" / part, list[str](), time.monotonic()
    folder.mkdir(parents=True)
    target = folder / "speed.csv" if part.startswith("bench") else folder
    options = ["--out", str(target), *(["--device", "cuda"] if gpu else ["--device", "cpu", "--quick"])]
    with ThreadPoolExecutor() as pool:
        succeeded = all(list(pool.map(lambda call: run_script(root, call + options, log), PARTS[part])))
    manifest = {
        "part": part,
        "succeeded": succeeded,
        "gpu": gpu,
        "python": platform.python_version(),
        "date": datetime.now(UTC).date().isoformat(),
        "seconds": round(time.monotonic() - started),
    }
    with ZipFile(out / f"{part}.zip", "w", ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps(manifest, indent=1))
        archive.writestr("log.txt", "".join(log))
        for path in sorted(folder.iterdir()):
            archive.write(path, path.name)
    print(f"{part} {'succeeded' if succeeded else 'FAILED'} after {manifest['seconds']} s", flush=True)
    return succeeded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--out", type=Path, default=Path("gpu-results"), help="the folder for the archives")
    parser.add_argument("--rehearse", action="store_true", help="run shrunk on the CPU, to check the job")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    gpu = ""
    if not arguments.rehearse:
        probe = subprocess.run(
            [sys.executable, "-c", NAME_THE_GPU], stdout=subprocess.PIPE, text=True, check=False
        )
        if not (gpu := probe.stdout.strip()):
            sys.exit(f"{sys.executable} has no PyTorch that finds a CUDA GPU. --rehearse runs without one.")
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as root, ZipFile(Path(__file__).parent) as job:
        job.extractall(root)
        parts = dict.fromkeys(arguments.parts or PARTS)
        failed = [part for part in parts if not run_part(part, Path(root), arguments.out, gpu)]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}. Each archive holds its log.")


if __name__ == "__main__":
    main()
