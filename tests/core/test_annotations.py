"""The compact form holds exactly what the array of (rows, annotators, labels) does."""

import numpy as np
import pytest

from partial_learning import Annotations

S = np.random.default_rng(0).choice([0, 1, np.nan], (30, 5, 2), p=[0.2, 0.2, 0.6])


@pytest.mark.parametrize("rows", [slice(None), slice(3, 9), [7, 2, 2, -1], np.arange(30) % 3 == 0], ids=str)
def test_rows_are_chosen_as_in_the_array(rows):
    chosen = Annotations.from_array(S)[rows]
    assert np.array_equal(chosen.to_array(), S[rows], equal_nan=True) and chosen.shape == S[rows].shape
    assert np.array_equal(chosen.votes(), [(S[rows] == 1).sum(axis=1), (S[rows] == 0).sum(axis=1)])


def test_only_what_was_seen_is_stored():
    assert len(Annotations.from_array(S).observed) == (~np.isnan(S).all(axis=2)).sum() < 30 * 5


@pytest.mark.parametrize(
    "row, annotator, marks, message",
    [
        ([0, 0], [0, 0], [[1], [0]], "two annotations of one row"),
        ([0, 2], [0, 0], [[1], [0]], "row must hold whole numbers from 0 to 1"),
        ([0, 1], [0, 1], [[1], [0]], "annotator must hold"),
        ([0, 1], [0, 0], [[1], [2]], "only 1, 0 and -1"),
        ([0], [0, 0], [[1], [0]], "a line for every annotation"),
    ],
)
def test_what_contradicts_itself_is_refused(row, annotator, marks, message):
    with pytest.raises(ValueError, match=message):
        Annotations(row, annotator, marks, 2, ["a"])
