"""Every mistake gets an error that names its cause."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from torch import nn
from torch.utils.data import TensorDataset
from toy import CASES, VERIFIED, Documents, X, Y, fit, make

from partial_learning import VerifiedKFold
from partial_learning._core import inputs


def spoilt(values, value):
    values = values.astype(float)
    values[7, 2] = value
    return values


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        (X[:-1], Y, "X has 299 rows but S has 300"),
        (X, Y.T, "S may be transposed"),
        (X[:, 0], Y, "reshape"),
        (X[:0], Y[:0], "not empty"),
        (spoilt(X, np.nan), Y, "NaN.*row 7, column 2"),
        (spoilt(X, 1e300), Y, "too large.*row 7, column 2"),
        (sparse.csr_array(spoilt(X, np.inf)), Y, "infinity.*row 7, column 2"),
        (TensorDataset(torch.tensor(spoilt(X, np.nan))), Y, "NaN"),
        (pd.DataFrame(X).assign(city="Oslo"), Y, "not numbers.*city"),
        (["some text"] * 300, Y, "real numbers"),
        (X + 1j, Y, "complex"),
        (X, spoilt(Y, -1), "only 0 and 1.*row 7, column 2 is -1"),
        (X, spoilt(Y, 0.5), "only 0 and 1"),
        (X, spoilt(Y, np.nan), "only 0 and 1"),
        (X, [["cat"], ["cat", "dog"]] * 150, "MultiLabelBinarizer"),
        (X, pd.DataFrame(spoilt(Y, np.nan)).astype("Int64"), "fillna"),
        (pd.DataFrame(X)[::-1], pd.DataFrame(Y), "different orders"),
        (X, None, "S is None"),
        (X, 0 * Y, "no positive"),
    ],
)
def test_bad_data(case, features, labels, message):
    model, _, extra = make(case)
    with pytest.raises(ValueError, match=message):
        model.fit(features, labels, **extra)


def test_nan_is_located_in_a_large_sparse_matrix(monkeypatch):
    monkeypatch.setattr(inputs, "_DENSE_CELLS", 0)
    with pytest.raises(ValueError, match="row 7, column 2"):
        make("negative")[0].fit(sparse.csr_array(spoilt(X, np.nan)), Y)


@pytest.mark.parametrize(
    ("verified", "message"),
    [
        (None, "No row is marked as verified"),
        (np.zeros(300, bool), "no verified row"),
        (np.arange(60), "not row numbers"),
        (np.arange(300), "not row numbers"),
        (VERIFIED[:, None], "shape"),
    ],
)
def test_bad_verified(verified, message):
    for model in (make("pmlmd")[0], make("baseline", verified_only=True)[0]):
        with pytest.raises(ValueError, match=message):
            model.fit(X, Y, verified=verified)


@pytest.mark.parametrize(
    ("case", "settings", "message"),
    [
        ("negative", {"threshold": 1}, "threshold"),
        ("negative", {"model": "cnn"}, "'linear', 'mlp'"),
        ("negative", {"model": nn.Linear(8, 3)}, "S has 4 labels"),
        ("negative", {"model": nn.Linear(5, 4)}, "input size"),
        ("negative", {"model": nn.Linear(8, 4).requires_grad_(False)}, "no trainable"),
        ("negative", {"model": nn.Sequential(nn.Linear(8, 4), nn.Sigmoid())}, "must return logits"),
        ("negative", {"max_epochs": 0}, "max_epochs"),
        ("negative", {"batch_size": 0.5}, "batch_size"),
        ("negative", {"learning_rate": -1}, "learning_rate"),
        ("negative", {"learning_rate": 1e30, "optimizer": "sgd"}, "lower learning_rate"),
        ("negative", {"validation": 1}, "2 or more folds"),
        ("negative", {"device": "tpu"}, "not available"),
        ("negative", {"random_state": -1}, "random_state"),
        ("papg", {"recall_weight": -1}, "recall_weight"),
        ("papg", {"recall_weight": "best"}, "recall_weight"),
        ("papg", {"recall_weight": lambda epoch: np.nan}, "recall_weight"),
        ("papg", {"gradient": "reinforce"}, "'exact', 'sampled'"),
        ("papg", {"global_reward": "f1"}, "gradient='sampled'"),
        ("papg", {"global_reward": None, "local_reward": False}, "no reward"),
        ("papg", {"unknown_rate": 20}, "unknown_rate"),
        ("pmlmd", {"meta_lr": "fast"}, "meta_lr"),
        ("pmlmd", {"train_on_verified": "no"}, "train_on_verified"),
    ],
)
def test_bad_settings(case, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(case, **settings)


def test_bad_rows_to_predict():
    model = fit("pmlmd")
    with pytest.raises(ValueError, match=r"shape \(7,\).*\(8,\)"):
        model.predict(X[:, :7])
    with pytest.raises(ValueError, match="NaN"):
        model.predict(spoilt(X, np.nan))


def test_labels_to_score_in_another_order():
    model, S, _ = make("negative")
    table = pd.DataFrame(S, columns=list("abcd"))
    with pytest.raises(ValueError, match="another order"):
        model.fit(X, table).score(X, table[list("dcba")])


def test_true_labels_of_another_shape():
    with pytest.raises(ValueError, match="Y_true has shape"):
        fit("papg", extra={"Y_true": Y[:, :2]})


def test_one_label_cannot_be_ranked():
    with pytest.raises(ValueError, match="at least two labels.*PAPG on 1 - S"):
        make("pmlmd")[0].fit(X, Y[:, 0], VERIFIED)


def test_an_item_is_verified_whole():
    model, S, _ = make(
        "pmlmd", model=type("Reader", (nn.Linear,), {"forward": lambda m, b: b["pairs"] @ m.weight.T})(8, 4)
    )
    with pytest.raises(ValueError, match="only some rows of an item"):
        model.fit(Documents(), S, np.arange(300) < 61)


def test_more_folds_than_verified_rows():
    with pytest.raises(ValueError, match="With 2 verified rows, n_splits"):
        list(VerifiedKFold(np.arange(300) < 2).split(X))


@pytest.mark.parametrize("case", CASES)
def test_too_little_to_validate_on_is_a_warning(case):
    model, S, extra = make(case)
    if extra:
        S[0], extra["verified"] = [1, 0, 0, 0], np.arange(300) == 0
    else:
        S[:], S[0, 0] = 0, 1
    with pytest.warns(UserWarning, match="Too few"):
        model.fit(X, S, **extra)
    assert np.isfinite(model.decision_function(X)).all()
