"""Tables from a grid of cells, as in a CSV file or a worksheet: its header and its rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from adaptive.core.errors import InputError
from adaptive.readers.cells import all_numbers, is_empty, proven_marks
from adaptive.readers.table import SourceTable, key, matches

HEAD_ROWS = 50  # the header is looked for among this many rows that are not empty


def width(cells: Sequence[Any]) -> int:
    """The number of cells up to the last that holds something."""
    return max((place for place, cell in enumerate(cells, 1) if not is_empty(cell)), default=0)


def header_index(head: Sequence[Sequence[Any]], expect: Collection[str]) -> int:
    """The row with most of the expected names, or else the first that is no title.

    A title has one cell, or a few that name groups of the columns in the row below.
    """
    fits = [(matches(cells, expect), width(cells)) for cells in head]
    best = fits.index(max(fits))
    found, size = fits[best]
    # One name alone may be a value of the data, unless the rows above are shorter, as a title is.
    if found > 1 or (found and all(above < size for _, above in fits[:best])):
        return best
    for index, (cells, below) in enumerate(pairwise([*head, ()])):
        groups = width(cells) <= len(cells) / 2 and not any(all_numbers([cell]) for cell in below)
        if width(cells) > 1 and not groups:
            return index
    return 0


def from_grid(
    name: str, numbers: Sequence[int], grid: Sequence[Sequence[Any]], *, header: bool, titled: bool
) -> SourceTable:
    """A table of `grid`, a list of columns that start at the header. `numbers` are its rows'."""
    top = ["" if is_empty(column[0]) else str(column[0]).strip() for column in grid]
    notes = [f"{name}: took row {numbers[0]} as the header, and what is above as a title"] * titled
    if not header:
        used = width([None if all(map(is_empty, column)) else True for column in grid])
        top = [f"column {number + 1}" for number in range(used)]
    elif all_numbers(top) and (top[0] or all_numbers(grid[0])):
        raise InputError(
            f"{name}, row {numbers[0]}: the first row must name the columns. If there is no "
            "header, give --no-header and name the columns by their numbers, from 1"
        )
    named: dict[str, Sequence[Any]] = {}
    pairs = zip(top, grid, strict=False)
    doubled = {n for n, cells in pairs if n and named.setdefault(n, cells)[1:] != cells[1:]}

    passed = {0} if header else set[int]()
    last = grid[width(top) - 1]
    suspects = {cell for cell in set(last) if is_empty(cell) or cell == last[0]}
    for row in (row for row, cell in enumerate(last) if row and cell in suspects):
        if all(is_empty(column[row]) for column in grid):
            passed.add(row)
        elif header and all(key(column[row]) == key(column[0]) for column in named.values()):
            passed.add(row)
            notes.append(f"{name}: left out row {numbers[row]}, which repeats the header")
    if any(not all(map(is_empty, column)) for column in grid[width(top) :]):
        notes.append(f"{name}: passed over the columns after {top[width(top) - 1]!r}, with no name")

    kept = [row for row in range(len(numbers)) if row not in passed]
    table = SourceTable(name, named, numbers, notes, doubled=frozenset(doubled)).take(kept)
    return table if top[0] else replace(table, index=[grid[0][row] for row in kept])


def with_decimal_mark(table: SourceTable, default: str) -> SourceTable:
    """Give the table the decimal mark that its columns of numbers prove, or else `default`."""
    numeric = {cell for cells in table.columns.values() if all_numbers(cells) for cell in cells}
    marks = proven_marks(numeric, ",") | proven_marks(numeric, ".") or {default}
    return replace(table, decimal=marks.pop() if len(marks) == 1 else "")
