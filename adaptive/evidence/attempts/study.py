"""From a table or journal of repeated runs to pass@k and pass^k."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from adaptive.core.errors import InputError
from adaptive.core.interval import ThresholdInterval, tail_probability
from adaptive.core.limits import MAX_ATTEMPT_COUNTS
from adaptive.core.result import Check
from adaptive.evidence.attempts.estimate import Counts
from adaptive.evidence.attempts.results import AtK, Attempts, Unsolved
from adaptive.evidence.attempts.runs import PASS_MARK, checked_k
from adaptive.evidence.attempts.summaries import from_summaries
from adaptive.evidence.attempts.thresholds import AttemptCurve
from adaptive.evidence.sources import read_source, unchecked_judge
from adaptive.evidence.tables import Scale, Where, axis_of, both_ways, labels, pooled, scored
from adaptive.evidence.variance.layout import crossed
from adaptive.readers import Runs, Source, SourceTable
from adaptive.readers.about import agent_column, cluster_column
from adaptive.readers.roles import ABOUT
from adaptive.readers.run_table import Indices
from adaptive.readers.runs import check_agreement, encode, item_column, runs_of
from adaptive.stats.hull import hull
from adaptive.stats.rates import proportion
from adaptive.study.study import Study

_CURVE_POINTS = 12  # evenly spaced in log k
# With a wider gap between any and all, a one-attempt rate stands for neither. It is the whole width
# of a usual interval on a rate.
_RETRIES_MATTER = 0.1
# The chance of a false alarm from the check that the number of attempts follows their outcomes.
_FALSE_ALARM = 0.001
_CHOSEN = (
    "The rates are for the tasks that the study chose. An adaptive study favours those of "
    "uncertain outcome, so do not quote its rates for a whole benchmark or axis."
)


class _Agent(NamedTuple):
    name: str | None
    counts: Counts
    rows: Indices  # (tasks,) a row of each task
    extremes: list[tuple[Counts, Indices]]  # the same with errors as failures, and as passes


def measure_attempts(
    source: Source | Study,
    k: int | Iterable[int] = (),
    *,
    item: str | None = None,
    family: str | None = None,
    agent: str | None = None,
    score: str | None = None,
    axis: str | None = None,
    scale: Scale = "linear",
    rising: bool = False,
    level: float | None = None,
    where: Where = None,
    confidence: float = 0.95,
    skip_incomplete: bool = False,
    ignore_errors: Sequence[str] = (),
) -> Attempts:
    """The chance that any, and that all, of `k` attempts at a task succeed.

    Rows with the same `item` are attempts at one task, and each `agent` is estimated apart. By
    default k is 1 and the median number of attempts. With an `axis`, along which success falls
    unless it is `rising`, both are also read as thresholds at `level`. A threshold study's journal
    supplies its own axis and level.

    Tasks weigh equally, or as in their harness's headline. An error counts both ways, unless it
    cannot depend on the outcome or holds one of the texts of `ignore_errors`.
    """
    tail = tail_probability(confidence)
    wanted = sorted(set(map(checked_k, k if isinstance(k, Iterable) else [k])))
    if len(wanted) > MAX_ATTEMPT_COUNTS:
        raise InputError(f"give at most {MAX_ATTEMPT_COUNTS} values of k, not {len(wanted):,}")
    if level is not None and not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.5, not {level}")
    study = Study.find(source)
    table, identities = read_source(
        study or source,
        expect=[item, family, agent, axis],
        score=score,
        where=where,
        keep_errors=True,
    )
    item = table.require(item) if item else item_column(table)
    if item is None:
        raise InputError(
            f"{table.name}: no column says which rows are attempts at one task; the columns are "
            f"{', '.join(table.names[:40])}. Name it with --item"
        )
    family, agent = family or cluster_column(table), agent or agent_column(table)
    line = None
    if study and study.design.aim.kind == "threshold" and not axis:
        line, level = study.design.axes[0], level or study.design.level
        axis = line.name
    score = table.require(score) if score else table.score_column()
    # A log's item may be in no cluster.
    needed = [item, agent, axis, None if family in ABOUT["cluster"] else family]
    table = scored(table, score, needed, skip_incomplete)
    runs = _runs(table, item, family, agent, score)
    shared: dict[str, Any] = {
        "identities": identities,
        "confidence": confidence,
        "level": level or 0.5,
    }
    if not axis and (summed := from_summaries(runs, wanted, confidence)):
        given, why = summed
        notes = (*table.notes, why)
        return Attempts(**shared, attempts=given, curve=(), unsolved=(), axis=None, notes=notes)
    table.refuse(score, runs.score % 1 > 0, PASS_MARK)
    if axis and not line:
        direction = "rising" if rising else "falling"
        line = axis_of(axis, scale, table).model_copy(update={"direction": direction})
    places = table.numbers(axis, levels=True) if axis else np.zeros(len(table))
    names, doubts = runs.task, runs.counts_both_ways(ignore_errors)
    agents = list(_agents(runs, encode(places.tolist())[0], doubts))
    wanted = wanted or sorted({1, int(np.median(_all_attempts(agents)))})

    asked, curve, unsolved = list[AtK](), list[AtK](), list[Unsolved]()
    for own in agents:
        reach = int(own.counts.attempts.min())
        steps = np.geomspace(1, max(reach, wanted[-1]), _CURVE_POINTS).round().astype(int)
        points = {n: _at(own, n, tail) for n in sorted({*steps.tolist(), reach, *wanted})}
        along = [
            AttemptCurve(counts, places[rows], line, level or 0.5, confidence)
            for counts, rows in ((own.counts, own.rows), *own.extremes)
            if line
        ]
        asked += [_with_thresholds(points[n], along) if along else points[n] for n in wanted]
        curve += points.values()
        never = own.counts.successes == 0
        unsolved += [
            Unsolved(
                agent=own.name, task=names[row], attempts=n, high=proportion(0, n, confidence).high
            )
            for row, n in zip(own.rows[never], own.counts.attempts[never].tolist(), strict=True)
        ]
    return Attempts(
        **shared,
        attempts=tuple(asked),
        curve=tuple(curve),
        unsolved=tuple(unsolved),
        axis=line,
        checks=(
            *[both_ways(int(doubts.sum()), len(runs))] * bool(doubts.any()),
            *_checks(agents, asked),
            *pooled(table, [item, agent, axis]),
            *unchecked_judge(study.result() if study else None),
        ),
        notes=(*table.notes, _population(agents, family), *[_CHOSEN] * runs.is_selective),
    )


def _runs(table: SourceTable, item: str, family: str | None, agent: str | None, score: str) -> Runs:
    runs = runs_of(table, names := labels(table, item), score)
    if family and family not in ABOUT["cluster"]:
        families = np.array(labels(table, family), object)
        check_agreement(table, family, names, families)
        runs = replace(runs, cluster=families)
    return replace(runs, agent=np.array(labels(table, agent), object)) if agent else runs


def _agents(runs: Runs, places: Indices, doubts: NDArray[np.bool_]) -> Iterator[_Agent]:
    """Each agent's counts. An id that recurs at another place on the axis is another task."""
    task, cluster = crossed(encode(runs.task)[0], places), encode(runs.cluster)[0]
    bare, known = replace(runs, table=None), ~np.isnan(runs.score)

    def count(rows: Indices, error: float) -> tuple[Counts, Indices]:
        _, first, cell = np.unique(task[rows], return_index=True, return_inverse=True)
        counts = Counts(
            np.bincount(cell, np.nan_to_num(runs.score[rows], nan=error)).astype(float),
            np.bincount(cell).astype(float),
            np.unique(cluster[rows[first]], return_inverse=True)[1],
            bare.take(rows[first]).weight if any(runs.stratum[rows]) else None,
        )
        return counts, rows[first]

    codes = encode(runs.agent)[0]
    for rows in np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]):
        if known[rows].any():
            every = rows[(known | doubts)[rows]]
            extremes = [count(every, error) for error in (0.0, 1.0) if doubts[rows].any()]
            yield _Agent(runs.agent[rows[0]] or None, *count(rows[known[rows]], 0.0), extremes)


