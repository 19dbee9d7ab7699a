"""Excel workbooks and Parquet files. Both are compressed, so their true size is checked first."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice, zip_longest
from typing import IO, Any

from adaptive.core import limits
from adaptive.core.errors import AdaptiveError, InputError, import_extra
from adaptive.readers.files import check_limit
from adaptive.readers.grid import HEAD_ROWS, from_grid, header_index, width, with_decimal_mark
from adaptive.readers.records import check_size
from adaptive.readers.table import SourceTable, matches


@contextmanager
def damage(name: object, kind: str) -> Iterator[None]:
    """Word the failure of a format's library, which can raise anything on a damaged file."""
    try:
        yield
    except (AdaptiveError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{name}: not a readable {kind} ({error!s:.200})") from error


def _check_workbook(file: IO[bytes], name: str) -> None:
    with zipfile.ZipFile(file) as archive:
        if "[Content_Types].xml" not in archive.namelist():
            raise InputError(f"{name}: an archive, but not an xlsx workbook; unpack or convert it")
        size = sum(member.file_size for member in archive.infolist())
        check_limit(name, size, limits.MAX_DOCUMENT_BYTES, "bytes once unpacked")
        if member := archive.testzip():  # which also shows that the stated sizes are true
            raise ValueError(f"{member} is damaged")


def _value(cell: Any) -> Any:
    """A cell's value. A whole number formatted as 000 is an id, and keeps the zeros shown."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _rows(sheet: Any, name: str) -> Iterator[tuple[int, list[Any]]]:
    """The number and the cells of each row that is not empty."""
    sheet.reset_dimensions()  # the stated ones are often wrong
    widest = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        widest = max(widest, len(cells))
        check_size(name, number - 1, widest)
        if width(values := [_value(cell) for cell in cells]):
            yield number, values


def read_workbook(file: IO[bytes], name: str, expect: Collection[str], header: bool) -> SourceTable:
    """The worksheet with most of the expected column names, or else the first that has cells."""
    with damage(name, "xlsx workbook"), warnings.catch_warnings():
        _check_workbook(file, name)
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        book = import_extra("openpyxl", "tables").load_workbook(
            file, read_only=True, data_only=True, keep_links=False
        )
        heads = {
            sheet.title: head
            for sheet in book.worksheets
            if (head := [cells for _, cells in islice(_rows(sheet, name), HEAD_ROWS)])
        }
        if not heads:
            raise InputError(f"{name}: the workbook is empty")
        title = max(heads, key=lambda title: max(matches(cells, expect) for cells in heads[title]))
        padded = list(zip(*zip_longest(*heads[title]), strict=True))
        start = header_index(padded, expect) if header else 0
        numbers, rows = zip(*islice(_rows(book[title], name), start, None), strict=True)
    table = from_grid(name, numbers, list(zip_longest(*rows)), header=header, titled=start > 0)
    if others := [other for other in heads if other != title]:
        table.notes.append(f"{name}: read the sheet {title!r}, and not {others}")
    return with_decimal_mark(table, "")  # it matters only for numbers stored as text


def _cells(array: Any) -> list[Any]:
    if not hasattr(array, "dictionary"):
        return array.to_pylist()
    words = array.dictionary.to_pylist()  # one copy of a text, however often it repeats
    return [None if index is None else words[index] for index in array.indices.to_pylist()]


def read_parquet(file: IO[bytes], name: str) -> SourceTable:
    parquet = import_extra("pyarrow.parquet", "tables")
    with damage(name, "Parquet file"):
        about = parquet.read_metadata(file)
        check_size(name, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = [group.column(index) for group in groups for index in range(about.num_columns)]
        check_limit(name, sum(c.num_values for c in chunks), limits.MAX_TABLE_CELLS, "cells")
        size = sum(chunk.total_uncompressed_size for chunk in chunks)
        check_limit(name, size, limits.MAX_FILE_BYTES, "bytes once unpacked")
        source = parquet.ParquetFile(file, read_dictionary=about.schema.to_arrow_schema().names)
        names = source.schema_arrow.names
        columns: list[list[Any]] = [[] for _ in names]
        size = 0
        for batch in source.iter_batches(use_threads=False):
            size += batch.nbytes
            check_limit(name, size, limits.MAX_FILE_BYTES, "bytes once unpacked")
            for column, array in zip(columns, batch.columns, strict=True):
                column += _cells(array)
        if any(len(column) != about.num_rows for column in columns):
            raise ValueError("its columns have different lengths")
    doubled = frozenset(column for column in names if names.count(column) > 1)
    named = dict(zip(names, columns, strict=True))
    return SourceTable(name, named, range(1, about.num_rows + 1), doubled=doubled)
