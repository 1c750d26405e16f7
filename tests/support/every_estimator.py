"""Every estimator of the package, set up to fit the toy problem in a moment."""

import numpy as np
from sklearn.base import clone
from toy import VERIFIED, X, Y

from partial_learning import add_candidates, hide_positives, saving

NAMES = list(saving._ESTIMATORS)
MISSING = hide_positives(Y, 0.5, random_state=0)
CANDIDATES = np.where(VERIFIED[:, None], Y, add_candidates(Y, 0.3, random_state=0))
QUICK = {
    "max_epochs": 2,
    "pretrain_epochs": 1,
    "batch_size": 300,
    "max_rounds": 5,
    "tolerance": 0,
    "random_state": 0,
    "device": "cpu",
    "setting": "missing",
}


def make(name, **settings):
    """An unfitted estimator, and the arguments of its `fit`."""
    model = saving._ESTIMATORS[name]()
    model.set_params(**{key: value for key, value in QUICK.items() if key in model.get_params()} | settings)
    if (getattr(model, "setting", None) or model._setting) == "missing":
        return clone(model), {"X": X, "S": MISSING}
    return clone(model), {"X": X, "S": CANDIDATES, "verified": VERIFIED}


def fit(name, rows=slice(None), **settings):
    model, data = make(name, **settings)
    return model.fit(**{key: value[rows] for key, value in data.items()})
