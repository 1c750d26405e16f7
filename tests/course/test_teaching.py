"""The teaching guide calls slides and exercises by the titles that they have."""

import re

from partial_learning._course.lesson_format import is_lesson, read_cells
from partial_learning._course.notebooks import source_folder
from website.slides import read_slides

NBS = source_folder()
LESSONS = {p.name.partition("_")[0].lstrip("0"): read_cells(p) for p in NBS.iterdir() if is_lesson(p.name)}
GUIDE = "\n".join(cell.text for cell in read_cells(NBS / "guides/teaching.ipynb"))


def test_exercises_have_the_titles_that_the_guide_gives():
    titles = {
        f"{lesson}.{cell.exercise.number}": cell.exercise.title.replace("$", "")
        for lesson, cells in LESSONS.items()
        for cell in cells
        if cell.exercise
    }
    cited = re.findall(r"(\d+[a-z]?\.\d), \*(.+?)\*", GUIDE)
    assert len(cited) > 40
    assert [
        (number, title, titles.get(number)) for number, title in cited if titles.get(number) != title
    ] == []


def test_decks_have_the_slides_that_the_guide_names():
    cited = [
        (lesson, title)
        for lesson, titles in re.findall(r"[Dd]eck (\d+)(?::|, from) ([^|]+)", GUIDE)
        for title in re.findall(r"\*(.+?)\*", titles)
    ]
    assert len(cited) > 20
    slides = {(lesson, slide.title) for lesson, cells in LESSONS.items() for slide in read_slides(cells)}
    assert [pair for pair in cited if pair not in slides] == []
