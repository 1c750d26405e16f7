"""CSV files as a spreadsheet opens them."""

import csv

import pandas as pd

from partial_learning._audit.spreadsheets import unescape, write_table


def test_text_stays_text_where_a_spreadsheet_cuts_at_semicolons(tmp_path):
    texts = ["a;=1+1", ";-)", "cat; dog", 'a;"=1', "a\n@b", "a\t=1"]
    write_table(path := tmp_path / "cut.csv", pd.DataFrame({"row": 1, "text": texts}))
    assert list(pd.read_csv(path)["text"].map(unescape)) == texts and b'"cat; dog"' in path.read_bytes()
    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for line in csv.reader(file, delimiter=";") for cell in line]
    assert len(cells) > len(texts) and not any(cell.startswith(tuple("=+-@")) for cell in cells)
