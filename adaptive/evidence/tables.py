"""Reads the rows and columns that the tools need from a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Value
from adaptive.core.result import Check
from adaptive.readers import SourceTable, rows
from adaptive.readers.roles import PROMPTS, ROLES
from adaptive.readers.runs import item_column, runs_of
from adaptive.readers.table import NO_SCORE

Scale = Literal["linear", "log"]
Where = Mapping[str, Value] | None

# Rows that differ in one of these columns are different measurements.
_CONDITIONS = (*ROLES["agent"], *PROMPTS, "judge")
# An axis with up to this many different values keeps them as its levels.
_FEW_VALUES = 12
_EXACT_DIGITS = 15  # of a float


def labels(table: SourceTable, column: str) -> list[str]:
    """A column as names, none missing. 2.0 is read as 2, but long ids are not rounded."""
    texts = table.text(column)
    long = any(len(text) > _EXACT_DIGITS and text.isdigit() for text in texts)
    return texts if long else rows.labels(table, column)


def scored(
    table: SourceTable, score: str, others: Iterable[str | None], skip_incomplete: bool
) -> SourceTable:
    """The rows that have a score, and those that name an error and have each of the `others`.

    Any other row with no score is refused, unless incomplete rows are to be left out.
    """
    needed, missing = list(filter(None, others)), table.missing(score)
    if not skip_incomplete and not missing.any():
        return table
    name = table.find("error")
    errors = missing & (~table.missing(name) if name else False)
    for row in () if skip_incomplete else np.flatnonzero(missing & ~errors)[:1]:
        raise table.error(int(row), score, f"the value is missing; {NO_SCORE}")
    notes = table.complete([*needed * skip_incomplete, score]).notes
    gaps = np.any([missing & ~errors, *map(table.missing, needed)], axis=0)
    kept = table.take(np.flatnonzero(~(gaps & (missing | skip_incomplete))))
    return replace(kept, notes=notes)


def hiding(table: SourceTable, score: str, ignore_errors: Sequence[str]) -> SourceTable:
    """`scored` rows without the errors that leave no mark. Those that stay count both ways."""
    kept = ~table.missing(score)
    if errors := np.flatnonzero(~kept).tolist():
        runs = runs_of(table.take(errors), [""] * len(errors), score)
        kept[errors] = runs.counts_both_ways(ignore_errors)
    return table.take(np.flatnonzero(kept)) if errors else table


def filled(table: SourceTable, score: str, values: ArrayLike) -> SourceTable:
    """An extreme case: each error has a score, from `values` or its row's entry there."""
    given = np.broadcast_to(np.asarray(values, float), len(table)).tolist()
    rows = zip(table.missing(score), given, table.values(score), strict=True)
    cells = [value if gap else cell for gap, value, cell in rows]
    return replace(table, columns={**table.columns, table.require(score): cells})


def both_ways(errors: int, runs: int) -> Check:
    """The warning that errors have widened an interval."""
    message = (
        f"{errors:,} of {runs:,} runs ended in an error that may hide a failure or a pass, so the "
        "intervals hold for both. If such errors cannot depend on the outcome, give "
        "--ignore-errors with some words of their message."
    )
    return Check(name="errors", ok=False, message=message)


def pooled(table: SourceTable, apart: Iterable[str | None]) -> list[Check]:
    """A warning if the rows mix models, prompts or judges that no column in `apart` parts."""
    mixed, kept = [], [table.require(name) for name in apart if name]
    for name in filter(None, map(table.find, _CONDITIONS)):
        if name in kept:
            continue
        values = [normalize("NFC", str(cell)).strip() for cell in table.values(name)]
        if 1 < (count := len(set(values))) <= len(values) / 2 and not any(
            len(set(zip(own, values, strict=True))) == len(set(own))
            for own in (list(map(str, table.values(column))) for column in kept)
        ):
            mixed.append(f"{count:,} values of {name}")
    message = f"The rows mix {' and '.join(mixed)}, which are pooled. --where picks one."
    return [Check(name="pooled", ok=False, message=message)] if mixed else []


def yes_or_no(table: SourceTable, column: str) -> NDArray[np.bool_]:
    """(rows,) a column of 1 and 0, true and false, or the like."""
    values = table.scores(column)
    for row in np.flatnonzero(values % 1)[:1]:
        raise table.error(int(row), column, f"{values[row]:g} is neither yes (1) nor no (0)")
    return values == 1


def positions(table: SourceTable, axis: str, scale: Scale) -> NDArray[np.float64]:
    """(rows,) a column's values, as log2 on a log scale."""
    if scale not in ("linear", "log"):
        raise InputError(f"scale is 'linear' or 'log', not {scale!r}")
    values = table.numbers(axis, positive=scale == "log", levels=True)
    return np.log2(values) if scale == "log" else values


def item_ids(table: SourceTable, item: str | None) -> list[str] | None:
    """Each row's item, from the column given or one of the usual names."""
    column = item or item_column(table, or_task=False)
    return labels(table, column) if column else None


def axis_of(name: str, scale: Scale, *tables: SourceTable) -> Axis:
    """The axis that spans a column's values."""
    for table in tables:
        positions(table, name, scale)  # names the row of a value that the scale cannot take
    values = np.unique(
        np.concatenate([table.numbers(name, levels=True) for table in tables])
    ).tolist()
    whole = not any(value % 1 for value in values)
    if len(values) <= _FEW_VALUES:
        return Axis(name=name, levels=tuple(map(int, values) if whole else values), scale=scale)
    return Axis(name=name, low=values[0], high=values[-1], scale=scale, integer=whole)
