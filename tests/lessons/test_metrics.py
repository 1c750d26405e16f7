"""Contracts, edge cases and invariances of the metrics. Lesson 2 derives them."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn import metrics as reference

from partial_learning import metrics
from partial_learning.metrics import evaluate, lee_liu, precision_recall_f1

pytestmark = pytest.mark.filterwarnings("error")

BY_ROW = ["ranking_loss", "one_error", "coverage", "average_precision"]
OF_SCORES = [*BY_ROW, "mean_average_precision"]
OF_SETS = ["hamming_loss", "precision", "recall", "f1"]


def example(seed=0, n=40, q=7, levels=4):
    """Labels, scores with many ties, and predictions."""
    rng = np.random.default_rng(seed)
    Y = (rng.random((n, q)) < 0.35).astype(np.int8)
    scores = (rng.integers(levels, size=(n, q)) + Y).astype(float)
    return Y, scores, scores > levels / 2


@pytest.mark.parametrize(
    ("y", "z", "expected"),
    [
        ([1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1], [0.25, 0, 0.5, 5 / 6]),
        ([1, 0, 0, 0], [3, 3, 3, 3], [1, 1, 0.75, 0.25]),
        ([1, 1, 0, 0], [3, 3, 1, 1], [0, 0, 0.25, 1]),
        ([0, 1, 0, 0], [3, 3, 1, 1], [1 / 3, 1, 0.25, 0.5]),
        ([1, 0, 1, 0], [np.inf, np.inf, -np.inf, -np.inf], [0.75, 1, 0.75, 0.5]),
    ],
)
def test_rows_worked_by_hand(y, z, expected):
    assert [getattr(metrics, name)([y], [z]) for name in BY_ROW] == pytest.approx(expected)


@pytest.mark.parametrize("levels", [2, 5, 10**6])
@pytest.mark.parametrize("shape", [(30, 2), (40, 7), (20, 400), (600, 3)])
def test_agrees_with_scikit_learn(shape, levels):
    Y, scores, predicted = example(1, *shape, levels)
    mixed, present = Y.any(axis=1) & ~Y.all(axis=1), Y.any(axis=0)
    y, z = Y[mixed], scores[mixed]
    precision, recall, f1, _ = reference.precision_recall_fscore_support(Y, predicted, average="micro")
    assert evaluate(Y, scores, predicted) == pytest.approx(
        {
            "hamming_loss": reference.hamming_loss(Y, predicted),
            "ranking_loss": reference.label_ranking_loss(y, z),
            "one_error": ((z == z.max(axis=1, keepdims=True)) & (y == 0)).any(axis=1).mean(),
            "coverage": (reference.coverage_error(y, z) - 1) / shape[1],
            "average_precision": reference.label_ranking_average_precision_score(y, z),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "mean_average_precision": reference.average_precision_score(Y[:, present], scores[:, present]),
        }
    )


def test_evaluate_returns_what_its_arguments_allow():
    Y, scores, predicted = example()
    everything = evaluate(Y, scores, predicted)
    assert all(type(value) is float for value in everything.values())
    assert evaluate(Y, scores) == {name: getattr(metrics, name)(Y, scores) for name in OF_SCORES}
    assert list(evaluate(Y, predicted=predicted)) == OF_SETS
    assert evaluate(Y, scores) | evaluate(Y, predicted=predicted) == everything
    with pytest.raises(ValueError, match="scores, predicted or both"):
        evaluate(Y)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_rows_and_labels_and_the_scale_of_scores_do_not_matter(seed):
    Y, scores, predicted = example(seed)
    rng = np.random.default_rng(seed)
    shuffle = np.ix_(*map(rng.permutation, Y.shape))
    shuffled = evaluate(Y[shuffle], np.exp(scores[shuffle]) - 9, predicted[shuffle])
    assert shuffled == pytest.approx(evaluate(Y, scores, predicted))


@pytest.mark.parametrize("seed", range(5))
def test_a_tie_never_earns_credit_in_the_three_losses(seed):
    Y, scores, _ = example(seed)
    tied, broken = evaluate(Y, scores), evaluate(Y, scores + np.random.default_rng(9).random(Y.shape) / 2)
    assert all(broken[name] <= tied[name] for name in ("ranking_loss", "one_error", "coverage"))


def test_rows_with_no_or_all_labels_are_left_out_of_row_rankings():
    Y, scores, _ = example()
    padded = evaluate(np.vstack([Y, [0] * 7, [1] * 7]), np.vstack([scores, scores[:2]]))
    assert [padded[name] for name in BY_ROW] == [evaluate(Y, scores)[name] for name in BY_ROW]


def test_labels_without_positives_are_left_out_of_map():
    Y, scores, _ = example()
    Y[:, 0] = 0
    assert metrics.mean_average_precision(Y, scores) == metrics.mean_average_precision(
        Y[:, 1:], scores[:, 1:]
    )


def test_with_no_positive_rankings_are_nan_and_the_rest_is_zero():
    nothing = np.zeros((3, 4))
    results = evaluate(nothing, nothing, nothing)
    assert np.isnan([results[name] for name in OF_SCORES]).all()
    assert [results[name] for name in OF_SETS] == [0, 0, 0, 0]


def test_one_label_may_be_a_vector_and_has_no_row_ranking():
    y, z, predicted = (column[:, 0] for column in example())
    results = evaluate(y, z[:, None], predicted)
    assert np.isnan([results[name] for name in BY_ROW]).all()
    assert results["mean_average_precision"] == pytest.approx(reference.average_precision_score(y, z))
    assert results["f1"] == pytest.approx(reference.f1_score(y, predicted))


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.uint8,
        np.float16,
        sparse.csr_array,
        pd.DataFrame,
        lambda a: torch.tensor(a, dtype=torch.bfloat16, requires_grad=True),
    ],
)
def test_every_container_gives_the_same_results(convert):
    Y, scores, predicted = example()
    assert evaluate(convert(Y), convert(scores), convert(predicted)) == evaluate(Y, scores, predicted)
    assert lee_liu(convert(Y), convert(predicted)) == lee_liu(Y, predicted)


def test_close_scores_are_not_rounded_into_ties():
    assert metrics.ranking_loss([[1, 0]], [[1 + 1e-12, 1]]) == 0


def test_inputs_are_not_modified():
    arrays = example()
    evaluate(*arrays)
    lee_liu(arrays[0], arrays[2])
    np.testing.assert_equal(arrays, example())


def test_memory_grows_with_the_entries_and_not_with_the_pairs():
    Y, scores, predicted = example(n=20, q=3000)
    tracemalloc.start()
    try:
        evaluate(Y, scores, predicted)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 120 * Y.size < 3000 * 3000


def test_lee_liu_is_precision_times_recall_over_the_prior():
    Y, _, predicted = example()
    precision, recall, _ = precision_recall_f1(Y, predicted)
    assert lee_liu(Y, predicted) == pytest.approx(precision * recall / Y.mean())
    assert lee_liu(Y, Y) == pytest.approx(1 / Y.mean())
    assert lee_liu(Y, np.ones_like(Y)) == 1
    assert lee_liu(Y, np.zeros_like(Y)) == lee_liu(np.zeros_like(Y), predicted) == lee_liu(Y, 1 - Y) == 0


@pytest.mark.parametrize("name", OF_SCORES)
@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([[1, 2, 3]], r"scores has shape \(1, 3\).*\(2, 3\)"),
        (np.ones((3, 2)), "scores has shape"),
        (0.5, "scores has shape"),
        ([[1, 2, 3], [1, 2, np.nan]], "NaN.*row 1, label 2"),
        ([[1, 2, 3], [1, 2]], "scores must be .* numbers"),
        ([list("abc")] * 2, "scores must be .* numbers"),
    ],
)
def test_bad_scores_are_named(name, scores, message):
    with pytest.raises(ValueError, match=message):
        getattr(metrics, name)([[1, 0, 0], [0, 1, 1]], scores)


@pytest.mark.parametrize("metric", [metrics.hamming_loss, precision_recall_f1, lee_liu])
@pytest.mark.parametrize(
    ("labels", "predicted", "message"),
    [
        ([[1, 0], [0, 1]], [[1, 0]], "predicted has shape"),
        ([[1, 0], [0, 1]], [1, 0], "predicted has shape"),
        ([[1, 0]], [[0.9, 0.2]], "predicted must hold only 0 and 1"),
        ([[1, -1]], [[1, 0]], "[YS] must hold only 0 and 1"),
    ],
)
def test_bad_labels_and_predictions_are_named(metric, labels, predicted, message):
    with pytest.raises(ValueError, match=message):
        metric(labels, predicted)
