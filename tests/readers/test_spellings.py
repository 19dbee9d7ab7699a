"""Files as people save them give the clean file's result; ambiguous ones name the cell."""

import csv
import gzip
import io
import json
import re
from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adaptive import InputError
from adaptive.readers import EmptyTable, read_release_dates, read_runs, read_table

HEADER = ["alias", "task_id", "task_family", "human_minutes", "score_binarized", "release_date"]
ROWS = [
    ["Café, v2", "007", "a;b", 0.5, 1, date(2025, 4, 3)],
    ["Café, v2", "7", "a;b", 1.234, 0, date(2025, 4, 3)],
    ['say "NA"', "1e3", "NA", 1234.5, 1, date(2024, 12, 25)],
]
OUTCOMES = [("0", "1"), ("FALSE", "TRUE"), ("no", "Yes"), ("fail", "pass"), ("I", "C"), ("F", "P")]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%B %d, %Y", "%d-%b-%y", "%Y%m%d"]
DATES += ["%Y/%m/%d 14:30", "%Y-%m-%dT00:00:00Z", "%A, %d %B %Y", "%a, %d/%m/%Y"]


def assert_clean(runs):
    assert list(zip(runs.agent, runs.task, runs.family, runs.minutes, runs.score, strict=True)) == [
        tuple(row[:5]) for row in ROWS
    ]
    assert runs.released == {row[0]: row[5] for row in ROWS}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("spellings") / "runs.csv"


def table_of(path, text):
    path.write_text(text, encoding="utf-8")
    return read_table(path)


@pytest.mark.slow
@settings(max_examples=80)
@given(
    dialect=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", ",,", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([[], [["Runs"]], [["Runs, May; all", "", ""], [], ["by", "me"]]]),
    spell=st.sampled_from([str, str.upper, lambda name: f" {name.replace('_', ' ').title()} "]),
    outcomes=st.sampled_from(OUTCOMES),
    form=st.sampled_from(DATES),
    switches=st.tuples(*[st.booleans()] * 4),
)
def test_every_mix_of_habits(
    path, dialect, encoding, ending, title, spell, outcomes, form, switches
):
    index, gaps, quoted, packed = switches
    rows = [list(map(spell, HEADER))] + [
        [*row[:3], str(row[3]).replace(".", dialect[1]), outcomes[row[4]], row[5].strftime(form)]
        for row in ROWS
    ]
    if index:
        rows = [[number or "", *row] for number, row in enumerate(rows)]
    if gaps:
        rows = [line for row in rows for line in ([], row, [""] * len(row))]
    text = io.StringIO()
    csv.writer(text, delimiter=dialect[0], lineterminator=ending, quoting=int(quoted)).writerows(
        title + rows
    )
    content = text.getvalue().encode(encoding)
    path.write_bytes(gzip.compress(content) if packed else content)
    assert_clean(read_runs(path))


