"""Folders, archives and COCO files. A picture's mean colour stands in for the pretrained features."""

import io
import json
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from partial_learning import vision
from partial_learning._features.limits import LIMITS
from partial_learning.reading import read_dataset


@pytest.fixture(autouse=True)
def colours(monkeypatch, tmp_path):
    def extract(pictures, backbone):
        return np.array([np.asarray(Image.open(file)).mean((0, 1)) for file in pictures.files], np.float32)

    monkeypatch.setenv("PARTIAL_LEARNING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(vision, "extract_features", extract)


def paint(folder, shades):
    folder.mkdir(parents=True)
    for shade in shades:
        Image.new("RGB", (4, 4), (shade, 1, 2)).save(folder / f"{shade}.png")


@pytest.mark.parametrize("form", ["folder", "table", "zip", "gztar", "coco"])
@settings(
    derandomize=True, database=None, deadline=None, max_examples=6, suppress_health_check=list(HealthCheck)
)
@given(
    st.dictionaries(st.integers(2, 255), st.tuples(st.booleans(), st.booleans()), min_size=2, max_size=4),
    st.data(),
)
def test_pictures_round_trip(form, marks, choices):
    marks = {shade: [int(cat), int(dog)] for shade, (cat, dog) in marks.items()} | {1: [1, 1]}
    with tempfile.TemporaryDirectory() as folder:
        paint((root := Path(folder, "pets")) / "images", marks)
        if form == "coco":
            content = {
                "images": [{"id": shade, "file_name": f"{shade}.png"} for shade in marks],
                "categories": [{"id": 9, "name": "dog"}, {"id": 4, "name": "cat"}],
                "annotations": [
                    {"image_id": shade, "category_id": (4, 9)[j]}
                    for shade in marks
                    for j in (0, 1)
                    if marks[shade][j]
                ],
            }
            (root / "annotations").mkdir()
            (path := root / "annotations/instances.json").write_text(json.dumps(content))
        else:
            spellings = ["{}.png", "images/{}.png", "C:\\Me\\images\\{}.PNG", "{}"][
                : 3 if form == "table" else 4
            ]
            spelling = choices.draw(st.sampled_from(spellings))
            lines = "".join(f"{spelling.format(shade)},{cat},{dog}\n" for shade, (cat, dog) in marks.items())
            (root / "labels.csv").write_text("photo,cat,dog\n" + lines)
            path = {"folder": root, "table": root / "labels.csv"}.get(form)
            path = path or shutil.make_archive(f"{folder}/packed", form, folder, "pets")
        data = read_dataset(path, ["cat", "dog"] if form == "table" else None)
        assert data.X.tolist() == [[shade, 1, 2] for shade in marks] and data.Y.tolist() == list(
            marks.values()
        )
        assert data.label_names == ["cat", "dog"] and np.array_equal(data.preprocessing.read(path).X, data.X)
        assert sorted(data.preprocessing.read(root / "images").X.tolist()) == sorted(data.X.tolist())


def test_other_columns_join_the_pictures_and_doubts_are_named(tmp_path):
    paint((root := tmp_path / "pets") / "a", [5, 6])
    (root / "labels.csv").write_text("file,size,tags\n5.png,2.5,cat\n6.png,4,dog\n")
    assert read_dataset(root, id="file").X.tolist() == [[2.5, 5, 1, 2], [4, 6, 1, 2]]
    (root / "more.csv").write_text("file,tags\n5.png,cat\n7.png,dog\n")
    with pytest.raises(ValueError, match="'labels.csv', 'more.csv'.*--sheet"):
        read_dataset(root)
    with pytest.raises(ValueError, match="row 3, column 'file': '7.png' is not a picture"):
        read_dataset(root, sheet="more.csv")
    paint(root / "b", [6])
    with pytest.raises(ValueError, match="row 3, column 'file': '6.png' fits"):
        read_dataset(root, sheet="labels.csv")


@pytest.mark.parametrize("form", ["zip", "tar"])
@pytest.mark.parametrize("name", ["../../../../out.csv", "a\\..\\..\\out.csv", "{folder}/out.csv", "link"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, form, name):
    path, name = tmp_path / f"a.{form}", name.format(folder=tmp_path)
    if form == "zip":
        entry = zipfile.ZipInfo(name)
        entry.external_attr = (0o120777 if name == "link" else 0o100644) << 16
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(entry, str(tmp_path))
    else:
        member = tarfile.TarInfo(name)
        if name == "link":
            member.type, member.linkname = tarfile.SYMTYPE, str(tmp_path)
        with tarfile.open(path, "w") as archive:
            archive.addfile(member, io.BytesIO())
    with pytest.raises(ValueError, match="a link or leads outside its folder"):
        read_dataset(path)
    assert [file for file in tmp_path.rglob("*") if not file.is_dir()] == [path]


@pytest.mark.parametrize("form", ["zip", "gztar"])
@pytest.mark.parametrize("unit", ["files", "bytes of archive"])
def test_an_archive_beyond_the_limits_leaves_nothing(tmp_path, monkeypatch, form, unit):
    paint(tmp_path / "pets", [5, 6])
    monkeypatch.setitem(LIMITS, unit, 1)
    with pytest.raises(ValueError, match="too large"):
        read_dataset(shutil.make_archive(str(tmp_path / "a"), form, tmp_path / "pets"))
    assert not list(tmp_path.glob("cache/unpacked/*"))
