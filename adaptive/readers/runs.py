"""Run tables and task tables: which columns they have, and what must agree between their rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive.core.errors import InputError, suggest
from adaptive.ledger.snapshot import Snapshot
from adaptive.readers.about import about, agent_column
from adaptive.readers.journals import study_table
from adaptive.readers.logs import Keep
from adaptive.readers.roles import ABOUT, NAMES, OF_ATTEMPTS, ROLES, RUN_COSTS, WITHIN_TASK
from adaptive.readers.run_table import Floats, Labels, Runs, encode
from adaptive.readers.sources import Source, read_table, renamed_score
from adaptive.readers.table import OWN_FLAGS, SKIP, SourceTable, key
from adaptive.readers.trials import as_trials

__all__ = ["encode"]

_SAME = 1e-6  # two lengths that differ by less than this share were only rounded differently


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


def item_column(table: SourceTable, *, or_task: bool = True) -> str | None:
    """The column that names the items: the first of the usual names that has several values.

    One with a single value names a benchmark or a topic, unless the user or a log says otherwise,
    or no other column could be the item: then all rows are attempts at one.
    `task` often names a kind of task, so it is taken only with `or_task`, where items are needed.
    """
    names = ("task_id", *WITHIN_TASK, "task", *ROLES["task"]) if or_task else ROLES["task"]
    names = tuple(name for name in names if or_task or name != "task" or name in table.renames)
    first = table.find(*names)
    if first is None or first in table.renames or table.find("eval_settings") or len(table) == 1:
        return first

    def varies(name: str) -> bool:
        return len(set(map(str, table.values(name)))) > 1

    if found := next(filter(varies, filter(None, map(table.find, names))), None):
        return found
    known = {key(name) for name in (*NAMES, *RUN_COSTS, *OF_ATTEMPTS)}
    others = (name for name in table.names if key(name) not in known)
    return first if or_task and not any(map(varies, others)) else None


def column(table: SourceTable, role: str) -> str:
    names, found = ROLES[role], None
    if role == "task":  # a batch may have run a single item
        names, found = ("task_id", *(name for name in names if name != "task")), item_column(table)
    if (found := found or table.find(*names)) is None:
        raise InputError(
            f"{table.name}: no column for the {role}, such as {names[0]!r}; the columns are "
            f"{', '.join(table.names[:40])}. Name one with "
            + (f"{OWN_FLAGS[role]} NAME" if role in OWN_FLAGS else f"--column {role}=NAME")
            + (", or give a table of tasks with --tasks" if role == "minutes" else "")
            + table.hint(role)
        )
    return found


def open_table(
    source: Source, columns: Mapping[str, str] | None, *, keep: Keep = "scored"
) -> SourceTable:
    """Read a table, and give it those of the renames that it has a column for."""
    columns = columns or {}
    expect, score = [*NAMES, *columns.values()], renamed_score(columns)
    table = read_table(source, expect=expect, score=score, keep=keep)
    return table.renamed({ours: theirs for ours, theirs in columns.items() if table.find(theirs)})


def check_renames(tables: Sequence[SourceTable], columns: Mapping[str, str] | None) -> None:
    """Refuse a rename whose role is unknown, or whose column is in none of the tables."""
    for ours, theirs in (columns or {}).items():
        if key(ours) not in map(key, NAMES):
            raise InputError(f"no column has the role {ours!r}: {suggest(ours, ROLES)}")
        if tables and not any(ours in table.renames for table in tables):
            places = " or ".join(dict.fromkeys(table.name for table in tables))
            names = dict.fromkeys(name for table in tables for name in table.names)
            raise InputError(f"{places}: no column {theirs!r}; {suggest(theirs, names)}")


def check_agreement(
    table: SourceTable, name: str, owners: Sequence[str], values: NDArray[Any]
) -> None:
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


def _minutes(table: SourceTable, ids: Sequence[str], notes: list[str] | None = None) -> Floats:
    """Each row's length. With `notes`, a task may have several, as when it was timed again."""
    name = column(table, "minutes")
    minutes = table.numbers(name, positive=True)
    if notes is None:
        check_agreement(table, name, ids, minutes)
    codes, first = encode(ids)
    same = np.isclose(minutes, earlier := minutes[first[codes]], _SAME, 0)
    if notes is not None and not same.all():
        row, count = int(same.argmin()), len(set(codes[~same]))
        notes.append(
            f"{table.name}: {count:,} task{'s have' if count > 1 else ' has'} more than one "
            f"length, such as {ids[row]!r} with {earlier[row]:g} and {minutes[row]:g} minutes "
            f"({table.place(row)}); each run keeps its own"
        )
    return np.where(same, earlier, minutes)


