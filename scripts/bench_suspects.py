"""Measure how many of the first 100 suspects are real errors, for AutoLearner and for cleanlab.

It needs the `bench` extra, and writes nbs/guides/suspects.csv for the page "Your own data". Both methods see
the same annotation, and rank the same entries: those that the setting leaves open to doubt, outside the
verified rows. Finished runs are kept in results/. Delete that folder to measure everything again.
"""

import argparse
import sys
import time
from functools import cache
from importlib.metadata import version
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from partial_learning import AutoLearner, Dataset, add_candidates, hide_positives, load_dataset
from partial_learning._utils.atomic import write_atomically
from partial_learning._utils.extras import require
from partial_learning.experiments._defaults_plan import annotate
from partial_learning.experiments._runner import Result, Run, Store, Sweep

ROOT = Path(__file__).parents[1]
TOP, SEEDS = 100, (0, 1, 2)
SETTINGS = {
    "10% kept": "missing",
    "80% kept": "missing",
    "high noise, 100 verified": "candidates",
    "5% false candidates": "candidates",
    "real, 100 verified": "candidates",
    "real": "candidates",
}
CASES = [
    *product(("scene", "yeast", "enron"), list(SETTINGS)[:4]),
    *product(["mirflickr"], list(SETTINGS)[4:]),
]
GRID = [0.01 * 4.0**step for step in range(-4, 5)]


def annotated(name: str, annotator: str, seed: int) -> tuple[Dataset, np.ndarray, np.ndarray]:
    """The training rows, their annotation, and which of them are verified."""
    train, _ = load_dataset(name).split(test_size=0.2, random_state=seed)
    if annotator == "80% kept":
        given = {"S": hide_positives(train.Y, 0.8, seed)}
    elif annotator == "5% false candidates":
        given = {"S": add_candidates(train.Y, 0.05, seed)}
    elif annotator == "real":
        given = {"S": train.S}
    else:
        given = annotate(train, SETTINGS[annotator], seed)
    return train, given["S"], given.get("verified", np.zeros(len(train), bool))


def out_of_sample(X, S: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    """Five-fold probabilities of one logistic regression per label, and the C with the least log loss."""
    X = (MaxAbsScaler() if sparse.issparse(X) else StandardScaler()).fit_transform(X)
    splits = KFold(5, shuffle=True, random_state=seed).split(S)
    folds = [(X[seen], S[seen], X[held], held) for seen, held in splits]
    models = [[LogisticRegression(max_iter=500, warm_start=True) for _ in S.T] for _ in folds]

    @cache
    def probabilities(at: int) -> np.ndarray:
        found = np.empty(S.shape)
        for (X_seen, S_seen, X_held, held), row in zip(folds, models, strict=True):
            for j, (s, model) in enumerate(zip(S_seen.T, row, strict=True)):
                if s.min() == s.max():
                    found[held, j] = (s.sum() + 0.5) / (len(s) + 1)
                else:
                    model.C = GRID[at]
                    found[held, j] = model.fit(X_seen, s).predict_proba(X_held)[:, 1]
        return found

    def loss(at: int) -> float:
        p = probabilities(at).clip(1e-9, 1 - 1e-9)
        return -(special.xlogy(S, p) + special.xlogy(1 - S, 1 - p)).mean()

    at = len(GRID) // 2  # walk downhill from the middle of the grid
    for step in (1, -1):
        while 0 <= at + step < len(GRID) and loss(at + step) < loss(at):
            at += step
    return probabilities(at), GRID[at]


def by_auto(name: str, annotator: str, seed: int) -> Result:
    train, S, verified = annotated(name, annotator, seed)
    started = time.thread_time()
    found = AutoLearner(SETTINGS[annotator], random_state=seed).fit(train.X, S, verified).suspects(TOP)
    wrong = (S != train.Y)[found["row"], found["label"].astype(int)]
    return Result({"AutoLearner": wrong.mean()}, time.thread_time() - started, "CPU")


def by_cleanlab(name: str, annotator: str, seed: int) -> Result:
    rank = require("cleanlab.multilabel_classification.rank", "bench")
    train, S, verified = annotated(name, annotator, seed)
    started = time.thread_time()
    probabilities, C = out_of_sample(train.X, S, seed)
    admissible = (S == (SETTINGS[annotator] == "candidates")) & ~verified[:, None]
    wrong, labels = (S != train.Y)[admissible], [np.flatnonzero(row).tolist() for row in S]
    precision = {"chance": wrong.mean()}
    for method, adjust in (("cleanlab", False), ("cleanlab, adjusted", True)):
        quality = rank.get_label_quality_scores_per_class(labels, probabilities, adjust_pred_probs=adjust)
        precision[method] = wrong[np.argsort(quality[admissible], kind="stable")[:TOP]].mean()
    return Result(precision, time.thread_time() - started, "CPU", {"C": C})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=ROOT / "results", help="where to keep finished runs")
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count(only_physical_cores=True))
    arguments = parser.parse_args()
    require("cleanlab", "bench")
    runs = [
        Run(name, annotator, method, seed, job, {"name": name, "annotator": annotator})
        for (name, annotator), seed in product(CASES, SEEDS)
        for method, job in (("AutoLearner", by_auto), ("cleanlab", by_cleanlab))
    ]
    sweep = Sweep(runs, Store(arguments.runs), print)
    sweep.execute(arguments.jobs)
    if sweep.failed or sweep.not_run:
        sys.exit("Some runs did not finish, so the table was left as it was.")
    table = pd.DataFrame(
        {"dataset": run.dataset, "annotator": run.setting, "method": method, "seed": run.seed}
        | {"precision": round(precision, 4), "C": result.chosen.get("C"), "cleanlab": version("cleanlab")}
        for run in runs
        for result in [sweep.results[run.key]]
        for method, precision in result.metrics.items()
    )
    write_atomically(ROOT / "nbs" / "guides" / "suspects.csv", table.to_csv(index=False, lineterminator="\n"))


if __name__ == "__main__":
    main()
