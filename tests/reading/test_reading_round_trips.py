"""Whatever is written in a format is read back, and a saved preprocessing gives the same features."""

import bz2
import csv
import gzip
import io
import json
import tempfile
import tracemalloc
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from partial_learning.reading import read_dataset
from partial_learning.reading._preprocessing import Preprocessing

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15)
PACK = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress}


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


def check_saved(data, path):
    saved, numbers = data.preprocessing.state()
    assert saved["format"] == 2 and all(values.dtype.kind in "if" for values in numbers.values())
    loaded = Preprocessing.from_state(json.loads(json.dumps(saved, allow_nan=False)), numbers)
    new = loaded.read(path)
    assert type(new.X) is type(data.X) and new.X.dtype == data.X.dtype == np.float32
    assert dense(new.X).tobytes() == dense(data.X).tobytes()
    assert new.rows.equals(data.rows) and loaded.describe().equals(data.preprocessing.describe())


@st.composite
def matrices(draw):
    n, d, q = draw(st.integers(6, 9)), draw(st.integers(1, 5)), draw(st.integers(2, 4))
    values = st.just(0.0) | st.floats(-(2.0**40), 2.0**40, width=32, allow_subnormal=False)
    X, Y = draw(arrays(np.float32, (n, d), elements=values)), draw(arrays(bool, (n, q))).astype(np.int8)
    X[0], Y[0] = 0.5, 1  # LIBSVM cannot show a feature or a label that never occurs
    return X, Y


def write_arff(folder, X, Y, draw, style):
    labels = [(f"label {j}", ["0", "1"]) for j in range(Y.shape[1])]
    features = [(f"x {j}", "NUMERIC") for j in range(X.shape[1])]
    rows = [y + x if style == "first" else x + y for x, y in zip(X.tolist(), Y.tolist(), strict=True)]
    if draw(st.booleans()):
        rows = [{j: value for j, value in enumerate(row) if value} for row in rows]
    relation = {"mulan": "a", "first": f"a: -C {len(labels)}", "last": f"a: -C -{len(labels)}"}[style]
    attributes = labels + features if style == "first" else features + labels
    if style == "mulan":
        tags = "".join(f'<label name="{name}"/>' for name, _ in draw(st.permutations(labels)))
        (folder / "a.xml").write_text(f"<labels>{tags}</labels>")
    return "a.arff", arff.dumps({"relation": relation, "attributes": attributes, "data": rows}).encode()


def write_matrices(folder, X, Y, draw, form):
    stream = io.BytesIO()
    if form == "libsvm":
        dump_svmlight_file(X, Y, stream, multilabel=True, zero_based=draw(st.booleans()))
        return "a.svm", stream.getvalue()
    if form == "mat":
        X, Y = (M.T if draw(st.booleans()) and X.shape != Y.shape else M for M in (X, Y))
        store = draw(st.sampled_from([np.array, sparse.csc_array]))
        savemat(stream, {"data": store(X.astype(float)), "target": store(Y.astype(float))})
        return "a.mat", stream.getvalue()
    if form == "npz":
        parts = {
            f"X_{key}": getattr(sparse.csr_array(X), key) for key in ("data", "indices", "indptr", "shape")
        }
        np.savez(stream, **(parts if draw(st.booleans()) else {"X": X}), Y=Y)
        return "a.npz", stream.getvalue()
    return write_arff(folder, X, Y, draw, form)


@pytest.mark.parametrize("form", ["mulan", "first", "last", "mat", "npz", "libsvm"])
@seeded
@given(matrices(), st.data())
def test_matrices_round_trip(form, content, choices):
    X, Y = content
    with tempfile.TemporaryDirectory() as folder:
        name, written = write_matrices(Path(folder), X, Y, choices.draw, form)
        packing = "" if form in ("mat", "npz") else choices.draw(st.sampled_from(list(PACK)))
        (path := Path(folder, name + packing)).write_bytes(PACK[packing](written))
        data = read_dataset(path)
        assert np.array_equal(dense(data.X), X) and np.array_equal(data.Y, Y)
        check_saved(data, path)


