"""Tables with many scores in a row: agents by items, items by agents, and py-irt's responses."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from adaptive.readers import cells
from adaptive.readers.records import check_size
from adaptive.readers.roles import MARGINS, NAMES, ROLES, RUN_COSTS
from adaptive.readers.table import SourceTable, key


def from_responses(table: SourceTable) -> SourceTable:
    """Unnest py-irt's {"subject_id": ..., "responses": {item: score}}. Other tables stay."""
    nested = table.columns.get("responses", [None])
    who = table.find("subject_id", *ROLES["agent"]) if isinstance(nested[0], Mapping) else None
    if not who or table.find(*ROLES["score"]):
        return table
    table.refuse(
        "responses", np.array([not isinstance(r, Mapping) for r in nested]), "is no mapping"
    )
    sizes = list(map(len, nested))
    check_size(table.name, sum(sizes), len(table.columns) + 2)
    rest = {name: column for name, column in table.columns.items() if name != "responses"}
    long = replace(table, columns=rest).take(np.repeat(np.arange(len(table)), sizes))
    scores = [score for responses in nested for score in responses.values()]
    added = {"agent": long.columns[who], "task_id": [*chain(*nested)], "score": scores}
    return replace(long, columns={**long.columns, **added})


def _labels(table: SourceTable) -> tuple[str, Sequence[Any]] | None:
    """Whether a row is an "agent" or a "task_id", and each row's name, if all are different."""
    agent, item = table.find(*ROLES["agent"], "subject_id"), table.find(*ROLES["task"])
    if agent and item:
        return None
    first = table.names[0]
    if name := agent or item:
        labels = table.values(name)
    elif table.index and not cells.all_numbers(table.index):
        labels = table.index
    elif not table.is_numeric(first):
        labels = table.values(first)
    else:
        return None
    distinct = len(set(map(str, labels))) == len(labels)
    return ("task_id" if item else "agent", labels) if distinct else None


def _holds_scores(table: SourceTable, name: str) -> bool:
    """Whether most of a column's cells are scores, so that a slip in it is an error."""
    column, reading = table.values(name), table.reading
    if any(issubclass(kind, list | dict) for kind in set(map(type, column))):
        return False
    scale = reading.scale or (0, 1 if reading.pass_mark is None else np.inf)
    kinds = {cell: cells.is_grade(cell, *scale) for cell in set(column)}
    votes = [*map(kinds.__getitem__, column)] if False in kinds.values() else [True]
    return votes.count(True) > votes.count(False)


def from_wide(table: SourceTable, taken: Collection[str | None]) -> SourceTable | None:
    """A row for each cell of a table of agents by items, or None if the table is not one."""
    if table.reading.no_header or not (found := _labels(table)):
        return None
    down, labels = found
    margins = {*map(table.find, (*MARGINS, *RUN_COSTS, "cost"))} - {*taken}
    known = {*taken, *margins, *map(table.find, NAMES)}
    others = [n for n in table.names if n not in known and table.values(n) is not labels]
    across = [name for name in others if _holds_scores(table, name)]
    if len(across) < max(2, len(others) / 2):
        return None
    check_size(table.name, len(table) * len(across), 3)
    if len(table) > 1 and key(labels[-1]) in MARGINS:
        note = f"{table.name}: left out {table.place(-1)}, which sums up the others"
        table, labels = table.take(range(len(table) - 1)), labels[:-1]
        table.notes.append(note)
    left_out = {*across, *margins}
    kept = {name: column for name, column in table.columns.items() if name not in left_out}
    side = "agent" if down == "task_id" else "task_id"
    columns = {name: [*column] * len(across) for name, column in (kept | {down: labels}).items()}
    columns[side] = [name for name in across for _ in range(len(table))]
    columns["score"] = [*chain.from_iterable(map(table.values, across))]
    long = replace(table, columns=columns, rows=[*table.rows] * len(across), across=side, index=())
    shape = f"{len(table):,} agents by {len(across):,} items"
    if side == "agent":
        shape = f"{len(table):,} items by {len(across):,} agents"
    long.notes.append(f"{table.name}: read as a wide table of {shape}")
    if passed := sorted(filter(None, {*others, *margins} - {*across}))[:5]:
        long.notes.append(f"{table.name}: these columns are not read as scores: {passed}")
    if not table.reading.missing_as_failure and long.missing("score").any():
        long = long.complete(["score"])
        long.notes[-1] += " (--missing-as-failure counts them as failures)"
    return long
