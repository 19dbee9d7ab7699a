"""Compares two sets of trials that have already run."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from adaptive.arms.levels import along
from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.interval import Interval
from adaptive.core.pool import Item
from adaptive.core.trial import Outcome, Trial
from adaptive.curves import thresholds
from adaptive.curves.threshold.measure import ThresholdMeasure
from adaptive.kinds.abilities import prediction
from adaptive.kinds.contrast import headlines, rates
from adaptive.kinds.contrast.by_rate import describe, rate_arm
from adaptive.kinds.contrast.by_threshold import threshold_arm
from adaptive.kinds.contrast.summary import Arm, Band, Found
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Measure
from adaptive.ledger.sensitivity import ExtremeCase
from adaptive.readers import Runs
from adaptive.stats.clusters import families_differ
from adaptive.stats.rates import weighted_sum
from adaptive.stats.strata import Strata
from adaptive.study.study import Study

BANDS = 8
Key = tuple[Hashable, float]  # an item and its value on the axis


@dataclass
class Side:
    """One arm's scored trials: each an item, its value on the axis (or 0), and a score."""

    name: str
    axis: Axis | None
    rows: list[tuple[Hashable, float, float]]
    measure: Measure | None
    families: Mapping[Hashable, str | None]  # by item
    runs: Runs | None = None  # of a table with no axis, whose rate is its harness's headline

    @cached_property
    def items(self) -> dict[Key, tuple[float, float]]:
        """Each item's value and mean score. Repeats are not new items."""
        scores = defaultdict(list)
        for item, value, score in self.rows:
            scores[item, value].append(score)
        return {key: (key[1], sum(own) / len(own)) for key, own in scores.items()}

    def dependence(self, keys: Sequence[Key], values: Sequence[float]) -> rates.Dependence:
        """What these items' families do to the mean of `values`."""
        if not families_differ(self.families.values()):
            return rates.INDEPENDENT
        return rates.dependence(values, [self.families.get(key[0]) or key for key in keys])

    def fitted(self) -> tuple[Measure, Axis]:
        if self.measure is None or self.axis is None:
            raise InputError(f'{self.name} has no axis: name its column, or compare the "rate"')
        return self.measure, self.axis


def case_of(study: Study, high: bool | None) -> ExtremeCase | None:
    """The study with its errors at one extreme, if one is asked for and it has any."""
    return study.extreme_cases[high] if high is not None and study.hidden else None


def study_side(name: str, study: Study, case: ExtremeCase | None) -> Side:
    """A study's scored trials, or those of one of its extreme cases."""
    result = study.result()
    if not result.trials:
        raise InputError(f"{name} has no scored trial yet")
    axis = next((axis for axis in study.design.axes if axis.name == result.axis), None)
    if axis is None or result.target not in ("threshold", "suite"):
        raise InputError(f"{name} is a study of kind {result.target!r}, and has no one threshold")
    rows: list[tuple[Hashable, float, float]] = [
        # A trial that was added from elsewhere has the seed 0, and matches no other.
        (t.item.id if t.item else t.seed or object(), float(t.context[axis.name]), outcome.score)
        for t, outcome in (case.trials if case else [record[:2] for record in study.records])
        if outcome.score is not None
    ]
    families: dict[Hashable, str | None] = {
        t.item.id: t.item.family for t, _, _ in study.records if t.item
    }
    return Side(name, axis, rows, (case or study).measure, families)


def table_side(name: str, runs: Runs, axis: Axis | None, level: float, *, named: bool) -> Side:
    """The runs that have a score. They are `named` if their table has a column of items."""
    runs = runs.take(~np.isnan(runs.score))
    assert runs.table is not None
    values = runs.table.numbers(axis.name, levels=True).tolist() if axis else [0.0] * len(runs)
    rows = list(zip(runs.task, values, runs.score.tolist(), strict=True))
    pairs = zip(runs.task, runs.cluster, strict=True)
    families = {item: None if cluster == item else cluster for item, cluster in pairs}
    if axis is None:
        return Side(name, None, rows, None, families, runs)
    trials = []
    for row, (item, value, result) in enumerate(rows):
        own = Item(item, {axis.name: value}, families[item]) if named else None
        trial = Trial(id=row, context={axis.name: value}, seed=0, item=own)
        trials.append((trial, Outcome(score=result)))
    return Side(name, axis, rows, along(Design(axes=(axis,), level=level), axis, trials), families)


def _shared(first: Side, second: Side) -> list[Key]:
    return [key for key in first.items if key in second.items]


