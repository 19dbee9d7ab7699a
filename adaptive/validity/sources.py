"""Reads a table or a journal as rows, for the tools that take either."""

import os
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from adaptive.core.errors import InputError
from adaptive.core.identity import Identity
from adaptive.core.trial import Record
from adaptive.journal.store import is_journal
from adaptive.readers import Source, Table, read_table
from adaptive.study.study import Study
from adaptive.tasks.abstention import abstains

Scale = Literal["linear", "log"]


def read_source(
    source: Source | Study, *, expect: Sequence[str] = ()
) -> tuple[Table, tuple[Identity, ...]]:
    """The rows, and the identity of the study that they come from, if any.

    A study gives a row for each scored trial: its context, its item, its score, and the plain
    values in the item's and the outcome's `data`. Trials with one seed share a fresh item.
    """
    if isinstance(source, str | os.PathLike) and is_journal(source):
        source = Study.open(source)
    if not isinstance(source, Study):
        table, identities = read_table(source, expect=tuple(expect)), ()
        if not len(table):
            raise InputError(f"{table.name} has no rows")
        return table, identities
    identity = source.result().identity
    rows = [_row(record, identity) for record in source.records if record.outcome.score is not None]
    if not rows:
        raise InputError(f"{source.journal or 'the study'} has no scored trial yet")
    return read_table(rows), (identity,)


def _row(record: Record, identity: Identity) -> dict[str, Any]:
    trial, outcome, item = record.trial, record.outcome, record.trial.item
    row: dict[str, Any] = {"item": item.id if item else str(trial.seed)}
    if item and item.family:
        row["family"] = item.family
    for data in (item.data if item else None, outcome.data):
        if isinstance(data, dict):
            row |= {key: cell for key, cell in data.items() if not isinstance(cell, dict | list)}
    if isinstance(phrases := identity.scorer.get("abstain"), list):
        row["answerable"] = outcome.data != {"answer": None}
        row["answered"] = not abstains(outcome.reply or "", map(str, phrases))
    return row | trial.context | {"score": outcome.score}


def codes(labels: Sequence[str]) -> tuple[list[str], NDArray[np.intp]]:
    """The different labels in order of appearance, and (rows,) each row's index among them."""
    seen: dict[str, int] = {}
    indices = [seen.setdefault(label, len(seen)) for label in labels]
    return list(seen), np.array(indices, np.intp)


def yes_or_no(table: Table, column: str) -> NDArray[np.bool_]:
    """(rows,) a column of 1 and 0, true and false, or the like."""
    values = table.scores(column)
    for row in np.flatnonzero(values % 1)[:1]:
        raise table.error(int(row), column, f"{values[row]:g} is neither yes (1) nor no (0)")
    return values == 1


def positions(table: Table, axis: str, scale: Scale) -> NDArray[np.float64]:
    """(rows,) a column's values, as log2 on a log scale."""
    if scale not in ("linear", "log"):
        raise InputError(f"scale is 'linear' or 'log', not {scale!r}")
    values = table.numbers(axis, positive=scale == "log")
    return np.log2(values) if scale == "log" else values