@pytest.mark.slow
@settings(max_examples=50)
@given(st.lists(st.tuples(st.text(), st.floats(allow_nan=False, allow_infinity=False)), min_size=1))
def test_any_text_and_number_come_back(path, rows):
    rows = [(re.sub("[\0\r\ufeff]", "", text), number) for text, number in rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows([("reply", "size"), *rows])
    table = read_table(path, expect=["reply", "size"])
    replies = table.text("reply", optional=True, verbatim=True)
    assert list(zip(replies, table.numbers("size"), strict=True)) == rows


@pytest.mark.slow
@settings(max_examples=80)
@given(st.lists(st.tuples(st.integers(0, 200), st.binary(max_size=3)), max_size=4), st.booleans())
def test_a_damaged_file_is_read_or_refused_in_words(path, edits, as_json):
    rows = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    text = io.StringIO()
    csv.writer(text).writerows([HEADER, *ROWS])
    content = bytearray((json.dumps(rows, default=str) if as_json else text.getvalue()).encode())
    for at, replacement in edits:
        content[at : at + 1] = replacement
    path.write_bytes(content)
    try:
        runs = read_runs(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert np.all(runs.minutes > 0) and np.all((runs.score >= 0) & (runs.score <= 1))


def test_json_and_python_forms(tmp_path):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    columns = {name: [record[name] for record in records] for name in HEADER}
    assert_clean(read_runs(records))
    assert_clean(read_runs({name: np.array(cells) for name, cells in columns.items()}))
    indexed = {name: dict(enumerate(cells)) for name, cells in columns.items()}
    texts = [json.dumps(d, default=str, indent=1) for d in (records, columns, indexed)]
    texts.append(json.dumps({"version": 1, "runs": records}, default=str))
    texts.append("\r\n\r\n".join(json.dumps(record, default=str) for record in records))
    for text in texts:
        (tmp_path / "runs").write_text(text)
        assert_clean(read_runs(tmp_path / "runs"))


def test_a_data_frame():
    frame = pytest.importorskip("pandas").DataFrame(ROWS, columns=HEADER)
    assert_clean(read_runs(frame.astype({"release_date": "datetime64[ns]"}).set_index("task_id")))
    frame.loc[1, "human_minutes"] = None
    with pytest.raises(InputError, match="row 2, column 'human_minutes': the value is missing"):
        read_runs(frame)


def test_parquet(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = arrow.Table.from_pylist([dict(zip(HEADER, row, strict=True)) for row in ROWS])
    parquet.write_table(table, tmp_path / "runs.parquet", row_group_size=2)
    assert_clean(read_runs(tmp_path / "runs.parquet"))
    assert_clean(read_runs(table))


def test_a_workbook_with_a_cover_sheet_a_title_and_a_formatted_id(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["About", "these runs"])
    sheet = book.create_sheet("Runs")
    for row in [["Title"], [], HEADER, *ROWS]:
        sheet.append([None, *row])
    sheet["C4"], sheet["F4"], sheet["G4"] = 7, True, datetime(2025, 4, 3)
    sheet["C4"].number_format = "000"
    book.save(tmp_path / "runs.xlsx")
    assert_clean(runs := read_runs(tmp_path / "runs.xlsx"))
    assert "read the sheet 'Runs'" in runs.notes[-1]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('a,n\nx,"1,234"\nx,"1,234.5"', [1234, 1234.5]),
        ('a,n\nx,"1,234"\nx,"0,5"', [1.234, 0.5]),
        ("a,n\nx,1.234\nx,2", [1.234, 2]),
        ("a,n\nx,1.234\nx,1.234.567", [1234, 1234567]),
        ("a;n\n0,5;1,234\n1;1 000", [1.234, 1000]),
        ("a;n\n0.5;1.234\n1;−2e3", [1.234, -2000]),
        ("sep=;\na;n\nx;1.234\nx;1.000,5", [1234, 1000.5]),
        ("a;n\n1,5;2,5\n3,1;4,5", [2.5, 4.5]),
        ("a\tn\nx, y, z\t1\nx, y, z\t2", [1, 2]),
        ("time, s;size, cm;n\n1;2;3\n4;5;6", [3, 6]),
        ('a, n\r\n"x", 1\n#y, 2\r', [1, 2]),
        ("a,n,,\nx,1,7,8\nx,2,9,", [1, 2]),
        ("Title\n,n\n0,5\n1,6", [5, 6]),
    ],
)
def test_one_cell_settles_another(path, text, values):
    assert table_of(path, text).numbers("n").tolist() == values


@pytest.mark.parametrize(
    ("text", "kind", "cause"),
    [
        ('a,n\nx,2.5\nx,"1,234"', "numbers", "'1,234' is ambiguous: write 1234"),
        ("a;n\nx;2\nx;1,234", "numbers", "'1,234' is ambiguous"),
        ("a;n\nx;2\nx;1.234", "numbers", "'1.234' is ambiguous"),
        ("a;n\nx;2,5\nx;1.234", "numbers", "'1.234' is ambiguous"),
        ("a,n\nx,2\nx,1_0", "numbers", "'1_0' is not a number"),
        ("a,n\nx,2\nx,1e999", "numbers", "'1e999' is not a finite"),
        ("a,n\nx,2025-01-01\nx,03/04/2025", "dates", "'03/04/2025' is ambiguous: write 2025-04-03"),
        ("a,n\nx,13/04/2025\nx,03/04/2025\nx,04/13/2025", "dates", "'03/04/2025' is ambiguous"),
        ("a,n\nx,2025-01-01\nx,March 2025", "dates", "'March 2025' is not a date"),
        ("a,n\nx,2025-01-01\nx,250403", "dates", "'250403' is not a date"),
        ("a,n\nx,2025-01-01\nx,2025-13-04", "dates", "'2025-13-04' is not a date"),
        ("a,n\nx,1\nx,", "scores", "the value is missing"),
        ("a,n\nx,1\nx,P", "scores", "'P' is ambiguous"),
        ("a,n\nx,1\nx,85", "scores", "'85' is not a score"),
        ("a,n\nx,1\nx,error", "scores", "'error' is not a number; a score is"),
    ],
)
def test_a_doubtful_cell_is_named(path, text, kind, cause):
    with pytest.raises(InputError) as caught:
        getattr(table_of(path, text), kind)("n")
    assert f"{path}, row 3, column 'n': {cause}" in str(caught.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a,n\n"two\nlines",1\nx,1,5\nx,2', "row 4: 3 values, but the header in row 1 has 2"),
        ("a,n\nx,1\nx", "row 3: 1 value, but"),
        ('a,n\nx,1\n"x,2\nx,3', "row 3: a quotation mark is not matched"),
        ("a,n\nx,1\nx,2\nx,1,5", "row 4: 3 values, but"),
        ('a,n\n"two\n\nlines",1\n\nx,1,2,3,4,5,6,7', "row 6: more values than the header"),
        ("a,n,\nx,1,\nx,1,5,", "row 3: 4 values, but"),
        ("a;n\nx;1,5\n\nTotal", "row 4: 1 value, but"),
        ('a,n\nx,1\nx,"2\n', "row 3: "),
        ('a,n\nx,1\nx,"2\ny,3\n', "row 3: a quotation mark is not matched"),
        ("a,n,n\nx,1,2", "two different columns are named 'n'"),
        ("1,2\n3,4", "the first row must name the columns"),
        ('{"n": 1}\n{"n": 1, "n": 2}', "row 2: the key 'n' has two values"),
        ('{"n": 1}\n{"n": ', "row 2, character 6: not valid JSON"),
        ("\n\n", "the file is empty"),
    ],
)
def test_a_broken_file_loses_no_row(path, text, cause):
    with pytest.raises(InputError, match=cause):
        table_of(path, text).numbers("n")


