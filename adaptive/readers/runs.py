"""Run tables and task tables: which columns they have, and what must agree between their rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive.core.errors import InputError, suggest
from adaptive.readers.cells import is_missing
from adaptive.readers.sources import Source, read_table
from adaptive.readers.table import SCORE_NAMES, Table, key

Floats = NDArray[np.float64]
Labels = NDArray[np.object_]
Indices = NDArray[np.intp]

# Each role's usual column names, the preferred one first. The role's own name is among them.
ROLES = {
    "agent": ("alias", "agent", "model", "model_name"),
    "task": ("task_id", "task", "item_id", "item", "id"),
    "family": ("task_family", "family"),
    "minutes": ("human_minutes", "minutes"),
    "score": SCORE_NAMES,
    "cost": ("cost", "expected_cost"),
    "release_date": ("release_date",),
    "runs": ("runs",),
}
NAMES = [*chain.from_iterable(ROLES.values())]
_SKIP = ". Fill it in, or leave such runs out with --skip-incomplete"
_SAME = 1e-6  # two lengths that differ by less than this share were only rounded differently


@dataclass(frozen=True)
class Runs:
    """One entry a run in each array. An unknown `cost` is NaN."""

    agent: Labels
    task: Labels
    family: Labels
    minutes: Floats
    score: Floats
    cost: Floats
    cost_unit: str = ""
    released: dict[str, date] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.score)

    @property
    def agents(self) -> list[str]:
        return list(dict.fromkeys(self.agent))

    def take(self, rows: NDArray[Any]) -> "Runs":
        arrays = ("agent", "task", "family", "minutes", "score", "cost")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def of(self, agent: str) -> "Runs":
        return self.take(self.agent == agent)


@dataclass(frozen=True)
class Tasks:
    """One entry a task in each array. `runs` is how often a full run of the suite tries it."""

    id: Labels
    family: Labels
    minutes: Floats
    cost: Floats
    runs: NDArray[np.int64]
    data: list[dict[str, Any]]
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.id)


def encode(labels: Sequence[str] | Labels) -> tuple[Indices, Indices]:
    """Number labels in order of appearance: each entry's number, and each number's first entry."""
    seen: dict[str, int] = {}
    codes = np.fromiter((seen.setdefault(label, len(seen)) for label in labels), np.intp)
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def column(table: Table, role: str) -> str:
    if (found := table.find(*ROLES[role])) is None:
        raise InputError(
            f"{table.name}: no column for the {role}, such as {ROLES[role][0]!r}; the columns are "
            f"{', '.join(table.names[:40])}. Name one with --column {role}=NAME"
            + (", or give a table of tasks with --tasks" if role == "minutes" else "")
        )
    return found


def open_table(source: Source, columns: Mapping[str, str] | None) -> Table:
    """Read a table, and give it those of the renames that it has a column for."""
    columns = columns or {}
    table = read_table(source, expect=[*NAMES, *columns.values()])
    return table.renamed({ours: theirs for ours, theirs in columns.items() if table.find(theirs)})


def check_renames(tables: Sequence[Table], columns: Mapping[str, str] | None) -> None:
    """Refuse a rename whose role is unknown, or whose column is in none of the tables."""
    for ours, theirs in (columns or {}).items():
        if key(ours) not in map(key, NAMES):
            raise InputError(f"no column has the role {ours!r}: {suggest(ours, ROLES)}")
        if tables and not any(ours in table.renames for table in tables):
            places = " or ".join(dict.fromkeys(table.name for table in tables))
            names = dict.fromkeys(name for table in tables for name in table.names)
            raise InputError(f"{places}: no column {theirs!r}; {suggest(theirs, names)}")


def _open(sources: Sequence[Source], columns: Mapping[str, str] | None) -> list[Table]:
    check_renames(tables := [open_table(source, columns) for source in sources], columns)
    return tables


def check_agreement(table: Table, name: str, owners: Sequence[str], values: NDArray[Any]) -> None:
    """Refuse a column in which one task or agent has two values."""
    codes, first = encode(owners)
    earlier = values[first[codes]]
    numeric = values.dtype.kind == "f"
    same = np.isclose(values, earlier, _SAME, 0, equal_nan=True) if numeric else values == earlier
    if not same.all():
        row = int(same.argmin())
        raise table.error(
            row,
            name,
            f"{owners[row]!r} has {values[row]} here and {earlier[row]} at "
            f"{table.place(int(first[codes[row]]))}; it can have only one",
        )


def _minutes(table: Table, ids: Sequence[str]) -> Floats:
    name = column(table, "minutes")
    check_agreement(table, name, ids, minutes := table.numbers(name, positive=True))
    codes, first = encode(ids)
    return minutes[first[codes]]


def _families(table: Table, ids: Sequence[str], notes: list[str]) -> Labels:
    if (name := table.find(*ROLES["family"])) is None:
        notes.append(f"{table.name}: no task_family column, so each task is a family of its own")
        return np.array(ids, object)
    check_agreement(table, name, ids, families := np.array(table.text(name), object))
    return families


def _agents(table: Table, notes: list[str]) -> list[str]:
    if (name := table.find(*ROLES["agent"])) is None:
        notes.append(f"{table.name}: no agent or alias column, so all runs count as one agent's")
        return ["agent"] * len(table)
    return table.text(name)


def release_dates(table: Table, name: str, agents: Sequence[str]) -> dict[str, date]:
    """Each agent's date. Rows without one say nothing, and the others must agree."""
    days = table.dates(name, optional=True)
    dated = [row for row, day in enumerate(days) if day]
    owners = [agents[row] for row in dated]
    places = replace(table, rows=[table.rows[row] for row in dated])
    check_agreement(places, name, owners, np.array([days[row] for row in dated], object))
    return {agent: day for agent, day in zip(agents, days, strict=True) if day}


