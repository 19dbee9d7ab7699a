"""From a user's items and history to what a study of a benchmark stores."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from adaptive.core.errors import InputError, suggest
from adaptive.core.pool import Pool
from adaptive.pools.settings import History, IntervalKind, ScoreSettings
from adaptive.pools.tables import (
    as_history,
    joined,
    read_pool,
    read_predictors,
    renumbered,
    tabulate,
    with_content,
)
from adaptive.readers import Runs, Source, load_runs
from adaptive.readers.history import Histories, open_tables


class ReadBenchmark(NamedTuple):
    """`earlier` holds the history's tables, and `listed` the items, if they have hashes.

    If the items are a log's, `score_name` is that of its headline, and `parts` has the weight that
    the headline gives each of its tasks, where those are the groups.
    """

    pool: Pool
    settings: ScoreSettings
    earlier: list[Runs]
    listed: Runs | None
    score_name: str | None
    parts: dict[str, float]


def read_benchmark(
    items: Source | Pool,
    history: Histories | None,
    interval: IntervalKind,
    runs: int | None,
    columns: Mapping[str, str] | None,
    journal: str | os.PathLike[str] | None,
    *,
    weight: str | None = None,
    by: str | None = None,
    predictors: Sequence[str] = (),
) -> ReadBenchmark:
    """The arguments are those of `adaptive.score_study`."""
    if interval not in (kinds := get_args(IntervalKind)):
        raise InputError(f"there is no interval {interval!r}: {suggest(str(interval), kinds)}")
    table, earlier = open_tables(items, history, columns, journal)
    notes: list[str] = []
    by_task = (
        by == "benchmark"
        and not isinstance(table, Pool)
        and table.find(by, "eval_name") == "eval_name"
    )
    pool = read_pool(table, runs, weight, "eval_name" if by_task else by, notes)
    parts: dict[str, float] = defaultdict(float)
    for item in pool.items if by_task else ():
        parts[str(item.group)] += item.weight
    known = read_predictors(table, predictors, notes)
    past, listed = History(), with_content(table)
    scored = [load_runs(each, skip_incomplete=True, keep="scored") for each in earlier if len(each)]
    if scored:
        notes += [note for each in scored for note in each.notes]
        matched = [each if listed is None else renumbered(each, listed, notes) for each in scored]
        ids = [item.id for item in pool.items]
        past = as_history(tabulate(joined(matched), ids, "the history", notes))
    settings = ScoreSettings(interval=interval, history=past, predictors=known, notes=tuple(notes))
    names = {own["task"].get("score") for own in listed.settings if own} if listed else set()
    name = names.pop() if len(names) == 1 else None
    return ReadBenchmark(pool, settings, scored, listed, name, dict(parts))
