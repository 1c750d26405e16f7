"""Sweeps resume, survive failures and give the same numbers wherever they run."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from jobs import ToyTask, doubles

from partial_learning import PAPG
from partial_learning.experiments._annotators import MissingAnnotator
from partial_learning.experiments._protocol import METHODS, Method, make_run
from partial_learning.experiments._runner import Store, Sweep, cluster_device

TASK = ToyTask(name="toy", training={"max_epochs": 3, "validation": 0.2, "batch_size": 32})
ENV = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1] / "support")}


def sweep(runs, folder, **how):
    done = Sweep(runs, Store(folder))
    done.execute(**how)
    return done


def calls(notes):
    return sorted(map(int, (notes / "calls").read_text().split()))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


@contextmanager
def running(*arguments, **env):
    process = subprocess.Popen([sys.executable, *map(str, arguments)], env=ENV | env)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_a_killed_sweep_resumes(tmp_path):
    (tmp_path / "hang-2").touch()
    code = (
        "import sys, pathlib, jobs, partial_learning.experiments._runner as r; p = pathlib.Path(sys.argv[1]);"
    )
    with running("-c", code + "r.Sweep(jobs.doubles(p), r.Store(p)).execute()", tmp_path):
        wait_for(lambda: (tmp_path / "calls").exists() and 2 in calls(tmp_path))
    (tmp_path / "hang-2").unlink()
    runs = doubles(tmp_path)
    done = sweep(runs, tmp_path)
    assert calls(tmp_path) == [0, 1, 2, 2, 3]
    assert [done.results[run.key].metrics["f1"] for run in runs] == [0, 2, 4, 6]


def test_a_changed_setting_reruns_and_loses_nothing(tmp_path):
    for factor in (2, 3, 2):
        (result,) = sweep(doubles(tmp_path, [5], factor=factor), tmp_path).results.values()
        assert result.metrics == {"f1": 5 * factor}
    assert calls(tmp_path) == [5, 5]


def test_every_setting_is_in_the_key(tmp_path):
    base = {
        "task": TASK,
        "annotator": MissingAnnotator(0.5),
        "method": METHODS["missing"]["PAPG"],
        "seed": 0,
        "device": "cpu",
    }
    changes = [
        {},
        {"task": replace(TASK, training={"max_epochs": 4})},
        {"annotator": MissingAnnotator(0.6)},
        {"annotator": MissingAnnotator(0.5, "rare")},
        {"method": Method(PAPG(unknown_rate=0.3))},
        {"method": Method(PAPG(), w_factor=2)},
        {"seed": 1},
        {"device": "cuda"},
        *({"after": run} for run in doubles(tmp_path, [0, 1])),
    ]
    assert len({make_run(name="any", **base | change).key for change in changes}) == len(changes)
    with pytest.raises(TypeError, match="cannot be part of a run's key"):
        _ = make_run(name="any", **base | {"method": Method(PAPG(recall_weight=lambda epoch: 1))}).key


def test_a_changed_file_changes_the_key(tmp_path):
    keys = set()
    for text in ("[]", "[{}]"):
        (tmp_path / "train.json").write_text(text)
        keys.add(doubles(tmp_path, [0], source=tmp_path)[0].key)
    assert len(keys) == 2


def test_a_failure_is_reported_and_tried_again(tmp_path):
    (tmp_path / "fail-1").touch()
    runs = doubles(tmp_path, [0, 1, 2])
    runs.append(replace(doubles(tmp_path, [3])[0], after=runs[1]))
    done = sweep(runs, tmp_path)
    assert set(done.results) == {runs[0].key, runs[2].key}
    assert done.failed[runs[1].key] == "RuntimeError: out of luck"
    assert "did not finish" in done.failed[runs[3].key]
    assert "Traceback" in done.store.log(runs[1]).read_text()

    (tmp_path / "fail-1").unlink()
    done = sweep(runs, tmp_path)
    assert done.results[runs[3].key].metrics == {"f1": 106} and calls(tmp_path) == [0, 1, 1, 2, 3]
    assert not done.failed and not list(tmp_path.glob("runs/*.txt"))


def test_a_run_that_kills_its_worker_fails_alone(tmp_path):
    (tmp_path / "die-1").touch()
    runs = doubles(tmp_path)
    done = sweep(runs, tmp_path, jobs=2)
    assert list(done.failed) == [runs[1].key] and "memory" in done.failed[runs[1].key]
    assert len(done.results) == 3


@pytest.mark.parametrize("damage", ["", '{"format": 1, "res', "[]", '{"format": 1, "result": {}}'])
def test_a_damaged_run_is_done_again(tmp_path, damage):
    (run,) = doubles(tmp_path, [1])
    sweep([run], tmp_path)
    (tmp_path / "runs" / f"{run.key}.json").write_text(damage)
    assert sweep([run], tmp_path).results[run.key].metrics == {"f1": 2} and calls(tmp_path) == [1, 1]


def test_a_newer_format_is_left_alone(tmp_path):
    (run,), store = doubles(tmp_path, [1]), Store(tmp_path)
    (store.folder / f"{run.key}.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(ValueError, match="newer"):
        sweep([run], tmp_path)


def test_a_cluster_that_loses_a_worker_gives_the_same_results(tmp_path):
    runs = []
    for seed in range(3):
        papg = make_run(TASK, MissingAnnotator(0.5), "PAPG", METHODS["missing"]["PAPG"], seed, "cpu")
        frozen = make_run(
            TASK, MissingAnnotator(0.5), "frozen", Method(PAPG(iterative=False)), seed, "cpu", papg
        )
        runs += [
            papg,
            frozen,
            make_run(TASK, MissingAnnotator(0.5), "ASL", METHODS["missing"]["ASL"], seed, "cpu"),
        ]
    contact, trap = tmp_path / "scheduler.json", tmp_path / "trap"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    with ThreadPoolExecutor(1) as background, ExitStack() as stack:
        scheduler = ["-m", "dask", "scheduler", *local, "--port", 0, "--scheduler-file", contact]
        stack.enter_context(running(*scheduler))
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        # Two threads each: fits that meet in one process must not disturb each other's random numbers.
        worker = ["-m", "dask", "worker", address, *local, "--no-nanny", "--nthreads", 2]
        workers = [stack.enter_context(running(*worker, TOY_TRAP=str(trap))) for _ in range(2)]
        assert cluster_device(address, print) == ("cuda" if torch.cuda.is_available() else "cpu")
        remote = background.submit(sweep, runs, tmp_path / "cluster", scheduler=address)
        wait_for(lambda: trap.exists() or remote.done())
        (victim,) = [each for each in workers if each.pid == int(trap.read_text())]
        victim.kill()
        on_cluster = remote.result(timeout=180)

    def numbers(done):
        assert not done.failed
        return [done.results[run.key].metrics for run in runs]

    expected = numbers(sweep(runs, tmp_path / "serial"))
    assert len({metrics["mean_average_precision"] for metrics in expected}) > 5
    assert numbers(on_cluster) == expected == numbers(sweep(runs, tmp_path / "cores", jobs=2))


def test_without_dask_the_error_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match="cluster"):
        sweep(doubles(tmp_path), tmp_path, scheduler="tcp://127.0.0.1:1")


def test_data_that_a_worker_lacks_is_not_a_failure(tmp_path):
    (first,) = doubles(tmp_path / "absent", [0])
    done = sweep([replace(doubles(tmp_path, [1])[0], after=first)], tmp_path)
    assert len(done.not_run) == 2 and not done.failed and not done.results
