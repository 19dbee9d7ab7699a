"""A table's columns, read by type, with errors that name the file, row, column and cause."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from typing import Any, TypeVar
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from adaptive.core.errors import InputError, suggest
from adaptive.core.reading import PLAIN, Reading
from adaptive.readers import cells
from adaptive.readers.roles import AMBIGUOUS, ROLES

T = TypeVar("T")

OWN_FLAGS = {"task": "--item", "item": "--item", "score": "--score"}  # others take --column
SKIP = ". Fill it in, or leave such runs out with --skip-incomplete"
_FAIL = ", or count them as failures with --missing-as-failure"
NO_SCORE = "--skip-incomplete leaves it out; --missing-as-failure counts it as a failure"


class EmptyTable(InputError):
    """A table has no rows."""


def key(name: object) -> str:
    """What two spellings of one column's name have in common: "Task ID" and "task_id" match."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", normalize("NFC", str(name))).casefold()


def matches(names: Iterable[Any], expect: Iterable[str]) -> int:
    """How many of the expected names there are. A dotted path is matched by its first part too."""
    wanted = {key(part) for name in expect for part in (name, name.partition(".")[0])}
    return len(wanted.intersection(map(key, names)))


def _within(cell: Any, path: str) -> Any:
    """The value at a dotted path in a nested cell, or None. A key may hold dots itself."""
    if isinstance(cell, list):
        cell = {str(index): entry for index, entry in enumerate(cell)}
    if not isinstance(cell, Mapping):
        return None
    if path in cell:
        return cell[path]
    first = next((name for name in cell if path.startswith(f"{name}.")), None)
    return None if first is None else _within(cell[first], path[len(f"{first}.") :])


def _paths(record: Mapping[str, Any], above: str = "") -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, Mapping) and value:
            yield from _paths(value, f"{above}{name}.")
        else:
            yield f"{above}{name}"


def parse_renames(
    pairs: Iterable[str] | None, item: str | None, score: str | None
) -> dict[str, str]:
    """Read the values of a repeated `--column OURS=THEIRS`, and of `--item` and `--score`."""
    renames = {role: name for role, name in (("task", item), ("score", score)) if name}
    for pair in pairs or ():
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        if not (ours and theirs):
            raise InputError(f"--column {pair!r}: write NAME=COLUMN, such as minutes=length")
        if ours in OWN_FLAGS:
            raise InputError(f"--column {pair!r}: write {OWN_FLAGS[ours]} {theirs}")
        renames[ours] = theirs
    return renames


