"""The paired and the rank tests, against SciPy, scikit-posthocs and values worked out by hand."""

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from scipy import stats

from partial_learning.significance import friedman, paired_mark, plot_ranks

rng = np.random.default_rng(0)


def test_friedman_on_a_table_worked_by_hand():
    test = friedman(-pd.DataFrame([(1, 2, 3), (1, 2, 3), (1, 3, 2), (2, 1, 3)]))
    assert test.statistic == pytest.approx(27 / 7) and test.mean.tolist() == [1.25, 2, 2.75]


def test_ties_share_a_rank_and_full_agreement_is_certain():
    assert friedman(pd.DataFrame([(1, 1, 0), (1, 1, 0)])).mean.tolist() == [1.5, 1.5, 3]
    test = friedman(pd.DataFrame([(3, 2, 1)] * 5))
    assert test.statistic == np.inf and test.p_value == 0


def test_the_critical_difference_agrees_with_scikit_posthocs():
    scores = pd.DataFrame(rng.random((18, 8)) + np.linspace(0, 1, 8))
    test, p_values = friedman(scores), scikit_posthocs.posthoc_siegel_friedman(scores)
    differs = (test.mean - test.mean[7]).abs().sort_index() >= test.critical_difference
    assert differs.tolist() == (p_values[7] < 0.05 / 7).tolist() and 0 < differs.sum() < 7
    assert (test.critical_value, test.critical_difference) == pytest.approx((2.0874, 2.1965), abs=1e-4)


def test_marks_agree_with_scipy():
    a, b = rng.normal(size=(2, 300, 5)) + rng.normal(size=(2, 300, 1))
    test = stats.ttest_rel(a, b, axis=1)
    assert list(map(paired_mark, a, b)) == list(np.sign(test.statistic) * (test.pvalue < 0.05))
    assert paired_mark([1, 2], [1, 2]) == 0 and paired_mark([2, 3], [1, 2]) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: paired_mark([1, 2], [1, 2, 3]), "one finite score per repeat"),
        (lambda: paired_mark([1], [2]), "at least two"),
        (lambda: paired_mark([1, np.nan], [1, 2]), "finite"),
        (lambda: paired_mark([1, 2], [3, 5], level=5), "level"),
        (lambda: friedman(pd.DataFrame([(1, 2), (np.nan, 1)])), "no gap"),
        (lambda: plot_ranks(friedman(pd.DataFrame(np.eye(2), columns=["a", "b"])), "c"), "'a', 'b'"),
    ],
)
def test_a_mistake_gets_a_message(call, message):
    with pytest.raises(ValueError, match=message):
        call()