def _families(table: SourceTable, ids: Sequence[str], notes: list[str]) -> Labels:
    if (name := table.role("family")) is None or table.missing(name).all():
        notes.append(f"{table.name}: no task_family column, so each task is a family of its own")
        return np.array(ids, object)
    check_agreement(table, name, ids, families := np.array(table.text(name), object))
    table.note_lookalikes(name, list(families))
    notes += [note for note in table.notes if note not in notes]
    return families


def _agents(table: SourceTable, notes: list[str]) -> list[str]:
    if (name := agent_column(table)) is None:
        notes.append(f"{table.name}: no agent or alias column, so all runs count as one agent's")
        return ["agent"] * len(table)
    return table.text(name)


def release_dates(table: SourceTable, name: str, agents: Sequence[str]) -> dict[str, date]:
    """Each agent's date. Rows without one say nothing, and the others must agree."""
    days = table.dates(name, optional=True)
    dated = [row for row, day in enumerate(days) if day]
    owners = [agents[row] for row in dated]
    places = replace(table, rows=[table.rows[row] for row in dated])
    check_agreement(places, name, owners, np.array([days[row] for row in dated], object))
    return {agent: day for agent, day in zip(agents, days, strict=True) if day}


def _costs(table: SourceTable) -> tuple[Floats, str]:
    """The first measure of cost known for over half of the runs, or the best known. 0 is not."""
    found = []
    for wanted, unit in RUN_COSTS.items():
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


def _join(
    runs: SourceTable, tasks: SourceTable, skip_incomplete: bool
) -> tuple[SourceTable, SourceTable]:
    """The runs, and for each of them its row of the task table. Tasks never run are not checked."""
    name = column(runs, "task")
    wanted = set(ids := runs.text(name))
    known = tasks.text(column(tasks, "task"), optional=True)
    length = column(tasks, "minutes")
    usable = [
        row for row in np.flatnonzero(~tasks.missing(length)).tolist() if known[row] in wanted
    ]
    rows = {known[row]: row for row in usable}
    if absent := [row for row, task in enumerate(ids) if task not in rows]:
        if not skip_incomplete or len(absent) == len(ids):
            raise runs.error(
                absent[0], name, f"{tasks.name} has no length for {ids[absent[0]]!r}{SKIP}"
            )
        runs = runs.take(row for row, task in enumerate(ids) if task in rows)
        runs.notes.append(
            f"{runs.name}: left out {len(absent):,} of {len(ids):,} runs, whose tasks have no "
            f"length in {tasks.name}"
        )
    _minutes(tasks.take(usable), [known[row] for row in usable])
    needed = filter(None, (length, tasks.role("family")))
    tasks = replace(tasks, columns={name: tasks.values(name) for name in needed})
    return runs, tasks.take(rows[task] for task in ids if task in rows)


def load_runs(
    source: Source | Snapshot | Runs,
    *,
    columns: Mapping[str, str] | None = None,
    score: str | None = None,
    skip_incomplete: bool = False,
    keep: Keep = "errors",
) -> Runs:
    """Read a table, a log, a folder of logs, a journal or a study as one table of runs.

    `keep` says which runs stay: the "scored", those with "errors" too, or "all". One that stays
    with no score has NaN. Any other is left out if it is a log's or a study's, or with
    `skip_incomplete`, and is else refused. `score` names the score, if it is not the harness's
    headline or of a usual name.
    """
    if isinstance(source, Runs):
        return source
    columns = {**(columns or {}), **({ROLES["score"][0]: score} if score else {})}
    if study := Snapshot.find(source):
        source = study_table(study, errors=keep != "scored")
    assert not isinstance(source, Snapshot)
    table = open_table(source, columns, keep=keep)
    check_renames([table], columns)
    table = as_trials(table)
    if keep != "all":
        table = table.filled(column(table, "score"), skip_incomplete, or_error=keep == "errors")
    if not table.role("agent") and (name := table.find(*ROLES["agent"])):
        table = table.renamed({"agent": name})
    return _as_runs(table)


