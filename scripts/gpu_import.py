"""Take the archives of the GPU job into the recordings, the tables and the README's line on devices."""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
from bench import TABLE as SPEED
from bench import merged
from record import FOLDER as RECORDED

from partial_learning import History, load_results
from partial_learning._utils.atomic import replacing, write_atomically

ROOT = Path(__file__).parents[1]
README, JOBS = ROOT / "README.md", ROOT / "nbs" / "guides" / "gpu.csv"
CIFAR = ROOT / "partial_learning" / "measured" / "cifar10-gpu.csv"


def read_manifest(path: Path) -> dict[str, Any]:
    """What an archive says of itself. It is refused unless it is a whole run on a GPU."""
    try:
        with ZipFile(path) as archive:
            if archive.testzip():
                raise BadZipFile("a file in it is damaged")
            manifest: dict[str, Any] = json.loads(archive.read("manifest.json"))
    except (OSError, BadZipFile, KeyError) as error:
        sys.exit(f"{path} is not an archive of the GPU job ({error}). Nothing was taken in.")
    if not manifest["succeeded"]:
        sys.exit(f"{path} is from a part that failed; its log.txt says why. Nothing was taken in.")
    if not manifest["gpu"]:
        sys.exit(f"{path} is from a rehearsal on a CPU. Nothing was taken in.")
    return manifest


def write(table: pd.DataFrame, path: Path) -> None:
    write_atomically(path, table.to_csv(index=False, lineterminator="\n"))


def replace_rows(path: Path, new: pd.DataFrame, key: str) -> None:
    old = pd.read_csv(path, dtype=str, keep_default_na=False)
    kept = old[~old[key].isin(new[key].astype(str))]
    write(pd.concat([kept, new.astype(str)]).fillna(""), path)


def take_in(archive: ZipFile, manifest: dict[str, Any]) -> None:
    job = {name: manifest[name] for name in ("part", "gpu", "python", "date", "seconds")}
    for name in archive.namelist():
        if re.fullmatch(r"\w+-\d\d\.npz", name):
            with replacing(RECORDED / name) as stream:
                stream.write(archive.read(name))
        elif name == "speed.csv":
            write(merged(pd.read_csv(SPEED), pd.read_csv(archive.open(name))), SPEED)
        elif name == "results.csv":
            replace_rows(CIFAR, pd.read_csv(archive.open(name), dtype=str, keep_default_na=False), "seed")
        elif name == "tests.json":
            job["note"] = "{passed} tests pass with torch {torch}".format(**json.loads(archive.read(name)))
    replace_rows(JOBS, pd.DataFrame([job]), "part")


def devices_line() -> str:
    """The README's statement of what a GPU has done, from the files that it made."""
    recordings = [History.load(path).provenance["device"] for path in RECORDED.glob("*.npz")]
    jobs, recorded = pd.read_csv(JOBS), sum("CUDA" in device for device in recordings)
    if jobs.empty and not recorded:
        return "All shipped results and recordings come from a CPU. The CUDA code has not been run on a GPU."
    done = {
        "the CUDA tests": "tests" in set(jobs["part"]),
        f"{recorded} of the {len(recordings)} recordings": recorded,
        "the full network on CIFAR-10": len(load_results(CIFAR)),
        "a benchmark": "cuda" in set(pd.read_csv(SPEED)["device"]),
    }
    gpus = {*jobs["gpu"], *(device.removesuffix(" (CUDA)") for device in recordings if "CUDA" in device)}
    work = ", ".join(name for name, is_done in done.items() if is_done)
    return f"Run on a GPU ({', '.join(sorted(gpus))}): {work}. All else comes from a CPU."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", nargs="*", type=Path, help="without any, only the README is updated")
    manifests = {path: read_manifest(path) for path in parser.parse_args().archives}
    for path, manifest in manifests.items():
        with ZipFile(path) as archive:
            take_in(archive, manifest)
        print(f"Took in {manifest['part']}, from {manifest['gpu']}")
    text = README.read_text(encoding="utf-8")
    write_atomically(README, re.sub(r"(?m)(?<=^- \*\*Devices\.\*\* ).*", lambda _: devices_line(), text))


if __name__ == "__main__":
    main()
