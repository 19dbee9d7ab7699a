"""CSV files and their kin, read by DuckDB, with a check that every line is in the table.

DuckDB finds the separator and splits the cells. It is given the file from the header on, and no
leave to skip a line: by itself it takes all that is above a longer row for a title.
"""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import duckdb

from adaptive.core import limits
from adaptive.core.errors import InputError
from adaptive.readers.cells import is_empty
from adaptive.readers.files import CHUNK, check_limit, lines
from adaptive.readers.grid import HEAD_ROWS, from_grid, header_index, width, with_decimal_mark
from adaptive.readers.records import check_size
from adaptive.readers.table import SourceTable

Column = list[str | None]  # None where a row ends before the column

_DIALECT = """header = false, quote = '"', escape = '"', comment = ''"""
_MARKS = ",;\t|"
_SPARE = 4  # columns beyond the header's, to receive what a row has too much
_QUOTE = "a quotation mark is not matched"
_RAGGED = "Quote a value that holds the separator, and remove totals and notes"


def read_delimited(text: IO[str], name: str, expect: Collection[str], header: bool) -> SourceTable:
    content = list(lines(text, name))
    if not (head := list(islice(_rough_rows(content), HEAD_ROWS))):
        raise InputError(f"{name}: the file is empty")
    places, cells = zip(*head, strict=True)
    rows = places[header_index(cells, expect) if header else 0 :]
    start = rows[0].start
    check_size(f"{name}, row {start + 1}", 0, max(map(content[start].count, _MARKS)) + 1)

    separator, count = _separator(["".join(content[row]) for row in rows])
    whole_rows = sum(line.count(separator) >= count - 1 > 0 for line in content[start + 1 :])
    check_size(name, whole_rows, count)
    try:
        ragged = _columns(name, content[start:], separator, count)
    except duckdb.Error as error:
        raise _worded(name, str(error), content, start) from None
    numbers = _line_numbers(name, content, start, ragged)
    grid = _rectangle(name, numbers, ragged)
    if len(grid) > 1 and all(column[0].startswith(" ") for column in grid[1:]):  # as in "a, b, c"
        grid = [[cell.lstrip(" ") for cell in column] for column in grid]
    table = from_grid(name, numbers, grid, header=header, titled=len(rows) < len(head))
    return table if separator == "," else with_decimal_mark(table, "" if separator == ";" else ".")


