"""Checks a judge against known answers, and corrects a threshold or a score for its errors.

A judge that passes a share α of wrong replies and fails a share β of right ones turns a true
success rate p into p (1 − β) + (1 − p) α (Rogan and Gladen 1978, American Journal of
Epidemiology 107, 71). So the true curve crosses the level where the judged one crosses
level × (1 − β) + (1 − level) × α.
"""

import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from pydantic import JsonValue
from scipy import optimize, special

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen
from adaptive.core.identity import Identity, differences, measured
from adaptive.core.interval import (
    UNLOCATED,
    Interval,
    ThresholdInterval,
    finite,
    reported,
    tail_probability,
)
from adaptive.core.result import Check, Result
from adaptive.curves.surface.measure import SurfaceMeasure
from adaptive.evidence.base import Evidence
from adaptive.evidence.sources import read_source
from adaptive.evidence.tables import Scale, both_ways, positions
from adaptive.kinds.abilities import prediction
from adaptive.kinds.judge.double_sampling import double_sampled, reply_weights
from adaptive.kinds.judge.labels import CHECKED
from adaptive.kinds.judge.shared import shared_errors, shared_errors_check
from adaptive.kinds.judge.surface import CorrectedSurface, correct_surface
from adaptive.kinds.judge.verdicts import Verdicts, judge_of, labelled_verdicts, read_verdicts
from adaptive.readers import Source
from adaptive.stats import rates
from adaptive.stats.arrays import Floats, Mask
from adaptive.stats.hull import hull
from adaptive.stats.rates import weighted_sum
from adaptive.study.study import Study
from adaptive.subjects.judge import describe_judge

# Crossings are bracketed on this many points of the axis, then found exactly.
_GRID = 49
_ANY_SCORE = ThresholdInterval(None, 0.0, 1.0)
_OTHER_REPLIES = Check(
    name="other_replies",
    ok=False,
    message="The labels are not of this study's own random draws, so the correction holds only if "
    "the judge errs on a full run as it does on the labelled replies.",
)


class ErrorRate(Frozen):
    """One kind of error. `slope` is the change of its log odds for each unit, or doubling."""

    replies: int
    errors: int
    rate: Interval[float]
    slope: Interval[float] | None = None


class JudgeCheck(Evidence):
    """A judge's error rates, what they follow, and a study's `quantity` with and without them.

    `shared_errors` is the log odds ratio of a judge's error on items that the subject fails against
    those that it solves, at the same truth; both bounds are open if it could not be measured.
    `judge` describes the judge, if the verdicts came from a journal. `trials` is the size of the
    corrected study. `surface` corrects a study of several axes, or of an incentive, throughout.
    """

    kind: Literal["judge"] = "judge"
    confidence: float
    judge: dict[str, JsonValue] | None
    false_pass: ErrorRate
    false_fail: ErrorRate
    shared_errors: Interval[float]
    axis: str | None
    scale: Scale
    trials: int | None = None
    quantity: Literal["threshold", "score"] = "threshold"
    judged: ThresholdInterval | None = None
    corrected: ThresholdInterval | None = None
    surface: CorrectedSurface | None = None

    def correction(self) -> ThresholdInterval | None:
        return self.corrected

    def caveat(self, result: Result, name: str) -> str | None:
        own = result.identity
        for identity in self.identities if self.trials is not None else ():
            if change := next(differences(measured(own), measured(identity)), None):
                raise InputError(f"{name} corrects another study: {change}")
        if self.trials not in (None, result.trials):
            raise InputError(
                f"{name} corrects a study of {self.trials} trials, and this one has "
                f"{result.trials}: run `adaptive judge` again"
            )
        if not (self.judge and own.scorer):
            return "Nothing in this evidence shows that it is about this study's judge."
        if change := next(differences(own.scorer.get("judge"), self.judge, "judge"), None):
            raise InputError(f"{name} is about another scorer than this study's: {change}")
        return None


