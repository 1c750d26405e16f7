"""Measure time and memory on two large generated problems, for the page "Running at scale".

`texts` is a CSV of 50,000 texts with 300 long-tailed tags, taken through the commands `fit` and `predict`.
`sparse` is a matrix of 200,000 x 50,000 with 100 labels, fitted in Python. Each step is a process of its own,
on one thread, and is measured whole, with its imports. It needs Linux or macOS.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

ROOT = Path(__file__).parents[1]
KEEP, WORDS, TOPIC_WORDS = 0.4, 50_000, 25
COMMAND = ("-m", "partial_learning")
# A process inherits the peak memory of its parent, so a small one stands in between.
WATCH = """
import pathlib, resource, subprocess, sys

subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
pathlib.Path("used.json").write_text(str([used.ru_utime + used.ru_stime, used.ru_maxrss]))
"""
FIT_SPARSE = """
import numpy as np
from scipy import sparse
from partial_learning import AutoLearner

X, S = sparse.load_npz("X.npz"), np.load("S.npy")
model = AutoLearner("missing", random_state=0).fit(X, S)
np.save("predicted.npy", model.predict(sparse.load_npz("new.npz")).astype(bool))
model.suspects(100).to_json("suspects.json")
"""


def generate(n: int, q: int, length: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's words, its true labels and its annotation. A true label lends a row a few of its words."""
    rng = np.random.default_rng(seed)
    common, shares = 1 / np.arange(10, WORDS + 10), 1 / np.arange(2, q + 2)
    words = rng.choice(WORDS, (n, length), p=common / common.sum()).astype(np.int32)
    Y = rng.random((n, q), np.float32) < 2 * shares / shares.sum()
    topics = rng.integers(100, 5000, (q, TOPIC_WORDS))
    rows, labels = np.nonzero(Y)
    for _ in range(5):
        chosen = topics[labels, rng.integers(TOPIC_WORDS, size=len(rows))]
        words[rows, rng.integers(length, size=len(rows))] = chosen
    return words, Y, Y & (rng.random(Y.shape, np.float32) < KEEP)


def measure(folder: Path, *arguments: str) -> dict[str, float]:
    """Run Python in a folder, and return what it used."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    started = time.perf_counter()
    command = [sys.executable, "-c", WATCH, sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=os.environ | threads, check=True)
    seconds, peak = json.loads((folder / "used.json").read_text())
    return {
        "cpu_seconds": round(seconds),
        "wall_seconds": round(time.perf_counter() - started),
        "peak_gb": round(peak * (1 if sys.platform == "darwin" else 1024) / 1e9, 2),
    }


def f1(Y: np.ndarray, predicted: np.ndarray) -> float:
    return round(2 * (Y & predicted).sum() / (Y.sum() + predicted.sum()), 3)


def texts(folder: Path, scale: float = 1) -> list[dict]:
    n, q = round(50_000 * scale), 300
    words, Y, S = generate(2 * n, q, 60)
    spelled = np.array([f"w{word:x}" for word in range(WORDS)], object)
    tags = np.array([f"tag{j}" for j in range(q)])
    table = pd.DataFrame(
        {
            "id": [f"T{row:06}" for row in range(2 * n)],
            "text": [",\n".join(map(" ".join, spelled[row].reshape(4, -1))) for row in words],
            "tags": ["; ".join(tags[row]) for row in S],
        }
    )
    table[:n].to_csv(folder / "texts.csv", index=False)
    table[n:].drop(columns="tags").to_csv(folder / "new.csv", index=False)
    del table, words

    fit = measure(
        folder, *COMMAND, "fit", "texts.csv", "--labels", "tags", "--setting", "missing", "--out", "out"
    )
    predict = measure(folder, *COMMAND, "predict", "out", "new.csv", "--out", "predicted.csv")
    top = pd.read_csv(folder / "out" / "suspects.csv")[:100]
    right = Y[top["id"].str[1:].astype(int), top["label"].str[3:].astype(int)]
    predicted = np.zeros((n, q), bool)
    for row, names in enumerate(
        pd.read_csv(folder / "predicted.csv", usecols=["labels"])["labels"].fillna("")
    ):
        predicted[row, [int(name[3:]) for name in names.split("; ") if name]] = True
    size = {"problem": "texts", "rows": n, "labels": q, "untagged": round(1 - S[:n].any(axis=1).mean(), 3)}
    return [
        size | {"step": "fit"} | fit | {"top_100": right.mean()},
        size | {"step": "predict"} | predict | {"f1": f1(Y[n:], predicted)},
    ]


def sparse_matrix(folder: Path, scale: float = 1) -> list[dict]:
    n, q, length = round(200_000 * scale), 100, 50
    words, Y, S = generate(n + n // 20, q, length)
    starts = np.arange(0, words.size + 1, length, dtype=np.int32)
    X = sparse.csr_array((np.ones(words.size, np.float32), words.ravel(), starts), (len(words), WORDS))
    X.sum_duplicates()
    sparse.save_npz(folder / "X.npz", X[:n], compressed=False)
    sparse.save_npz(folder / "new.npz", X[n:], compressed=False)
    np.save(folder / "S.npy", S[:n])
    del X, words

    used = measure(folder, "-c", FIT_SPARSE)
    top = json.loads((folder / "suspects.json").read_text())
    right = Y[list(top["row"].values()), list(map(int, top["label"].values()))]
    size = {"problem": "sparse", "rows": n, "labels": q, "untagged": round(1 - S[:n].any(axis=1).mean(), 3)}
    quality = {"top_100": right.mean(), "f1": f1(Y[n:], np.load(folder / "predicted.npy"))}
    return [size | {"step": "fit and predict"} | used | quality]


def processor() -> str:
    about = Path("/proc/cpuinfo")
    lines = about.read_text().splitlines() if about.exists() else []
    name = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), None)
    return f"{name or platform.processor()} ({platform.machine()}), {platform.system()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a share of the rows; only 1 writes the table")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame([*texts(Path(folder), scale), *sparse_matrix(Path(folder), scale)])
    print(table.to_string(index=False))
    if scale == 1:
        table = table.assign(processor=processor(), threads=1)
        table.to_csv(ROOT / "nbs" / "guides" / "large.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
