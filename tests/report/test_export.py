import csv
import json

import pytest

from adaptive import Axis, InputError, Outcome, Study
from adaptive.report.export import trial_rows, write_export

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1+1", "\t=1", "\r=1", "\uff1d1+1"]
PLAIN = ["-12", "x;=1+1", 'a "b",\nc', "é漢", "007"]


@pytest.fixture(scope="module")
def rows():
    study = Study([Axis(name="=x", low=-5, high=5)])
    for reply in [*FORMULAS, *PLAIN]:
        study.add({"=x": -1.5}, Outcome(score=1, reply=reply, usage={"input_tokens": 3}))
    return trial_rows({"=me": study})


def test_csv_marks_formulas_as_text_and_leaves_the_rest(rows, tmp_path):
    with write_export(tmp_path / "t.csv", rows).open(encoding="utf-8-sig", newline="") as file:
        read = list(csv.DictReader(file))
    assert [row["reply"] for row in read] == [f"'{text}" for text in FORMULAS] + PLAIN
    assert (read[0]["subject"], read[0]["'=x"]) == ("'=me", "-1.5")


def test_xlsx_holds_no_formula(rows, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    odd = rows[0] | {"reply": "\x00" + "y" * 40_000}
    sheet = openpyxl.load_workbook(write_export(tmp_path / "t.xlsx", [*rows, odd])).active
    assert "f" not in {cell.data_type for line in sheet for cell in line}
    replies = next(column for column in sheet.iter_cols(values_only=True) if column[0] == "reply")
    assert replies[1] == "=1+1" and replies[-1].startswith("\\x00y") and len(replies[-1]) == 32_767


def test_jsonl_and_parquet_are_exact(rows, tmp_path):
    lines = write_export(tmp_path / "t.jsonl", rows).read_text().splitlines()
    assert list(map(json.loads, lines)) == rows
    table = pytest.importorskip("pyarrow.parquet").read_table(
        write_export(tmp_path / "t.parquet", rows)
    )
    assert table["reply"].to_pylist() == FORMULAS + PLAIN


def test_an_axis_named_like_a_column_loses_neither():
    study = Study([Axis(name="cost", low=0, high=5)])
    study.add({"cost": 4}, True, cost=9)
    (row,) = trial_rows({"s": study})
    assert (row["context.cost"], row["cost"]) == (4, 9)


def test_an_unknown_format_is_refused(rows, tmp_path):
    with pytest.raises(InputError, match=r"one of \.csv"):
        write_export(tmp_path / "t.txt", rows)
