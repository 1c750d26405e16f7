"""A model that returns probabilities is refused, and one that returns logits is not."""

import numpy as np
import pytest
import torch
from every_estimator import NAMES, fit, make
from torch import nn
from torch.nn import functional as F

from partial_learning._core import networks

NETWORK_NAMES = [name for name in NAMES if "model" in make(name)[0].get_params()]
SQUASHED = {
    "sigmoid": torch.sigmoid,
    "softmax": lambda z: z.softmax(1),
    "log-softmax": lambda z: z.log_softmax(1),
    "log-sigmoid": F.logsigmoid,
    "by hand": lambda z: 1 / (1 + (-z).exp()),
    "log-softmax by hand": lambda z: z - z.logsumexp(1, keepdim=True),
    "reshaped and clamped": lambda z: z.sigmoid().reshape(len(z), -1).clamp(1e-3, 1 - 1e-3),
    "mean of two": lambda z: (z.sigmoid() + z.softmax(1)) / 2,
    "first of a tuple": lambda z: (z.sigmoid(), z),
}
HONEST = {
    "plain": lambda z: z,
    "zero": lambda z: 0 * z,
    "small and positive": lambda z: 0.5 + 1e-3 * z,
    "rare labels": lambda z: z - 20,
    "gated": lambda z: z * z.sigmoid(),
    "rectified": torch.relu,
    "tanh": torch.tanh,
    "minus a distance": lambda z: -(z[:, :, None] - z[:, None].detach() - 1).square().sum(2),
    "logit of a sigmoid": lambda z: z.sigmoid().logit(1e-6),
    "probabilities second": lambda z: (z, z.sigmoid()),
}


class EndingIn(nn.Module):
    def __init__(self, last, depth=1):
        super().__init__()
        hidden = [part for _ in range(depth - 1) for part in (nn.Linear(8, 8), nn.BatchNorm1d(8), nn.ReLU())]
        self.layers, self.last = nn.Sequential(*hidden, nn.Linear(8, 4)), last

    def forward(self, inputs):
        return self.last(self.layers(inputs))


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_every_estimator_refuses_probabilities(name):
    for last in ("sigmoid", "softmax", "log-softmax"):
        with pytest.raises(ValueError, match="must return logits.*probabilities"):
            fit(name, model=EndingIn(SQUASHED[last]))


@pytest.mark.parametrize("last", SQUASHED)
@pytest.mark.parametrize("depth", [1, 30])
def test_probabilities_are_found_however_they_are_written(last, depth):
    with pytest.raises(ValueError, match="must return logits.*probabilities"):
        fit("NegativeMode", model=EndingIn(SQUASHED[last], depth))


@pytest.mark.parametrize("last", HONEST)
@pytest.mark.parametrize("depth", [1, 3, 30])
def test_logits_pass_whatever_the_first_weights(last, depth):
    data = networks.Inputs(torch.randn(4, 8), 4, torch.device("cpu"))
    for _ in range(10 if depth < 30 else 1):
        networks.Network(EndingIn(HONEST[last], depth), data, 4)


def test_a_link_may_undo_the_sigmoid_but_not_add_or_hide_one():
    fit("PAPG", model=EndingIn(torch.sigmoid), link=lambda p: p.logit(1e-6), recall_weight=1)
    for model, link in [("linear", torch.sigmoid), (EndingIn(torch.sigmoid), lambda z: z - z[:, :1])]:
        with pytest.raises(ValueError, match="must return logits"):
            fit("PAPG", model=model, link=link)


def test_the_check_leaves_a_seeded_fit_as_it_is(monkeypatch):
    network = EndingIn(lambda z: 0.5 + 1e-2 * (z + torch.rand_like(z)))
    checked = fit("NegativeMode", model=network).network_.state_dict()
    monkeypatch.setattr(networks, "_check_logits", lambda *_: None)
    for key, value in fit("NegativeMode", model=network).network_.state_dict().items():
        assert np.array_equal(value, checked[key])
