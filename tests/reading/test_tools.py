"""Exports, laid out as Label Studio, Prodigy, doccano, Hugging Face and fastText write them."""

import json
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tables_read import NAMES, TAGS, TEXTS, answers, features, table, tags

from partial_learning import read_dataset


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def annotation(author, choices, cancelled=False):
    chosen = {"from_name": "topic", "type": "choices", "value": {"choices": choices}}
    comment = {"from_name": "why", "type": "textarea", "value": {"text": ["because"]}}
    result = [chosen, comment] if choices else []
    return {
        "completed_by": author,
        "result": result,
        "was_cancelled": cancelled,
        "lead_time": 2.5 * len(choices),
    }


TASKS = [
    {
        "id": i + 1,
        "data": {"text": text},
        "annotations": [annotation(1, row), annotation(2, NAMES if i == 0 else row, cancelled=i == 1)],
        "predictions": [annotation(None, NAMES)],
        "total_annotations": 2,
    }
    for i, (text, row) in enumerate(zip(TEXTS, TAGS, strict=True))
] + [{"id": 9, "data": {"text": "Nobody has looked at this one"}, "annotations": []}]


def flat(task, given):
    """A line of JSON-MIN, in which one choice is bare."""
    line = {**task["data"], "id": task["id"], "annotator": given.get("completed_by")}
    for choices in (result["value"]["choices"] for result in given.get("result", [])[:1]):
        line["topic"] = choices[0] if len(choices) == 1 else {"choices": choices}
    stamp = "2024-05-01T10:00:00.000000Z" if given else None
    return line | {
        "annotation_id": task["id"] if given else None,
        "created_at": stamp,
        "lead_time": given.get("lead_time"),
    }


@pytest.mark.parametrize("form", ["json", "frame", "json-min", "normalized", "csv"])
@pytest.mark.parametrize("labels", [None, "topic"])
def test_label_studio(write, form, labels):
    rows = [
        flat(task, a) for task in TASKS for a in task["annotations"] or [{}] if not a.get("was_cancelled")
    ]
    as_csv = pd.DataFrame(rows).map(lambda value: json.dumps(value) if isinstance(value, dict) else value)
    export = {
        "json": write(json.dumps(TASKS), "a.json"),
        "frame": pd.DataFrame(TASKS),
        "json-min": write(json.dumps(rows), "min.json"),
        "normalized": pd.json_normalize(rows),
        "csv": write(as_csv.astype({"annotator": "Int64"}).to_csv(index=False)),
    }[form]
    data = read_dataset(export, labels)
    assert tags(data) == [NAMES, *TAGS[1:]] and features(data) == ["text"]
    assert answers(data)[:3] == [{"1": "100", "2": "111"}, {"1": "010"}, {"1": "001", "2": "001"}]
    assert "Items that nobody annotated were left out: 1." in data.preprocessing.notes
    new = data.preprocessing.read(export)
    assert new.rows["id"].tolist() == list("123456789") and (new.X[:8] != data.X).nnz == 0
    assert (data.preprocessing.read([{"data": {"text": TEXTS[0]}}]).X != data.X[[0]]).nnz == 0


def test_label_studio_controls():
    results = [
        {"from_name": "kind", "value": {"taxonomy": [["animal", "cat"]]}},
        {"from_name": "box", "value": {"x": 1.5, "width": 0.25, "rectanglelabels": ["bowl, full"]}},
        {"from_name": "span", "value": {"start": 0, "end": 1, "text": "It", "labels": ["pronoun"]}},
    ]
    author = {"id": 3, "email": "a@example.org"}
    tasks = [
        {
            "data": {"text": TEXTS[0], "kind": "old"},
            "annotations": [{"completed_by": author, "result": results}],
        }
    ]
    data = read_dataset(tasks)
    assert data.label_names == ["animal > cat", "bowl, full", "pronoun"]
    assert data.annotations.annotator_names == ["a@example.org"]
    one = read_dataset(tasks, "box")
    assert one.label_names == ["bowl, full"] and features(one) == ["text"]


def question(i, answer, who="set-a", **asked):
    own = {
        "_input_hash": -7919 * i,
        "_task_hash": i,
        "_annotator_id": who,
        "_timestamp": 1_700_000_000 + 9 * i,
    }
    return {"text": TEXTS[i], "meta": {"score": i / 10}, **asked, **own, "answer": answer}


def test_prodigy_questions_about_one_label(write):
    asked = [(0, "accept", "lift"), (0, "reject", "heating"), (1, "accept", "lift"), (1, "reject", "lift")]
    asked += [(1, "ignore", "lift"), (2, "ignore", "heating")]
    records = [question(i, answer, label=label) for i, answer, label in asked]
    data = read_dataset(write(lines([*records, question(1, "accept", "set-b", label="heating")]), "a.jsonl"))
    assert answers(data) == [{"set-a": "01"}, {"set-a": "?0", "set-b": "1?"}]
    assert tags(data) == [["lift"], ["heating"]] and features(data) == ["text"]


