"""The original CIFAR-10 on its way to a machine without a network."""

import runpy
import shutil
from pathlib import Path

import numpy as np

from partial_learning.datasets import _downloads, _images

SCRIPTS = Path(__file__).parents[2] / "scripts"


def test_the_gpu_job_carries_the_original_where_there_is_no_jpeg_copy(tmp_path, monkeypatch):
    pixels = np.random.default_rng(0).integers(256, size=(5, 32, 32, 3), dtype=np.uint8)
    original = {"pixels": pixels, "classes": np.arange(5), "n_test": np.array(2)}
    monkeypatch.setattr(_images, "_download_cifar", lambda: original)
    monkeypatch.setattr(_downloads, "fetch", lambda *files: [tmp_path] * len(files))
    monkeypatch.delenv("PARTIAL_LEARNING_DATA", raising=False)
    monkeypatch.setenv("PARTIAL_LEARNING_CACHE", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(SCRIPTS)
    *_, (path, name) = runpy.run_path(str(SCRIPTS / "gpu_pack.py"))["data"](tmp_path)
    (tmp_path / name).parent.mkdir(parents=True)
    shutil.move(path, tmp_path / name)

    shutil.rmtree(tmp_path / "cache")
    monkeypatch.delattr(_images, "_download_cifar")
    monkeypatch.setenv("PARTIAL_LEARNING_DATA", str(tmp_path / "data"))
    train, test = _images.read_cifar10(jpeg=False)
    np.testing.assert_array_equal([*test.files, *train.files], pixels)
    assert train.labels.argmax(axis=1).tolist() == [2, 3, 4]