def check_judge(
    reference: Source | Study,
    *,
    study: Study | str | os.PathLike[str] | None = None,
    truth: str = "truth",
    verdict: str | None = None,
    subject_score: str | None = None,
    axis: str | None = None,
    scale: Scale = "linear",
    ignore_errors: Sequence[str] = (),
    confidence: float = 0.95,
) -> JudgeCheck:
    """Compare a judge's `verdict` on each reply in `reference` with the `truth`.

    Given the `study` that the judge scored, correct its score, threshold or surface.
    `reference` may be a journal of labels that `adaptive judge JOURNAL --labels` has started.
    The replies are taken to be the subject's. If they are not, `subject_score` names a column
    that says whether the subject solves the same item. An error in place of a verdict counts both
    ways, unless it cannot depend on the verdict or holds one of the texts of `ignore_errors`.
    """
    tail = tail_probability(confidence)
    labels = Study.find(reference)
    sampled = judge_of(labels) if labels else None
    if labels and sampled:
        cases, unknown = labelled_verdicts(labels, sampled), _open_rows
        identities: tuple[Identity, ...] = (labels.identity,)
    else:
        cases, identities = _read(labels or reference, truth, verdict, axis, ignore_errors)
        unknown = both_ways
    table, right, mistaken = cases[0]
    judge = _judge(identities[0]) if identities else None
    notes = list(table.notes)
    if study is not None:
        study = study if isinstance(study, Study) else Study.open(study)
        along, named = _axis_of(study, judge), axis
        if along:
            axis, scale = axis or (table.find(along.name) if along.numeric else None), along.scale
        identities = (study.result().identity,)
        if judge is None:
            notes.append(
                "The reference set does not name its judge: it is taken to be the study's."
            )
        notes += [
            f"The reference set has no column {each.name!r}, so the correction takes the "
            "judge's error rates to be the same all along the axis."
            for each in study.design.axes
            if not (table.find(each.name) or (named and each == along))
        ]
    elif judge:
        identities = ()  # it speaks of the judge, whoever the subject is
    passes, fails = zip(*(_both_errors(case, axis, scale, tail) for case in cases), strict=True)
    (false_pass, worst_pass), (false_fail, worst_fail) = _bounded(passes), _bounded(fails)
    # Unless α + β is shown to be under 1, verdicts say nothing of the truth.
    informative = weighted_sum([(1, worst_pass), (1, worst_fail)]).high < 1
    places = None if axis is None else positions(table, axis, scale)
    found = JudgeCheck(
        identities=identities,
        confidence=confidence,
        judge=judge,
        false_pass=false_pass,
        false_fail=false_fail,
        shared_errors=shared_errors(table, right, mistaken, places, subject_score, tail),
        axis=axis,
        scale=scale,
        notes=tuple(notes),
    )
    checks, runs = _checks(found, informative, tail), len(cases[-1].table)
    if study is not None:
        surface, weights = None, reply_weights(labels, study) if labels and sampled else {}
        if isinstance(study.measure, SurfaceMeasure):
            line, surface = hull(*(correct_surface(study, c, confidence, named) for c in cases))
            judged, corrected = (line.judged, line.corrected) if line else (None, None)
        elif along is None:
            own, fits = study.own_estimate(confidence), zip(passes, fails, strict=True)
            judged = ThresholdInterval(own.value, own.low, own.high)
            if weights:
                each = [double_sampled(judged, case, weights, tail) for case in cases]
            else:
                each = [_true_score(judged, a.overall.rate, b.overall.rate) for a, b in fits]
                checks = (*checks, _OTHER_REPLIES) if sampled else checks
            corrected = hull(*each)
        else:
            fits = zip(passes, fails, strict=True)
            judged, corrected = hull(*(_correct(study, a.at, b.at, confidence) for a, b in fits))
        if not (informative or weights):
            corrected, surface = judged and (UNLOCATED if along else _ANY_SCORE), None
        both = {"judged": judged, "corrected": corrected, "surface": surface}
        about = {"trials": study.result().trials, "quantity": "threshold" if along else "score"}
        found = found.model_copy(update=about | both)
    if errors := runs - len(table):
        checks = (*checks, unknown(errors, runs))
    return found.model_copy(update={"checks": checks})


