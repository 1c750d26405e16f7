"""Contracts of the two simulators. Their distributions are derived and checked in lesson 1."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse

from partial_learning.annotation import add_candidates, hide_positives

both = pytest.mark.parametrize("simulate", [hide_positives, add_candidates])


@pytest.fixture
def Y():
    return (np.random.default_rng(7).random((400, 6)) < 0.3).astype(np.int8)


def draws_that_fell_low(simulate, shape, seed):
    """With every entry at stake and a rate of one half, the result is the draws themselves."""
    return simulate(np.full(shape, simulate is hide_positives), 0.5, seed)


@pytest.mark.parametrize("rate", [0, 0.3, 1, [0, 0.2, 0.4, 0.6, 0.8, 1]])
def test_errors_run_one_way(Y, rate):
    assert (hide_positives(Y, rate, 0) <= Y).all()
    assert (add_candidates(Y, rate, 0) >= Y).all()


def test_extreme_rates_are_exact_for_each_label(Y):
    rates = np.array([0, 1, 0, 1, 1, 0])
    np.testing.assert_array_equal(hide_positives(Y, rates, 0), Y * rates)
    np.testing.assert_array_equal(add_candidates(Y, rates, 0), Y | rates)


@pytest.mark.parametrize(("level", "rates"), [("low", {2, 3, 4, 5}), ("high", {5, 6, 7, 8})])
def test_a_level_draws_one_of_the_papers_rates_for_each_label(level, rates):
    tenths = 10 * add_candidates(np.zeros((10_000, 60)), level, 0).mean(axis=0)
    assert set(tenths.round()) == rates
    np.testing.assert_allclose(tenths, tenths.round(), atol=0.25)


def test_a_seed_gives_each_label_the_same_rate_for_any_number_of_rows():
    few, many = (add_candidates(np.zeros((n, 20)), "high", 3).mean(axis=0) for n in (5_000, 9_000))
    np.testing.assert_array_equal(few.round(1), many.round(1))


@both
def test_a_higher_rate_only_adds_marks(simulate, Y):
    assert (simulate(Y, 0.2, 5) <= simulate(Y, 0.6, 5)).all()


@both
@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.bool_,
        np.float32,
        sparse.csr_array,
        pd.DataFrame,
        torch.tensor,
        np.asfortranarray,
    ],
)
def test_every_container_gives_the_same_int8_array(simulate, convert, Y):
    S = simulate(convert(Y), 0.5, 0)
    assert isinstance(S, np.ndarray) and S.dtype == np.int8
    np.testing.assert_array_equal(S, simulate(Y, 0.5, 0))


@both
def test_a_vector_is_one_label(simulate, Y):
    np.testing.assert_array_equal(simulate(Y[:, 0], 0.5, 0), simulate(Y[:, :1], 0.5, 0), strict=True)


@both
@pytest.mark.parametrize("rate", [0.0, 0.5, 1.0])
def test_inputs_are_neither_changed_nor_shared(simulate, rate, Y):
    rates = np.full(6, rate)
    Y.flags.writeable = rates.flags.writeable = False
    S = simulate(Y, rates, 0)
    assert S.flags.writeable and not np.shares_memory(S, Y)


@both
def test_seeds_repeat_and_generators_advance(simulate, Y):
    np.testing.assert_array_equal(simulate(Y, 0.5, 1), simulate(Y, 0.5, 1))
    assert (simulate(Y, 0.5, 1) != simulate(Y, 0.5, 2)).any()
    assert (simulate(Y, 0.5) != simulate(Y, 0.5)).any()
    for rng in (np.random.default_rng(1), np.random.RandomState(1)):
        assert (simulate(Y, 0.5, rng) != simulate(Y, 0.5, rng)).any()


@both
@pytest.mark.parametrize("seed", [None, 0])
def test_global_random_state_is_left_alone(simulate, seed, Y):
    before = np.random.get_state()
    simulate(Y, 0.5, seed)
    np.testing.assert_equal(np.random.get_state(), before)


SPLITS = {
    "random": lambda rng, n: np.flatnonzero(rng.random(n) < 0.5),
    "permutation": lambda rng, n: rng.permutation(n)[: n // 2],
    "choice": lambda rng, n: rng.choice(n, n // 2, replace=False),
    "integers": lambda rng, n: rng.integers(n, size=n // 2),
    "spawned": lambda rng, n: np.flatnonzero(rng.spawn(1)[0].random(n) < 0.5),
}


@pytest.mark.slow
@both
@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("n_labels", [1, 3])
def test_draws_are_independent_of_a_split_with_the_same_seed(simulate, split, n_labels):
    """Over many seeds, no entry's draw is correlated with whether any row is held out."""
    n, seeds = 8, range(1000)
    draws = [draws_that_fell_low(simulate, (n, n_labels), seed).ravel() for seed in seeds]
    held_out = [np.isin(np.arange(n), SPLITS[split](np.random.default_rng(seed), n)) for seed in seeds]
    correlation = np.corrcoef(held_out, draws, rowvar=False)[:n, n:]
    assert abs(correlation).max() < 5 / np.sqrt(len(seeds))


def test_the_two_simulators_share_no_draws():
    hidden, added = (draws_that_fell_low(f, (4000, 2), 0).ravel() for f in (hide_positives, add_candidates))
    for shift in range(-4, 5):
        assert abs(np.corrcoef(hidden, np.roll(added, shift))[0, 1]) < 0.06


@pytest.mark.parametrize(("simulate", "name"), [(hide_positives, "keep"), (add_candidates, "noise")])
@pytest.mark.parametrize(
    "rate",
    [
        -0.1,
        10,
        np.nan,
        np.inf,
        None,
        True,
        "0.5",
        "High",
        [],
        [0.5],
        [0.5] * 5,
        [[0.5] * 6],
        [0.1, [0.2]],
        {0: 1},
    ],
    ids=repr,
)
def test_a_bad_rate_is_named(simulate, name, rate, Y):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        simulate(Y, rate)


def test_a_percentage_gets_a_hint(Y):
    with pytest.raises(ValueError, match="got 30.*not percentages"):
        hide_positives(Y, [0.1, 0.1, 30, 0.1, 0.1, 0.1])


@both
@pytest.mark.parametrize("labels", [[[1, -1]], [[0, 2]], [[0.5, 1]], [[np.nan, 1]], [], np.ones((2, 2, 2))])
def test_bad_labels_are_named(simulate, labels):
    with pytest.raises(ValueError, match="^Y must"):
        simulate(labels, 0.5)


@both
@pytest.mark.parametrize("seed", [-1, 0.5, "0"])
def test_a_bad_seed_is_named(simulate, seed, Y):
    with pytest.raises(ValueError, match="random_state"):
        simulate(Y, 0.5, seed)
