"""Tables from records: JSON lines, JSON documents and Python objects."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from sys import intern
from typing import IO, Any

import numpy as np
from pydantic import BaseModel

from adaptive.core import limits
from adaptive.core.errors import InputError
from adaptive.readers.files import check_limit, lines, parse_json
from adaptive.readers.roles import NAMES, ROLES
from adaptive.readers.table import SourceTable, matches


def check_size(place: object, rows: int, columns: int) -> None:
    check_limit(place, rows, limits.MAX_TABLE_ROWS, "rows")
    check_limit(place, columns, limits.MAX_TABLE_COLUMNS, "columns")
    check_limit(place, rows * columns, limits.MAX_TABLE_CELLS, "cells")


def from_records(name: str, records: Iterable[tuple[int | str, Any]]) -> SourceTable:
    """A table of (place, record) pairs. A key that a record lacks is an empty cell."""
    columns: dict[Any, list[Any]] = {}
    rows: list[int | str] = []
    for place, record in records:
        if not isinstance(record, dict | Mapping):
            raise InputError(f"{name}, row {place}: {record!r:.60} is not a record of named values")
        if record.keys() != columns.keys():
            added = [column for column in record if column not in columns]
            check_size(name, len(rows), len(columns) + len(added))
            columns |= {column: [None] * len(rows) for column in added}
        for column, cells in columns.items():
            cell = record.get(column)
            cells.append(intern(cell) if type(cell) is str else cell)  # names repeat: keep one copy
        rows.append(place)
        if len(rows) % 1024 == 0:
            check_size(name, len(rows), len(columns))
    check_size(name, len(rows), len(columns))
    return SourceTable(name, {str(column): cells for column, cells in columns.items()}, rows)


def json_lines(text: IO[str], place: object) -> Iterator[tuple[int, Any]]:
    for row, line in enumerate(lines(text, place), 1):
        if line := line.strip():
            yield row, parse_json(line, place, row)


def from_document(name: str, document: Any, expect: Collection[str] = ()) -> SourceTable:
    """A table of a list of records, of records keyed by id, or of a mapping of columns.

    A document may hold its records under a key, beside other lists. Those with most of the
    `expect`ed names and the usual ones are read.
    """
    if not isinstance(document, Mapping):
        return from_records(name, enumerate(document, 1))
    expect = {*expect, *NAMES}
    values = list(document.values())
    if _are_records(values) and (table := _from_mappings(name, document, expect)):
        return table
    parts = dict(_parts(document))
    if values and all(map(_is_column, values)):
        equal = len(set(map(len, values))) == 1
        if equal and not parts.keys() >= {*document} and (matches(document, expect) or not parts):
            check_size(name, rows := len(values[0]), len(values))
            columns = {str(column): list(cells) for column, cells in document.items() if rows}
            return SourceTable(name, columns, list(range(1, rows + 1)))
        if not parts:
            raise InputError(f"{name}: the columns have different lengths")
    fits = {path: matches(_first(part), expect) for path, part in parts.items()}
    best = [path for path in parts if fits[path] == max(fits.values())]
    if not best or matches(document, expect) > max(fits[best[0]], 1):
        return from_records(name, [(1, document)])
    if len(best) > 1:
        raise InputError(
            f"{name}: any of {best[:5]} could hold the table. Save one of them as a file of its "
            "own, or join them into one list with a field that tells them apart"
        )
    table = from_document(name, parts[best[0]], expect)
    if others := [path for path in parts if path not in best]:
        table.notes.append(f"{name}: read the records under {best[0]!r}, and not {others[:5]}")
    return table


def _are_records(values: Collection[Any]) -> bool:
    return len(values) > 0 and all(isinstance(value, Mapping) for value in values)


def _first(records: Any) -> Mapping[str, Any]:
    return next(iter(records.values() if isinstance(records, Mapping) else records))


def _parts(document: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """Each list or mapping of records within a document, with its dotted path."""
    for name, value in document.items():
        inner = list(value.values()) if isinstance(value, Mapping) else value
        if isinstance(inner, list) and _are_records(inner):
            yield f"{above}{name}", value
        elif isinstance(value, Mapping):
            yield from _parts(value, f"{above}{name}.")


def _from_mappings(
    name: str, document: Mapping[str, Mapping[str, Any]], expect: Collection[str]
) -> SourceTable | None:
    """A table of a mapping of mappings, by the level that has the names of columns, if one does."""
    fields = dict.fromkeys(field for inner in document.values() for field in inner)
    outer, inner = matches(document, expect), matches(fields, expect)
    if not inner and len(document) > 1 and all(_are_records(v.values()) for v in document.values()):
        runs = (  # {agent: {id: record}}
            (f"record {agent!r}, {item!r}", {"agent": agent, "id": item, **record})
            for agent, part in document.items()
            for item, record in part.items()
        )
        return from_records(name, runs)
    if not inner and any(matches(_first(part), expect) for _, part in _parts(document)):
        return None  # the records are further in
    if outer > inner or all(str(field).isdigit() for field in fields):  # {column: {row: value}}
        rows = ({column: cells.get(row) for column, cells in document.items()} for row in fields)
        return from_records(name, enumerate(rows, 1))
    table = from_records(name, ((f"record {who!r}", record) for who, record in document.items()))
    if not inner and all(map(table.is_numeric, table.names)):  # {agent: {item: score}}
        return replace(table, index=list(document))
    column = "key" if table.find(*ROLES["task"]) else "id"
    return replace(table, columns={column: list(document), **table.columns})


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping)


def from_python(source: Any) -> SourceTable:
    """A table of records, of a mapping of columns, or of a pandas, Polars or Arrow table."""
    name, index = "the table", []
    if hasattr(source, "to_pylist"):
        source = source.to_pylist()
    elif hasattr(source, "to_dicts"):
        source = source.to_dicts()
    elif hasattr(source, "to_dict") and hasattr(source, "notna"):
        if not source.columns.is_unique:
            raise InputError(f"{name}: two columns have the same name")
        if all(level and level not in source.columns for level in source.index.names):
            source = source.reset_index()
        index = source.index.tolist()
        source = source.astype(object).where(source.notna(), None).to_dict("records")
    if not isinstance(source, Iterable) or isinstance(source, bytes | BaseModel):
        raise InputError(f"a table is a path, a list of dicts or a data frame, not {source!r:.60}")
    table = from_document(name, source)
    plain = {
        column: [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
        if any(issubclass(kind, np.generic) for kind in set(map(type, cells)))
        else cells
        for column, cells in table.columns.items()
    }
    return replace(table, columns=plain, index=index or table.index)