def read_runs(
    source: Source | Runs,
    *,
    tasks: Source | None = None,
    columns: Mapping[str, str] | None = None,
    skip_incomplete: bool = False,
    costs: bool = True,
) -> Runs:
    """The scored runs, each with its length, which a table of `tasks` may give by the task's id.

    A run with no score or length is an error, or with `skip_incomplete` is left out with a note.
    With `costs` false, no column of costs is read.
    """
    if isinstance(source, Runs):
        return source
    table, *joined = (open_table(each, columns) for each in (source, tasks) if each is not None)
    check_renames([table, *joined], columns)
    table = as_trials(table)
    table = table.filled(column(table, "score"), skip_incomplete)
    if joined:
        table, lengths = _join(table, joined[0], skip_incomplete)
        table.notes.extend(lengths.notes)
        if table.role("minutes"):
            table.notes.append(f"{table.name}: its own lengths give way to those of {lengths.name}")
    else:
        lengths = table = table.filled(column(table, "minutes"), skip_incomplete)
    runs = _as_runs(table, costs=costs)
    ids = runs.task.tolist()
    runs = replace(runs, minutes=_minutes(lengths, ids, runs.notes), table=None)
    if table.role("family"):
        return runs
    families = _families(lengths, ids, runs.notes)
    cluster = runs.cluster if table.find(*ABOUT["cluster"]) else families
    return replace(runs, family=families, cluster=cluster)


def runs_of(table: SourceTable, ids: Sequence[str], score: str) -> Runs:
    """The runs of a table whose columns the caller has chosen. Costs and lengths are not read."""
    unknown, tasks = np.full(len(table), np.nan), np.array(ids, object)
    known = about(table, ids)
    if not len(known["cluster"]) and (family := table.role("family")):
        names = table.text(family, optional=True)
        known["cluster"] = np.where(np.array(names) == "", tasks, np.array(names, object))
    agents, scores = np.full(len(table), "", object), table.scores(score, optional=True)
    return Runs(agents, tasks, tasks, unknown, scores, unknown, table=table, **known)


def _as_runs(table: SourceTable, *, costs: bool = True) -> Runs:
    """With no column of families, each task is its own."""
    unknown = np.full(len(table), np.nan)
    cost, unit = _costs(table) if costs else (unknown, "")
    ids, agents = table.text(column(table, "task")), _agents(table, table.notes)
    tasks, dated = np.array(ids, object), table.role("release_date")
    return Runs(
        np.array(agents, object),
        tasks,
        _families(table, ids, table.notes) if table.role("family") else tasks,
        unknown,
        table.scores(column(table, "score"), optional=True),
        cost,
        unit,
        released=release_dates(table, dated, agents) if dated else {},
        notes=table.notes,
        table=table,
        **about(table, ids),
    )


def read_tasks(source: Source, *, lengths: bool = True) -> Tasks:
    """Read a task table. Rows that repeat a task are merged, so a run table will do.

    With `lengths` false the minutes are NaN, and a table with no families needs no note.
    """
    table = open_table(source, None)
    notes = table.notes
    ids = table.text(column(table, "task"))
    _, first = encode(ids)
    counts = np.ones(len(table))
    if name := table.role("runs"):
        counts = table.numbers(name, positive=True)
        if (wrong := (counts % 1 > 0) | (counts > 2**31)).any():
            raise table.error(int(wrong.argmax()), name, "must be a whole number of runs")
        check_agreement(table, name, ids, counts)
    cost = np.full(len(table), np.nan)
    data: list[dict[str, Any]] = [{} for _ in first]
    # A run table's other columns describe one run, and could give a task's outcome away.
    of_runs = table.role("score") and (len(first) < len(ids) or table.role("agent"))
    retimed = list[str]() if of_runs else None
    minutes = _minutes(table, ids, retimed) if lengths else np.full(len(table), np.nan)
    if retimed:
        notes.append(f"{retimed[0].rpartition(';')[0]}; the task takes the first")
    if not of_runs:
        if name := table.role("cost"):
            cost = table.numbers(name, optional=True, nonnegative=True)
            check_agreement(table, name, ids, cost)
        used = {column(table, "task"), *map(table.role, ("family", "minutes", "cost", "runs"))}
        others = {name: table.values(name) for name in table.names if name not in used}
        data = [{name: _json(cells[row]) for name, cells in others.items()} for row in first]
    return Tasks(
        id=np.array(ids, object)[first],
        minutes=minutes[first],
        family=_families(table, ids, notes if lengths or table.role("family") else [])[first],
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
