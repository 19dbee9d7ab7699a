"""Sets up the study that measures a new agent's time horizon on a suite."""

import os
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.identity import Identity
from adaptive.core.pool import Item, Pool
from adaptive.core.stop import Stop
from adaptive.measures.suite.state import layout_of
from adaptive.measures.suite.target import History, Suite
from adaptive.models.horizon_fit import REGULARIZATION, Weighting
from adaptive.models.suite.history import digest
from adaptive.models.suite.layout import Observed
from adaptive.readers import EmptyTable, Runs, Source, Table, read_runs, read_table, read_tasks
from adaptive.readers.runs import ROLES, column
from adaptive.study.study import Study

AXIS = "minutes"


def horizon_study(
    tasks: Source | Pool,
    history: Source | Runs | None = None,
    stop: Stop | None = None,
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
    *,
    level: float = 0.5,
    runs: int | None = None,
    weighting: Weighting = "invsqrt",
    regularization: float = REGULARIZATION,
    strategy: str = "information",
    columns: Mapping[str, str] | None = None,
    identity: Identity | None = None,
) -> Study:
    """A study of the horizon that METR's fit would give if every task of a suite were run.

    `tasks` is a table with task_id, task_family and human_minutes, or a pool whose items have
    their minutes as their one context value. `history` is a table of earlier agents' runs; it
    steers and predicts, and has no part in the number once every task has run. `runs` is how often
    a full run tries each task: by default the table's `runs` column, else once. `strategy` is
    "information" or "uniform". `columns` gives the tables' own names for their columns.
    """
    pool = _pool(tasks, columns, runs)
    minutes = [float(item.context[AXIS]) for item in pool.items]
    axis = Axis(name=AXIS, low=min(minutes), high=max(minutes), scale="log", unit="minutes")
    past = None if history is None else _digest(pool, _earlier_runs(pool, history, columns or {}))
    target = Suite(weighting=weighting, regularization=regularization, history=past)
    return Study(
        [axis], stop, level, strategy, seed, journal, pool=pool, target=target, identity=identity
    )


def _pool(tasks: Source | Pool, columns: Mapping[str, str] | None, runs: int | None) -> Pool:
    if runs is not None and (not isinstance(runs, int) or runs < 1):
        raise InputError(f"runs is a whole number from 1, not {runs!r}")
    if isinstance(tasks, Pool):
        return Pool(
            items=tuple(
                replace(
                    item,
                    context={AXIS: _length(item)},
                    max_uses=runs or item.max_uses or tasks.max_uses or 1,
                )
                for item in tasks.items
            )
        )
    table = read_tasks(tasks, columns=columns)
    return Pool(
        items=tuple(
            Item(
                id=table.id[row],
                context={AXIS: float(table.minutes[row])},
                family=table.family[row],
                cost=float(table.cost[row]) if table.cost[row] > 0 else None,
                max_uses=runs or int(table.runs[row]),
                data=table.data[row] or None,
            )
            for row in range(len(table))
        )
    )


def _length(item: Item) -> float:
    match list(item.context.values()):
        case [int(minutes) | float(minutes)] if 0 < minutes < float("inf"):
            return float(minutes)
    raise InputError(
        f"item {item.id!r} needs one context value, its minutes, above 0; it has {item.context}"
    )


def _open(source: Source, columns: Mapping[str, str]) -> Table:
    """The table, with those of the renames that it has a column for."""
    table = read_table(source, expect=[*ROLES["task"], *columns.values()])
    return table.renamed({ours: theirs for ours, theirs in columns.items() if table.find(theirs)})


def _earlier_runs(pool: Pool, source: Source | Runs, columns: Mapping[str, str]) -> Runs | None:
    """The scored runs of the pool's tasks, if any. Lengths and families are the pool's."""
    names = {item.id for item in pool.items}
    if isinstance(source, Runs):
        rows = [row for row, task in enumerate(source.task) if task in names]
        return source.take(np.array(rows)) if rows else None
    try:
        table = _open(source, columns)
    except EmptyTable:
        return None
    if names.isdisjoint(table.text(column(table, "task"))):
        return None
    lengths = [{"task_id": item.id, "minutes": item.context[AXIS]} for item in pool.items]
    return read_runs(table, tasks=lengths, skip_incomplete=True)


def _digest(pool: Pool, runs: Runs | None) -> History:
    if runs is None:
        return History(agents=(), tasks=0)
    index = {item.id: number for number, item in enumerate(pool.items)}
    task = np.array([index[name] for name in runs.task], np.intp)
    agents = sorted(runs.agents)
    rows = [runs.agent == agent for agent in agents]
    guide, log_costs = digest(
        layout_of(pool), [Observed(task[own], runs.score[own], runs.cost[own]) for own in rows]
    )
    return History(
        agents=tuple(agents),
        tasks=len(np.unique(task)),
        log_costs=None if log_costs is None else log_costs.tolist(),
        **{name: column.tolist() for name, column in guide._asdict().items()},
    )
