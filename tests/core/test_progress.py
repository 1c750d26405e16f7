"""A progress bar appears where it is asked for and someone can watch it."""

import sys

import numpy as np
import pytest
from every_estimator import fit
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from partial_learning.vision import Pictures, extract_features


@pytest.mark.parametrize(("verbose", "is_terminal"), [(True, True), (True, False), (False, True)])
@pytest.mark.parametrize("name", ["PAPG", "PMLMD", "AutoLearner"])
def test_a_fit_shows_a_bar_only_on_a_terminal(name, verbose, is_terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    fit(name, verbose=verbose)
    printed = capsys.readouterr()
    assert not printed.out and bool(printed.err) == (verbose and is_terminal)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_so_does_the_extraction_of_features(is_terminal, capsys, monkeypatch, tmp_path):
    pytest.importorskip("torchvision")
    monkeypatch.setenv("PARTIAL_LEARNING_CACHE", str(tmp_path))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    pictures = Pictures([np.zeros((32, 32, 3), np.uint8)], size=32)
    extract_features(pictures, "torchvision/resnet18", pretrained=False, verbose=True)
    assert bool(capsys.readouterr().err) == is_terminal


@pytest.mark.slow
def test_a_notebook_shows_a_bar():
    code = """from partial_learning import NegativeMode
NegativeMode(max_epochs=2, verbose=True).fit([[0], [1]] * 9, [0, 1] * 9)"""
    (cell,) = NotebookClient(new_notebook(cells=[new_code_cell(code)])).execute().cells
    assert "choosing the epoch" in str(cell.outputs)