def by_threshold(first: Side, second: Side, confidence: float, sequential: bool) -> Found:
    sides, fits = (first, second), (first.fitted(), second.fitted())
    measures = [measure for measure, _ in fits if isinstance(measure, ThresholdMeasure)]
    units: list[thresholds.Units] = [
        {key: (axis.position(value), score) for key, (value, score) in side.items.items()}
        for side, (_, axis) in zip(sides, fits, strict=True)
    ]
    span = thresholds.difference(
        thresholds.posterior(*fits[0]),
        thresholds.posterior(*fits[1]),
        fits[0][1],
        confidence,
        other=fits[1][1],
        correlation=thresholds.matching(measures, units) if len(measures) == 2 else 0.0,
        sequential=sequential,
    )
    arms = [threshold_arm(s.name, len(s.rows), *s.fitted(), confidence) for s in sides]
    return Found(span, len(_shared(first, second)), arms)


def _matched(first: Side, second: Side) -> list[Key]:
    """The shared items, if they are most of the smaller side's."""
    shared = _shared(first, second)
    return shared if 2 * len(shared) > min(len(first.items), len(second.items)) else []


def _paired(
    first: Side, second: Side, keys: Sequence[Key], alpha: float, sequential: bool
) -> tuple[rates.Pairs, Interval[float | None]]:
    one, two = ([side.items[key][1] for key in keys] for side in (first, second))
    clustering = first.dependence(keys, np.subtract(one, two).tolist())
    return rates.paired(one, two, alpha, clustering, sequential)


def by_rate(first: Side, second: Side, confidence: float, sequential: bool) -> Found:
    if first.runs and second.runs:
        names = first.name, second.name
        return headlines.by_headline(names, first.runs, second.runs, confidence, sequential)
    if not (shared := _matched(first, second)):
        raise InputError(
            f"{first.name} and {second.name} did not meet the same items, so a gap in rate may "
            "only show which were harder: compare their thresholds or curves"
        )
    arms = []
    for side in (first, second):
        scores = [side.items[key][1] for key in shared]
        inflation = side.dependence(shared, scores).inflation
        arms.append(rate_arm(side.name, sum(scores), len(scores), confidence, inflation))
    return Found(_paired(first, second, shared, 1 - confidence, sequential)[1], len(shared), arms)


def by_curve(first: Side, second: Side, confidence: float, sequential: bool) -> Found:
    """Band by band on the same items; without those, between the fitted curves."""
    axis, alpha = first.fitted()[1], 1 - confidence
    arms = [Arm.unmeasured(side.name, len(side.rows)) for side in (first, second)]
    if not (shared := _matched(first, second)):
        fitted, bands = _fitted_gaps(first, second, alpha, sequential)
        return Found(rates.largest(fitted), 0, arms, bands)
    strata, bands_of = Strata([axis], BANDS), defaultdict[int, list[Key]](list)
    for key in shared:
        bands_of[strata.index({axis.name: key[1]})].append(key)
    found = {
        band: _paired(first, second, keys, alpha / len(bands_of), sequential)
        for band, keys in sorted(bands_of.items())
    }
    pairs, gaps = {band: own for band, (own, _) in found.items()}, [g for _, g in found.values()]
    return Found(rates.largest(gaps), len(shared), arms, describe(strata, [axis], pairs, gaps))


METHODS = {"threshold": by_threshold, "curve": by_curve, "rate": by_rate}


def _fitted_gaps(
    first: Side, second: Side, alpha: float, sequential: bool
) -> tuple[list[Interval[float]], list[Band]]:
    """Gaps at points that both have tested around, each from the two curves' own intervals.

    These are joined by the method of variance estimates recovery (Zou and Donner 2008).
    """
    (one, axis), (two, _) = first.fitted(), second.fitted()
    tested = [[value for _, value, _ in side.rows] for side in (first, second)]
    low, high = max(map(min, tested)), min(map(max, tested))
    if low > high:
        raise InputError(f"the two were tested at no common {axis.name}: compare their thresholds")
    points = np.linspace(axis.position(low), axis.position(high), BANDS)
    values = sorted({round(v) if axis.integer else v for v in map(axis.value, points)})
    if axis.levels:
        values = sorted(float(level) for level in axis.levels if low <= float(level) <= high)
    gaps, bands = [], []
    for value in values:
        context: Context = {axis.name: value}
        confidence = 1 - alpha / len(values)
        if sequential:
            widths = [(p := prediction(m, context, 0.68)).high - p.low for m in (one, two)]
            z = thresholds.boundary(math.hypot(*widths) / 2, 1.0, 1 - confidence)
            confidence = 2 * float(ndtr(min(z, 6.0))) - 1
        a, b = prediction(one, context, confidence), prediction(two, context, confidence)
        gap, least, most = weighted_sum([(1, a), (-1, b)])
        least, most = max(least, -1.0), min(most, 1.0)
        gaps.append(Interval(gap, least, most))
        label = f"{axis.name} {value:.4g}"
        bands.append(
            Band(
                label=label, at=value, pairs=0, first=a.p, second=b.p, gap=gap, low=least, high=most
            )
        )
    return gaps, bands
