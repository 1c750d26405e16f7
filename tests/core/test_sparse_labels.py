"""A sparse label matrix becomes bytes without passing through a wider dense one."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse

from partial_learning import Dataset
from partial_learning._utils.checks import check_labels

FORMS = {
    "csr": sparse.csr_array,
    "csc matrix": sparse.csc_matrix,
    "coo of integers": lambda Y: sparse.coo_array(Y, dtype=np.int64),
    "lil": sparse.lil_array,
    "table": lambda Y: pd.DataFrame(Y.toarray()).astype(pd.SparseDtype(float, 0)),
    "tensor": lambda Y: torch.tensor(Y.toarray()).to_sparse(),
    "csr tensor": lambda Y: torch.tensor(Y.toarray()).to_sparse_csr(),
}


@pytest.mark.filterwarnings("ignore:Sparse CSR")
@pytest.mark.parametrize("form", FORMS)
def test_about_one_byte_an_entry(form, monkeypatch):
    Y = sparse.csr_array(sparse.eye(20_000, 200))
    labels, features = FORMS[form](Y), np.zeros((Y.shape[0], 1))
    monkeypatch.setattr(torch.Tensor, "to_dense", lambda t: t if t.ndim == 1 else pytest.fail("made dense"))
    tracemalloc.start()
    try:
        found = Dataset("tags", features, labels, list(map(str, range(200)))).Y
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * found.size and found.dtype == np.int8 and np.array_equal(found, Y.toarray())


@pytest.mark.filterwarnings("ignore:Sparse CSR")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("value", [-1, 2, 256, 257])
def test_no_value_hides_in_a_byte(form, value):
    with pytest.raises(ValueError, match=f"row 1, column 2 is {value}"):
        check_labels(FORMS[form](sparse.csr_array([[1.0, 0, 0], [0, 0, value], [value, 0, 0]])))


def test_repeated_entries_add_up_and_the_matrix_is_left_alone():
    for value, message in [(1.0, "is 2"), (np.nan, "is nan"), (0.25, "is 0.5")]:
        with pytest.raises(ValueError, match=message):
            check_labels(sparse.coo_array(([value, value], ([0, 0], [1, 1]))))
    halves = sparse.csr_array(([0.5, 0.0, 0.5], [1, 0, 1], [0, 3]))
    assert check_labels(halves).tolist() == [[0, 1]] and halves.nnz == 3