@st.composite
def tables(draw):
    n = draw(st.integers(3, 8))

    def column(values):
        return draw(st.lists(values, min_size=n, max_size=n))

    tags = column(st.sets(st.sampled_from(["cat", "dog", "émeu"])))
    return pd.DataFrame(
        {
            "id": [f"{number:05}" for number in column(st.integers(0, 999))],
            "size": [0.25, *column(st.none() | st.integers(-(10**6), 10**6).map(lambda k: k / 8))[1:]],
            "coat": column(st.sampled_from(["long", "short", "très long"])),
            "story": ["word " + text + "." for text in column(st.text("abé ,;|\"'\n\t", max_size=20))],
            "tags": [["cat", "dog", "émeu"], *map(sorted, tags[1:])],
        }
    )


def write_table(folder, frame, draw, form):
    """The path, and the option that names the labels."""
    frame, labels = frame.copy(), "tags"
    if draw(st.booleans()):
        yes, no = draw(st.sampled_from([(1, 0), (True, False), ("yes", "no"), ("TRUE", "FALSE"), ("x", "")]))
        tags, labels = frame.pop("tags"), ["cat", "dog", "émeu"]
        for name in labels:
            frame[name] = [yes if name in row else no for row in tags]
    elif form not in ("jsonl", "parquet"):
        frame["tags"] = frame["tags"].map(draw(st.sampled_from(["; ".join, "|".join, ",".join, str])))
    path = folder / f"a.{form}"
    if form == "xlsx":
        frame.to_excel(path, index=False, startrow=draw(st.integers(0, 2)), startcol=draw(st.integers(0, 1)))
    elif form == "parquet":
        frame.to_parquet(path)
    else:
        if form == "jsonl":
            text = frame.to_json(orient="records", lines=True, force_ascii=draw(st.booleans()))
        else:
            sep, decimal = draw(st.sampled_from([",.", ";,", ";."] if form == "csv" else ["\t.", "\t,"]))
            quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
            text = frame.to_csv(index=False, sep=sep, decimal=decimal, quoting=quoting, lineterminator="\n")
            text = draw(st.sampled_from(["", "Our pets\n\n", f"Pets{sep * 3}\n"])) + text + f"{sep * 4}\n\n"
        text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
        encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]))
        packing = draw(st.sampled_from(list(PACK)))
        (path := folder / (path.name + packing)).write_bytes(PACK[packing](text.encode(encoding)))
    return path, labels


