"""The formats made for numbers, on small files whose content is known."""

import io

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from partial_learning.datasets import _downloads, _registry
from partial_learning.datasets._benchmarks import read_benchmark
from partial_learning.reading import read_dataset

HEADER = """% a comment
@RELATION pets
@attribute dog {0,1}
@attribute size numeric
@attribute 'tabby cat' {0, 1}
@attribute furry {0,1}

@data
"""
XML = """<?xml version="1.0" encoding="utf-8"?>
<labels xmlns="http://mulan.sourceforge.net/labels">
<label name="tabby cat"><label name="dog"></label></label>
</labels>"""
X, Y, S = [[-0.5, 1], [2, 0], [0, 0]], [[1, 0], [0, 1], [0, 0]], [[1, 1], [0, 1], [1, 0]]


@pytest.fixture
def arff(tmp_path):
    def read(text, xml=XML, **options):
        (tmp_path / "pets-train.arff").write_bytes(text.encode())
        if xml:
            (tmp_path / "pets.xml").write_text(xml)
        return read_dataset(tmp_path / "pets-train.arff", **options)

    return read


@pytest.fixture
def libsvm(tmp_path):
    def write(text, name="a.svm"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "rows",
    [
        "1,-0.5,0,1\n0,2,1,0\n0,0,0,0\n",
        "{0 1,1 -0.5,3 1}\n% between rows\n{1 2,2 1}\n{}\n",
        "1,-0.5,0,1\n{1 2,2 1}\n0,0,0,0\n",
    ],
    ids=["dense", "sparse", "mixed"],
)
def test_labels_are_matched_by_name(arff, rows, newline):
    data = arff((HEADER + rows).replace("\n", newline))
    assert (data.X.tolist(), data.Y.tolist(), data.label_names) == (X, Y, ["dog", "tabby cat"])
    assert (data.X.dtype, data.Y.dtype, data.S, data.rows["row"][0]) == (np.float32, np.int8, None, 9)


def test_a_benchmark_in_two_files_is_stacked_in_order(tmp_path):
    files = {"a.arff": HEADER + "1,-0.5,0,1\n", "b.arff": HEADER + "{1 2,2 1}\n{}\n", "c.xml": XML}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    table = read_benchmark("pets", [tmp_path / name for name in files])
    assert (table.X.tolist(), table.Y.tolist()) == (X, Y)


def test_mostly_empty_features_stay_sparse(arff):
    data = arff(HEADER + "{1 3}\n{0 1}\n{}\n")
    assert data.X.format == "csr" and data.X.dtype == np.float32
    assert data.X.toarray().tolist() == [[3, 0], [0, 0], [0, 0]]


def test_the_xml_file_outranks_a_stale_count(arff):
    data = arff(HEADER.replace("pets", "'pets: -C 1'") + "1,2,0,1\n")
    assert data.label_names == ["dog", "tabby cat"]


@pytest.mark.parametrize(
    "rows",
    ["1,1.5,short,'a b'\n0,?,?,?\n1,2.5,long,c\n", "{1 1.5,2 short,3 'a b'}\n{0 0,1 ?,2 ?}\n{1 2.5,3 c}\n"],
    ids=["dense", "sparse"],
)
def test_nominal_text_and_missing_values(arff, rows):
    header = (
        "@relation 'a: -C 1'\n@attribute\ty {1,0}\n@attribute n integer\n"
        "@attribute coat {long,short}\n@attribute id string\n@data\n"
    )
    data = arff(header + rows, xml=None)
    assert data.X.tolist() == [[1.5, 0, 1], [2, 0, 0], [2.5, 1, 0]] and data.Y.tolist() == [[1], [0], [1]]
    assert data.rows["id"].tolist() == ["a b", "", "c"]


