"""A study's trials as a table: CSV, JSON lines, xlsx or Parquet."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

from adaptive.core.errors import InputError, import_extra
from adaptive.core.trial import Outcome
from adaptive.report.output import StrPath, write_output
from adaptive.study.study import Study

Row = dict[str, Any]

# A spreadsheet reads a cell that starts like this as a formula, in full-width forms too.
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?", re.ASCII)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XLSX_CELL, _XLSX_ROWS = 32_767, 1_048_575  # Excel's own limits
_OWN = {"subject", "trial", "item", "family", "seed", "told_at", "identity", *Outcome.model_fields}


def trial_rows(studies: Mapping[str, Study]) -> list[Row]:
    """One row for each finished trial. An axis named like another column gets `context.` first."""
    rows = []
    for name, study in studies.items():
        identity = study.result().identity.fingerprint
        for trial, outcome, at in study.records:
            rows.append(
                {
                    "subject": name,
                    "trial": trial.id,
                    **{f"context.{k}" if k in _OWN else k: v for k, v in trial.context.items()},
                    "item": trial.item.id if trial.item else None,
                    "family": trial.item.family if trial.item else None,
                    **outcome.model_dump(mode="json"),
                    "seed": trial.seed,
                    "told_at": datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds"),
                    "identity": identity,
                }
            )
    return rows


def _grid(rows: list[Row]) -> list[list[Any]]:
    """The header and the rows, with lists and dicts as JSON text."""
    header = list({key: None for row in rows for key in row}) or ["subject", "trial", "score"]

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


def _as_xlsx(rows: list[Row]) -> bytes:
    openpyxl = import_extra("openpyxl", "tables")
    if len(rows) > _XLSX_ROWS:
        raise InputError(f"a sheet holds {_XLSX_ROWS:,} rows, not {len(rows):,}: export to .csv")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("trials")

    def typed(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], value)
        if len(text) > _XLSX_CELL:
            text = text[: _XLSX_CELL - 1] + "…"
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type = "s"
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


_FORMATS: dict[str, Callable[[list[Row]], bytes]] = {
    ".csv": lambda rows: b"\xef\xbb\xbf" + as_csv(rows),  # without this mark Excel misreads UTF-8
    ".jsonl": _as_jsonl,
    ".parquet": _as_parquet,
    ".xlsx": _as_xlsx,
}


def write_export(path: StrPath, rows: list[Row], inputs: Iterable[StrPath | None] = ()) -> Path:
    """Write the rows in the format that the file's name asks for."""
    if (encode := _FORMATS.get(Path(path).suffix.lower())) is None:
        raise InputError(f"cannot write {path}: end its name in one of {', '.join(_FORMATS)}")
    return write_output(path, encode(rows), inputs)