def _rough_rows(content: Sequence[str]) -> Iterator[tuple[slice, list[str]]]:
    """The lines and the cells of each row that is not empty, while any mark may be the separator.

    A line within a quoted cell starts no row, however much it looks like a header.
    """
    reader = csv.reader((re.sub(f"[{_MARKS}]", ",", x) for x in content), skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield slice(start, reader.line_num), cells
            start = reader.line_num
    except csv.Error:  # a cell too long for this reader, so the header is not below it
        yield slice(start, start + 1), []


@cache
def _database() -> duckdb.DuckDBPyConnection:
    """A database in memory, which fetches no extension, writes no file and starts no thread."""
    extensions = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(
        config={**extensions, "temp_directory": "", "threads": 1, "async_threads": 0}
    )


def _query(select: str, options: str, content: Sequence[str]) -> Iterator[list[tuple[Any, ...]]]:
    """Batches of the rows that one of DuckDB's CSV functions gives for these lines."""
    with TemporaryDirectory() as folder, _database().cursor() as cursor:
        with (path := Path(folder, "table.csv")).open("w", encoding="utf-8", newline="") as file:
            file.writelines(content)
        longest = min(path.stat().st_size + 1024, 4 * limits.MAX_LINE_CHARACTERS)
        sizes = f"max_line_size = {longest}, buffer_size = {2 * longest}"
        cursor.execute(f"{select}(?, {_DIALECT}, {sizes}, {options})", [str(path)])
        while rows := cursor.fetchmany(2048):
            yield rows


def _separator(head: Sequence[str]) -> tuple[str, int]:
    """The separator and the number of columns. Among ragged rows, the header alone tells them."""
    fitting = sum(size <= CHUNK for size in accumulate(map(len, head)))
    for sample in (head[: max(fitting, 1)], head[:1]):
        with suppress(duckdb.Error):
            select = "SELECT Delimiter, len(Columns) FROM sniff_csv"
            [[(separator, count)]] = _query(select, "all_varchar = true, skip = 0", sample)
            if count > 1:
                return separator, count
    return ",", 1


def _columns(name: str, content: Sequence[str], separator: str, count: int) -> list[Column]:
    grid: list[Column] = [[] for _ in range(count + _SPARE)]
    types = {f"c{number}": "VARCHAR" for number in range(len(grid))}
    # No cell holds a carriage return, so only those that a short row lacks are NULL.
    options = (
        f"auto_detect = false, sep = '{separator}', columns = {types}, null_padding = true, "
        "nullstr = '\r', parallel = false"
    )
    shared: dict[str, str] = {}  # one copy of each text, however often it repeats
    for rows in _query("FROM read_csv", options, content):
        check_size(name, len(grid[0]) + len(rows) - 1, count)
        for column, cells in zip(grid, zip(*rows, strict=True), strict=True):
            column += map(shared.setdefault, cells, cells)
    longest = max(map(len, filter(None, shared)), default=0)
    check_limit(name, longest, limits.MAX_LINE_CHARACTERS, "characters in a quoted value")
    return grid


def _worded(name: str, fault: str, content: Sequence[str], start: int) -> InputError:
    """DuckDB's error in our words. Its number for a line leaves out the breaks within cells."""
    if not (found := re.search(r"on Line: (\d+)\s+Original Line: \n*(.*)", fault)):
        return InputError(f"{name}: not a readable table ({fault.splitlines()[0]:.200})")
    earliest = start + int(found[1]) - 1
    same = (n for n in range(earliest, len(content)) if content[n].startswith(found[2][:80]))
    cause = f"more values than the header has. {_RAGGED}" if "Expected Number" in fault else _QUOTE
    if "Maximum line size" in fault:
        cause += f", or its value is over the limit of {limits.MAX_LINE_CHARACTERS:,} characters"
    return InputError(f"{name}, row {next(same, earliest) + 1}: {cause}")


def _line_numbers(name: str, content: Sequence[str], start: int, grid: list[Column]) -> list[int]:
    """The line on which each row starts. Lines that are in no row follow an unclosed quote."""
    numbers = [n for n, line in enumerate(content[start:], start + 1) if line != "\n"]
    if len(numbers) == len(grid[0]):
        return numbers
    rows = (",".join(filter(None, row)) for row in zip(*grid, strict=True))
    *starts, end = accumulate((1 + len(re.findall("\n+", row)) for row in rows), initial=0)
    if end != len(numbers):
        opened = (n for n in numbers[max(end - 1, 0) :] if content[n - 1].count('"') % 2)
        raise InputError(f"{name}, row {next(opened, numbers[-1])}: {_QUOTE}")
    return [numbers[index] for index in starts]


def _rectangle(name: str, numbers: Sequence[int], grid: list[Column]) -> list[list[str]]:
    """The first row's columns. A row that lacks a named one, or goes on past them, is refused."""
    top = [column[0] for column in grid if column[0] is not None]
    odd = {row for row, cell in enumerate(grid[width(top) - 1]) if cell is None}
    odd |= {row for row, cell in enumerate(grid[len(top)]) if cell is not None}
    for row in sorted(odd):
        cells = [cell for column in grid if (cell := column[row]) is not None]
        # Under a last column with no name, one value too many pushes only an empty one out.
        shifted = width(cells) > width(top)
        if shifted or (len(cells) < width(top) and not all(map(is_empty, cells))):
            raise InputError(
                f"{name}, row {numbers[row]}: {len(cells)} value{'s' * (len(cells) > 1)}, but the "
                f"header in row {numbers[0]} has {len(top)}. {_RAGGED}"
            )
    return [[cell or "" for cell in column] for column in grid[: len(top)]]
