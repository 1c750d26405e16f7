"""A small table whose labels are known, and views of what `read_dataset` made of one."""

import numpy as np
import pandas as pd

NAMES = ["heating", "lift", "parking"]
Y = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0, 1, 1], [1, 0, 1], [0, 0, 0], [1, 1, 1]])
TAGS = [[name for name, mark in zip(NAMES, row, strict=True) if mark] for row in Y]
TEXTS = [
    f"The tenant of flat {i} writes about {' and '.join(tags) or 'nothing'}" for i, tags in enumerate(TAGS)
]


def table(**columns):
    return pd.DataFrame({"text": TEXTS, **columns})


def kinds(data):
    return dict(data.preprocessing.describe()[["column", "treated as"]].to_numpy())


def features(data):
    unused = ("label", "ignored", "identifier", "annotator")
    return [name for name, kind in kinds(data).items() if kind not in unused]


def tags(data):
    return [[name for name, mark in zip(data.label_names, row, strict=True) if mark] for row in data.Y]


def answers(data):
    """For each item, each annotator's answers: 1, 0, or ? where they did not say."""
    said, found = data.annotations, [{} for _ in range(len(data))]
    for row, who, marks in zip(said.row, said.annotator, said.observed, strict=True):
        found[row][said.annotator_names[who]] = "".join("01?"[mark] for mark in marks)
    return found