@pytest.mark.parametrize(
    "text, xml, message",
    [
        (HEADER + "1,2,0,1\n1,2%,0\n", XML, "line 10 is not valid ARFF"),
        (HEADER + "{1 big}\n", XML, "line 9 is not valid ARFF"),
        (HEADER.replace("furry", "size") + "1,2,0,1\n", XML, "more than one column called 'size'"),
        (HEADER + "1,2,0,1\n", XML.replace("dog", "bird"), "not columns.*bird"),
        (HEADER + "1,2,0,1\n", XML.replace("dog", "size"), "line 9, column 'size': '2' is neither"),
        (HEADER + "1,2,0,1\n", "<labels/>", "names no label"),
        (HEADER + "1,2,0,1\n", "<labels", "cannot be read as XML"),
        (HEADER + "1,2,0,1\n", None, "put pets-train.xml beside it"),
        (HEADER.replace("pets", "'a: -C 4'") + "1,2,0,1\n", None, "-C 4, but has 4 columns"),
        (HEADER, XML, "no rows"),
    ],
)
def test_arff_that_could_be_misread_is_refused(arff, text, xml, message):
    with pytest.raises(ValueError, match=message):
        arff(text, xml)


@pytest.mark.parametrize("store", [np.array, sparse.csc_array])
def test_mat_labels_are_transposed(tmp_path, store):
    matrices = {"data": np.array(X), "target": np.array(Y, float).T, "partial_labels": np.array(S, float).T}
    savemat(tmp_path / "a.mat", {key: store(matrix) for key, matrix in matrices.items()})
    data = read_dataset(tmp_path / "a.mat")
    assert (data.X.tolist(), data.Y.tolist(), data.S.tolist()) == (X, Y, S)


def test_mat_with_signs_names_and_only_candidates(tmp_path):
    names = np.array(["cat", "horse"], object)
    content = {"data": X, "partial_labels": 2 * np.array(S) - 1, "label_names": names, "seen": [1, 0, 0]}
    savemat(tmp_path / "a.mat", content)
    data = read_dataset(tmp_path / "a.mat", verified="seen")
    assert (data.X.tolist(), data.Y.tolist(), data.S.tolist()) == (X, S, S)
    assert data.label_names == ["cat", "horse"] and data.verified.tolist() == [True, False, False]
    assert read_dataset(tmp_path / "a.mat", "horse").Y.tolist() == [[1], [1], [0]]


@pytest.mark.parametrize(
    "content, message",
    [
        ({"data": X, "target": np.ones((4, 5))}, "one row for each example"),
        ({"data": X, "Z": Y}, "does not say which its labels are"),
        ({"A": X, "target": Y}, "Save the features as"),
        ({"data": X, "X": X, "target": Y}, "each could be the features"),
        ({"data": X, "target": [[1, 0], [0, 2], [0, 0]]}, "row 2, label 'label 1': 2"),
        ({"data": X, "target": Y, "partial_labels": np.ones((3, 4))}, "agree"),
        ({"data": [[np.inf, 1], [2, 0], [0, 0]], "target": Y}, "row 1, column 'feature 1'.*infinite"),
    ],
)
def test_matrices_in_another_layout_are_refused(tmp_path, content, message):
    savemat(tmp_path / "a.mat", content)
    np.savez(tmp_path / "a.npz", **content)
    for name in ("a.mat", "a.npz"):
        with pytest.raises(ValueError, match=message):
            read_dataset(tmp_path / name)


def test_npz_is_never_unpickled_nor_trusted(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.array([{}], object), Y=Y)
    with pytest.raises(ValueError, match="arrays of numbers or strings"):
        read_dataset(tmp_path / "a.npz")
    np.savez(tmp_path / "a.npz", X_data=[1.0], X_indices=[9], X_indptr=[0, 1, 1, 1], X_shape=[3, 2], Y=Y)
    with pytest.raises(ValueError, match="cannot be read as a sparse matrix"):
        read_dataset(tmp_path / "a.npz")


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_matrix_that_scipy_saved(tmp_path, form):
    sparse.save_npz(saved := io.BytesIO(), sparse.csr_array(np.array(X)).asformat(form))
    np.savez(tmp_path / "a.npz", **np.load(io.BytesIO(saved.getvalue())), Y=Y)
    assert read_dataset(tmp_path / "a.npz").X.tolist() == X


