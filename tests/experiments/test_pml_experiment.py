"""The candidate-set experiment and AutoLearner's ablation: their protocol, and their committed results."""

import json

import numpy as np
import pytest
from scipy.io import savemat
from toy import X, Y

from partial_learning import PMLMD, Dataset, add_candidates, load_results, reproduce
from partial_learning._cli.parser import main
from partial_learning.experiments import _reproduce
from partial_learning.experiments._pml_plan import METHODS, METRICS, CandidateTask, fit_candidates
from partial_learning.experiments._tasks import Request
from partial_learning.tables import load_published

NOT_AT_HAND = {"image", "mediamill", "music_emotion"}


def titles(runs):
    return sorted((r.dataset, r.setting, r.method, r.seed) for r in runs if r.dataset not in NOT_AT_HAND)


@pytest.mark.parametrize("name", ["pml", "auto"])
def test_the_committed_results_cover_the_plan(name):
    repeats = _reproduce._EXPERIMENTS[name].repeats
    measured = load_results(name).query("metric == 'average_precision'").itertuples()
    assert titles(measured) == titles(_reproduce._plan(name, Request("cpu", range(repeats)), []))


def test_the_committed_results_cover_the_paper():
    results, published = load_results("pml"), load_published("pml")
    assert set(published["method"]) <= set(results["method"].str.removeprefix("after "))
    assert set(published["dataset"]) - set(results["dataset"]) == NOT_AT_HAND
    assert set(published["metric"]) == set(METRICS)
    assert results.query("metric in @METRICS")["value"].between(0, 1).all()


def test_the_papers_scale_has_a_sound_plan():
    runs = _reproduce._plan("pml", Request("paper", range(5)), [])
    assert len({str(run) for run in runs}) == len(runs) and json.dumps([run.settings for run in runs])
    assert not any(run.arguments["task"].components for run in runs)


def test_every_method_meets_the_same_problem_and_no_hidden_label(monkeypatch):
    seen, data = [], Dataset("toy", X, Y, list("abcd"))
    monkeypatch.setattr(CandidateTask, "_whole", lambda self: data)
    for kind in {type(estimator) for estimator in METHODS.values()}:

        def record(self, *arguments, **named):
            seen.append([*arguments, *named.values()])
            raise StopIteration

        monkeypatch.setattr(kind, "fit", record)
    for estimator in METHODS.values():
        with pytest.raises(StopIteration):
            fit_candidates(CandidateTask("toy", 30), "high", 30, estimator, "cpu", 1)
    np.testing.assert_equal(seen, [seen[0]] * len(METHODS))
    (_, S, verified), train = seen[0], data.split(random_state=1)[0]
    assert verified.sum() == 30
    np.testing.assert_array_equal(S, np.where(verified[:, None], train.Y, add_candidates(train.Y, "high", 1)))


def test_a_set_that_cannot_be_downloaded_runs_from_the_users_file(tmp_path):
    options = {"scale": "quick", "out": tmp_path, "only": ["music_emotion", "PML-NI"], "jobs": 1}
    with pytest.warns(UserWarning, match="1 not run.*--data music_emotion=FILE"):
        assert reproduce("pml", **options).empty
    wide, path = np.hstack([X] * 5), tmp_path / "mine.mat"
    savemat(path, {"data": wide, "target": Y.T, "partial_labels": add_candidates(Y, 0.2, 0).T})
    results = reproduce("pml", **options, data={"music_emotion": path})
    assert results.query("metric == 'average_precision'")["value"].item() > 0.8

    savemat(path, {"data": wide, "target": Y.T})
    with pytest.warns(UserWarning, match="has no candidate sets"):
        assert reproduce("pml", **options, data={"music_emotion": path}).empty


@pytest.mark.parametrize("name", ["pml", "auto"])
def test_the_quick_scale_runs_every_method(name, image_sets, tmp_path, capsys):
    assert main(["reproduce", name, "--scale", "quick", "--out", str(tmp_path), "--jobs", "1"]) == 0
    results = load_results(tmp_path).query("metric == 'average_precision'")
    assert titles(results.itertuples()) == titles(_reproduce._plan(name, Request("quick", [0]), []))
    assert set(results["method"]) == set(load_results(name)["method"])
    assert capsys.readouterr().err.count("not run. It cannot") == (3 if name == "pml" else 0)


def test_the_code_still_gives_a_committed_result(real_dataset):
    real_dataset("scene")
    task = CandidateTask("scene", 100)
    rows = load_results("pml").query("dataset == 'scene' and setting == 'high noise' and seed == 0")
    committed = rows.query("metric == 'average_precision'").set_index("method")["value"]
    for name, estimator in [("PML-MD", PMLMD()), ("AutoLearner", METHODS["AutoLearner"])]:
        now = fit_candidates(task, "high", 100, estimator, "cpu", 0).metrics["average_precision"]
        assert now == pytest.approx(committed[name], abs=0.02)  # rounding can tip the choice of epoch
