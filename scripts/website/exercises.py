"""An exercise on a page.

The question and the blank function are shown. Each hint is folded away, as are the output of a cell whose
result is to be predicted and the worked solution, which takes the solved function with it. The self-check is
left to the notebook.
"""

import re
from typing import Any

from fastcore.nbio import mk_cell

from partial_learning._course.lesson_format import HINT, SOLUTION, Cell
from website.outputs import raw


def _fold_open(summary: str) -> str:
    return raw(f'<details class="{summary.lower()}"><summary>{summary}</summary>')


_FOLD_SHUT = raw("</details>")


def exercise_cells(cell: Any, part: Cell, parts: list[Cell]) -> list[Any]:
    """What stands on the page for one cell of an exercise. `parts` are all its cells that are not hidden."""

    def prose(*texts: str) -> Any:
        return mk_cell("\n\n".join(texts), "markdown")

    if part.role == "question" and (task := part.exercise):
        about = f"[Exercise {task.number} · {task.kind} · {task.minutes} minutes]{{.about}}"
        heading = f"### {about} {task.title} {{#exercise-{task.number} .exercise}}"
        return [prose(heading, cell.source.partition("\n")[2])]
    if part.role == "hint":
        return [prose(_fold_open("Hint"), cell.source.removeprefix(HINT).strip(), _FOLD_SHUT)]
    if part.role in ("answer", "check"):
        return [mk_cell(part.starter)] if part.role == "answer" else []
    if part.role == "given" and cell.get("outputs"):
        cell.source = "#| echo: false\n" + re.sub(r"(?m)^#\| *(echo|code-fold):.*\n", "", cell.source)
        return [mk_cell(part.text), prose(_fold_open("Output")), cell, prose(_FOLD_SHUT)]
    cells = [cell]
    if part.role == "solution" and part.text.startswith(SOLUTION):
        cell.source = cell.source.removeprefix(SOLUTION).strip()
        solved = [mk_cell(other.solved) for other in parts if other.role == "answer"]
        cells = [prose(_fold_open("Solution")), *solved, cell]
    return [*cells, prose(_FOLD_SHUT)] if part.role == "solution" and part is parts[-1] else cells