def _costs(table: Table) -> tuple[Floats, str]:
    """The first measure of cost known for over half of the runs, or the best known. 0 is not."""
    found = []
    for wanted, unit in (("cost", ""), ("total_tokens", "tokens"), ("generation_cost", "dollars")):
        if name := table.find(wanted):
            found.append((table.numbers(name, optional=True, nonnegative=True), unit))
            if name in table.renames or np.mean(found[-1][0] > 0) > 0.5:
                return np.where(found[-1][0] > 0, found[-1][0], np.nan), unit
    times = ("started_at", "completed_at")  # METR's, in milliseconds
    if all(table.find(name) and table.is_numeric(name) for name in times):
        start, end = (table.numbers(name, optional=True) for name in times)
        found.append(((end - start) / 1000, "seconds"))
    nothing = np.full(len(table), np.nan), ""
    costs, unit = max([nothing, *found], key=lambda entry: int(np.sum(entry[0] > 0)))
    return np.where(costs > 0, costs, np.nan), unit


def _join(runs: Table, tasks: Table, skip_incomplete: bool) -> tuple[Table, Table]:
    """The runs, and for each of them its row of the task table. Tasks never run are not checked."""
    name = column(runs, "task")
    wanted = set(ids := runs.text(name))
    known = tasks.text(column(tasks, "task"), optional=True)
    length = column(tasks, "minutes")
    usable = [
        row
        for row, cell in enumerate(tasks.values(length))
        if known[row] in wanted and not is_missing(cell)
    ]
    rows = {known[row]: row for row in usable}
    if absent := [row for row, task in enumerate(ids) if task not in rows]:
        if not skip_incomplete or len(absent) == len(ids):
            raise runs.error(
                absent[0], name, f"{tasks.name} has no length for {ids[absent[0]]!r}{_SKIP}"
            )
        runs = runs.take(row for row, task in enumerate(ids) if task in rows)
        runs.notes.append(
            f"{runs.name}: left out {len(absent):,} of {len(ids):,} runs, whose tasks have no "
            f"length in {tasks.name}"
        )
    _minutes(tasks.take(usable), [known[row] for row in usable])
    needed = filter(None, (length, tasks.find(*ROLES["family"])))
    tasks = replace(tasks, columns={name: tasks.values(name) for name in needed})
    return runs, tasks.take(rows[task] for task in ids if task in rows)


