"""Sets up the study that measures a new agent's time horizon on a suite."""

import os
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.gate import Better, in_history
from adaptive.core.identity import Identity
from adaptive.core.pool import Item, Pool
from adaptive.core.stop import Stop
from adaptive.kinds.horizon.journals import opened
from adaptive.kinds.horizon.model.logistic import REGULARIZATION, Weighting
from adaptive.kinds.horizon.settings import EarlierAgent
from adaptive.kinds.horizon.target import Suite
from adaptive.readers import Runs, Source, SourceTable, as_trials, load_runs, read_tasks
from adaptive.readers.history import Histories, distinct, open_tables
from adaptive.readers.runs import column
from adaptive.study.study import Study

AXIS = "minutes"


def horizon_study(
    tasks: Source | Pool,
    history: Histories | None = None,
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
    baseline: Any = None,
    margin: float | None = None,
    better: Better | None = None,
    deterministic: bool = False,
) -> Study:
    """A study of the horizon that METR's fit would give if every task of a suite were run.

    `tasks` is a table with task_id, task_family and human_minutes, or a pool whose items have
    their minutes as their one context value. `history` is a table of earlier agents' runs, an
    earlier horizon study or its journal, or a list of these. It guides and predicts, and has no
    part in the number once every task has run. `runs` is how often a full run tries each task: by
    default the table's `runs` column, else once. `strategy` is "information" or "random".
    `columns` gives the tables' own names for their columns.

    `baseline`, `margin`, `better` and `deterministic` make a gate, as for `Study`, with the margin
    in doublings. The baseline may also name an agent of the history.
    """
    suite, past = open_tables(tasks, history, columns, journal, check=opened)
    notes: list[str] = []
    pool = _pool(suite, runs, notes)
    minutes = [float(item.context[AXIS]) for item in pool.items]
    axis = Axis(name=AXIS, low=min(minutes), high=max(minutes), scale="log", unit="minutes")
    agents = None if history is None else _earlier_agents(pool, past, notes)
    target = Suite(
        weighting=weighting, regularization=regularization, history=agents, notes=tuple(notes)
    )
    return Study(
        [axis],
        stop,
        level,
        strategy,
        seed,
        journal,
        pool=pool,
        target=target,
        identity=identity,
        baseline=in_history(baseline, *past, columns=columns),
        margin=margin,
        better=better,
        deterministic=deterministic,
    )


def _pool(tasks: SourceTable | Pool, runs: int | None, notes: list[str]) -> Pool:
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
    table = read_tasks(tasks)
    notes += table.notes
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


def _runs_of(table: SourceTable, tasks: Container[str]) -> Runs | None:
    """A table's scored runs of these tasks, if any. What a history does not need is not checked."""
    table = as_trials(table).without_roles("family", "release_date")
    ids = table.text(column(table, "task"))
    own = table.take(row for row, task in enumerate(ids) if task in tasks)
    return load_runs(own, skip_incomplete=True, keep="scored") if len(own) else None


def _earlier_agents(
    pool: Pool, past: Sequence[SourceTable | Runs], notes: list[str]
) -> tuple[EarlierAgent, ...]:
    """The scored runs of the pool's tasks, by agent. The order of the rows has no effect.

    Agents of one name in two sources are kept apart, since they may have been run differently.
    """
    index = {item.id: number for number, item in enumerate(pool.items)}
    found: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
    for source in past:
        runs = _runs_of(source, index) if isinstance(source, SourceTable) else source
        if runs is None:
            continue
        notes += runs.notes if isinstance(source, SourceTable) else []
        names = {agent: distinct(agent, found) for agent in runs.agents}
        rows = runs.agent, runs.task, runs.score.tolist(), np.nan_to_num(runs.cost).tolist()
        for agent, task, score, cost in zip(*rows, strict=True):
            if task in index:
                found[names[agent]].append((index[task], score, cost))
    columns = {agent: zip(*sorted(found[agent]), strict=True) for agent in sorted(found)}
    return tuple(
        EarlierAgent(name=agent, tasks=tasks, scores=scores, costs=costs)
        for agent, (tasks, scores, costs) in columns.items()
    )
