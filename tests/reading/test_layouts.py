"""Tables without a header, in memory, in old encodings, and with several rows for an item."""

import numpy as np
import pandas as pd
import pytest
from tables_read import NAMES, TAGS, TEXTS, Y, answers, features, kinds, table, tags

from partial_learning import read_dataset

JOINED = ["; ".join(row) for row in TAGS]
IDS = [f"T{i}" for i in range(8)]


def test_a_frame_and_its_records_read_like_its_file(write):
    frame = table(
        size=np.linspace(0, 1, 8, dtype=np.float32),
        count=pd.array([1, None, 5, 3] * 2, "Int64"),
        town=pd.Categorical(["Rome", "Oslo"] * 4),
        sent=pd.date_range("2024-01-01", periods=8, freq="50h", tz="UTC"),
        urgent=[True, False] * 4,
        tags=TAGS,
    ).set_axis(pd.Index(IDS, name="ticket_id"))
    before, saved = frame.copy(), read_dataset(write(frame.to_csv()))
    for given in (frame, frame.reset_index().to_dict("records")):
        data = read_dataset(given)
        assert kinds(data) == kinds(saved) and tags(data) == TAGS and data.rows["ticket_id"].tolist() == IDS
        assert data.rows["row"].tolist() == list(range(1, 9))
        for X in (data.X, saved.preprocessing.read(given).X):
            assert np.allclose(X.toarray(), saved.X.toarray())
    assert frame.equals(before)


@pytest.mark.parametrize("given", [np.eye(2), {"text": ["a"]}, 7, None])
def test_what_is_no_table_is_named(given):
    with pytest.raises(TypeError, match="a DataFrame or a list of records"):
        read_dataset(given)


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.xlsx"])
@pytest.mark.parametrize("first", [0, 6], ids=["tagged", "untagged"])
def test_no_header(write, tmp_path, name, first):
    frame = table(tags=JOINED, id=IDS).iloc[np.roll(range(8), -first)]
    if name == "a.xlsx":
        frame.to_excel(path := tmp_path / name, header=False, index=False)
    else:
        path = write(frame.to_csv(header=False, index=False, sep="\t" if name == "a.tsv" else ","), name)
    data = read_dataset(path, "column 2")
    assert tags(data) == TAGS[first:] + TAGS[:first] and data.rows["row"].tolist() == list(range(1, 9))
    new = write(frame.drop(columns="tags").to_csv(header=False, index=False), "new.csv")
    assert (data.preprocessing.read(new).X != data.X).nnz == 0
    with pytest.raises(ValueError, match="'column 2'"):
        read_dataset(path)


def test_a_first_row_of_data_is_not_offered_as_a_header(write):
    path = write(table(tags=JOINED[:4] * 2).to_csv(header=False, index=False))
    with pytest.raises(ValueError, match="no column 'heating'.*'column 1', 'column 2'"):
        read_dataset(path, "heating")


@pytest.mark.parametrize("header", ["text,1,2", "0,1,2", "What do you think of it?,1,2"])
def test_numbers_and_questions_can_be_headers(write, header):
    frame = table(a=Y[:, 0], b=Y[:, 1])
    assert np.array_equal(
        read_dataset(write(f"{header}\n{frame.to_csv(header=False, index=False)}"), "1,2").Y, Y[:, :2]
    )


@pytest.mark.parametrize(
    "encoding, tag",
    [
        ("cp1252", "café à côté"),
        ("cp1252", "Genève"),
        ("cp1252", "25 °C"),
        ("cp1250", "przesyłka spóźniona"),
        ("cp1254", "şifremi değiştirmek"),
        ("cp1251", "посылка не пришла"),
        ("cp932", "荷物が届きません"),
        ("gbk", "包裹还没有到"),
        ("big5", "包裹還沒有到請退款"),
        ("cp874", "พัสดุยังไม่มาถึง"),
        ("utf-16-be", "łąka"),
    ],
)
@pytest.mark.parametrize("n_plain", [0, 3000])
def test_encodings(write, encoding, tag, n_plain):
    frame = pd.DataFrame({"size": np.arange(n_plain + 8) / 7, "tags": ["plain"] * n_plain + [tag] * 8})
    assert tag in read_dataset(write(frame.to_csv(index=False).encode(encoding))).label_names


def test_an_encoding_can_be_given_and_is_remembered(write):
    path = write("town,tags\nŁeba,a\nOslo,b\n".encode("iso8859-2"))
    data = read_dataset(path, encoding="iso8859-2")
    assert data.preprocessing.read([{"town": "Łeba"}]).X.tolist() == [[0, 1]]
    assert np.array_equal(data.preprocessing.read(path).X, data.X)


@pytest.mark.parametrize("key", ["ticket_id", "ticket", None])
@pytest.mark.parametrize("order", ["by item", "by tag"])
def test_a_row_for_each_item_and_tag(write, key, order):
    whole = table(**({key: IDS} if key else {}), size=np.arange(8) ** 2, tags=TAGS)
    long = whole.explode("tags")
    long = long if order == "by item" else long.sort_values("tags", kind="stable")
    data, first = read_dataset(write(long.to_csv(index=False))), long.index.unique()
    assert tags(data) == [TAGS[i] for i in first] and data.annotations is None
    assert np.allclose(data.X.toarray(), read_dataset(whole).X.toarray()[first])
    assert data.rows["row"].tolist() == (np.flatnonzero(~long.index.duplicated()) + 2).tolist()


