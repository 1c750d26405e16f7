"""The candidate-set experiment and AutoLearner's ablation: their protocol, and their committed results."""

import json

import numpy as np
import pytest
from scipy.io import savemat
from toy import X, Y

from partial_learning import Dataset, add_candidates, load_results, reproduce
from partial_learning.experiments._annotators import CandidateAnnotator
from partial_learning.experiments._pml_plan import METRICS
from partial_learning.experiments._protocol import METHODS, fit_and_measure
from partial_learning.experiments._reproduce import plan_runs
from partial_learning.experiments._table_tasks import TableTask
from partial_learning.experiments._tasks import Request
from partial_learning.tables import load_published

NOT_AT_HAND = {"image", "mediamill", "music_emotion"}


def titles(runs):
    return sorted((r.dataset, r.setting, r.method, r.seed) for r in runs if r.dataset not in NOT_AT_HAND)


@pytest.mark.parametrize(("name", "repeats"), [("pml", 5), ("auto", 3), ("defaults", 3)])
def test_the_committed_results_cover_the_plan(name, repeats):
    measured = load_results(name).query("metric == 'average_precision'").itertuples()
    assert titles(measured) == titles(plan_runs(name, Request("cpu", range(repeats))))


def test_the_committed_results_cover_the_paper():
    results, published = load_results("pml"), load_published("pml")
    assert set(published["method"]) <= set(results["method"].str.removeprefix("after "))
    assert set(published["dataset"]) - set(results["dataset"]) == NOT_AT_HAND
    assert set(published["metric"]) == set(METRICS)
    assert results.query("metric in @METRICS")["value"].between(0, 1).all()


def test_the_papers_scale_has_a_sound_plan():
    runs = plan_runs("pml", Request("paper", range(5)))
    assert len({str(run) for run in runs}) == len(runs) and json.dumps([run.settings for run in runs])
    assert not any(run.arguments["task"].components for run in runs)


def test_every_method_meets_the_same_problem_and_no_hidden_label(monkeypatch):
    seen, data = [], Dataset("toy", X, Y, list("abcd"))
    monkeypatch.setattr(TableTask, "split", lambda self, seed, device: data.split(random_state=seed))
    methods = METHODS["candidates"].values()
    for kind in {type(method.estimator) for method in methods}:

        def record(self, *arguments, **named):
            seen.append([*arguments, *named.values()])
            raise StopIteration

        monkeypatch.setattr(kind, "fit", record)
    for method in methods:
        with pytest.raises(StopIteration):
            fit_and_measure(
                TableTask(name="toy", metrics=()), CandidateAnnotator("high", 30), method, "cpu", 1
            )
    np.testing.assert_equal(seen, [seen[0]] * len(methods))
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