def _read(
    reference: Source | Study,
    truth: str,
    verdict: str | None,
    axis: str | None,
    ignore_errors: Sequence[str],
) -> tuple[list[Verdicts], tuple[Identity, ...]]:
    table, identities = read_source(
        reference, expect=(truth, axis), score=verdict or "verdict", keep_errors=True
    )
    verdict = table.require(verdict) if verdict else table.require("verdict", "score")
    try:
        truth = table.require(truth)
    except InputError as error:
        raise InputError(f"{error}. To have a few replies labelled, give --labels NEW.db") from None
    if truth == verdict:
        raise InputError("the truth and the verdict must be different columns")
    return read_verdicts(table, truth, verdict, ignore_errors), identities


def _open_rows(errors: int, runs: int) -> Check:
    message = (
        f"{errors:,} of {runs:,} chosen replies have no label, so the intervals hold for either "
        "label. Label them to narrow the intervals."
    )
    return Check(name="open_rows", ok=False, message=message)


def _judge(identity: Identity) -> dict[str, JsonValue] | None:
    """The judge that scored a study, or that was the subject of a study of a reference set."""
    graded = identity.task.get("kind") == "grading"
    scorer = identity.scorer
    judge = describe_judge(identity) if graded else scorer.get("judge") or scorer.get(CHECKED)
    return dict(judge) if isinstance(judge, dict) else None


def _axis_of(study: Study, judge: dict[str, JsonValue] | None) -> Axis | None:
    """The axis of the study's threshold. A score has none."""
    result = study.result()
    surface = isinstance(study.measure, SurfaceMeasure)
    if result.target not in ("score", "threshold") and not surface:
        raise InputError(
            f"only a score, a threshold or a surface can be corrected, not a {result.target}"
        )
    if judge_of(study) or (result.target == "score" and not result.trials):
        raise InputError("the study to correct must be one whose trials the judge has scored")
    own = _judge(result.identity)
    if judge and own and (change := next(differences(own, judge), None)):
        raise InputError(f"the reference set was scored by another judge: {change}")
    return next((axis for axis in study.design.axes if axis.name == result.axis), None)


class _Fit(NamedTuple):
    """The rate of one kind of error, and that rate at any position."""

    overall: ErrorRate
    at: Callable[[float], Interval[float]]


def _bounded(fits: Sequence[_Fit]) -> tuple[ErrorRate, Interval[float]]:
    """The first fit's rate, with an interval that holds the others', and the highest of them."""
    each = [fit.overall.rate for fit in fits]
    found = fits[0].overall.model_copy(update={"rate": hull(*each)})
    return found, max(each, key=lambda rate: rate.high)


def _both_errors(case: Verdicts, axis: str | None, scale: Scale, tail: float) -> list[_Fit]:
    """The false passes and the false fails."""
    places = None if axis is None else positions(case.table, axis, scale)
    return [
        _errors(case.mistaken[rows], None if places is None else places[rows], tail)
        for rows in (~case.right, case.right)
    ]


def _errors(wrong: Mask, places: Floats | None, tail: float) -> _Fit:
    overall = rates.rate(float(wrong.sum()), len(wrong), tail)
    found = ErrorRate(replies=len(wrong), errors=int(wrong.sum()), rate=reported(overall))
    if places is None or np.ptp(places) == 0 or wrong.all() or not wrong.any():
        return _Fit(found, lambda _: overall)
    line, covariance = rates.regress(places[:, None], wrong, "logit")

    def at(position: float) -> Interval[float]:
        # Past the reference set, the rate is held at the nearest one that was measured.
        point = np.array([1.0, np.clip(position, places.min(), places.max())])
        odds = rates.normal(line @ point, point @ covariance @ point, tail)
        return Interval(*special.expit([*odds]).tolist())

    slope = reported(rates.normal(line[1], covariance[1, 1], tail))
    return _Fit(found.model_copy(update={"slope": slope}), at)


