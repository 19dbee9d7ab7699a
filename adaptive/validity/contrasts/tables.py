"""Reads the columns that comparisons and elicitation searches need from a table."""

from collections.abc import Mapping

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Value
from adaptive.readers import Table
from adaptive.tasks.base import level_name
from adaptive.validity.sources import Scale, positions

# An axis with up to this many different values keeps them as its levels.
_FEW_VALUES = 12


def labels(table: Table, column: str) -> list[str]:
    """A column as names, in which 2 and 2.0 are the same."""
    if table.is_numeric(column := table.require(column)):
        return [level_name(value) for value in table.numbers(column).tolist()]
    return table.text(column)


def rows_where(table: Table, where: Mapping[str, Value] | None) -> Table:
    """The rows that have all of these values."""
    for column, value in (where or {}).items():
        cells, wanted = labels(table, column), level_name(value)
        if wanted not in cells:
            hint = suggest(wanted, sorted(set(cells))[:20])
            raise InputError(f"{table.name} has no row with {column} = {wanted}: {hint}")
        table = table.take([row for row, cell in enumerate(cells) if cell == wanted])
    return table


def item_ids(table: Table, item: str | None) -> list[str] | None:
    """Each row's item, from the column given or one of the usual names."""
    column = item or table.find("item", "item_id", "task_id")
    return labels(table, column) if column else None


def axis_of(name: str, scale: Scale, *tables: Table) -> Axis:
    """The axis that spans a column's values."""
    for table in tables:
        positions(table, name, scale)  # names the row of a value that the scale cannot take
    values = np.unique(np.concatenate([table.numbers(name) for table in tables])).tolist()
    whole = not any(value % 1 for value in values)
    if len(values) <= _FEW_VALUES:
        return Axis(name=name, levels=tuple(map(int, values) if whole else values), scale=scale)
    return Axis(name=name, low=values[0], high=values[-1], scale=scale, integer=whole)
