"""A history opens whole, in this release and in later ones."""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import torch
from toy import CASES, X, Y, fit

from partial_learning import History
from partial_learning.recordings import load_recording


@pytest.mark.parametrize("truth", [None, Y])
@pytest.mark.parametrize("case", CASES)
def test_round_trip(case, truth, tmp_path):
    history = fit(case, max_epochs=np.int64(3), extra={"Y_true": truth}).history_
    history = history.with_pictures(np.abs(X).clip(max=1).reshape(-1, 2, 4))
    history.save(tmp_path / "run")
    again = History.load(tmp_path / "run")
    for field in fields(History):
        np.testing.assert_equal(getattr(again, field.name), getattr(history, field.name))
    assert again.provenance["torch"] == torch.__version__ and again.provenance["device"].startswith("CPU")
    assert again.provenance["seed"] == 0 and again.provenance["settings"]["max_epochs"] == 3
    assert again.to_frame().index.tolist() == again.curves["epoch"]
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_format_1_still_opens():
    history = History.load(Path(__file__).with_name("fixtures") / "history-format-1.npz")
    assert (history.method, history.best_epoch, history.frame_epochs) == ("PMLMD", 2, [0, 1, 2])
    assert history.label_names == ["0", "1", "2", "3"] and history.provenance["model"] == "linear"
    np.testing.assert_array_equal(history.truth, Y[history.rows])
    np.testing.assert_array_equal(history.frames["confidence"][0], history.observed)
    assert len(history.curves["confidence_auc"]) == 2 and history.pictures.shape == (len(history.rows), 2, 4)


def test_newer_damaged_and_foreign_files(tmp_path):
    path = tmp_path / "run.npz"
    fit("pmlmd").history_.save(path)
    whole = path.read_bytes()
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes()) | {"version": 99}
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ValueError, match="99.*Upgrade"):
        History.load(path)
    for content in (b"", whole[:500], whole[:300] + bytes(50) + whole[350:]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            History.load(path)
    np.savez(path, header=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="not a saved History"):
        History.load(path)


def test_a_failed_save_keeps_the_older_file(tmp_path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    history = fit("negative").history_
    history.save(tmp_path / "run.npz")
    monkeypatch.setattr(np, "savez_compressed", full_disk)
    with pytest.raises(OSError, match="No space"):
        history.save(tmp_path / "run.npz")
    assert History.load(tmp_path / "run.npz").curves == history.curves and len(list(tmp_path.iterdir())) == 1


def test_pictures_of_other_rows_are_refused():
    with pytest.raises(ValueError, match="one picture per training row"):
        fit("pmlmd").history_.with_pictures(np.zeros((299, 2, 4)))


@pytest.mark.parametrize("name", ["papg", "pmlmd"])
def test_recordings_say_where_they_come_from(name):
    runs = load_recording(name).values()
    assert "ConvNet" in {run.provenance["model"] for run in runs}
    for run in runs:
        assert {"data", "model", "settings", "seed", "device", "torch"} <= set(run.provenance)
        assert run.provenance["data"]["name"] == "digits" and run.truth is not None