def _all_attempts(agents: Sequence[_Agent]) -> Indices:
    return np.concatenate([own.counts.attempts for own in agents]).astype(np.intp)


def _at(own: _Agent, k: int, tail: float) -> AtK:
    cases = [own.counts, *(counts for counts, _ in own.extremes)]
    some = hull(*(counts.any_of(k, tail) for counts in cases))
    every = hull(*(counts.all_of(k, tail) for counts in cases))
    return AtK.of(own.name, k, some, every, len(own.rows), int((own.counts.attempts < k).sum()))


def _with_thresholds(point: AtK, curves: Sequence[AttemptCurve]) -> AtK:
    def threshold(every: bool) -> ThresholdInterval:
        return hull(*(curve.threshold(point.k, every=every) for curve in curves))

    some = threshold(False)
    every = some if point.k == 1 else threshold(True)
    return point.model_copy(update={"any_threshold": some, "all_threshold": every})


def _population(agents: Sequence[_Agent], family: str | None) -> str:
    if family and any(own.counts.family.any() for own in agents):
        source = (
            "the clusters that the log declares"
            if family in ABOUT["cluster"]
            else f"those in {family}"
        )
        return f"The intervals are for new tasks from new families like {source}."
    return "The intervals are for new tasks like these, each drawn on its own."