def _correct(
    study: Study,
    alpha: Callable[[float], Interval[float]],
    beta: Callable[[float], Interval[float]],
    confidence: float,
) -> tuple[ThresholdInterval, ThresholdInterval]:
    """The threshold as judged, and where the judged curve meets the level that errors shift.

    The interval holds each position at which the two may meet, and is never narrower than the
    judged one.
    """
    axis, level = study.design.axes[0], study.design.level
    sign = 1 if axis.direction == "falling" else -1

    @cache
    def gap(position: float) -> Interval[float]:
        """How far the judged curve is above the shifted level, signed so as to fall."""
        seen = study.bounded(
            lambda each: prediction(each, {axis.name: axis.value(position)}, confidence)
        )
        parts = [
            (1.0, Interval(seen.p - level, seen.low - level, seen.high - level)),
            (level, beta(position)),
            (level - 1, alpha(position)),
        ]
        return weighted_sum((sign * weight, part) for weight, part in parts)

    bottom, top = map(axis.position, axis.bounds)
    grid = np.linspace(bottom, top, _GRID)
    middle, low, high = (_crossings(lambda x, k=k: tuple(gap(x))[k], grid) for k in range(3))  # type: ignore[misc]
    stop = study.stop.model_copy(update={"confidence": confidence})
    own = study.bounded(lambda each: each.estimate(stop))
    start, end = low[0], high[-1]
    centre = min(max(middle[len(middle) // 2], start), end)
    if math.isfinite(end - start) and math.isfinite(own.width):
        spare = max(own.width - (end - start), 0.0) / 2
        start, end = start - spare, end + spare

    def value(position: float) -> float:
        return axis.value(position) if math.isfinite(position) else position

    # With both crossings past one end, that end is the bound that the data give.
    corrected = ThresholdInterval(
        finite(value(centre)), value(min(start, top)), value(max(end, bottom))
    )
    return ThresholdInterval.along(axis, own), corrected


def _true_score(
    judged: ThresholdInterval, alpha: Interval[float], beta: Interval[float]
) -> ThresholdInterval:
    """Each true score p for which the judged one may be p (1 − β) + (1 − p) α."""

    @cache
    def gap(p: float) -> tuple[float, ...]:
        parts = [(1.0, Interval(*judged)), (p - 1, alpha), (p, beta)]
        return tuple(each - p for each in weighted_sum(parts))

    grid = np.linspace(0, 1, _GRID)
    middle, low, high = (_crossings(lambda p, k=k: gap(p)[k], grid) for k in range(3))  # type: ignore[misc]
    # A bound that is pushed past 0 or 1 must not leave an interval narrower than the judged one.
    width = judged.high - judged.low
    ends = middle[0], min(low[0], 1 - width), max(high[-1], width)
    return ThresholdInterval(*np.clip(ends, 0, 1).tolist())


def _crossings(function: Callable[[float], float], grid: Floats) -> list[float]:
    """Where a function that is positive at −∞ and negative at +∞ changes sign, in order."""
    above = [function(float(position)) > 0 for position in grid]
    inside = [
        float(optimize.brentq(function, grid[k], grid[k + 1], xtol=1e-5 * (grid[1] - grid[0])))
        for k in np.flatnonzero(np.diff(above))
    ]
    return [-math.inf] * (not above[0]) + inside + [math.inf] * above[-1]


def _checks(found: JudgeCheck, informative: bool, tail: float) -> tuple[Check, ...]:
    checks = [
        Check(
            name="judge_errors",
            ok=informative,
            message=f"The judge passes {found.false_pass.rate:.0%} of wrong replies and fails "
            f"{found.false_fail.rate:.0%} of right ones."
            + ("" if informative else " That may be no better than chance: use another scorer."),
        )
    ]
    slopes = {"passes": found.false_pass.slope, "fails": found.false_fail.slope}
    if any(slopes.values()):
        # Two slopes are looked at, so each is held to half the chance of a false alarm.
        stretch = special.ndtri(tail / 2) / special.ndtri(tail)
        trends = [
            f"False {name} {'rise' if slope.value > 0 else 'fall'} with {found.axis}."
            for name, slope in slopes.items()
            if slope and abs(slope.value) > stretch * (slope.high - slope.value)
        ]
        message = " ".join(trends) or f"The judge's errors show no trend with {found.axis}."
        checks.append(Check(name="judge_difficulty", ok=not trends, message=message))
    return (*checks, shared_errors_check(found.shared_errors))