@dataclass(frozen=True, repr=False)
class SourceTable:
    """Raw cells by column. `rows` holds each row's number in the file, or its place in words.

    `notes` say what was left out or assumed; whoever reads a table shows them to the user.
    `renames` maps a name that we use to the file's own. `doubled` holds the names that two
    different columns have. `decimal` is the file's decimal mark, or "" if that is not known.
    `index` holds a first column that has no name. In a table that was wide, the column `across`
    holds the name of the file's column that each score came from. With `unordered`, the rows are
    the trials of blocks, whose order is not known.
    """

    name: str
    columns: Mapping[str, Sequence[Any]]
    rows: Sequence[int | str]
    notes: list[str] = field(default_factory=list)
    renames: Mapping[str, str] = field(default_factory=dict)
    doubled: frozenset[str] = frozenset()
    decimal: str = "."
    reading: Reading = PLAIN
    index: Sequence[Any] = ()
    across: str | None = None
    unordered: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<SourceTable {self.name}: {len(self)} rows of {', '.join(self.names)}>"

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column in self.columns:
            found.setdefault(key(column), []).append(column)
        return found

    @property
    def paths(self) -> list[str]:
        """The names of the columns, with dotted paths to the values that the first row nests."""
        return list(_paths({name: cells[0] for name, cells in self.columns.items() if len(cells)}))

    def _nested(self, path: str) -> list[Any] | None:
        """The cells at a dotted path, if any row has a value there."""
        for name, column in self.columns.items():
            if path.startswith(f"{name}."):
                found = [_within(cell, path[len(name) + 1 :]) for cell in column]
                if any(cell is not None for cell in found):
                    return found
        return None

    def find(self, *names: str) -> str | None:
        """The first of the `names` or dotted paths that the table has. A renamed one goes first."""
        if self.reading.no_header:
            names = tuple(f"column {name}" if name.isdigit() else name for name in names)
        for known in (self.renames, self.columns):
            for name in names:
                if name in known or (known is self.columns and "." in name and self._nested(name)):
                    return name
                alike = [name for name in self._spellings.get(key(name), ()) if name in known]
                if len(alike) > 1:
                    raise InputError(f"{self.name}: {name!r} could be any of the columns {alike}")
                if alike:
                    return alike[0]
        return None

    def role(self, role: str, *first: str) -> str | None:
        """The column for a role that may stay empty. `first` wins among several of its names."""
        names = (name for name in ROLES[role] if name not in AMBIGUOUS or name in self.renames)
        return self.find(*first, *names)

    def require(self, *names: str) -> str:
        """Like `find`. The words "agent" and "item" stand for any column with that role."""
        role = {"agent": "agent", "subject": "agent", "item": "task"}.get(names[0])
        if found := self.find(*names) or (role and self.find(*ROLES[role])):
            return found
        nested = [path for path in self.paths if path.endswith(f".{names[0]}")]
        advice = suggest(nested[0] if nested else names[0], self.paths or self.names)
        advice += self.hint(names[0])
        raise InputError(f"{self.name}: no column {names[0]!r}; {advice}")

    def hint(self, wanted: str = "") -> str:
        """The flag that may help when the column `wanted` is not found."""
        if not self.reading.no_header and any(cells.all_numbers([n]) for n in self.names[:40]):
            return ". If the file has no header, give --no-header"
        wide = (
            wanted == "score" and sum(map(self.is_numeric, {*self.names[:40]} - self.doubled)) > 2
        )
        return ". For a wide table of grades, give --score-range, or give --pass-mark" * wide

    def score_column(self) -> str:
        if not (found := self.role("score")) and self.reading.no_header:
            raise InputError(f"{self.name}: the column of scores is not known; give --score NUMBER")
        return found or self.require("score")

    def renamed(self, columns: Mapping[str, str]) -> "SourceTable":
        """The table with each of the file's columns `columns[ours]` also known as `ours`."""
        added = {ours: self.require(theirs) for ours, theirs in columns.items()}
        return replace(
            self,
            columns={**self.columns, **{ours: self.values(old) for ours, old in added.items()}},
            renames={**self.renames, **added},
            doubled=self.doubled - set(added),
            notes=list(self.notes),
        )

    def without_roles(self, *roles: str) -> "SourceTable":
        gone = {key(name) for role in roles for name in ROLES[role]}
        columns = {name: cells for name, cells in self.columns.items() if key(name) not in gone}
        renames = {ours: theirs for ours, theirs in self.renames.items() if ours in columns}
        return replace(self, columns=columns, renames=renames)

    def place(self, row: int) -> str:
        where = self.rows[row]
        return where if isinstance(where, str) else f"row {where}"

    def error(self, row: int, column: str, cause: str) -> InputError:
        """An error about one cell. `row` counts the table's rows from 0."""
        column = self.find(column) or column
        column = self.renames.get(column, column)
        if self.across and column == "score":
            column = self.columns[self.across][row]
        return InputError(f"{self.name}, {self.place(row)}, column {column!r}: {cause}")

    def values(self, column: str) -> Sequence[Any]:
        if (column := self.require(column)) in self.doubled:
            raise InputError(f"{self.name}: two different columns are named {column!r}")
        return self.columns[column] if column in self.columns else self._nested(column) or ()

    def records(self) -> list[dict[str, Any]]:
        columns = map(self.values, self.columns)
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*columns, strict=True)]

    def take(self, rows: Iterable[int]) -> "SourceTable":
        chosen = rows.tolist() if isinstance(rows, np.ndarray) else list(rows)
        return replace(
            self,
            columns={name: [old[row] for row in chosen] for name, old in self.columns.items()},
            rows=[self.rows[row] for row in chosen],
            notes=list(self.notes),
            index=(),
        )

    def missing(self, column: str) -> NDArray[np.bool_]:
        return np.array(cells.missing(self.values(column)), bool)

    def complete(self, columns: Iterable[str]) -> "SourceTable":
        """The rows that have a value in each of `columns`, with a note about the others."""
        table = self
        for column in columns:
            table = table.without(table.missing(column), column)
        return table

    def filled(self, column: str, skip: bool, *, or_error: bool = False) -> "SourceTable":
        """The rows that have a value, `or_error` too. Any other is refused, unless to `skip` it."""
        gaps = self.missing(column)
        if or_error and gaps.any() and (errors := self.find("error")):
            gaps &= self.missing(errors)
        if gaps.any() and not skip:
            advice = SKIP + _FAIL * (column == self.role("score"))
            raise self.error(int(gaps.argmax()), column, f"the value is missing{advice}")
        return self.without(gaps, column)

    def without(self, gaps: NDArray[np.bool_], column: str) -> "SourceTable":
        """The table less the rows marked as `gaps` in a column, with a note about them."""
        if not gaps.any():
            return self
        if gaps.all():
            raise InputError(f"{self.name}: no row is left with a value for {column!r}")
        kept = self.take(np.flatnonzero(~gaps))
        kept.notes.append(
            f"{self.name}: left out {gaps.sum():,} of {len(gaps):,} rows for having no "
            f"{self.renames.get(column, column)}, the first at {self.place(int(gaps.argmax()))}"
        )
        return kept

    def text(self, column: str, *, optional: bool = False, verbatim: bool = False) -> list[str]:
        """Cells as names: 007 keeps its zeros, and stray spaces go unless `verbatim`."""
        values = self._read(column, partial(cells.texts, verbatim=verbatim))
        if not optional and "" in values:
            raise self.error(values.index(""), column, "the value is missing")
        if not verbatim and 2 * len(set(values)) <= len(values):
            self.note_lookalikes(column, values)
        return values

    def numbers(
        self,
        column: str,
        *,
        optional: bool = False,
        positive: bool = False,
        nonnegative: bool = False,
        levels: bool = False,
    ) -> NDArray[np.float64]:
        """With `levels`, as for an axis, the numbers may follow a word: "Level 3" is 3."""
        values = self._floats(column, cells.levels if levels else cells.numbers, optional)
        if positive:
            self.refuse(column, values <= 0, "must be more than 0")
        if nonnegative:
            self.refuse(column, values < 0, "must not be negative")
        return values

    def scores(self, column: str, *, optional: bool = False) -> NDArray[np.float64]:
        return self._floats(column, cells.scores, optional)

    def grades(self, column: str) -> NDArray[np.float64]:
        """The scores that the reading's scale or pass mark makes of a column. NaN where missing."""
        return self._floats(column, partial(cells.grades, reading=self.reading), optional=True)

    def dates(self, column: str, *, optional: bool = False) -> list[date | None]:
        values = self._read(column, cells.dates)
        if not optional and None in values:
            raise self.error(values.index(None), column, "the date is missing")
        return values

    def is_numeric(self, column: str) -> bool:
        """Whether the column has values, and all are numbers. An ambiguous one counts as such."""
        return cells.all_numbers(self.values(column))

    def log_notes(self) -> None:
        """Show the notes, where the table is read for something that has no place for them."""
        for note in self.notes:
            logging.getLogger("adaptive").warning("note: %s", note)

    def note_lookalikes(self, column: str, values: list[str]) -> None:
        """In a column of repeated labels, one typed another way would be a new label unnoticed."""
        spellings: dict[str, str] = {}
        for label in dict.fromkeys(values):
            plain = re.sub(r"[\s_-]+", " ", normalize("NFKC", label)).casefold().rstrip(".")
            if (other := spellings.setdefault(plain, label)) != label:
                cause = f"{label!r:.60} and {other!r:.60} look alike, and count as two"
                if (note := str(self.error(values.index(label), column, cause))) not in self.notes:
                    self.notes.append(note)
                return

    def _read(self, column: str, read: Callable[[Sequence[Any]], list[T]]) -> list[T]:
        try:
            return read(self.values(column))
        except cells.CellError as error:
            raise self.error(error.index, column, error.cause) from None

    def _floats(
        self, column: str, read: Callable[..., list[float]], optional: bool
    ) -> NDArray[np.float64]:
        values = np.array(self._read(column, partial(read, decimal=self.decimal)))
        if not optional and (missing := np.isnan(values)).any():
            others = f" (and in {missing.sum() - 1:,} more)" if missing.sum() > 1 else ""
            raise self.error(int(missing.argmax()), column, f"the value is missing{others}")
        return values

    def refuse(self, column: str, wrong: NDArray[np.bool_], cause: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            raise self.error(row, column, f"{self.values(column)[row]!r:.60} {cause}")
