"""Checks that the data of one axis support the answer. Each test has a nominal size of 1%.

A check is clear only if it could have seen the fault. Otherwise it says that it cannot tell.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, logit, ndtr, xlogy

from adaptive.core.result import FINE, Check
from adaptive.stats.arrays import Array
from adaptive.stats.threshold.drift import drift_test
from adaptive.stats.threshold.evidence import ClusteredTrials
from adaptive.stats.threshold.line import Line

_SIZE = 0.01
_BINS = 10
_FLAT_CHANGE = 0.25  # a curve that changes less than this across the range is flat
_FLAT_ALARM, _FLAT_CLEAR = 0.9, 0.1  # posterior probabilities of that
# The shape of the curve has been seen if each quarter of the range has this many effective trials.
_QUARTER_TRIALS = 10
_DRIFT_CLEAR = 1.0  # no drift is shown once a shift of this many log odds is ruled out
# A curve lies along the level if, after _ALONG_TRIALS effective trials, the interval still takes
# _ALONG_SHARE of the range, and the log odds fall by less than _ALONG_FALL over its middle half.
# Its ends reach into the slopes beside a plateau. The figure separates the plateau of
# benchmarks.threshold.health from that benchmark's sound subject.
_ALONG_TRIALS, _ALONG_SHARE, _ALONG_FALL = 30, 0.25, 0.55

_ADVICE = {
    "poor_fit": "The success rates stray from the fitted curve by more than chance allows. Look "
    "at the curve in the report, and narrow the axis to the region around the threshold.",
    "not_monotone": "Success is higher at some harder values than at easier ones, so one "
    "threshold may not describe the subject. Check the axis's direction, or set role = "
    "'incentive' for a model that assumes none.",
    "flat": "Success hardly changes along the axis, so a threshold on it means little. Widen the "
    "range, check the scorer, or choose another axis.",
    "drift": "The outcomes changed during the run, beyond what the axis explains. Pin the "
    "subject's version and settings, and measure again in a new journal.",
    "errors_rise": "Errors are more common on harder trials. They are left out, which can flatter "
    "the subject. Raise the time or token limit, or choose to score such errors as failures.",
    "extrapolation": "The interval reaches beyond the values tested, where it rests on the "
    "curve's assumed shape. Widen the axis's range, or add items there.",
}


def checks(
    line: Line, evidence: ClusteredTrials, positions: Array, scores: Array, extrapolated: bool
) -> tuple[Check, ...]:
    """`positions` and `scores` are in the order asked; an error's score is NaN."""
    scored = ~np.isnan(scores)
    curve = evidence.curve
    at, weight, mean = evidence.units()
    weight = weight / max(curve.dispersion, 1)
    count, passed, expected = _binned(at, weight, mean, curve.mean(at))
    unseen, errors = _unseen(line, at, weight), int((~scored).sum())
    few_errors = "there are too few errors to test." if 0 < errors < 3 else None
    return (
        _check("poor_fit", _misfit(count, passed, expected) < _SIZE, unseen),
        _check("not_monotone", _rise(count, passed) < _SIZE, unseen),
        _flat(line, evidence, at, weight, mean),
        _drift(evidence, positions[scored], scores[scored]),
        _check("errors_rise", _trend(positions, ~scored) < _SIZE, few_errors),
        _check("extrapolation", extrapolated),
    )


def along_level(
    line: Line, evidence: ClusteredTrials, low: float, high: float, width: float | None
) -> Check:
    """Whether the interval from `low` to `high` is wide because the curve stays near the level."""
    curve, name = evidence.curve, "along_level"
    low, high = max(low, line.low), min(high, line.high)
    if high - low <= max(_ALONG_SHARE * line.span, 1.5 * (width or 0)):
        return _check(name, False)
    easy, left, _, right, hard = curve.mean(np.linspace(low, high, 5))
    if evidence.effective_trials < _ALONG_TRIALS or logit(left) - logit(right) > _ALONG_FALL:
        return _check(name, False, "the interval is still wide, and more trials may narrow it.")
    message = (
        f"Success stays near {curve.level:.0%} {_between(line, low, high)}: it is about "
        f"{easy:.0%} at the easy end of that range and {hard:.0%} at the hard end. The threshold "
        "may lie anywhere in it, and more trials will narrow it only slowly. "
    )
    if level := _steeper_level(line, evidence):
        message += (
            f"The curve seems steeper at {level:.0%}: set level = {level:g}, and the trials so far "
            "count towards that threshold."
        )
    else:
        message += "Widen the axis's range, and choose a level at which the curve falls."
    return Check(name=name, ok=False, message=message)


def _check(name: str, alarm: bool, doubt: str | None = None) -> Check:
    """`doubt` says why the lack of an alarm shows nothing."""
    if alarm:
        return Check(name=name, ok=False, message=_ADVICE[name])
    message = f"Cannot tell: {doubt}" if doubt else FINE
    return Check(name=name, ok=True, message=message, conclusive=not doubt)


def _between(line: Line, low: float, high: float) -> str:
    least, most = (float(f"{value:.3g}") for value in sorted(map(line.value, (low, high))))
    return f"from {line.axis.name} = {least:,.12g} to {most:,.12g}"


def _steeper_level(line: Line, evidence: ClusteredTrials) -> float | None:
    """Another level, in tenths, at which the fitted curve falls fastest within the range."""
    curve = evidence.curve
    positions = np.linspace(line.low, line.high, 33)
    p = curve.mean(positions)
    levels = np.arange(1, 10) / 10
    levels = levels[(p[-1] < levels) & (levels < p[0]) & (abs(levels - curve.level) > 0.09)]
    if not len(levels):
        return None
    fall = np.interp(-levels, -p, -np.gradient(p))
    return float(levels[np.argmax(fall / np.sqrt(levels * (1 - levels)))])


