"""Reads a table of trials that already ran as a study's axes, items and outcomes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context, Value
from adaptive.core.identity import Identity
from adaptive.core.limits import MAX_FIT_GROUPS, MAX_FIT_LEVELS
from adaptive.core.pool import Item, Pool
from adaptive.core.trial import Outcome
from adaptive.ledger.snapshot import Recorded
from adaptive.readers import Source, SourceTable, as_trials, read_table
from adaptive.readers.about import cluster_column, ignorable
from adaptive.readers.contexts import optional_numbers, read_contexts
from adaptive.readers.roles import PROMPTS, ROLES, RUN_COSTS
from adaptive.readers.rows import rows_where
from adaptive.readers.runs import item_column
from adaptive.stats.clusters import families_differ

_SUBJECT_NAMES = tuple(dict.fromkeys(["subject", "agent", *ROLES["agent"], "identity"]))
_TRAITS: dict[str, dict[str, Any]] = {
    "log": {"scale": "log"},
    "linear": {"scale": "linear"},
    "rising": {"direction": "rising"},
    "incentive": {"role": "incentive"},
}
_LENGTHS = ROLES["minutes"]  # the axis of a run table, which is always a log axis


def read_trials(
    source: Source,
    used: Sequence[str],
    *,
    where: Mapping[str, Value] | None = None,
    score: str | None = None,
    **named: str | None,
) -> SourceTable:
    """The rows that `where` keeps, one for each trial.

    `used` holds the columns that the caller needs. `score` and `named` give the table's own names
    for the columns of scores, and of "item", "family" and "cost".
    """
    renames = {ours: own for ours, own in {ROLES["score"][0]: score, **named}.items() if own}
    used = [*used, *(where or ())]
    rows = read_table(source, columns=renames, expect=[*ROLES["score"], *used], keep="errors")
    return rows_where(as_trials(rows, used=used), where)


def parse_axes(table: SourceTable, flags: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Each axis's column, and the traits that follow it after colons, as in "minutes:log"."""
    if not flags and not (flags := [name for name in [table.find(*_LENGTHS)] if name]):
        numeric = ", ".join(name for name in table.names if table.is_numeric(name))
        raise InputError(
            f"{table.name}: name the difficulty with --axis. Columns of numbers: {numeric}"
            + table.hint()
        )
    axes: dict[str, dict[str, Any]] = {}
    for flag in flags:
        name, *traits = [flag] if table.find(flag) else flag.split(":")
        column = table.require(name)
        fields: dict[str, Any] = {}
        if column == table.find(*_LENGTHS):
            fields = {"scale": "log", "unit": "minutes"}
        for trait in traits:
            if trait not in _TRAITS:
                raise InputError(
                    f"--axis {flag}: unknown trait {trait!r}; {suggest(trait, _TRAITS)}"
                )
            fields |= _TRAITS[trait]
        axes[column] = fields
    return axes


def axis_of(table: SourceTable, name: str, fields: Mapping[str, Any], *, alone: bool) -> Axis:
    """An axis over the values that the table holds. A lone axis must be one of numbers."""
    if alone or "scale" in fields or table.is_numeric(name):
        values = table.numbers(name, positive=fields.get("scale") == "log", levels=True)
        whole = not (values % 1).any()
        return Axis(name=name, low=values.min(), high=values.max(), integer=whole, **fields)
    levels = tuple(dict.fromkeys(table.text(name)))
    if len(levels) > MAX_FIT_LEVELS:
        table.numbers(name)  # most likely numbers with one slip, which this names
    return Axis(name=name, levels=levels, ordered=False, **fields)


def _filled(table: SourceTable, *names: str) -> str | None:
    """The first of these columns that is there and not wholly empty."""
    found = (table.find(name) for name in names)
    return next((name for name in found if name and any(table.text(name, optional=True))), None)


def _is_question(table: SourceTable, column: str, axes: Sequence[str]) -> bool:
    """Whether a `prompt` column holds each trial's question, not the name of a wording.

    A question belongs to one place on the first axis; a wording is used across them.
    """
    if table.find("identity"):  # our own export, whose identity covers the wording
        return True
    prompts = table.text(column, optional=True)
    pairs = set(zip(prompts, table.text(axes[0], optional=True), strict=True))
    return len(pairs) < 1.5 * len(set(prompts))


def split(
    table: SourceTable, axes: Sequence[str], by: Sequence[str], merge: Sequence[str]
) -> list[tuple[dict[str, str], SourceTable]]:
    """The rows of each measurement, with the values of the columns that define it."""
    skipped = {*axes, *map(table.require, merge)}
    columns = [name for name in map(table.find, _SUBJECT_NAMES + PROMPTS) if name]
    if (prompt := table.find("prompt")) and _is_question(table, prompt, axes):
        skipped.add(prompt)
    if table.find("identity"):  # a server may spell one model's name in two ways
        skipped.add(table.find("model") or "")
    columns = [name for name in columns if name not in skipped] + [
        table.require(name) for name in by
    ]
    texts = {name: table.text(name, optional=True) for name in columns}
    groups = defaultdict(list)
    for row in range(len(table)):
        groups[tuple(values[row] for values in texts.values())].append(row)
    if len(groups) > MAX_FIT_GROUPS:
        widest = max(texts, key=lambda name: len(set(texts[name])))
        raise InputError(
            f"{table.name}: its rows fall into {len(groups):,} measurements, over the limit of "
            f"{MAX_FIT_GROUPS}. Pick some with --where, or pool them with --merge {widest}."
        )
    return [(dict(zip(texts, key, strict=True)), table.take(rows)) for key, rows in groups.items()]


