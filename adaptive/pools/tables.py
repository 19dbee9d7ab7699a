"""Reads a score study's items and history."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_HISTORY_CELLS, MAX_POOL_ITEMS, MAX_PREDICTORS
from adaptive.core.pool import Item, Pool
from adaptive.pools.settings import History, Predictor
from adaptive.readers import Runs, SourceTable, read_tasks
from adaptive.readers.about import about
from adaptive.readers.cells import all_numbers, is_missing
from adaptive.readers.files import check_limit
from adaptive.readers.history import distinct
from adaptive.readers.pairing import match_items
from adaptive.readers.records import from_records
from adaptive.readers.roles import ABOUT
from adaptive.readers.runs import check_agreement, column, encode
from adaptive.stats.arrays import Array

_MOST_GROUPS = 1000
_MOST_NUMBERED = 20  # a predictor with more different numbers than this is no column of labels


class Matrix(NamedTuple):
    """(agents, items) arrays of mean scores, numbers of runs and mean costs. A gap is NaN."""

    agents: list[str]
    scores: Array
    runs: Array
    costs: Array

    def take(self, rows: np.ndarray) -> "Matrix":
        agents = [self.agents[row] for row in rows]
        return Matrix(agents, self.scores[rows], self.runs[rows], self.costs[rows])


def read_pool(
    items: SourceTable | Pool,
    runs: int | None,
    weight: str | None,
    by: str | None,
    notes: list[str],
) -> Pool:
    if runs is not None and (not isinstance(runs, int) or runs < 1):
        raise InputError(f"runs is a whole number from 1, not {runs!r}")
    if isinstance(items, Pool):
        found = [
            replace(item, context={}, max_uses=runs or item.max_uses or items.max_uses or 1)
            for item in items.items
        ]
        rows = found if weight or by else found[:1]
        table = _as_table(rows)
    else:
        found, table = _items(items, runs, notes), items
    if weight is not None:
        weights = _by_item(table, weight, lambda name: table.numbers(name, nonnegative=True))
        found = [replace(item, weight=each) for item, each in zip(found, weights, strict=True)]
    elif unused := table.find("weight"):
        notes.append(
            f'{table.name}: the column {unused!r} is not used. Give weight="{unused}" to weigh '
            "the items by it"
        )
    if by is not None:
        groups = _by_item(table, by, lambda name: np.array(table.text(name), object))
        if len(set(groups)) > _MOST_GROUPS:
            raise InputError(f"{table.name}: {by!r} makes over {_MOST_GROUPS:,} groups")
        found = [replace(item, group=each) for item, each in zip(found, groups, strict=True)]
    return Pool(items=found)


def _items(source: SourceTable, runs: int | None, notes: list[str]) -> list[Item]:
    """Where a log's headline is a mean of its parts' means, its items get those weights."""
    tasks = read_tasks(source, lengths=False)
    check_limit(source.name, len(tasks), MAX_POOL_ITEMS, "items")
    notes += tasks.notes
    listed = _listed(source, "stratum")
    weights = np.ones(len(tasks)) if listed is None else listed.weight[encode(listed.task)[1]]
    grouped = source.role("family") is not None
    return [
        Item(
            id=tasks.id[row],
            context={},
            family=tasks.family[row] if grouped else None,
            cost=None if np.isnan(tasks.cost[row]) else float(tasks.cost[row]),
            max_uses=runs or int(tasks.runs[row]),
            data=tasks.data[row] or None,
            weight=float(weights[row]),
        )
        for row in range(len(tasks))
    ]


def _listed(source: SourceTable, field: str) -> Runs | None:
    """The items as a table of runs without scores, if they have this field of `Runs`."""
    if not source.find(*ABOUT[field]):
        return None
    ids = source.text(column(source, "task"))
    tasks, unknown = np.array(ids, object), np.full(len(ids), np.nan)
    agent = np.full(len(ids), "", object)
    return Runs(agent, tasks, tasks, unknown, unknown, unknown, **about(source, ids))


def with_content(items: SourceTable | Pool) -> Runs | None:
    """The items as a table of runs, if a hash of their content is known."""
    return None if isinstance(items, Pool) else _listed(items, "content")


def renumbered(history: Runs, items: Runs, notes: list[str]) -> Runs:
    """The history under the ids that its items have here, since a shuffled run had others.

    A run that matches no item keeps its id, unless another run has taken it: a reworded item is
    still a guide.
    """
    keys = list(zip(history.task, history.content, strict=True))
    same, moved, _ = match_items(zip(items.task, items.content, strict=True), keys)
    if not moved:
        return history
    notes.append("the history numbers its items differently, so they are matched by content")
    taken = {name for name, _ in same.values()}
    history = replace(history, task=np.array([same.get(key, key)[0] for key in keys], object))
    return history.take(np.array([key in same or key[0] not in taken for key in keys]))


def joined(sources: Sequence[Runs]) -> Runs:
    """The scores and costs of several histories. Agents of one name in two are kept apart."""
    if len(sources) == 1:
        return sources[0]
    taken: set[str] = set()
    agents: list[str] = []
    released: dict[str, date] = {}
    for runs in sources:
        names = {}
        for agent in runs.agents:
            names[agent] = distinct(agent, taken)
            taken.add(names[agent])
        agents += [names[agent] for agent in runs.agent]
        released |= {names[agent]: runs.released[agent] for agent in names.keys() & runs.released}
    task, family, minutes, score, cost = (
        np.concatenate([getattr(runs, name) for runs in sources])
        for name in ("task", "family", "minutes", "score", "cost")
    )
    return Runs(np.array(agents, object), task, family, minutes, score, cost, released=released)


def read_predictors(
    items: SourceTable | Pool, names: Iterable[str | Predictor], notes: list[str]
) -> tuple[Predictor, ...]:
    """The items' columns of these names. Those of a pool are the keys of its items' `data`."""
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if read := [each for each in listed if isinstance(each, Predictor)]:  # by a harness
        return tuple(read)
    if not all(isinstance(name, str) for name in listed):
        raise InputError(f'predictors is a list of columns such as ["judge"], not {names!r:.80}')
    if not listed:
        return ()
    table = _as_table(items.items) if isinstance(items, Pool) else items
    check_limit(table.name, len(listed), MAX_PREDICTORS, "predictors")
    found = []
    for name in dict.fromkeys(table.require(str(each)) for each in listed):
        cells = _by_item(table, name, lambda it: _predictor(table, it))
        values = [None if is_missing(cell) else cell for cell in cells]
        if len(set(values)) < 2:
            notes.append(f"{table.name}: {name!r} is the same for every item, and predicts nothing")
        found.append(Predictor(name=name, values=values))
    return tuple(found)


def _predictor(table: SourceTable, name: str) -> NDArray[Any]:
    """Numbers, or else verdicts in the words of a score, or else labels."""
    if table.is_numeric(name):
        return table.numbers(name, optional=True)
    with suppress(InputError):
        return table.scores(name, optional=True)
    labels = table.text(name, optional=True)
    if sum(all_numbers([label]) for label in set(labels)) > _MOST_NUMBERED:
        table.numbers(name, optional=True)  # names the cell that is no number
    return np.array(labels, object)


def _as_table(items: Iterable[Item]) -> SourceTable:
    return from_records("the pool", ((f"item {item.id}", _facts(item)) for item in items))


def _facts(item: Item) -> dict[str, Any]:
    """An item of a pool as a row of a table."""
    data = item.data if isinstance(item.data, dict) else {}
    return {**data, "task_id": item.id, "task_family": item.family}


def _by_item(table: SourceTable, wanted: str, read: Callable[[str], NDArray[Any]]) -> list[Any]:
    """Each item's value in a column, on which its rows must agree."""
    name, ids = table.require(wanted), table.text(column(table, "task"))
    check_agreement(table, name, ids, values := read(name))
    return list(values[encode(ids)[1]].tolist())


