"""Measure the tables that are committed, through the shared runner.

`defaults` is the main methods and their baselines with default arguments, by the protocol of the demo, for
the page nbs/guides/results.ipynb. The other names are the shipped experiments, at `cpu` scale.
Finished runs are kept in results/. Delete that folder after changing the code, to measure everything again.
"""

import argparse
import platform
import sys
import time
from itertools import product
from pathlib import Path

import joblib
import pandas as pd
import torch

from partial_learning import load_dataset, load_results, reproduce
from partial_learning._cli.demo import METHODS, annotate, run_method
from partial_learning._core.estimator import Estimator
from partial_learning._utils.atomic import write_atomically
from partial_learning.experiments._reproduce import _EXPERIMENTS
from partial_learning.experiments._runner import Result, Run, Store, Sweep

ROOT = Path(__file__).parents[1]
MEASURED = ROOT / "partial_learning" / "measured"
DATASETS, SEEDS = ("scene", "yeast", "medical", "enron"), (0, 1, 2)


def fit_default(name: str, setting: str, template: Estimator, seed: int) -> Result:
    train, test = load_dataset(name).split(test_size=0.2, random_state=seed)
    started = time.thread_time()  # a run has one thread, whose clock ignores other work on the machine
    done = run_method(template, train, test, annotate(train, setting, seed), random_state=seed, device="cpu")
    device = f"{done.model.history_.provenance['device']}, {platform.system()}"
    return Result(done.metrics, time.thread_time() - started, device)


def defaults(folder: Path) -> pd.DataFrame | None:
    runs = [
        Run(
            name, setting, method, seed, fit_default, {"name": name, "setting": setting, "template": template}
        )
        for name, seed, setting in product(DATASETS, SEEDS, METHODS)
        for method, template in METHODS[setting].items()
    ]
    sweep = Sweep(runs, Store(folder), print)
    sweep.execute(joblib.cpu_count(only_physical_cores=True))
    if sweep.failed:
        return None
    return pd.DataFrame(
        {"dataset": run.dataset, "setting": run.setting, "method": run.method, "seed": run.seed}
        | (result := sweep.results[run.key]).metrics
        | {"seconds": result.seconds, "device": result.device, "threads": 1, "torch": torch.__version__}
        for run in runs
    ).round(4)


def experiment(name: str, folder: Path) -> pd.DataFrame | None:
    results = reproduce(name, "cpu", folder, device="cpu")
    if results.attrs["failed"]:
        return None
    before = load_results(name) if (MEASURED / f"{name}.csv").exists() else results
    if absent := set(before["dataset"]) - set(results["dataset"]):
        sys.exit(f"The lesson needs {sorted(absent)}, which you lack. Your own results are in {folder}.")
    return results


def main() -> None:
    names = ["defaults", *_EXPERIMENTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--runs", type=Path, default=ROOT / "results", help="where to keep finished runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"unknown table {', '.join(unknown)}; choose from {', '.join(names)}")

    incomplete = []
    for name in arguments.names or names:
        if name == "defaults":
            table, path = defaults(arguments.runs), ROOT / "nbs" / "guides" / "results.csv"
        else:
            table, path = experiment(name, arguments.runs), MEASURED / f"{name}.csv"
        if table is None:
            incomplete.append(name)
        else:
            write_atomically(path, table.to_csv(index=False, lineterminator="\n"))
    if incomplete:
        sys.exit(f"Some runs did not finish, so these tables were left as they were: {', '.join(incomplete)}")


if __name__ == "__main__":
    main()
