"""Input past a limit is refused, and does not fill the memory."""

import gzip
import json
import subprocess
import sys

import pytest

from partial_learning import read_dataset
from partial_learning._features import limits

CAP = 5 * 10**9
PETS = "size,cat,dog\n1.5,1,0\n1200,0,1\n-3,0,0\n"


@pytest.mark.parametrize(
    "unit, limit",
    [
        ("bytes", 9),
        ("bytes of text", 999),
        ("lines", 999),
        ("rows", 2),
        ("columns", 2),
        ("cells", 8),
        ("labels", 1),
        ("entries (rows x labels)", 5),
    ],
)
def test_each_limit(write, monkeypatch, unit, limit):
    path = write(gzip.compress((PETS + "\n" * 1000).encode()), "a.csv.gz")
    monkeypatch.setattr(limits, "memory_gb", lambda: 1)
    monkeypatch.setitem(limits.LIMITS if unit in limits.LIMITS else limits.LIMITS_PER_GB, unit, limit)
    with pytest.raises(ValueError, match=f"too large.*, and the limit is {limit}") as refusal:
        read_dataset(path, "cat,dog")
    assert f" {unit}," in str(refusal.value)


@pytest.mark.parametrize("depth", [400, 100_000])
@pytest.mark.parametrize("field", ["tags", "other"])
@pytest.mark.parametrize("opening, closing", [('{"a":', "}"), ('[{"a":', "}]"), ("[", "]")])
def test_deep_nesting_is_read_or_refused(write, depth, field, opening, closing):
    record = json.dumps({"size": 1.5, "tags": "cat", field: "X"})
    path = write(record.replace('"X"', f'{opening * depth}"cat"{closing * depth}'), "a.jsonl")
    try:
        assert read_dataset(path).label_names == ["cat"]
    except ValueError as error:
        assert "limit" in str(error) and "32" in str(error)


def many_rows(stream):
    stream.write(b"size,tags\n")
    for _ in range(100):
        stream.write(b"1,a\n" * 1_000_000)


LARGE = {
    "wide.svm": lambda stream: stream.writelines(b"%d 1:1 1999999:1\n" % j for j in range(300)),
    "tags.csv": lambda stream: stream.writelines(
        [b"size,tags\n", *(b"%d.5,t%d\n" % (i, i) for i in range(20_000))]
    ),
    "rows.csv.gz": many_rows,
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
@pytest.mark.parametrize("name", LARGE)
def test_small_files_that_stand_for_much_are_refused_under_a_cap(tmp_path, name):
    with (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "wb") as stream:
        LARGE[name](stream)
    capped = f"import resource as r, runpy; r.setrlimit(r.RLIMIT_AS, ({CAP}, {CAP})); "
    capped += "runpy.run_module('partial_learning', run_name='__main__')"
    command = [sys.executable, "-c", capped, "fit", name, "--setting", "missing", "--out", "audit"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode and f"{name} is too large" in done.stderr and "GB of memory" in done.stderr