def _outcomes(table: SourceTable) -> list[Outcome]:
    scores = scored_rows(table).scores(table.score_column(), optional=True).tolist()
    errors = table.text("error", optional=True) if table.find("error") else [""] * len(table)
    costs = optional_numbers(table, _filled(table, *RUN_COSTS), nonnegative=True)
    return [
        Outcome(error=text, cost=cost, ignorable=harmless or None)
        if np.isnan(value)
        else Outcome(score=value, cost=cost)
        for value, text, cost, harmless in zip(scores, errors, costs, ignorable(table), strict=True)
    ]


def scored_rows(table: SourceTable, skip_incomplete: bool = False) -> SourceTable:
    """A row with no score is an error if it names one. Else it is refused, or left out."""
    return table.filled(table.score_column(), skip_incomplete, or_error=True)


def _items(table: SourceTable, contexts: Sequence[Context]) -> list[Item] | None:
    """Each row's item, or None if the table names neither items nor families.

    With several axes one item is often asked in several contexts. Each of those is an item of
    its own, and they form a family unless the table names one.
    """
    label = item_column(table, or_task=False)
    family = "family" if "family" in table.renames else cluster_column(table)
    if family and not families_differ(table.text(family, optional=True)):
        family = None
    if not label and not family:
        return None
    ids = table.text(label) if label else [table.place(row) for row in range(len(table))]
    if not label and len(set(ids)) < len(ids):  # the trials of a block share its row
        ids = [f"{place}, trial {row + 1}" for row, place in enumerate(ids)]
    families = table.text(family, optional=True) if family else [""] * len(table)
    first: dict[str, int] = {}
    moved = [
        row
        for row, name in enumerate(ids)
        if contexts[first.setdefault(name, row)] != contexts[row]
    ]
    if moved and list(contexts[0]) == [table.find(*_LENGTHS)]:
        table.notes.append(
            f"{table.name}: {ids[moved[0]]!r} has more than one length; each run keeps its own"
        )
    elif label and moved and len(contexts[0]) == 1:
        row, (axis,) = moved[0], contexts[0]
        raise table.error(
            row,
            axis,
            f"{label} {ids[row]!r} has another value at {table.place(first[ids[row]])}. If column "
            f"{label!r} does not name items, give --independent",
        )
    for row, name in enumerate(ids):
        if family and families[row] != families[first[name]]:
            raise table.error(
                row, family, f"item {name!r} has another family at {table.place(first[name])}"
            )
    if moved:
        families = families if family else ids
        ids = [
            f"{name} at {', '.join(map(str, c.values()))}"
            for name, c in zip(ids, contexts, strict=True)
        ]
    return [
        Item(id=name, context=context, family=group or None)
        for name, context, group in zip(ids, contexts, families, strict=True)
    ]


def trials_of(
    table: SourceTable,
    axes: Mapping[str, Mapping[str, Any]],
    about: Mapping[str, str],
    *,
    independent: bool = False,
) -> Recorded:
    """A trial for each row. `about` says whose rows they are."""
    built = [axis_of(table, name, fields, alone=len(axes) == 1) for name, fields in axes.items()]
    contexts, outcomes = read_contexts(table, built), _outcomes(table)
    items = None if independent else _items(table, contexts)
    subjects = set(map(table.find, _SUBJECT_NAMES))
    identity = Identity(
        subject={name: value for name, value in about.items() if value and name in subjects},
        prompt={name: value for name, value in about.items() if value and name not in subjects},
        task={"table": table.name},
        scorer={"column": table.renames.get(score := table.score_column(), score)},
    )
    pool = items and Pool(items=tuple({item.id: item for item in items}.values()))
    rows = list(range(len(table)))
    if table.unordered:  # in a block for each context, so that the check for drift cannot tell
        rows.sort(key=lambda row: tuple(contexts[row].values()))
    trials = [(contexts[row], outcomes[row], items[row].id if items else None) for row in rows]
    return Recorded(built, pool or None, identity, trials)


def telling_columns(groups: Sequence[Mapping[str, str]]) -> list[str]:
    """The columns that it takes to tell the groups apart, for their names."""
    chosen: list[str] = []
    told = 1
    for name in groups[0]:
        kinds = len({tuple(group[column] for column in (*chosen, name)) for group in groups})
        if kinds > told:
            chosen, told = [*chosen, name], kinds
    return chosen
