"""The one way in: tells a source's format by its content, and reads it as a table."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Protocol

from adaptive.core import limits
from adaptive.core.errors import InputError
from adaptive.core.reading import NO_COUNTS, PLAIN, Reading, unmarked
from adaptive.journal.store import is_journal
from adaptive.readers import logs
from adaptive.readers.binary import read_parquet, read_workbook
from adaptive.readers.files import (
    as_text,
    check_limit,
    encoding_notes,
    kind,
    open_bytes,
    parse_json,
)
from adaptive.readers.logs.inspect_archive import read_archive
from adaptive.readers.records import from_document, from_python, from_records, json_lines
from adaptive.readers.roles import ROLES, WITHIN_TASK
from adaptive.readers.table import EmptyTable, SourceTable, key
from adaptive.readers.wide import from_responses


class Frame(Protocol):
    """A pandas, Polars or Arrow table."""

    @property
    def columns(self) -> Any: ...


Source = (
    str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Mapping[str, Any] | Frame | SourceTable
)

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{])')
_JSON_LINES = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\S")
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_table(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    expect: Collection[str] = (),
    score: str | None = None,
    keep: logs.Keep = "scored",
) -> SourceTable:
    """Read a file, a folder of logs, records or a data frame.

    `columns` maps the names that we use to the table's own. `expect` holds names that the table
    is likely to have, which help to find its header and its worksheet. `score` names
    the score that logs are read for, if `columns` does not. `keep` says which of their runs are
    rows.
    """
    source, reading = unmarked(source)
    if isinstance(source, SourceTable):
        table = source
    elif isinstance(source, str | os.PathLike):
        path = Path(source)
        expect = {*expect, *(columns or {}).values(), *filter(None, [score])}
        table = _read_path(path, expect, reading, score or renamed_score(columns), keep)
    else:
        table = from_python(source)
    if not len(table) or not table.columns:
        raise EmptyTable(f"{table.name}: the table has no rows")
    if reading != PLAIN:
        counts = reading.count_column or table.reading.count_column
        table = replace(table, reading=replace(reading, count_column=counts))
    table = _with_whole_ids(from_responses(table))
    return table.renamed(columns) if columns else table


def _with_whole_ids(table: SourceTable) -> SourceTable:
    """Where each `task` is a benchmark that numbers its examples, an item's id needs both."""
    task, number = table.find("task"), table.find(*WITHIN_TASK)
    if not task or not number or table.find("task_id", "item", "item_id"):
        return table
    ids = [f"{a}/{b}" for a, b in zip(table.values(task), table.values(number), strict=True)]
    if len(set(ids)) == len(set(map(str, table.values(number)))):
        return table
    return replace(table, columns={**table.columns, "task_id": ids})


def renamed_score(columns: Mapping[str, str] | None) -> str | None:
    """The column that is renamed to be the score, if any."""
    names = {key(name) for name in ROLES["score"]}
    return next((theirs for ours, theirs in (columns or {}).items() if key(ours) in names), None)


def _read_path(
    path: Path, expect: Collection[str], reading: Reading, score: str | None, keep: logs.Keep
) -> SourceTable:
    if path.is_dir():
        found, others = logs.in_folder(path, _logs_in)
    elif isinstance(read := _read_file(path, expect, reading), SourceTable):
        return read
    else:
        found, others = read, []
    if not found:
        raise InputError(
            f"{path}: no Inspect logs, lm-evaluation-harness sample files, HELM runs, Harbor jobs, "
            "SWE-bench reports or promptfoo results in this folder"
        )
    table = logs.from_logs(path, found, score, keep="all" if reading.missing_as_failure else keep)
    if others:
        table.notes.append(f"{path}: passed over {len(others)} other files, such as {others[0]}")
    return replace(table, reading=Reading(count_column=NO_COUNTS))  # a row is always one run


def _read_file(
    path: Path, expect: Collection[str], reading: Reading = PLAIN
) -> SourceTable | list[logs.Log]:
    if path.is_file() and is_journal(path):
        raise InputError(
            f"{path} is a journal, not a table: `adaptive export` writes its trials as a table"
        )
    if path.is_file() and kind(path) == ".eval":
        return logs.from_document(path, read_archive(path))
    with open_bytes(path, limits.MAX_FILE_BYTES) as file:
        magic = file.read(4)
        if magic == b"PK\x03\x04":
            return read_workbook(file, str(path), expect, not reading.no_header)
        if magic == b"PAR1":
            return read_parquet(file, str(path))
        if magic == _OLD_EXCEL:
            raise InputError(f"{path}: an old or encrypted Excel file; save it as xlsx or CSV")
        size = file.seek(0, os.SEEK_END)
        with as_text(file, path, reading.encoding) as text:
            head = text.read(4096).lstrip("\ufeff")
            if _JSON_START.match(head) or (kind(path) in _JSON_SUFFIXES and head.strip()):
                found = _read_json(text, path, size, expect)
            else:
                from adaptive.readers.delimited import read_delimited  # DuckDB loads only if used

                found = read_delimited(text, str(path), expect, not reading.no_header)
            notes = found[0].notes if isinstance(found, list) else found.notes
            notes.extend(encoding_notes(text, path))
            return found


def _read_json(
    text: IO[str], path: Path, size: int, expect: Collection[str]
) -> SourceTable | list[logs.Log]:
    text.seek(0)
    start = text.read(limits.MAX_LINE_CHARACTERS).lstrip("\ufeff")
    by_line = kind(path) in (".jsonl", ".ndjson") and not re.match(r"\s*\[", start)
    if by_line or _JSON_LINES.match(start):
        records = json_lines(text, path)
        first = list(islice(records, 1))
        if first and (found := logs.from_lines(path, first[0][1], chain(first, records))):
            return found
        return from_records(str(path), chain(first, records))
    check_limit(path, size, limits.MAX_DOCUMENT_BYTES, "bytes in one JSON document")
    document = parse_json(start + text.read(), path)
    if log := logs.from_document(path, document):
        return log
    return from_document(
        str(path), document if isinstance(document, list | dict) else [document], expect
    )


def read_logs(path: Path) -> list[logs.Log] | None:
    """The logs in a folder, or the one that a file is. None if the file is any other table."""
    if path.is_dir():
        return logs.in_folder(path, _logs_in)[0]
    return _logs_in(path) or None if kind(path) in {".eval", *_JSON_SUFFIXES} else None


def _logs_in(path: Path) -> list[logs.Log]:
    return found if isinstance(found := _read_file(path, ()), list) else []
