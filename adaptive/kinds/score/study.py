"""Sets up the study that estimates a benchmark's score."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from adaptive.core.errors import InputError
from adaptive.core.gate import Better, check_better, in_history
from adaptive.core.identity import Identity
from adaptive.core.pool import Pool
from adaptive.core.stop import Stop
from adaptive.kinds.score.measure import Focus
from adaptive.kinds.score.target import Score
from adaptive.pools.reading import read_benchmark
from adaptive.pools.settings import IntervalKind, Judged, Predictor
from adaptive.readers import Source
from adaptive.readers.history import Histories
from adaptive.study.study import Study


def score_study(
    items: Source | Pool,
    history: Histories | None = None,
    stop: Stop | None = None,
    interval: IntervalKind = "design",
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
    *,
    baseline: Any = None,
    margin: float | None = None,
    better: Better | None = None,
    deterministic: bool = False,
    predictors: Sequence[str] = (),
    judge: str | None = None,
    weight: str | None = None,
    by: str | None = None,
    group_weights: Mapping[str, float] | None = None,
    focus: Focus = "all",
    runs: int | None = None,
    cost_aware: bool = True,
    columns: Mapping[str, str] | None = None,
    identity: Identity | None = None,
) -> Study:
    """A study of the score that a full run of a benchmark would give: the mean over its items.

    `items` is a pool, or a table with task_id and optionally task_family, cost and runs. `history`
    holds earlier agents' scores, as a table, logs, a journal, or a list of these; it only guides
    and predicts, and has no part in the number once every item has run. `interval` is "design",
    which holds even if the history misleads, or "model", which is narrower if the subject is like
    the others.

    `baseline`, `margin`, `better` and `deterministic` make a gate, as for `Study`. The baseline may
    also name an agent of the history. The result's value is then the change from it, and the
    subject's own score is `summary.score`. With no baseline, `better="lower"` marks a rate of harm:
    the good answer to `Stop.above` is "below", and the runs that score are listed as cases.

    `predictors` name columns of the items that are known before one runs: numbers, labels or a
    judge's verdicts, with gaps allowed. Like the history, they only guide and predict.
    `judge` names one more: a judge's verdicts on the replies that the trials label. The result
    then has that judge's own rate and its errors, in `summary.judge`.

    `weight` names a column of the items, for a weighted mean. With `by`, the score is the mean of
    the scores of the groups in that column. Items from a log keep the weights of its headline.
    `group_weights` replaces a group's weight of 1 in that mean, the index. Trials serve the index
    and every group, or with `focus="index"` the index alone. With "each", the stop's width and the
    margin hold for each group.

    `runs` is how often a full run tries each item: by default the `runs` column, else once.
    With `cost_aware`, cheap items are favoured. `columns` gives the tables' own column names.
    """
    check_better(better)
    if judge is not None:
        if interval != "design":
            raise InputError('a judge\'s errors need random draws: leave out interval="model"')
        predictors = [judge, *([predictors] if isinstance(predictors, str) else predictors)]
    read = read_benchmark(
        items,
        history,
        interval,
        runs,
        columns,
        journal,
        weight=weight,
        by=by,
        predictors=predictors,
    )
    return Study(
        [],
        stop,
        seed=seed,
        journal=journal,
        pool=read.pool,
        target=Score(
            **dict(read.settings),
            focus=focus,
            group_weights=group_weights or read.parts,
            score_name=read.score_name,
            better=better or "higher",
            judge=None if judge is None else _verdicts(read.settings.predictors[0]),
        ),
        cost_aware=cost_aware,
        identity=identity,
        baseline=in_history(baseline, *read.earlier, columns=columns, items=read.listed),
        margin=margin,
        better=better,
        deterministic=deterministic,
    )


def _verdicts(column: Predictor) -> Judged:
    given = [value for value in column.values if value is not None]
    if not given or not all(isinstance(value, float) and 0 <= value <= 1 for value in given):
        raise InputError(
            f"the judge's column {column.name!r} must hold verdicts: numbers from 0 to 1, or "
            "words such as pass and fail"
        )
    return Judged(**dict(column))
