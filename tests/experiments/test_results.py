"""The README's figures are those of the committed results, and the code still gives those results."""

from pathlib import Path

import pandas as pd
import pytest

from partial_learning import load_results
from partial_learning._cli.demo import METHODS, annotate, run_method

ROOT = Path(__file__).parents[2]
RESULTS = pd.read_csv(ROOT / "nbs" / "guides" / "results.csv")
METRIC = {"missing": "f1", "candidates": "average_precision"}


@pytest.mark.parametrize("setting", METHODS)
def test_the_readme_repeats_the_results(setting):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    means = RESULTS[RESULTS["setting"] == setting].pivot_table(
        METRIC[setting], "method", "dataset", sort=False
    )
    assert f"| {' | '.join(means.columns)} |" in readme
    for method, row in means.iterrows():
        assert f"| {method} | {' | '.join(f'{value:.2f}' for value in row)} |" in readme


@pytest.mark.parametrize(
    "name", ["yeast", *(pytest.param(name, marks=pytest.mark.full) for name in ("scene", "medical", "enron"))]
)
@pytest.mark.parametrize(("setting", "method"), [("missing", "PAPG"), ("candidates", "PML-MD")])
def test_the_defaults_still_reach_the_committed_results(name, setting, method, real_dataset):
    train, test = real_dataset(name).split(test_size=0.2, random_state=0)
    result = run_method(METHODS[setting][method], train, test, annotate(train, setting, 0), random_state=0)
    committed = RESULTS.query("dataset == @name and method == @method and seed == 0")[METRIC[setting]].item()
    assert result.metrics[METRIC[setting]] > committed - 0.04  # rounding on another machine can tip a choice


@pytest.mark.parametrize(
    "method", ["Negative mode", "Negative mode, chosen threshold", "PAPG", "AutoLearner"]
)
def test_the_readme_repeats_the_experiments(method):
    means = []
    for name in ("cifar10", "photos", "docred"):
        runs = load_results(name).query("method == @method and setting == '10% kept' and metric == 'f1'")
        means.append(runs.groupby("dataset", sort=False)["value"].mean().iloc[0])
    row = f"| {method} | {' | '.join(f'{mean:.2f}' for mean in means)} |"
    assert row in (ROOT / "README.md").read_text(encoding="utf-8")
