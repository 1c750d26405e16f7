"""A small separable problem, and each estimator set up to fit it in a moment."""

import os
from contextlib import contextmanager

import numpy as np
import pytest
import torch

from partial_learning import PAPG, PMLMD, NegativeMode, RankingBaseline, add_candidates, hide_positives

# The rehearsal of the GPU job sets this to "cpu", so that the bodies of the CUDA tests run on any machine.
GPU = os.environ.get("PARTIAL_LEARNING_TEST_GPU", "cuda")
needs_cuda = pytest.mark.cuda
X = np.random.default_rng(0).normal(size=(300, 8)).astype(np.float32)
Y = (X[:, :4] > 0.5).astype(np.int8)
VERIFIED = np.arange(len(X)) < 60
CASES = {
    "negative": NegativeMode(threshold="auto"),
    "papg": PAPG(pretrain_epochs=3),
    "baseline": RankingBaseline(),
    "pmlmd": PMLMD(),
}


@contextmanager
def never_waiting():
    """Make it an error for the host to wait for the GPU."""
    set_mode = torch.cuda.set_sync_debug_mode if GPU == "cuda" else lambda mode: None
    set_mode("error")
    try:
        yield
    finally:
        set_mode("default")


def make(case, **settings):
    """An unfitted estimator, its labels, and what else its `fit` needs."""
    template = CASES[case]
    model = type(template)(
        **template.get_params() | {"max_epochs": 3, "random_state": 0, "device": "cpu"} | settings
    )
    if case in ("negative", "papg"):
        return model, hide_positives(Y, 0.5, random_state=0), {}
    S = np.where(VERIFIED[:, None], Y, add_candidates(Y, 0.3, random_state=0))
    return model, S, {"verified": VERIFIED.copy()}


def fit(case, extra=None, **settings):
    model, S, needed = make(case, **settings)
    return model.fit(X, S, **needed, **(extra or {}))


class Documents(torch.utils.data.Dataset):
    """The same rows as 100 items that own two or four each."""

    rows_per_item = (2, 4) * 50
    parts = torch.tensor(X).split(rows_per_item)

    def __len__(self):
        return len(self.parts)

    def __getitem__(self, i):
        return self.parts[i]

    def collate_fn(self, items):
        return {"pairs": torch.cat(items)}