@pytest.mark.parametrize("ids", [NAMES, [0, 1, 2]])
@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_prodigy_choices(write, ids, form):
    options = [{"id": id, "text": name} for id, name in zip(ids, NAMES, strict=True)]
    given = [("accept", ids[:2]), ("reject", ids[:1]), ("ignore", ids), ("accept", [])]
    records = [
        question(i, answer, options=options, accept=ticked) for i, (answer, ticked) in enumerate(given)
    ]
    text = (
        lines(records) if form == "jsonl" else pd.DataFrame(records).drop(columns="meta").to_csv(index=False)
    )
    data = read_dataset(write(text, f"a.{form}"))
    assert [item["set-a"] for item in answers(data)] == ["110", "0??", "000"] and data.label_names == NAMES
    assert features(data) == ["text"]


def doccano(rows, form):
    frame = table(id=range(11, 19), label=rows, Comments=[["Is this about the lift or not?"], []] * 4)
    if form == "jsonl":
        return frame.to_json(orient="records", lines=True)
    return frame.map(lambda value: "#".join(value) if isinstance(value, list) else value).to_csv(index=False)


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_doccano(write, tmp_path, monkeypatch, form):
    data = read_dataset(write(doccano(TAGS, form), f"all.{form}"))
    assert tags(data) == TAGS and features(data) == ["text"] and data.annotations is None
    (tmp_path / "members").mkdir()
    for name, rows in {"admin": [[]] * 8, "first": TAGS, "second": [["lift"]] + [[]] * 7}.items():
        write(doccano(rows, form), f"members/{name}.{form}")
    monkeypatch.setenv("PARTIAL_LEARNING_CACHE", str(tmp_path / "cache"))
    data = read_dataset(shutil.make_archive(tmp_path / "export", "zip", tmp_path / "members"))
    order = np.argsort(data.rows["id"].to_numpy())
    assert tags(data.take(order)) == [["heating", "lift"], *TAGS[1:]] and features(data) == ["text"]
    assert answers(data.take(order))[:2] == [{"first": "100", "second": "010"}, {"first": "010"}]


@pytest.mark.parametrize("container", ["List", "Sequence"])
def test_hugging_face_names_its_classes(tmp_path, container):
    names = ["parking", "unused", "lift", "heating"]
    feature = {"names": names, "_type": "ClassLabel"}
    about = {"info": {"features": {"labels": {"feature": feature, "_type": container}, "first": feature}}}
    ids = [[names.index(tag) for tag in row] for row in TAGS]
    columns = {"text": TEXTS, "labels": ids, "first": [[*row, -1][0] for row in ids]}
    pq.write_table(pa.table(columns, metadata={"huggingface": json.dumps(about)}), tmp_path / "a.parquet")
    data = read_dataset(tmp_path / "a.parquet")
    assert data.label_names == names and list(map(sorted, tags(data))) == TAGS
    assert tags(read_dataset(tmp_path / "a.parquet", "first")) == [row[:1] for row in TAGS]


@pytest.mark.parametrize("name", ["a.txt", "a.train", "a.valid"])
def test_fasttext(write, name):
    text = [
        " ".join([*(f"__label__{tag}" for tag in row), words]) for row, words in zip(TAGS, TEXTS, strict=True)
    ]
    text[1] = f"{TEXTS[1]} __label__lift"
    text[3] = f"__label__heating,__label__lift,{TEXTS[3]}"
    text[2] = f'"{text[2]} __comment__odd, really"'
    data = read_dataset(write("\n".join(text), name))
    assert tags(data) == TAGS and data.rows["excerpt"].tolist() == TEXTS
    assert (data.preprocessing.read(write("\n".join(TEXTS), "new.txt")).X != data.X).nnz == 0


def test_label_studio_questions_of_yes_and_no():
    def answered(row):
        return [{"from_name": name, "value": {"choices": ["Yes" if name in row else "No"]}} for name in NAMES]

    tasks = [
        {"data": {"text": text}, "annotations": [{"result": answered(row)}]}
        for text, row in zip(TEXTS, TAGS, strict=True)
    ]
    for export in (tasks, pd.json_normalize(tasks)):
        assert tags(read_dataset(export)) == tags(read_dataset(export, NAMES)) == TAGS


def test_prodigy_spans_and_lines_without_an_answer():
    spans = [{"start": 0, "end": 3, "label": "lift"}]
    data = read_dataset(
        [question(i, answer, spans=spans) for i, answer in enumerate(["accept", "ignore", None])]
    )
    assert tags(data) == [["lift"]] and features(data) == ["text"]


def test_two_projects_may_use_the_same_numbers():
    tasks = [
        {"id": i % 4, "data": {"text": TEXTS[i]}, "annotations": [annotation(1, TAGS[i])]} for i in range(8)
    ]
    data = read_dataset(tasks)
    assert tags(data) == TAGS and len(data.preprocessing.read(tasks).rows) == 8


def test_a_label_may_have_the_name_of_a_field():
    asked = [("CODE", "accept"), ("CODE", "reject"), ("name", "accept")]
    data = read_dataset([question(i, answer, label=label) for i, (label, answer) in enumerate(asked)])
    assert tags(data) == [["CODE"], [], ["name"]]
