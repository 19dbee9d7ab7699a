"""Picks rows from a table of recorded trials."""

import re
from collections.abc import Mapping
from contextlib import suppress

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Value, level_name
from adaptive.readers import SourceTable
from adaptive.readers.about import part_of

_SUGGESTED = 20  # values of a column that a message lists


def labels(table: SourceTable, column: str) -> list[str]:
    """A column as names, in which 2 and 2.0 are the same."""
    if table.is_numeric(column := table.require(column)):
        return [level_name(value) for value in table.numbers(column, optional=True).tolist()]
    return table.text(column, optional=True)


def rows_where(table: SourceTable, where: Mapping[str, Value] | None) -> SourceTable:
    """The rows that have all of these values."""
    for column, value in (where or {}).items():
        cells, wanted = table.text(column, optional=True), level_name(value)
        with suppress(ValueError):
            # A spelling such as 007 is an id. Any other stands for its number, however written.
            if table.is_numeric(column) and not re.match(r"0\d", wanted):
                cells, wanted = labels(table, column), level_name(float(value))
        if wanted not in cells:
            hint = suggest(wanted, sorted(set(cells))[:_SUGGESTED])
            raise InputError(f"{table.name} has no row with {column} = {wanted}: {hint}")
        table = part_of(table, [row for row, cell in enumerate(cells) if cell == wanted])
    return table
