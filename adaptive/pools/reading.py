"""From a user's items and history to what a study of a benchmark stores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from adaptive.core.errors import InputError, suggest
from adaptive.core.pool import Pool
from adaptive.pools.settings import History, IntervalKind, ScoreSettings
from adaptive.pools.tables import (
    as_history,
    read_pool,
    read_predictors,
    renumbered,
    tabulate,
    with_content,
)
from adaptive.readers import Runs, Source, load_runs
from adaptive.readers.journals import study_table
from adaptive.readers.runs import open_tables
from adaptive.study.study import Study


class ReadBenchmark(NamedTuple):
    """`earlier` is the history as it was read, and `listed` the items, if they have hashes.

    If the items are a log's, `score_name` is that of its headline, and `parts` has the weight that
    the headline gives each of its tasks, where those are the groups.
    """

    pool: Pool
    settings: ScoreSettings
    earlier: Runs | None
    listed: Runs | None
    score_name: str | None
    parts: dict[str, float]


def read_benchmark(
    items: Source | Pool,
    history: Source | Runs | None,
    interval: IntervalKind,
    runs: int | None,
    columns: Mapping[str, str] | None,
    *,
    weight: str | None = None,
    by: str | None = None,
    predictors: Sequence[str] = (),
) -> ReadBenchmark:
    """The arguments are those of `adaptive.score_study`."""
    if interval not in (kinds := get_args(IntervalKind)):
        raise InputError(f"there is no interval {interval!r}: {suggest(str(interval), kinds)}")
    if earlier_study := Study.find(history):
        history = study_table(earlier_study, errors=False)
    table, earlier = open_tables(items, history, columns)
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
    past, scored, listed = History(), None, with_content(table)
    if earlier is not None and len(earlier):
        scored = load_runs(earlier, skip_incomplete=True, keep="scored")
        notes += scored.notes
        matched = scored if listed is None else renumbered(scored, listed, notes)
        past = as_history(tabulate(matched, [i.id for i in pool.items], "the history", notes))
    settings = ScoreSettings(interval=interval, history=past, predictors=known, notes=tuple(notes))
    names = {own["task"].get("score") for own in listed.settings if own} if listed else set()
    name = names.pop() if len(names) == 1 else None
    return ReadBenchmark(pool, settings, scored, listed, name, dict(parts))
