"""Sets up the study that estimates a benchmark's score."""

import os
from collections.abc import Mapping
from typing import Any, get_args

from adaptive.core.errors import InputError, suggest
from adaptive.core.gate import Better, in_history
from adaptive.core.identity import Identity
from adaptive.core.pool import Pool
from adaptive.core.stop import Stop
from adaptive.kinds.score.settings import History, IntervalKind
from adaptive.kinds.score.tables import as_history, read_pool, renumbered, tabulate, with_content
from adaptive.kinds.score.target import Score
from adaptive.readers import Runs, Source, read_scores
from adaptive.readers.journals import as_study, study_table
from adaptive.readers.runs import open_tables
from adaptive.study.study import Study


def score_study(
    items: Source | Pool,
    history: Source | Runs | None = None,
    stop: Stop | None = None,
    interval: IntervalKind = "design",
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
    *,
    baseline: Any = None,
    margin: float | None = None,
    better: Better | None = None,
    deterministic: bool = False,
    weight: str | None = None,
    by: str | None = None,
    runs: int | None = None,
    cost_aware: bool = True,
    columns: Mapping[str, str] | None = None,
    identity: Identity | None = None,
) -> Study:
    """A study of the score that a full run of a benchmark would give: the mean over its items.

    `items` is a pool, or a table with task_id and optionally task_family, cost and runs. `history`
    holds earlier agents' scores, as a table, logs or a journal; it only guides and predicts,
    and has no part in the number once every item has run. `interval` is "design", which holds even
    if the history misleads, or "model", which is narrower if the subject is like the others.

    `baseline`, `margin`, `better` and `deterministic` make a gate, as for `Study`. The baseline may
    also name an agent of the history. The result's value is then the change from it, and the
    subject's own score is `summary.score`.

    `weight` names a column of the items, for a weighted mean. With `by`, the score is the mean of
    the scores of the groups in that column. Items from a log keep the weights of its headline.
    `runs` is how often a full run tries each item: by default the `runs` column, else once.
    With `cost_aware`, cheap items are favoured. `columns` gives the tables' own column names.
    """
    if interval not in (kinds := get_args(IntervalKind)):
        raise InputError(f"there is no interval {interval!r}: {suggest(str(interval), kinds)}")
    if earlier_study := as_study(history):
        history = study_table(earlier_study, errors=False)
    table, earlier = open_tables(items, history, columns)
    notes: list[str] = []
    pool = read_pool(table, runs, weight, by, notes)
    ids, past, scored = [item.id for item in pool.items], None, None
    listed = with_content(table)
    if earlier is not None and len(earlier):
        scored = read_scores(earlier, skip_incomplete=True)
        notes += scored.notes
        matched = scored if listed is None else renumbered(scored, listed, notes)
        past = tabulate(matched, ids, "the history", notes)
    target = Score(
        interval=interval,
        history=as_history(past) if past else History(),
        notes=tuple(notes),
    )
    return Study(
        [],
        stop,
        seed=seed,
        journal=journal,
        pool=pool,
        target=target,
        cost_aware=cost_aware,
        identity=identity,
        baseline=in_history(baseline, scored, columns=columns, items=listed),
        margin=margin,
        better=better,
        deterministic=deterministic,
    )