def test_what_differs_within_an_item_is_no_feature():
    long = (
        table(id=IDS, tags=TAGS).explode("tags").assign(seconds=lambda frame: np.arange(len(frame)) ** 2 + 5)
    )
    assert features(read_dataset(long, id="id")) == ["text"]
    assert "If rows with the same 'id' are one item" in " ".join(read_dataset(long).preprocessing.notes)
    with pytest.raises(ValueError, match="'seconds'.*differs from an earlier row"):
        read_dataset(long, id="id", number="seconds")


@pytest.mark.parametrize(
    "columns",
    [
        {"customer_id": [1, 1, 2, 2] * 2, "text": TEXTS},
        {"town": ["Rome", "Oslo"] * 4},
        {"id": IDS * 5, "text": [f"{text} on day {day}" for day in range(5) for text in TEXTS]},
        {
            "id": range(40),
            "text": [*(f"The tenant of flat {i} has written" for i in range(38)), *["thanks"] * 2],
        },
        {"ticket_id": range(16), "text": TEXTS * 2},
        {"customer_id": IDS * 2, "company": TEXTS * 2, "amount": np.linspace(1, 9, 16)},
        {
            "review_id": range(16),
            "product_id": IDS * 2,
            "product": TEXTS * 2,
            "town": np.repeat(["Rome", "Oslo"], 8),
        },
        {"id": range(16), "text": TEXTS * 2, "annotator": np.repeat(["a", "b"], 8)},
    ],
    ids=[
        "a customer",
        "few features",
        "other texts",
        "two thanks",
        "recurring subjects",
        "orders",
        "reviews",
        "signed copies",
    ],
)
def test_different_items_are_not_merged(columns):
    frame = pd.DataFrame(columns)
    assert len(read_dataset(frame.assign(tags=np.resize(NAMES, len(frame))))) == len(frame)


def test_a_row_for_each_question_and_answer():
    long = table(id=IDS, **dict(zip(NAMES, Y.T, strict=True))).melt(["id", "text"], var_name="tag")[:-1]
    data = read_dataset(long, ["tag", "value"])
    assert tags(data)[:7] == TAGS[:7] and answers(data)[7] == {"unnamed": "11?"}
    with pytest.raises(ValueError, match="'value'.*whether the label applies"):
        read_dataset(long, "tag")


@pytest.mark.parametrize("layout", ["lists", "long", "columns"])
def test_several_annotators(layout):
    given = {"rules": TAGS, "small": [["lift"]] * 8, "large": [row[:1] for row in TAGS]}
    frame = pd.concat([table(ticket=IDS, worker=name, tags=rows) for name, rows in given.items()])[:-1]
    if layout == "columns":
        frame = frame.assign(**{name: [name in row for row in frame["tags"]] for name in NAMES}).drop(
            columns="tags"
        )
    frame = frame.explode("tags") if layout == "long" else frame
    data = read_dataset(frame, NAMES if layout == "columns" else "tags", id="ticket", annotator="worker")
    assert answers(data)[3] == {"rules": "110", "small": "010", "large": "100"} and features(data) == ["text"]
    assert answers(data)[7] == {"rules": "111", "small": "010"}
    assert [tags(data)[i] for i in (0, 5, 7)] == [["heating"], ["heating"], NAMES]  # a tie is a yes
    assert data.S[5].tolist() == [1, 1, 1]
    for part in data.split(0.25):
        assert answers(part) == [answers(data)[IDS.index(ticket)] for ticket in part.rows["ticket"]]


def test_two_annotations_under_one_name_stay_two():
    data = read_dataset(pd.concat([table(id=IDS, annotator="a", tags=given) for given in (TAGS, "lift")]))
    assert answers(data)[0] == {"a": "100", "a (2)": "010"}


def test_long_tables_whose_items_show_otherwise():
    long = table(id=IDS, tags=TAGS).explode("tags")
    merged_cells = long.mask(long.index.duplicated()[:, None] & (long.columns != "tags")).reset_index(
        drop=True
    )
    exploded = pd.DataFrame({"size": [1.5, 2.5] * 4, "tags": TAGS}).explode("tags")
    assert tags(read_dataset(merged_cells)) == tags(read_dataset(exploded)) == TAGS


@pytest.mark.parametrize(
    "more", ["", 'How was it?,Which topics?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n']
)
def test_a_survey_has_a_header(write, more):
    path = write(
        f"What did you think of it,tags\n{more}{table(tags=JOINED).to_csv(header=False, index=False)}"
    )
    assert tags(read_dataset(path)) == TAGS


def test_a_repeated_code_tells_the_item():
    whole = pd.DataFrame(
        {"patient": [f"P{i:04}" for i in range(80)], "size": np.arange(80) % 7, "tags": TAGS * 10}
    )
    long = whole.explode("tags").sort_values("tags", kind="stable").reset_index(drop=True)
    data = read_dataset(long)
    assert tags(data.take(np.argsort(data.rows["patient"].to_numpy()))) == TAGS * 10 and features(data) == [
        "size"
    ]


def test_durations_and_signs_are_features():
    frame = pd.DataFrame(
        {"took": pd.to_timedelta([1, 2, 4], "min"), "uses": [["c"], ["c++"], ["c#"]], "y": 1}
    )
    data = read_dataset(frame, "y")
    assert np.array_equal(data.X.toarray()[:, 1:].T @ data.X.toarray()[:, 1:], np.eye(3))
    assert (data.preprocessing.read(frame.to_dict("records")).X != data.X).nnz == 0
