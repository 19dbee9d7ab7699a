"""The design-based estimate: items are drawn at random, and each draw corrects the predictions.

Before step t, let p be the predictions and q the chances of the runs that are left. The step's
estimate is the weighted scores seen, plus the weighted p of what is left, plus
weight × (score − p) / q for the run drawn. Its expectation is the full run's sum, whatever p is.
The steps are averaged with weights that grow as the pool empties (Farquhar, Gal and Rainforth,
2021, arXiv:2101.11665). Here p comes from the latest fit, which leaves each item out of its own
prediction, so any sum can be estimated afterwards from the same draws. With strata, each
has steps of its own, from the chances within it, and their estimates are added.

The interval is the steps' empirical likelihood interval (Owen, 1988), with the most extreme step
that could have been drawn added to their support (Karampatziakis, Langford and Mineiro, 2020,
"Empirical likelihood for contextual bandits", arXiv:1906.03323).
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import ndtr

from adaptive.core.interval import Interval
from adaptive.stats.arrays import Array, Indices, Mask, earlier_sums
from adaptive.stats.pool.sample import Outlook
from adaptive.stats.pool.sampler import Draw

# A stop on width comes soonest when the draws have missed the surprises, so the variance is too
# low by a share of the order of kurtosis / n (Woodroofe, 1977, "Second order approximations for
# sequential point and interval estimation"). This is about twice the steps' usual kurtosis.
_STOPPING = 10


def estimate(
    outlook: Outlook,
    weights: Array,
    z: float,
    drawn_for: Array | None = None,
    *,
    on_width: bool = False,
    strata: Indices | None = None,
) -> Interval[float]:
    """A weighted sum, and its interval at the level of `z` standard errors.

    `drawn_for` are the weights that the sampler had, if they were not these. A run without a score
    counts at its worst for each bound. Slow runs may fail more, so pending ones are left out only
    together with all that were drawn after them, where that is narrower. With `on_width`, the
    interval allows for a study that stops because it is narrow. With the items' `strata`, the
    sample's chances are those within each.
    """
    sample, (least, most) = outlook.sample, outlook.bounds(weights)
    codes = np.zeros(len(weights), np.intp) if strata is None else strata
    # A stratum with no draw, or with no run left, adds its certain bounds.
    is_open = np.bincount(codes, outlook.left * (weights != 0)) > 0
    is_open &= np.bincount(codes[sample.item], sample.weight, len(is_open)) > 0
    if not is_open.any():
        return Interval(float(weights @ outlook.expected), least, most)
    rest = weights * ~is_open[codes]
    certain = np.array([rest @ outlook.expected, *outlook.bounds(rest)])
    missing, rises = np.isnan(sample.score), weights[sample.item] > 0

    def had(scores: Array | Mask) -> Interval[float]:
        score = np.where(missing, scores, sample.score)
        found = _interval(outlook, weights - rest, score, z, drawn_for, on_width, codes)
        return Interval(*(certain + tuple(found)).tolist())

    value, low, high = had(outlook.mean[sample.item])
    if missing.any():
        low, high = min(low, had(~rises).low), max(high, had(rises).high)
    if on_width and outlook.fit.forecast.history_weight:
        # The posterior knows which groups the draws have missed, and the steps do not.
        mean, reach = float(weights @ outlook.expected), z * math.sqrt(outlook.variance(weights))
        low, high = min(low, mean - reach), max(high, mean + reach)
    # An estimate past a certain bound moves to it, and takes its other bound along.
    inside = min(max(value, least), most)
    low, high = low + min(inside - value, 0), high + max(inside - value, 0)
    found = Interval(inside, max(low, least), min(high, most))
    if sample.pending.any():
        before = replace(outlook, sample=sample.first(int(sample.pending.argmax())))
        earlier = estimate(before, weights, z, drawn_for, on_width=on_width, strata=strata)
        return min(found, earlier, key=lambda it: it.high - it.low)
    return found


def _interval(
    outlook: Outlook,
    weights: Array,
    score: Array,
    z: float,
    drawn_for: Array | None,
    on_width: bool,
    strata: Indices,
) -> Interval[float]:
    sample, counts = outlook.sample, np.bincount(strata, weights != 0) > 0
    random = (sample.weight > 0) & counts[strata[sample.item]]
    left = (outlook.left > 0) & counts[strata]
    found, weight = steps(outlook, weights, score, strata)[random], sample.weight[random]
    own, count = strata[sample.item[random]], len(found)
    total = partial(np.bincount, own, minlength=len(counts))
    share, stretch = weight / total(weight)[own], count / np.maximum(total(), 1)
    value = float((means := total(share * found)).sum())
    # Leaving a run out of the fit stretches its residual from the mean by n / (n − 1).
    errors = share * (found - means[own]) * (count - 1)

    # How much of the sum a surprise on each item that is left could have stood for.
    ratio = np.sign(weights) if drawn_for is None else weights / np.where(drawn_for, drawn_for, 1)
    reach = count * ratio[left] / total(1 / sample.reach[random])[strata[left]]
    p = outlook.mean[left]
    gaps = stretch * (np.bincount(strata, weights * outlook.expected) - means)
    extremes = gaps[strata[left]] + reach * np.array([-p, 1 - p])
    # Passes and failures put the estimate on a lattice, unless the predictions blur it. What is
    # left of half a step is a continuity correction.
    blur = np.std(reach * np.minimum(p, 1 - p)) / math.sqrt(len(errors))
    if outlook.is_rare(weights):
        # The cases among the items that were favoured make short steps, which blur it too.
        item, chance = outlook.sample.item[random], outlook.sample.chance[random]
        short = stretch[own] * np.abs(weights[item]) / chance < np.abs(reach).max() / 2
        blur = math.hypot(blur, np.linalg.norm(errors[short]) / len(errors))
    half = outlook.fit.forecast.dispersion * np.abs(reach).max() / len(errors) / 2
    correction = max(float(half - blur), 0.0)
    down = _excess(-errors, -extremes.min(), z, on_width)
    up = _excess(errors, extremes.max(), z, on_width)
    return Interval(value, value - down - correction, value + up + correction)


def _excess(errors: Array, extreme: float, z: float, on_width: bool) -> float:
    """The upper bound on the mean of centred `errors`, which could have been as high as `extreme`.

    It is the dual form of the empirical likelihood bound, with Bartlett's correction (DiCiccio,
    Hall and Romano, 1991). That rests on the errors seen, so the bound is at least the mid-p bound
    on a share of extreme errors of which none was drawn.
    """
    count, top = len(errors), max(extreme, float(errors.max()), 1e-12)
    square = errors @ errors / count + 1e-24
    bartlett = np.mean(errors**4) / square**2 / 2 - np.mean(errors**3) ** 2 / square**3 / 3
    slack = z**2 * (1 + (bartlett + on_width * _STOPPING) / count) / (2 * count)

    def bound(log_gap: float) -> float:
        pole = top * (1 + math.exp(log_gap))
        return pole - math.exp(np.log(pole - errors).sum() / count - slack)

    likelihood = minimize_scalar(bound, bounds=(-12, 8), options={"xatol": 0.02}).fun
    return max(float(likelihood), top * (1 - (2 * float(ndtr(-z))) ** (1 / count)))


def steps(outlook: Outlook, weights: Array, score: Array, strata: Indices | None = None) -> Array:
    """Each draw's estimate of the sum, or of its stratum's part, had the runs these scores."""
    strata = np.zeros(len(weights), np.intp) if strata is None else strata
    sample, (forecast, strength) = outlook.sample, outlook.fit
    item = sample.item
    share = weights[item] / outlook.runs[item]
    earlier, earned = earlier_sums(item, np.ones(len(item))), earlier_sums(item, score)
    prior = strength * forecast.mean[item]
    p = (prior + earned) / (strength + earlier)
    after = (prior + earned + score) / (strength + earlier + 1)
    left = outlook.runs[item] - earlier
    change = share * (score + (left - 1) * after - left * p)
    correction = share * left * (score - p) / sample.chance
    predicted = np.bincount(strata, weights * forecast.mean)[strata[item]]
    return np.asarray(predicted + earlier_sums(strata[item], change) + correction, float)


def run_weights(outlook: Outlook, weights: Array, strata: Indices | None = None) -> Array:
    """The part of the sum that each run stands for: its score's factor, with no predictions."""
    strata = np.zeros(len(weights), np.intp) if strata is None else strata
    sample, item = outlook.sample, outlook.sample.item
    own, left = strata[item], outlook.runs[item] - earlier_sums(item, np.ones(len(item)))
    total = np.bincount(own, sample.weight)[own]
    step = sample.weight / np.where(total, total, 1)
    factor = step * left / sample.chance + 1 - step - earlier_sums(own, step)
    is_open = np.bincount(strata, outlook.left * (weights != 0))[own] > 0
    return np.asarray(weights[item] / outlook.runs[item] * np.where(is_open, factor, 1), float)


class Terms(NamedTuple):
    """What a draw fixes of its step, which is the scores drawn before + `base` + `reach` × score.

    `least` and `most` bound `base` + `reach` × score over every possible draw. The predictions are
    those from before the draw, so these steps are exactly unbiased, as a test by betting needs.
    """

    base: float
    reach: float
    least: float
    most: float


def terms(outlook: Outlook, weights: Array, draw: Draw) -> Terms:
    """For weights that are not negative."""
    mass, p = weights * outlook.left / outlook.runs, outlook.mean
    reach, rest = mass / np.where(mass > 0, draw.chances, 1), float(mass @ p)
    own = float(reach[draw.item])
    least, most = rest - float(np.max(reach * p)), rest + float(np.max(reach * (1 - p)))
    return Terms(rest - own * float(p[draw.item]), own, least, most)