def read_runs(
    source: Source | Runs,
    *,
    tasks: Source | None = None,
    columns: Mapping[str, str] | None = None,
    skip_incomplete: bool = False,
    costs: bool = True,
) -> Runs:
    """Read a run table. `tasks` is a task table that gives the lengths, joined on the task id.

    A run with no score or length is an error, or with `skip_incomplete` is left out with a note.
    With `costs` false, no column of costs is read.
    """
    if isinstance(source, Runs):
        return source
    table, *joined = _open([source] if tasks is None else [source, tasks], columns)
    needed = [column(table, role) for role in (("score",) if joined else ("score", "minutes"))]
    table = table.complete(needed) if skip_incomplete else table
    for needs in needed:
        if any(missing := [is_missing(cell) for cell in table.values(needs)]):
            raise table.error(missing.index(True), needs, f"the value is missing{_SKIP}")
    lengths = table
    if joined:
        table, lengths = _join(table, joined[0], skip_incomplete)
    table = replace(table, notes=[*table.notes, *(lengths.notes if joined else ())])
    notes = table.notes
    if joined and table.find(*ROLES["minutes"]):
        notes.append(f"{table.name}: its own lengths give way to those of {lengths.name}")
    ids = table.text(column(table, "task"))
    agents = _agents(table, notes)
    cost, unit = _costs(table) if costs else (np.full(len(table), np.nan), "")
    dated = table.find(*ROLES["release_date"])
    return Runs(
        agent=np.array(agents, object),
        task=np.array(ids, object),
        minutes=_minutes(lengths, ids),
        family=_families(table if table.find(*ROLES["family"]) else lengths, ids, notes),
        score=table.scores(column(table, "score")),
        cost=cost,
        cost_unit=unit,
        released=release_dates(table, dated, agents) if dated else {},
        notes=notes,
    )


def read_history(table: Table, minutes: Mapping[str, float]) -> Runs | None:
    """A table's scored runs of the tasks in `minutes`, if any. It needs no lengths or families."""
    name, score = column(table, "task"), column(table, "score")
    table = table.take(row for row, task in enumerate(table.text(name)) if task in minutes)
    if not len(table):
        return None
    table = table.complete([score])
    ids = np.array(table.text(name), object)
    agents = np.array(_agents(table, table.notes), object)
    lengths = np.array([minutes[task] for task in ids])
    return Runs(agents, ids, ids, lengths, table.scores(score), *_costs(table), notes=table.notes)


def read_tasks(source: Source, *, columns: Mapping[str, str] | None = None) -> Tasks:
    """Read a task table. Rows that repeat a task are merged, so a run table will do."""
    (table,) = _open([source], columns)
    notes = table.notes
    ids = table.text(column(table, "task"))
    _, first = encode(ids)
    counts = np.ones(len(table))
    if name := table.find(*ROLES["runs"]):
        counts = table.numbers(name, positive=True)
        if (wrong := (counts % 1 > 0) | (counts > 2**31)).any():
            raise table.error(int(wrong.argmax()), name, "must be a whole number of runs")
        check_agreement(table, name, ids, counts)
    cost = np.full(len(table), np.nan)
    data: list[dict[str, Any]] = [{} for _ in first]
    # A run table's other columns describe one run, and could give a task's outcome away.
    if not (table.find(*ROLES["score"]) and (len(first) < len(ids) or table.find(*ROLES["agent"]))):
        if name := table.find(*ROLES["cost"]):
            cost = table.numbers(name, optional=True, nonnegative=True)
            check_agreement(table, name, ids, cost)
        used = {table.find(*ROLES[role]) for role in ("task", "family", "minutes", "cost", "runs")}
        others = {name: table.values(name) for name in table.names if name not in used}
        data = [{name: _json(cells[row]) for name, cells in others.items()} for row in first]
    return Tasks(
        id=np.array(ids, object)[first],
        minutes=_minutes(table, ids)[first],
        family=_families(table, ids, notes)[first],
        cost=cost[first],
        runs=counts[first].astype(np.int64),
        data=data,
        notes=notes,
    )


def _json(cell: Any) -> Any:
    """A cell as a JSON value, since a task's data is kept in the journal."""
    if isinstance(cell, float) and not np.isfinite(cell):
        return None
    return cell if isinstance(cell, str | int | float | list | dict | None) else str(cell)