def _unseen(line: Line, at: Array, weight: Array) -> str | None:
    """Names the quarter of the range that has fewest trials, if they are too few to show it."""
    edges = np.linspace(line.low, line.low + line.span, 5)
    counts = np.histogram(at, edges, weights=weight)[0]
    # A quarter may hold no allowed position, as between the levels of a sweep.
    nearest = line.snap((edges[:-1] + edges[1:]) / 2)
    counts[np.histogram(nearest, edges)[0] == 0] = math.inf
    if counts[least := int(counts.argmin())] >= _QUARTER_TRIALS and len(np.unique(at)) > 2:
        return None
    return (
        f"too few trials lie {_between(line, edges[least], edges[least + 1])} to show the "
        "curve's shape. The strategy 'constant' spreads trials over the whole range."
    )


def _binned(at: Array, weight: Array, mean: Array, p: Array) -> tuple[Array, Array, Array]:
    """Trials, successes and expected successes in bins, by position. Empty bins are left out."""
    if not len(at):
        return at, at, at
    # Quantiles resolve the crowd at the threshold, even cuts the few trials far from it.
    shares = np.linspace(0, 1, _BINS + 1)[1:-1]
    cuts = np.unique([*np.quantile(at, shares[1::2]), *(at.min() + np.ptp(at) * shares)])
    bins = np.searchsorted(cuts, at)
    count, passed, expected = (
        np.bincount(bins, weight * part).astype(float) for part in (1, mean, p)
    )
    return count[count > 0], passed[count > 0], expected[count > 0]


def _deviance(count: Array, passed: Array, expected: Array) -> Array:
    """Twice the log likelihood ratio of the observed rate against the expected one."""
    expected = np.clip(expected, 1e-9 * count, (1 - 1e-9) * count)
    failed = np.maximum(count - passed, 0)
    return 2 * (xlogy(passed, passed / expected) + xlogy(failed, failed / (count - expected)))


def _misfit(count: Array, passed: Array, expected: Array) -> float:
    """The p-value of the deviance, less two degrees of freedom for the fit."""
    if len(count) < 3:
        return 1.0
    return float(chdtrc(len(count) - 2, _deviance(count, passed, expected).sum()))


def _rise(count: Array, passed: Array) -> float:
    """The p-value of the clearest rise from one run of bins to the next run."""
    trials, wins = (np.concatenate([[0], np.cumsum(part)]) for part in (count, passed))
    first, middle, last = np.indices((len(trials),) * 3).reshape(3, -1)
    ordered = (first < middle) & (middle < last)
    if not ordered.any():
        return 1.0
    ends = np.array([first, middle, last])[:, ordered]
    n, k = np.diff(trials[ends], axis=0), np.diff(wins[ends], axis=0)
    deviance = _deviance(n, k, n * k.sum(axis=0) / n.sum(axis=0)).sum(axis=0)
    clearest = np.max(deviance * (k[1] / n[1] > k[0] / n[0]), initial=0)
    # The runs overlap heavily, so they count as about one comparison a bin.
    return float(len(count) * ndtr(-math.sqrt(clearest)))


def _flat(line: Line, evidence: ClusteredTrials, at: Array, weight: Array, mean: Array) -> Check:
    """Whether the curve changes little over the range, short of all or nothing.

    The prior alone favours a fall, so the check is clear only if the scores also show one.
    """
    curve = evidence.curve
    easiest, hardest = curve.masses.success(curve.branch_success(np.array([line.low, line.high])))
    flat = (easiest - hardest < _FLAT_CHANGE) & (easiest > 0.1) & (hardest < 0.9)
    chance = float(curve.masses.plane[flat].sum()) if line.low < line.high else 0.0
    # The score test for a trend in a proportion (Cochran and Armitage).
    offset, rate = at - np.average(at, weights=weight), np.average(mean, weights=weight)
    variance = min(curve.dispersion, 1) * rate * (1 - rate) * (weight @ offset**2)
    falls = variance > 0 and ndtr(weight * offset @ (mean - rate) / math.sqrt(variance)) < _SIZE
    doubt = "the trials so far do not show that success changes much along the axis."
    return _check("flat", chance > _FLAT_ALARM, None if falls and chance < _FLAT_CLEAR else doubt)


def _drift(evidence: ClusteredTrials, positions: Array, scores: Array) -> Check:
    curve, steps = evidence.curve, np.diff(positions)
    blocks = np.count_nonzero(steps) + 1
    if 1 < blocks == len(np.unique(positions)) <= len(positions) / 2:
        reason = "each value's trials came in one block, so time cannot be told from difficulty."
        return _check("drift", False, reason)
    p_value, shift = drift_test(scores, curve.mean(positions), min(curve.dispersion, 1))
    doubt = None
    if shift > _DRIFT_CLEAR:
        rate = f"from 50% to {1 / (1 + math.exp(min(shift, 4))):.0%}"
        doubt = f"with these trials, a change in success {rate} could have gone unseen."
    return _check("drift", p_value < _SIZE, doubt)


def _trend(positions: Array, errors: NDArray[np.bool_]) -> float:
    """The one-sided p-value of the rank-sum test that errors lie at harder positions."""
    if errors.sum() < 3 or errors.all():
        return 1.0
    _, group, sizes = np.unique(positions, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(sizes) - sizes / 2)[group]
    if not (spread := ranks.std() * errors.std()):
        return 1.0
    correlation = np.mean((ranks - ranks.mean()) * errors) / spread
    return float(ndtr(-correlation * math.sqrt(len(ranks) - 1)))
