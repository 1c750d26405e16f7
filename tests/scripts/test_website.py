"""The Markdown that Quarto is given. `test_site.py` reads what it makes of that."""

import json
import re

from partial_learning._course.lesson_format import read_cells
from partial_learning._course.notebooks import files_under, rewrite_links, source_folder
from website.outputs import figure, table
from website.pages import link_names, write_page
from website.reference import reference

NBS = source_folder()


def page(name, folder):
    write_page(NBS / name, folder / "page.ipynb")
    cells = json.loads((folder / "page.ipynb").read_text(encoding="utf-8"))["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells)


def test_a_figure_stands_above_its_caption_and_its_still_is_described():
    markdown = figure(
        '<div class="pl-figure"><img src="still.png" alt="stock"></div>', "Drag $w$.", 'A "bar"'
    )
    assert markdown.index("pl-figure") < markdown.index("<figcaption>") < markdown.index("Drag $w$.")
    assert 'alt="A &quot;bar&quot;"' in markdown


def test_a_table_tells_formulas_from_prices():
    assert table("<th>$w$</th><td>$5 or $6</td>").count("data-qmd") == 1


def test_a_name_is_linked_once_and_not_in_a_heading_or_a_link():
    text = "## `PAPG`\n[`PAPG`](paper) `PAPG(w=1)`, `PAPG` and `PAPG`"
    assert link_names(text, {"PAPG": "#here"}) == text.replace("`PAPG` and", "[`PAPG`](#here) and")


def test_an_entry_has_its_arguments_and_leads_to_its_notebook_if_that_is_published():
    entries = dict(re.findall(r"(?ms)^### .*?\{#(\S+) \.api\}(.*?)(?=^### |\Z)", reference()))
    entry = entries["annotation.hide_positives"]
    assert re.findall(r"(?m)^`(\w+)`.*\n:   ", entry)[:2] == ["Y", "keep"]
    assert "(01_problem_setting.ipynb#annotation.hide_positives)" in entry
    assert "\n:   \\(n, q)" in entry, "Pandoc would read an unescaped bracket as a list"
    assert "sentence: int" in entries["documents.Mention"]
    assert "Defined in `nbs/library/recordings.ipynb`" in entries["recordings.load_recording"]
    assert "the [arguments that all estimators share](library/core/estimator.ipynb)" in entries["papg.PAPG"]


def test_a_page_shows_what_it_exports_and_not_its_hidden_cells(tmp_path):
    cells, text = read_cells(NBS / "02_measuring.ipynb"), page("02_measuring.ipynb", tmp_path)
    for directive, is_shown in [("exports", True), ("exporti", True), ("hide", False)]:
        assert {cell.text in text for cell in cells if directive in cell.directives} == {is_shown}
    assert '#| code-summary: "Source of `' in text


def test_every_link_in_the_notebooks_leads_to_a_file():
    """The site turns links to unpublished notebooks into text, so its own tests cannot see these."""
    links = []
    for name in (name for name in files_under(NBS) if name.endswith(".ipynb")):
        prose = "\n\n".join(cell.text for cell in read_cells(NBS / name) if not cell.is_code)
        rewrite_links(prose, name, lambda label, target, anchor, name=name: links.append((name, target)))
    notebooks = [(name, target) for name, target in links if target.endswith(".ipynb")]
    assert len(notebooks) > 100
    assert [(name, target) for name, target in notebooks if not (NBS / target).is_file()] == []
