"""Cached arrays, under damage and under several processes."""

import subprocess
import sys

import joblib.numpy_pickle
import numpy as np
import pytest

from partial_learning._utils.cache import cached

VALUES = np.random.default_rng(0).random(9000)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PARTIAL_LEARNING_CACHE", str(tmp_path))


@pytest.mark.parametrize("damage", ["empty", "cut short", "one bit"])
def test_a_damaged_entry_is_rebuilt(tmp_path, damage):
    cached(("entry",), lambda: {"values": VALUES})
    (path,) = tmp_path.rglob("output.pkl")
    content = bytearray(path.read_bytes())
    content[40_000] ^= 1
    path.write_bytes(content[: {"empty": 0, "cut short": 500, "one bit": None}[damage]])
    assert cached(("entry",), lambda: {"values": np.ones(2)})["values"].tolist() == [1, 1]
    assert cached(("entry",), dict)["values"].tolist() == [1, 1]


def test_an_interrupted_write_leaves_no_entry(monkeypatch):
    def interrupted(arrays, stream, **_):
        stream.write(b"x")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(joblib.numpy_pickle, "dump", interrupted)
        cached(("entry",), dict)
    assert cached(("entry",), lambda: {"values": np.ones(1)})["values"] == 1


WORKER = """
import os, time
from partial_learning._utils.cache import cached
print(flush=True), input()
print(cached(("entry",), lambda: time.sleep(0.5) or {"by": os.getpid()})["by"])
"""


def test_processes_that_miss_an_entry_together_build_it_once():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([sys.executable, "-c", WORKER], **pipes) for _ in range(3)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        print(file=worker.stdin, flush=True)
    assert len({int(worker.communicate()[0]) for worker in workers}) == 1