@pytest.mark.parametrize("form", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
@seeded
@given(tables(), st.data())
def test_a_table_means_the_same_however_it_is_saved(form, frame, choices):
    with tempfile.TemporaryDirectory() as folder:
        frame.to_json(plain := Path(folder, "plain.json"), orient="records")
        expected = read_dataset(plain, "tags", text="story", category="coat")
        path, labels = write_table(Path(folder), frame, choices.draw, form)
        data = read_dataset(path, labels, text="story", category="coat")
        assert data.label_names == ["cat", "dog", "émeu"] and data.rows["id"].tolist() == frame["id"].tolist()
        assert data.Y.tolist() == [[name in row for name in data.label_names] for row in frame["tags"]]
        size = frame["size"].fillna(frame["size"].mean()).to_numpy()
        if np.count_nonzero(size) > len(size) / 2:
            size = (size - size.mean()) / (size.std() or 1)
        assert np.allclose(dense(data.X)[:, 0], size, atol=0.01)
        assert np.array_equal(dense(data.X), dense(expected.X))
        assert np.array_equal(dense(expected.preprocessing.read(path).X), dense(expected.X))
        check_saved(data, path)


@seeded
@given(st.lists(st.integers(2, 4), min_size=1, max_size=3), st.data())
def test_docred_round_trips(sizes, choices):
    documents, expected = [], []
    for number, size in enumerate(sizes):
        pairs = [(h, t) for h in range(size) for t in range(size) if h != t]
        related = choices.draw(st.sets(st.sampled_from(pairs), min_size=1))
        expected += [(number, f"e{h}", f"e{t}", (h, t) in related) for h, t in pairs]
        mentions = [
            {"name": f"e{k}", "type": "PER", "sent_id": 0, "pos": [2 * k, 2 * k + 1]} for k in range(size)
        ]
        documents.append(
            {
                "title": "same title",
                "sents": [[word for k in range(size) for word in (f"e{k}", "met")]],
                "vertexSet": [[mention] for mention in mentions],
                "labels": [{"h": h, "t": t, "r": "P26", "evidence": []} for h, t in related],
            }
        )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.json.gz")).write_bytes(gzip.compress(json.dumps(documents).encode()))
        data = read_dataset(path)
        spouse = data.Y[:, data.label_names.index("P26")]
        assert list(zip(data.groups, data.rows["head"], data.rows["tail"], spouse, strict=True)) == expected
        assert data.Y.sum() == spouse.sum() and data.rows["excerpt"][0] == "e0 | met | e1"
        unlabelled = [{key: value for key, value in d.items() if key != "labels"} for d in documents]
        (path := Path(folder, "new.json")).write_text(json.dumps(unlabelled))
        check_saved(data, path)


@pytest.mark.parametrize("form", ["svm", "npz", "mat", "arff"])
def test_a_sparse_file_is_never_made_dense(tmp_path, form):
    n, d = 4000, 10_000
    X = sparse.csr_array((np.ones(n), (np.arange(n), np.linspace(0, d - 1, n).astype(int))), shape=(n, d))
    Y, path = np.eye(2, dtype=int)[np.arange(n) % 2], tmp_path / f"a.{form}"
    if form == "svm":
        path.write_text("".join(f"{i % 2} {j}:1\n" for i, j in enumerate(X.indices)))
    elif form == "npz":
        np.savez(path, X_data=X.data, X_indices=X.indices, X_indptr=X.indptr, X_shape=X.shape, Y=Y)
    elif form == "mat":
        savemat(path, {"data": X, "target": Y})
    else:
        header = "".join(f"@attribute x{j} numeric\n" for j in range(d + 2))
        rows = "".join(f"{{{j} 1,{d + i % 2} 1}}\n" for i, j in enumerate(X.indices))
        path.write_text(f"@relation 'a: -C -2'\n{header}@data\n{rows}")
    tracemalloc.start()
    try:
        data = read_dataset(path)
        new = data.preprocessing.read(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < n * d and (data.X != X).nnz == (new.X != X).nnz == 0 and np.array_equal(data.Y, Y)


@st.composite
def crowds(draw):
    """(items, annotators, labels). Every item and label occurs, and an annotation is whole or absent."""
    shape = draw(st.integers(3, 6)), draw(st.integers(1, 3)), draw(st.integers(2, 4))
    S = draw(arrays(bool, shape)).astype(float)
    S[:, 1:][draw(arrays(bool, (shape[0], shape[1] - 1)))] = np.nan
    S[0] = 1
    return S


def crowd_records(S, names, layout):
    for i, k in np.argwhere(~np.isnan(S[..., 0])).tolist():
        item, said = (
            {"id": i + 1, "text": f"the item with the number {i}"},
            dict(zip(names, S[i, k] > 0, strict=True)),
        )
        given = [name for name in names if said[name]]
        if layout == "prodigy":
            item = {"text": item["text"], "_input_hash": i, "_annotator_id": f"w{k}"}
            yield from (
                {**item, "label": name, "answer": "accept" if said[name] else "reject"} for name in names
            )
        elif layout == "label studio":
            result = [{"from_name": "topic", "value": {"choices": given}}]
            yield {
                "id": i,
                "data": {"text": item["text"]},
                "annotations": [{"completed_by": f"w{k}", "result": result}],
            }
        else:
            rows = {
                "lists": [{"tags": given}],
                "records": [{"tags": {name: int(mark) for name, mark in said.items()}}],
                "long": [{"tags": name} for name in given or [None]],
            }[layout]
            yield from ({**item, "annotator": f"w{k}", **row} for row in rows)


@pytest.mark.parametrize("layout", ["lists", "records", "long", "prodigy", "label studio"])
@seeded
@given(crowds(), st.sampled_from(["records", "frame", "csv", "xlsx", "jsonl", "parquet"]))
def test_annotations_round_trip(layout, S, form):
    names = ["big cat", "c#", "sci-fi", "émeu"][: S.shape[2]]
    records = list(crowd_records(S, names, layout))
    frame = pd.DataFrame(records)
    with tempfile.TemporaryDirectory() as folder:
        table = {"records": records, "frame": frame}.get(form, Path(folder, f"a.{form}"))
        if form == "jsonl":
            frame.to_json(table, orient="records", lines=True)
        elif isinstance(table, Path):
            getattr(frame, f"to_{form}".replace("xlsx", "excel"))(table, index=False)
        data = read_dataset(table)
    assert data.label_names == names and np.array_equal(data.annotations.to_array(), S, equal_nan=True)