def tabulate(runs: Runs, ids: list[str], what: str, notes: list[str]) -> Matrix:
    """The runs of these items, by agent: in order of release if all have a date, else of ability.

    So the order of the rows has no effect.
    """
    index = {name: number for number, name in enumerate(ids)}
    item = np.fromiter(map(index.get, runs.task, repeat(-1)), np.intp, len(runs))
    if not (known := item >= 0).any():
        raise InputError(
            f"{what} has none of the items: it has ids such as {runs.task[0]!r}, and the items "
            f"have ids such as {ids[0]!r}"
        )
    if not known.all():
        notes.append(f"{what}: left out {np.sum(~known):,} runs of tasks that are not items")
        runs, item = runs.take(known), item[known]
    agent, first = encode(runs.agent)
    names, shape = runs.agent[first].tolist(), (len(first), len(ids))
    if shape[0] * shape[1] > MAX_HISTORY_CELLS:
        raise InputError(
            f"{what} has {shape[0]:,} agents for {shape[1]:,} items, and the limit on their "
            f"product is {MAX_HISTORY_CELLS:,}. Keep the agents most like the new one."
        )

    def total(values: Array) -> Array:
        sums = np.bincount(agent * len(ids) + item, values, shape[0] * shape[1])
        return np.asarray(sums, float).reshape(shape)

    counts = total(np.ones(len(item)))
    with np.errstate(invalid="ignore"):
        scores = total(runs.score) / counts
        costs = total(np.nan_to_num(runs.cost)) / total(1.0 * (runs.cost > 0))
    ability = _main_effects(scores)[0].round(9)
    dated = all(name in runs.released for name in names)
    days = [runs.released[name].toordinal() if dated else 0 for name in names]
    order = sorted(range(len(names)), key=lambda row: (days[row], ability[row], names[row]))
    return Matrix(names, scores, counts, costs).take(np.array(order))


def _main_effects(values: Array) -> tuple[Array, Array]:
    """Row and column effects by alternating least squares, which allows for who ran what."""
    seen, filled = ~np.isnan(values) * 1.0, np.nan_to_num(values)
    rows, columns = np.zeros(len(values)), np.zeros(values.shape[1])
    for _ in range(10):
        rows = (filled.sum(axis=1) - seen @ columns) / np.maximum(seen.sum(axis=1), 1)
        columns = (filled.sum(axis=0) - rows @ seen) / np.maximum(seen.sum(axis=0), 1)
    return rows, columns


def as_history(matrix: Matrix) -> History:
    costs = None
    if not np.isnan(matrix.costs).all():
        costs = np.exp(_main_effects(np.log(matrix.costs))[1])
        latest = matrix.costs[~np.isnan(matrix.costs).all(axis=1)][-1]
        costs *= np.nansum(latest) / costs[~np.isnan(latest)].sum()
    return History.pack(matrix.agents, matrix.scores, matrix.runs, costs)
