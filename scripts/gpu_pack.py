"""Pack the GPU job into one file: the code, the data and the small libraries that a GPU machine lacks."""

import argparse
import tempfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from bench import MANY_LABELS, SETS

from partial_learning._utils.atomic import replacing
from partial_learning.datasets import _downloads, _images, _registry

ROOT = Path(__file__).parents[1]
LIBRARIES = ("liac-arff", "platformdirs", "pulearn", "six")  # pure Python, so they import anywhere
Files = Iterator[tuple[Path, str]]  # each with its name in the job


def code() -> Files:
    yield ROOT / "scripts" / "gpu_job.py", "__main__.py"
    yield ROOT / "pyproject.toml", "pyproject.toml"
    for folder in ("partial_learning", "scripts", "tests"):
        for path in sorted((ROOT / folder).rglob("*")):
            yield path, path.relative_to(ROOT).as_posix()
    for library in LIBRARIES:
        for file in distribution(library).files or ():
            if ".." not in file.parts:
                yield Path(file.locate()), file.as_posix()


def data(scratch: Path) -> Files:
    for name in (*SETS, MANY_LABELS):
        files = _registry.FILES[name]
        yield from zip(_downloads.fetch(*files), (f"data/{file.name}" for file in files), strict=True)
    if jpeg := _downloads.find_provided(_images.CIFAR_JPEG):
        yield jpeg, f"data/{_images.CIFAR_JPEG}"
    else:
        np.savez(scratch / "cifar10.npz", **_images.original_cifar10())
        yield scratch / "cifar10.npz", f"data/{_images.CIFAR}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "gpu-job.pyz")
    out = parser.parse_args().out
    with (
        tempfile.TemporaryDirectory() as scratch,
        replacing(out) as stream,
        ZipFile(stream, "w", ZIP_DEFLATED, strict_timestamps=False) as job,
    ):
        for path, name in (*code(), *data(Path(scratch))):
            if path.is_file() and "__pycache__" not in path.parts:
                job.write(path, name)
    print(f"Wrote {out.name}, {out.stat().st_size / 2**20:.0f} MiB. There, run: python3 {out.name} --help")


if __name__ == "__main__":
    main()
