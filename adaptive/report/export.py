"""A study's trials as a table: CSV, JSON lines, xlsx or Parquet."""

import csv
import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from io import BytesIO, StringIO
from itertools import chain
from pathlib import Path
from typing import Any

from adaptive.core.errors import InputError, import_extra
from adaptive.core.redaction import redact
from adaptive.core.trial import Outcome, Record
from adaptive.readers.about import study_columns
from adaptive.readers.journals import item_columns
from adaptive.report.output import Format, Output, StrPath
from adaptive.report.wording import NOT_IN_XML
from adaptive.study.study import Study

Row = dict[str, Any]

# A spreadsheet reads a cell that starts like this as a formula, in full-width forms too.
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?", re.ASCII)
_XLSX_CELL, _XLSX_ROWS = 32_767, 1_048_575  # Excel's own limits
_OWN = {"subject", "trial", "item", "family", "seed", "told_at", "identity", *Outcome.model_fields}
_NO_TRIALS = ["subject", "trial", "score"]  # the header of an export with no rows


def trial_row(record: Record, subject: str, identity: str, chosen: Row | None = None) -> Row:
    """A finished trial as a row. An axis named like another column gets `context.` first.

    `chosen` holds the columns which say that a study chose the trial, and what it estimates.
    """
    trial, outcome, at = record
    return {
        "subject": subject,
        "trial": trial.id,
        **{f"context.{k}" if k in _OWN else k: v for k, v in trial.context.items()},
        "item": trial.item.id if trial.item else None,
        "family": trial.item.family if trial.item else None,
        **redact(outcome.model_dump(mode="json")),  # an older journal may hold a key
        "seed": trial.seed,
        **item_columns(record),
        **(chosen or {}),
        "told_at": datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds"),
        "identity": identity,
    }


def trial_rows(studies: Mapping[str, Study]) -> list[Row]:
    """One row for each finished trial."""
    rows = []
    for name, study in studies.items():
        result = study.result()
        identity, chosen = (
            result.identity.fingerprint,
            study_columns(result.model_dump(mode="json")),
        )
        rows += [trial_row(record, name, identity, chosen) for record in study.records]
    return rows


def _grid(rows: list[Row]) -> list[list[Any]]:
    """The header and the rows, with lists and dicts as JSON text."""
    header = list({key: None for row in rows for key in row}) or _NO_TRIALS

    def flat(value: Any) -> Any:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value

    return [header, *([flat(row.get(key)) for key in header] for row in rows)]


def _inert(value: Any) -> Any:
    """CSV has no types, so an apostrophe marks text that would else be run as a formula."""
    formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if formula else value


def as_csv(rows: list[Row]) -> bytes:
    text = StringIO()
    # Quoting all text keeps a reply in one cell where a spreadsheet splits on semicolons too.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_inert(value) for value in line] for line in _grid(rows))
    return text.getvalue().encode()


def _as_jsonl(rows: list[Row]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_xlsx(rows: list[Row], widths: Sequence[int] = ()) -> bytes:
    """With the columns' `widths`, it is laid out for reading: text wraps, and the header stays."""
    openpyxl = import_extra("openpyxl", "tables")
    if len(rows) > _XLSX_ROWS:
        raise InputError(f"a sheet holds {_XLSX_ROWS:,} rows, not {len(rows):,}: export to .csv")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("trials")
    sheet.freeze_panes = "A2" if widths else None
    for number, width in enumerate(widths, 1):
        sheet.column_dimensions[openpyxl.utils.get_column_letter(number)].width = width
    wrapped = openpyxl.styles.Alignment(wrap_text=True, vertical="top")

    def typed(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], value)
        if len(text) > _XLSX_CELL:
            text = text[: _XLSX_CELL - 1] + "…"
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        if widths:
            cell.alignment = wrapped
        return cell

    for line in _grid(rows):
        sheet.append([typed(value) for value in line])
    book.save(file := BytesIO())
    return file.getvalue()


def _as_parquet(rows: list[Row]) -> bytes:
    pyarrow, parquet = import_extra("pyarrow", "tables"), import_extra("pyarrow.parquet", "tables")
    columns = {}
    for name, *cells in zip(*_grid(rows), strict=True):
        as_text = any(isinstance(cell, str) for cell in cells)  # a column has one type
        columns[name] = [str(cell) if as_text and cell is not None else cell for cell in cells]
    parquet.write_table(pyarrow.table(columns), file := BytesIO())
    return file.getvalue()


def _is_export(lines: Iterator[Sequence[Any]]) -> bool:
    """Whether a table has an export's columns, and none that the user has added after them.

    The axes that only a later study has also come last, and are empty in the first row.
    """
    header = list(next(lines))
    if header == _NO_TRIALS:
        return next(lines, None) is None
    if header[:2] != _NO_TRIALS[:2] or not {"score", "seed", "told_at", "identity"} <= set(header):
        return False
    end = header.index("identity") + 1
    return end == len(header) or all(cell in ("", None) for cell in next(lines)[end:])


def _is_csv(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return _is_export(csv.reader(file))


def _is_jsonl(path: Path) -> bool:
    with path.open("rb") as file:
        row = json.loads(file.readline())
    return _is_export(iter([list(row), list(row.values())]))


def _is_xlsx(path: Path) -> bool:
    with closing(import_extra("openpyxl", "tables").load_workbook(path, read_only=True)) as book:
        return book.sheetnames == ["trials"] and _is_export(book.active.values)


def _is_parquet(path: Path) -> bool:
    with import_extra("pyarrow.parquet", "tables").ParquetFile(path) as file:
        rows = (list(batch.to_pylist()[0].values()) for batch in file.iter_batches(1))
        return _is_export(chain([file.schema_arrow.names], rows))


# For each ending of a file's name: how to write it, and how to recognise an earlier export.
_FORMATS: dict[str, tuple[Callable[[list[Row]], bytes], Callable[[Path], bool]]] = {
    ".csv": (lambda rows: BOM_UTF8 + as_csv(rows), _is_csv),  # without it Excel misreads UTF-8
    ".jsonl": (_as_jsonl, _is_jsonl),
    ".parquet": (_as_parquet, _is_parquet),
    ".xlsx": (as_xlsx, _is_xlsx),
}


def encoded(rows: list[Row], suffix: str) -> bytes:
    """The content of an export whose name ends in `suffix`."""
    return _FORMATS[suffix][0](rows)


def write_export(
    path: StrPath, rows: list[Row], inputs: Iterable[StrPath | None] = (), *, force: bool = False
) -> Path:
    """Write the rows in the format that the file's name asks for."""
    if (suffix := Path(path).suffix.lower()) not in _FORMATS:
        raise InputError(f"cannot write {path}: end its name in one of {', '.join(_FORMATS)}")
    encode, recognises = _FORMATS[suffix]
    return Output(path, Format("an export", recognises), inputs, force=force).write(encode(rows))