def test_new_libsvm_lines_up_whichever_features_it_uses(libsvm):
    data = read_dataset(libsvm("# made by hand\n0,7 0:1 2:3\n 1:2\n7\n", "a.txt"))
    assert data.Y.tolist() == [[1, 1], [0, 0], [0, 1]] and data.label_names == ["label 0", "label 7"]
    assert data.rows["row"].tolist() == [2, 3, 4]
    assert data.preprocessing.read(libsvm("1:5\n")).X.tolist() == [[0, 5, 0]]
    new = data.preprocessing.read(libsvm("2:4 3:1\n"))
    assert new.X.tolist() == [[0, 0, 4]] and "'feature 3'" in new.notes[0]


@pytest.mark.parametrize(
    "text, message",
    [
        ("1 1:1\n-1 1:2\n", "line 2.*negative"),
        ("1 1:1 1:2\n", "line 1.*at most once"),
        ("1 1:one\n", "line 1"),
        ("3 2 2\n1 1:1\n", "announces 3 rows"),
        ("1 99999999999:1\n", "too large"),
    ],
)
def test_bad_libsvm_is_refused(libsvm, text, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(libsvm(text))


def test_unnamed_features_must_be_as_many_as_in_training(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, Y=Y)
    preprocessing = read_dataset(tmp_path / "a.npz").preprocessing
    for width, message in [(1, "lacks 1 column"), (3, "trained on fewer")]:
        np.savez(tmp_path / "b.npz", X=np.ones((4, width)))
        with pytest.raises(ValueError, match=message):
            preprocessing.read(tmp_path / "b.npz")


@pytest.mark.parametrize(
    "name",
    [
        "medical",
        "mirflickr",
        *(
            pytest.param(name, marks=pytest.mark.full)
            for name in ("yeast", "enron", "tmc2007", "delicious", "yeast_bp")
        ),
    ],
)
def test_a_benchmark_file_reads_as_load_dataset_does(real_dataset, name):
    expected, data = real_dataset(name), read_dataset(_downloads.find_local(_registry.FILES[name][0]))
    assert type(data.X) is type(expected.X) and (data.X != expected.X).sum() == 0
    assert np.array_equal(data.Y, expected.Y) and np.array_equal(data.S, expected.S)
    assert data.label_names == expected.label_names and len(data.preprocessing.describe()) < 40


@pytest.mark.parametrize(
    "name, row",
    [
        (r"'Baker\'s dozen'", "1.5,1,'a % b',0"),
        (r'"Baker\'s dozen"', "1.5, 1, 'a % b', 0 % it's the first"),
        (r"'Baker\'s dozen'", "1.5\t1\t'a % b'\t0"),
        (r"'Baker\'s dozen'", "{0\t1.5,\t1 1, 2 'a % b'} % sparse"),
    ],
)
def test_arff_as_weka_reads_it(arff, name, row):
    header = f"@relation a\n@attribute\tx\treal % cm\n@attribute {name} {{0,\t1}}\n@attribute id string\n"
    xml = """<labels><label name="Baker's dozen"/><label name="b"/></labels>"""
    data = arff(f"{header}@attribute b{{0,1}}\n@data % rows\n{row}\n", xml)
    assert (data.X.tolist(), data.Y.tolist()) == ([[1.5]], [[1, 0]])
    assert data.label_names == ["Baker's dozen", "b"] and data.rows["id"].tolist() == ["a % b"]


def test_libsvm_pairs_may_come_in_any_order(libsvm):
    assert read_dataset(libsvm("1, 0 10:3 9:2 1:1 # a note\n")).X[:, [0, 8, 9]].tolist() == [[1, 2, 3]]
