"""Reads the values of axes, and columns that may be absent, from a table."""

from collections.abc import Sequence

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import suggest
from adaptive.core.frozen import Context, Value
from adaptive.readers.table import SourceTable


def _values(table: SourceTable, axis: Axis) -> list[Value]:
    if axis.numeric:
        numbers = table.numbers(axis.name, positive=axis.scale == "log", levels=True)
        low, high = axis.bounds
        for row in np.flatnonzero((numbers < low) | (numbers > high)).tolist():
            cause = f"{numbers[row]:g} is outside the axis's range of {low:g} to {high:g}"
            raise table.error(row, axis.name, cause)
        return [int(n) if n.is_integer() else n for n in numbers.tolist()]
    levels, texts = {str(level): level for level in axis.levels or ()}, table.text(axis.name)
    for row, text in enumerate(texts):
        if text not in levels:
            raise table.error(row, axis.name, f"{text!r} is not a level: {suggest(text, levels)}")
    return [levels[text] for text in texts]


def read_contexts(table: SourceTable, axes: Sequence[Axis]) -> list[Context]:
    """Each row's context, from the columns that are named like the axes."""
    names, columns = [axis.name for axis in axes], [_values(table, axis) for axis in axes]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def optional_numbers(table: SourceTable, name: str | None, **limits: bool) -> list[float | None]:
    """A column's numbers, with None for an empty cell. With no column, all are None."""
    if name is None:
        return [None] * len(table)
    numbers = table.numbers(name, optional=True, **limits).tolist()
    return [None if np.isnan(number) else number for number in numbers]
