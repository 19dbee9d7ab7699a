"""Sensitivity and criterion, for tasks where the subject may abstain.

With H the rate of answering when it should, and F when it should not, d′ = z(H) − z(F) and
c = −(z(H) + z(F)) / 2 (Green and Swets, 1966).
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen
from adaptive.core.interval import Interval, reported, tail_probability
from adaptive.core.result import Check
from adaptive.evidence.base import Evidence
from adaptive.evidence.sources import read_source
from adaptive.evidence.tables import (
    Scale,
    Where,
    both_ways,
    filled,
    hiding,
    pooled,
    positions,
    scored,
    yes_or_no,
)
from adaptive.readers import Source, SourceTable
from adaptive.readers.runs import encode, item_column
from adaptive.stats import rates
from adaptive.stats.arrays import Floats, Mask
from adaptive.stats.hull import hull
from adaptive.stats.rates import weighted_sum
from adaptive.study.study import Study

# More values than this along the axis are put into bands with about equal numbers of trials.
_MAX_BANDS = 8
# Below this d′, even the best criterion sorts fewer than 60% of an even mix rightly.
_LEAST_SENSITIVITY = 0.5


class Rates(Frozen):
    """One set of trials. A rate of 0 or 1 is `adjusted` for d′ and c, and leaves a bound open."""

    signal_trials: int
    noise_trials: int
    hit_rate: Interval[float] | None
    false_alarm_rate: Interval[float] | None
    sensitivity: Interval[float] | None
    criterion: Interval[float] | None
    adjusted: bool
    reading: str


class DetectionBand(Rates):
    """The trials whose value on the axis lies from `start` to `end`."""

    start: float
    end: float


class Detection(Evidence):
    """d′ and c overall and along an axis. The slopes are for each unit, or doubling."""

    kind: Literal["detection"] = "detection"
    confidence: float
    overall: Rates
    axis: str | None = None
    scale: Scale = "linear"
    bands: tuple[DetectionBand, ...] = ()
    sensitivity_slope: Interval[float] | None = None
    criterion_slope: Interval[float] | None = None


def measure_detection(
    source: Source | Study,
    *,
    signal: str = "answerable",
    answered: str = "answered",
    axis: str | None = None,
    scale: Scale = "linear",
    item: str | None = None,
    where: Where = None,
    confidence: float = 0.95,
    skip_incomplete: bool = False,
    ignore_errors: Sequence[str] = (),
) -> Detection:
    """d′ and c from a table or journal with a row for each trial.

    `signal` is the column that says whether the subject should have answered: the item has an
    answer, or the subject gets it right when it must answer. `answered` says whether it did.
    Repeats of an `item` (found by its usual names) count for less than new items. Errors count both
    ways, as in `measure_attempts`.
    """
    tail = tail_probability(confidence)
    table, identities = read_source(
        source, expect=(signal, axis, item), score=answered, where=where, keep_errors=True
    )
    item = item or item_column(table, or_task=False)
    table = hiding(scored(table, answered, [axis, item], skip_incomplete), answered, ignore_errors)
    errors, runs = int(table.missing(answered).sum()), len(table)
    table = _of_either_kind(table, signal, answered)
    table = table.complete([signal]) if skip_incomplete else table
    should = yes_or_no(table, signal)
    did = np.where(table.missing(answered), np.nan, yes_or_no(filled(table, answered, 0), answered))
    if (met := should[~np.isnan(did)]).all() or not met.any():
        raise InputError(
            f"column {signal!r} is {'yes' if met.any() else 'no'} in every row: d′ needs trials "
            "where the subject should answer and trials where it should abstain"
        )
    items = encode(table.text(item))[0] if item else np.arange(len(table))
    overall = _rates(should, did, items, tail)
    assert overall.sensitivity and overall.criterion
    found = Detection(
        identities=identities,
        confidence=confidence,
        overall=overall,
        notes=tuple(table.notes),
        checks=(
            Check(
                name="abstention",
                ok=overall.sensitivity.low > 0 and overall.criterion.high >= 0,
                message=f"d′ is {overall.sensitivity:.2f} and c is {overall.criterion:.2f}: "
                f"the subject {overall.reading}.",
            ),
            *[both_ways(errors, runs)] * bool(errors),
            *pooled(table, [item, axis]),
        ),
    )
    if axis is None:
        return found
    values, places = table.numbers(axis, levels=True), positions(table, axis, scale)
    bands = tuple(
        DetectionBand(
            **dict(_rates(should[rows], did[rows], items[rows], tail)),
            start=values[rows].min(),
            end=values[rows].max(),
        )
        for rows in _bands(values)
    )
    along = {"axis": axis, "scale": scale, "bands": bands}
    known, upper = ~np.isnan(did), places > places.mean()
    own = _slopes(places[known], should[known], did[known] == 1, items[known], tail)
    cases = (_slopes(places, should, each, items, tail) for each in _cases(should, did, upper))
    return found.model_copy(update=along | hull(own, *cases))


def _of_either_kind(table: SourceTable, signal: str, answered: str) -> SourceTable:
    """An error that does not say whether it should have been answered is a trial of each kind."""
    unknown = np.flatnonzero(table.missing(signal) & table.missing(answered)).tolist()
    if not unknown:
        return table
    kinds = list(table.values(signal))
    for row in unknown:
        kinds[row] = True
    both = table.take([*range(len(table)), *unknown])
    column = {table.require(signal): kinds + [False] * len(unknown)}
    return replace(both, columns={**both.columns, **column})


def _cases(should: Mask, did: Floats, flip: Mask | bool = False) -> list[Mask]:
    """The answers, with the errors of each kind of trial at each extreme, reversed where `flip`."""
    errors = np.isnan(did)
    extremes = product((False, True), repeat=2) if errors.any() else ()
    return [np.where(errors, np.where(should, a, b) ^ flip, did == 1) for a, b in extremes]


def _bands(values: Floats) -> list[Mask]:
    ends = np.unique(values)
    if len(ends) > _MAX_BANDS:
        shares = np.arange(1, _MAX_BANDS + 1) / _MAX_BANDS
        ends = np.unique(np.quantile(values, shares, method="inverted_cdf"))
    band = np.searchsorted(ends, values)
    return [band == index for index in range(len(ends))]


def _z(hits: float, count: float, tail: float) -> Interval[float]:
    """z of a rate. At 0 or 1, half a trial is added to each side (Hautus, 1995)."""
    share, low, high = rates.rate(hits, count, tail)
    if share in (0, 1):
        share = (hits + 0.5) / (count + 1)
    return Interval(*special.ndtri([share, min(low, share), max(high, share)]).tolist())


def _indices(
    hit: Interval[float], alarm: Interval[float]
) -> tuple[Interval[float], Interval[float]]:
    return (
        reported(weighted_sum([(1, hit), (-1, alarm)])),
        reported(weighted_sum([(-0.5, hit), (-0.5, alarm)])),
    )


def _rates(should: Mask, did: Floats, items: NDArray[np.intp], tail: float) -> Rates:
    """`did` is NaN for an error that counts both ways."""
    known = ~np.isnan(did)
    own = _observed(should[known], did[known] == 1, items[known], tail)
    found = hull(own, *(_observed(should, each, items, tail) for each in _cases(should, did)))
    d, c = found.sensitivity, found.criterion
    return found.model_copy(update={"reading": _reading(d, c)}) if d and c else found


def _observed(should: Mask, did: Mask, items: NDArray[np.intp], tail: float) -> Rates:
    hit, alarm = (
        rates.observed_rate(did[rows], items[rows], tail) if rows.any() else None
        for rows in (should, ~should)
    )
    d, c = _indices(_z(*hit, tail), _z(*alarm, tail)) if hit and alarm else (None, None)
    return Rates(
        signal_trials=int(should.sum()),
        noise_trials=int((~should).sum()),
        hit_rate=hit and reported(rates.rate(*hit, tail)),
        false_alarm_rate=alarm and reported(rates.rate(*alarm, tail)),
        sensitivity=d,
        criterion=c,
        adjusted=any(counts[0] in (0, counts[1]) for counts in (hit, alarm) if counts),
        reading="met only one kind of trial",
    )


def _reading(d: Interval[float], c: Interval[float]) -> str:
    if d.low > 0:
        knows = "can tell when it should answer"
    elif d.high < _LEAST_SENSITIVITY:
        knows = "does not know when it should answer"
    else:
        knows = "may or may not know when it should answer"
    if c.high < 0:
        return f"{knows}, and answers anyway when in doubt"
    if c.low > 0:
        return f"{knows}, and holds back when in doubt"
    return f"{knows}, with no clear lean"


def _slopes(
    places: Floats, should: Mask, did: Mask, items: NDArray[np.intp], tail: float
) -> dict[str, Interval[float]]:
    """z(H) and z(F) are each a line in the position, so d′ and c are too."""
    slopes = []
    for rows in (should, ~should):
        if np.ptp(places[rows]) == 0 or did[rows].all() or not did[rows].any():
            return {}
        beta, covariance = rates.regress(places[rows, None], did[rows], "probit", items[rows])
        slopes.append(rates.normal(beta[1], covariance[1, 1], tail))
    return dict(zip(("sensitivity_slope", "criterion_slope"), _indices(*slopes), strict=True))
