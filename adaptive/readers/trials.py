"""Turns the shapes in which results are kept into one: a row for each trial, scored from 0 to 1."""

from collections.abc import Iterable
from dataclasses import replace

from adaptive.core.errors import InputError
from adaptive.core.reading import NO_COUNTS, Reading
from adaptive.readers.about import is_export
from adaptive.readers.counts import from_counts, with_count_score
from adaptive.readers.table import SourceTable
from adaptive.readers.wide import from_wide


def as_trials(
    table: SourceTable, score: str | None = None, used: Iterable[str | None] = ()
) -> SourceTable:
    """The table's trials, read as its `reading` says. A second call changes nothing.

    `score` is the column of scores, if it has none of the usual names. `used` holds the columns
    that the caller has another use for, such as an axis, which are therefore no counts or items.
    """
    taken = {table.find(name) for name in (*used, *table.renames.values()) if name}
    table = replace(table, notes=list(table.notes))
    if not score and not table.role("score"):
        table = with_count_score(table, taken) or from_wide(table, taken) or table
    if not (score := (score and table.find(score)) or table.role("score")):
        return table  # the caller names the column that it misses
    table = from_counts(_graded(table, score), score, taken)
    return replace(
        table, reading=Reading(no_header=table.reading.no_header, count_column=NO_COUNTS)
    )


def _graded(table: SourceTable, score: str) -> SourceTable:
    """Grades as shares of their scale, or as passes and failures; a missing one perhaps as 0."""
    reading, values = table.reading, table.values(score)
    if reading.scale not in (None, (0, 1)) and score == "score" and is_export(table):
        raise InputError(
            f"{table.name} is an export, whose scores run from 0 to 1 whatever the grades were: "
            "give no scale for it, or give its journal"
        )
    if reading.graded:
        values = table.grades(score).tolist()
    if reading.missing_as_failure and (missing := table.missing(score)).any():
        values = [0 if gap else cell for gap, cell in zip(missing, values, strict=True)]
        table.notes.append(
            f"{table.name}: counted {missing.sum():,} of {len(table):,} rows as failures for "
            f"having no {table.renames.get(score, score)}"
        )
    return replace(table, columns={**table.columns, score: values})
