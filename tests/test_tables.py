"""Result files open in every release, and a comparison never mixes what it should keep apart."""

import pytest

from partial_learning import load_results
from partial_learning.tables import compare, load_published, overview

FORMAT_1 = """experiment,scale,dataset,setting,method,seed,metric,value,seconds,device,format
photos,cpu,"NA, 2",10% kept,γ = 0.5,0,f1,0.4,1.5,CPU (x86_64),1
photos,cpu,"NA, 2",10% kept,γ = 0.5,1,f1,0.6,1.5,CPU (x86_64),1
photos,cpu,"NA, 2",10% kept,None,0,f1,0.25,1.5,CPU (x86_64),1
"""


def test_format_1_opens_whole(tmp_path):
    (tmp_path / "results.csv").write_text(FORMAT_1, encoding="utf-8")
    results = load_results(tmp_path)
    assert results.to_csv(index=False, lineterminator="\n") == FORMAT_1
    assert compare(results)["10% kept"].to_dict() == {"γ = 0.5": "50.0 ± 14.1", "None": "25.0"}


@pytest.mark.parametrize(
    ("text", "message"),
    [(FORMAT_1.replace(",1\n", ",2\n"), "newer"), (FORMAT_1[:-30], "not a table"), ("", "not a table")],
)
def test_a_newer_or_damaged_file_is_refused(tmp_path, text, message):
    (tmp_path / "results.csv").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        load_results(tmp_path)


@pytest.mark.parametrize(("name", "titles"), [("docred", ["F1"]), ("auto", ["average precision", "F1"])])
def test_the_overview_shows_the_headline_metrics_that_were_measured(name, titles):
    results = load_results(name)
    headings = [line for line in overview(results).splitlines() if line.endswith("in per cent")]
    assert headings == [
        f"{data}: {title} in per cent" for data in results["dataset"].unique() for title in titles
    ]


def test_a_comparison_names_what_is_unknown_or_mixed():
    results = load_results("ablations")
    with pytest.raises(ValueError, match=r"Select one value of each of \['dataset'\]"):
        compare(results, metric="f1")
    with pytest.raises(ValueError, match="No result has metric='F1'"):
        compare(results, metric="F1")
    with pytest.raises(ValueError, match="mix data sets"):
        compare(results, load_published("ablations"), metric="f1", dataset="COCO-6k")
