"""The points of a series: results from journals or from a table of runs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time
from functools import cache

import numpy as np
from scipy.special import stdtrit

from adaptive.core.axis import Axis
from adaptive.core.gate import Better
from adaptive.core.interval import Interval
from adaptive.kinds.abilities import full_run_of, luck_of, weights_of
from adaptive.readers import Runs, load_runs
from adaptive.readers.run_table import ItemScores, encode
from adaptive.report.answer import measured_axis
from adaptive.stats.hull import hull
from adaptive.study.baseline import check_alike, declared_clusters, usual_better
from adaptive.study.study import Study


@dataclass(frozen=True)
class Measured:
    """One result. `estimate(confidence)` is in the units of the quantity.

    A score has its `items`, which are `chosen` if a study ran only those of a `suite` of so many.
    `luck` is the variance between full runs that another kind's interval leaves out. `when` is a
    declared date if `released`, and else the time of the last trial. `extremes` holds the items
    with each error that counts both ways as a failure, and then as a pass.
    """

    name: str
    estimate: Callable[[float], Interval[float | None]]
    trials: int
    when: datetime | None = None
    released: bool = False
    axis: Axis | None = None
    better: Better = "higher"
    items: ItemScores | None = None
    chosen: bool = False
    suite: int = 0
    luck: float = 0.0
    extremes: tuple[ItemScores, ...] = ()


def from_studies(studies: Mapping[str, Study], notes: list[str]) -> list[Measured]:
    """Refuses studies of different quantities, and leaves out those with no score yet."""
    started = {name: study for name, study in studies.items() if study.result().trials}
    notes += [f"{name} has no scored trial yet" for name in studies if name not in started]
    first_name, first = next(iter(started.items()), ("", None))
    for name, study in started.items():
        assert first is not None
        check_alike(
            (study.design, study.identity),
            (first.design, first.identity),
            f"{name}, beside {first_name},",
            advice="Make a series of each.",
            same_items=weights_of(study.measure) is None,
        )
    return [_from_study(name, study) for name, study in started.items()]


def _from_study(name: str, study: Study) -> Measured:
    result, design, weights = study.result(), study.design, weights_of(study.measure)

    @cache
    def estimate(confidence: float) -> Interval[float | None]:
        own = study.own_estimate(confidence)
        return Interval(own.value, own.low, own.high)

    axis = measured_axis(study, result)
    measured = Measured(
        name,
        estimate,
        result.trials,
        datetime.fromtimestamp(study.records[-1].at, UTC),
        axis=axis,
        better=design.gate.better if design.gate else usual_better(axis, result.slope),
        luck=luck_of(study.measure),
    )
    if weights is None or design.pool is None:
        return measured
    weight = {i.id: w for i, w in zip(design.pool.items, weights, strict=True)}
    items, *extremes = (
        each._replace(weight=np.array([weight[name] for name in each.id]))
        for each in _cases(load_runs(study), ())
    )
    return replace(
        measured,
        items=items,
        extremes=tuple(extremes),
        chosen=result.trials < full_run_of(study.measure),
        suite=len(weights),
    )


def _cases(runs: Runs, ignore_errors: Sequence[str]) -> list[ItemScores]:
    """The items' scores, and then their extremes if any error counts both ways.

    Families are a fixed part of a benchmark, so only the harness's own clusters count.
    """
    runs = replace(runs, cluster=declared_clusters(runs))
    hidden = runs.counts_both_ways(ignore_errors)
    filled = [np.where(hidden, end, runs.score) for end in (0.0, 1.0) if hidden.any()]
    return [replace(runs, score=score).items() for score in (runs.score, *filled)]


def from_runs(runs: Runs, ignore_errors: Sequence[str] = ()) -> list[Measured]:
    """Each agent's score as its harness gives it, with the interval for other items like these.

    Where a study chose the runs, it is that study's estimate.
    """
    suite, agents = len(set(runs.task)), runs.scored().agents
    return [_from_agent(name, runs.of(name), suite, ignore_errors) for name in agents]


def _from_agent(name: str, runs: Runs, suite: int, ignore_errors: Sequence[str]) -> Measured:
    items, *extremes = cases = _cases(runs, ignore_errors)
    study, day = runs.estimate() if runs.is_selective else None, runs.released.get(name)

    def estimate(confidence: float) -> Interval[float | None]:
        if study:
            return study.of_subject(confidence)
        mean, low, high = hull(*(mean_interval(each, (0.0, 1.0), confidence) for each in cases))
        return Interval(mean, max(low, 0.0), min(high, 1.0))

    when = datetime.combine(day, time(), UTC) if day else None
    return Measured(
        name,
        estimate,
        int(items.runs.sum()),
        when,
        bool(day),
        items=items,
        chosen=bool(study),
        suite=suite,
        extremes=tuple(extremes),
    )


def mean_interval(
    items: ItemScores, ends: tuple[float, float], confidence: float
) -> Interval[float]:
    """The cluster-robust t interval of a weighted mean.

    The variance includes one item at each end of the range, so that a few equal values do not pass
    for certainty.
    """
    share = items.weight / items.weight.sum()
    mean = float(share @ items.score)
    errors = np.bincount(encode(items.cluster)[0], share * (items.score - mean))
    squares = errors @ errors + np.sum((np.array(ends) - mean) ** 2) / len(share) ** 2
    count = len(errors)
    half = float(stdtrit(count + 1, (1 + confidence) / 2)) * math.sqrt(squares)
    return Interval(mean, mean - half, mean + half)