@pytest.mark.parametrize("mark", ",;\t")
@pytest.mark.parametrize("title", ["", 'Runs of the 5" model\n'])
@pytest.mark.parametrize("lines", [1, 60, 9000])
def test_a_line_within_a_cell_is_never_the_header(path, mark, title, lines):
    reply = "See:\n" + "task_id,score,agent,a,b\n" * lines
    rows = [["task_id", "score", "reply"], ["a", "1", reply], ["b", "0", "no"]]
    csv.writer(text := io.StringIO(), delimiter=mark, lineterminator="\n").writerows(rows)
    path.write_text(title + text.getvalue())
    table = read_table(path, expect=["task_id", "score", "agent"])
    assert list(table.values("reply")) == [reply, "no"]


def test_a_header_alone_is_an_empty_table(path):
    with pytest.raises(EmptyTable):
        table_of(path, "a,n\n")


def test_what_is_passed_over_gets_a_note(path):
    table = table_of(path, "Title\na,n\nx,C\na,n\ny,P\nz,50%")
    assert table.scores("n").tolist() == [1, 0.5, 0.5]
    assert ["title" in table.notes[0], "row 4, which repeats" in table.notes[1]] == [True, True]


def test_ids_that_look_like_numbers_or_gaps_stay_text(path):
    ids = ["007", "1e5", "NA", "null", "1.0", "true", "2025-01-01"]
    assert table_of(path, "\n".join(["id", *ids])).text("id") == ids


def test_names_that_look_the_same_are_the_same():
    names = ["Café 2", "Cafe\u0301 2", " Café\xa02\u200b", '="Café 2"']
    assert set(read_table({"name": names}).text("name")) == {"Café 2"}


def test_release_dates_in_each_form(tmp_path):
    expected = {"007": date(2025, 4, 3), "no": date(2024, 12, 25)}
    files = {
        "dates.YAML": "date:\n  007: 2025-04-03\n  no: 25th December 2024\n",
        "dates.json": '{"007": "2025-04-03", "no": "2024-12-25"}',
        "nested.json": '{"date": {"007": "2025-04-03", "no": "2024-12-25"}}',
        "dates.csv": "Model,Date\n007,45750\nno,12/25/2024\nundated,\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        assert read_release_dates(tmp_path / name) == expected
    assert read_release_dates(expected) == expected
    (tmp_path / "twice.yml").write_text("a: 2025-01-01\na: 2025-01-02\n")
    with pytest.raises(InputError, match=r"row 2.*2025-01-02 here and 2025-01-01 at row 1"):
        read_release_dates(tmp_path / "twice.yml")