def _checks(agents: Sequence[_Agent], asked: Sequence[AtK]) -> Iterator[Check]:
    last = max(asked, key=lambda point: (point.k, point.any - (point.all or 0)))
    if last.k > 1:
        whose = f" Of {len(agents):,} agents, {last.agent} has this widest gap." * (len(agents) > 1)
        whose = " These figures are extrapolated." * last.extrapolated + whose
        yield Check(
            name="attempts",
            ok=last.any - (last.all or 0) <= _RETRIES_MATTER,
            message=f"In {last.k:,} attempts at a task, at least one succeeds {last.any:.0%} of "
            f"the time ({last.any_low:.0%} to {last.any_high:.0%}), and all do {last.all:.0%} of "
            f"the time ({last.all_low:.0%} to {last.all_high:.0%}).{whose}",
        )
    if (attempts := _all_attempts(agents)).max() == 1:
        yield Check(
            name="no_repeats",
            ok=False,
            message="No task was tried twice, so nothing shows what a retry gains. Past one "
            "attempt, read only the bounds.",
        )
    if beyond := [point.k for point in asked if point.extrapolated]:
        yield Check(
            name="extrapolated",
            ok=False,
            message=f"Figures past k = {int(attempts.min()):,} are extrapolated: "
            f"{(attempts < min(beyond)).sum():,} of {len(attempts):,} tasks had fewer than "
            f"{min(beyond):,} attempts. "
            "Such an estimate rests on a beta-binomial model, and its bounds do not.",
        )
    if any(_stopped_by_outcome(own.counts) for own in agents):
        yield Check(
            name="stopped_early",
            ok=False,
            message="The number of attempts seems to follow their outcomes, as when a task is "
            "dropped at its first success or failure. The estimates are then biased: they need "
            "a number of attempts that was fixed beforehand.",
        )


def _stopped_by_outcome(counts: Counts) -> bool:
    """Whether no task has an outcome twice, though most of those that ended early have it once."""
    early = counts.attempts < counts.attempts.max()
    return any(
        own.successes.max() == 1
        and special.bdtr((own.successes[early] == 0).sum(), early.sum(), 0.5) < _FALSE_ALARM
        for own in (counts, counts.failures)
    )
