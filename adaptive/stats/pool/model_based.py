"""The model-based estimate: run the most informative items, and predict the rest.

The interval is the posterior's, on the log odds scale, stretched by a factor that is found by
replaying the history: each replayed agent is estimated from the others.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import chdtri, expit, logit, ndtr, stdtrit

from adaptive.core.interval import Interval
from adaptive.stats.arrays import Array, Indices
from adaptive.stats.pool.prior import Prior, members, tails
from adaptive.stats.pool.rare import RARE
from adaptive.stats.pool.sample import ItemSample, Outlook, fit
from adaptive.stats.pool.sampler import Groups, choose, draw
from adaptive.stats.rates import rate

LEAST_AGENTS = 12  # with nearly full runs
_COMPLETE = 0.9  # the share of the items that makes a run nearly full
# The confidence of the bound on the replayed errors' scale. Without the bound, five simulated
# histories of 60 agents covered 92% on average.
_ASSURANCE = 0.8
# Earlier agents cannot show how the next will differ from them, so the interval keeps some room:
# it is at least this much wider than the posterior's, which gives seen answers this prior.
_LEAST_STRETCH, _SEEN = 1.1, 0.25
_COSTLY_SD = 1.2  # in log odds, for each of the nested groups of the costliest items
_AUDIT_EVERY, _FEW_CASES = 5, 5
# The share of the items at each end of the predictions that is checked, by at most so many runs.
_SUREST, _CHECKS = 0.05, 3
# These bound the time of a calibration.
_REPLAYED, _FOLDS, _REPLAY_ITEMS = 40, 4, 1000
_SIZES = (4, 8, 14, 22, 34, 50, 80, 130, 220, 400)


@dataclass(frozen=True)
class Calibration:
    """Replayed agents' `errors` after so many runs, in posterior standard deviations.

    `groups` has those of a suite's benchmarks, by their codes.
    """

    sizes: Array
    errors: Array  # (agents, sizes)
    groups: Mapping[int, Array] = field(default_factory=dict)

    def of_group(self, code: int) -> "Calibration":
        """Some benchmarks are less predictable than their index."""
        own = self.groups.get(code, self.errors)
        return Calibration(self.sizes, max(own, self.errors, key=np.linalg.norm))

    def multiplier(self, size: int, z: float) -> float:
        """The standard deviations that hold as many errors as `z` holds of a normal distribution.

        It is the larger of the errors' own quantile and that of Student's t at their scale. It is
        raised to an upper confidence bound, as in a tolerance interval, because every study of one
        history shares that history's luck.
        """
        nearest = np.argsort(np.abs(np.log(self.sizes / size)), kind="stable")[:3]
        errors, level, count = np.abs(self.errors[:, nearest]), float(ndtr(z)), len(self.errors)
        student = stdtrit(count, level) * math.sqrt(np.mean(errors**2))
        quantile = float(max(student, np.quantile(errors, 2 * level - 1)))
        return max(_LEAST_STRETCH * z, quantile * math.sqrt(count / chdtri(count, _ASSURANCE)))


def wary(prior: Prior, costs: Array | None = None) -> Prior:
    """The prior for this method, which has no random draws to correct it.

    Seen answers are likelier, and so is a departure on the items whose `costs` make them rare.
    """
    if costs is not None:
        costly = np.array_split(tails(costs), 2)[1]
        prior = prior.with_terms(_COSTLY_SD * costly[costly.mean(axis=1) <= 0.5].T)
    return replace(prior, seen=_SEEN)


def next_item(
    outlook: Outlook,
    weights: Array,
    costs: Array | None,
    rng: np.random.Generator,
    groups: Groups | None = None,
) -> int:
    """The most informative item for its cost. Some choices ignore the cost, or cheap items alone
    would speak for the costly ones. A refuted history cannot say which that is, so it is drawn."""
    if outlook.fit.forecast.refuted:
        return int(draw(outlook, weights, costs, rng).item)
    audit = (len(outlook.sample.item) + 1) % _AUDIT_EVERY == 0
    if len(unchecked := _unchecked_end(outlook, weights)):
        return int(rng.choice(unchecked) if costs is None else unchecked[costs[unchecked].argmin()])
    return int(choose(outlook, weights, None if audit else costs, rng, groups=groups)[0])


def _unchecked_end(outlook: Outlook, weights: Array) -> Indices:
    """The undrawn items among the surest failures or passes, if no run there has borne them out.

    They seem to teach nothing, so a study would stop before it saw that they had turned. One
    surprise could be a slip, and a few are enough for the predictor to follow. A run in flight is
    waited for, and an error shows nothing.
    """
    sample, counted = outlook.sample, np.flatnonzero(weights)
    ends = tails(outlook.fit.forecast.mean[counted], [_SUREST])
    for expected, end in enumerate(counted[each] for each in ends):
        runs = np.isin(sample.item, end)
        borne_out = runs & (sample.pending | (np.abs(sample.score - expected) <= 0.5))
        is_due = len(sample.item) >= _AUDIT_EVERY and not borne_out.any() and runs.sum() < _CHECKS
        if is_due and len(undrawn := np.setdiff1d(end, sample.item)):
            return undrawn
    return counted[:0]


def estimate(
    outlook: Outlook, weights: Array, z: float, calibration: Calibration
) -> Interval[float]:
    """A weighted sum and its interval. An error may hide any score, so it counts at each end."""
    sample, (least, most) = outlook.sample, outlook.bounds(weights)
    value, count = float(weights @ outlook.expected), int(outlook.scored[0].sum())
    if not count or not outlook.left[weights != 0].any():
        return Interval(value, least, most)
    centre, deviation = _posterior(outlook, weights)
    reach = calibration.multiplier(count, z) * deviation
    failed = sample.item[np.isnan(sample.score) & ~sample.pending]
    hidden = float(np.abs(weights[failed] / outlook.runs[failed]).sum())
    places = [*expit([centre - reach, centre + reach]), *_plain_places(outlook, weights, z)]
    low, high = least + (most - least - hidden) * np.array([min(places), max(places)])
    # No log odds reach a bound, though the last few runs may well all fail or all pass.
    half = float(np.abs(weights / outlook.runs)[outlook.left > 0].max()) / 2
    low, high = least if low < least + half else low, most if high > most - half else high
    return Interval(value, float(min(low, value)), float(max(min(high + hidden, most), value)))


def _plain_places(outlook: Outlook, weights: Array, z: float) -> list[float]:
    """Further places of the sum between its own bounds, from the scores seen alone.

    A refuted history still draws the posterior towards itself, and its replay says nothing. And a
    few cases of a rare outcome were found by seeking them, so the runs left may hold no more.
    """
    counts, sums = outlook.scored
    if not (count := float(counts[weights != 0].sum())):
        return []
    rises, places = float(np.where(weights > 0, sums, counts - sums)[weights != 0].sum()), []
    if outlook.fit.forecast.refuted:
        _, *places = rate(rises, count, float(ndtr(-z)))
    if max(min(rises, count - rises), 1) <= min(RARE * count, _FEW_CASES):
        places.append(float(rises > count / 2))
    return places


def _posterior(outlook: Outlook, weights: Array) -> tuple[float, float]:
    """The log odds of the sum's place between its bounds, and their standard deviation."""
    least, most = outlook.bounds(weights)
    mean = float(np.clip((weights @ outlook.expected - least) / (most - least), 1e-4, 1 - 1e-4))
    deviation = math.sqrt(outlook.variance(weights)) / (most - least)
    return float(logit(mean)), deviation / (mean * (1 - mean))


def complete_agents(runs: Array) -> Indices:
    return np.flatnonzero(np.count_nonzero(runs, axis=1) >= _COMPLETE * runs.shape[1])


def held_out(
    scores: Array, runs: Array, learn: Callable[[Array, Array], Prior]
) -> Iterator[tuple[int, Prior]]:
    """The latest agents with nearly full runs: each one's row, and a prior learned without it."""
    latest = complete_agents(runs)[-_REPLAYED:]
    for rows in np.array_split(latest, min(_FOLDS, len(latest))):
        prior = learn(np.delete(scores, rows, axis=0), np.delete(runs, rows, axis=0))
        yield from ((int(row), prior) for row in rows)


def calibrate(
    scores: Array,
    runs: Array,
    weights: Array,
    learn: Callable[[Array, Array, Indices], Prior],
    groups: Indices | None = None,
) -> Calibration | None:
    """Replay the agents that have nearly full runs. None if they, or the items, are too few.

    `learn(scores, runs, items)` gives the prior for those items alone. `groups` are the items'
    codes in a suite.
    """
    rng = np.random.default_rng(0)
    kept = np.sort(rng.permutation(np.flatnonzero(weights))[:_REPLAY_ITEMS])
    scores, runs, weights = scores[:, kept], runs[:, kept], weights[kept]
    if len(agents := complete_agents(runs)) < LEAST_AGENTS:
        return None
    fewest = np.count_nonzero(runs[agents], axis=1).min()
    if not (sizes := [size for size in _SIZES if size < 0.8 * fewest]):
        return None
    codes = np.zeros(len(kept), np.intp) if groups is None else groups[kept]
    errors, sums = [], np.vstack([weights, weights * members(codes)])
    for row, prior in held_out(scores, runs, lambda others, counts: learn(others, counts, kept)):
        ran = np.flatnonzero(runs[row])
        # A mean of several runs is less noisy than the single run that a study would see.
        means = scores[row, ran]
        truth = np.where(runs[row, ran] > 1, rng.random(len(ran)) < means, means)
        errors.append(list(_replay(wary(prior.take(ran)), truth, sums[:, ran], sizes, rng)))
    whole, *each = np.moveaxis(np.array(errors), -1, 0)
    named = codes[sums[1:].argmax(axis=1)].tolist()
    return Calibration(np.array(sizes, float), whole, dict(zip(named, each, strict=True)))


def _replay(
    prior: Prior, truth: Array, sums: Array, sizes: Sequence[int], rng: np.random.Generator
) -> Iterator[list[float]]:
    """One agent's error in each sum, at each size.

    The items between two sizes are chosen together, for the first sum.
    """

    def after(item: Indices) -> Outlook:
        sample = ItemSample.chosen(item, truth[item])
        return Outlook(np.ones(len(truth)), sample, fit(prior, item, truth[item]))

    outlook = after(np.empty(0, np.intp))
    for size in sizes:
        item = outlook.sample.item
        outlook = after(np.append(item, choose(outlook, sums[0], None, rng, size - len(item))))
        yield [_error(outlook, weights, truth) for weights in sums]


def _error(outlook: Outlook, weights: Array, truth: Array) -> float:
    if not (left := np.count_nonzero(outlook.left * weights)):
        return 0.0
    (least, most), (centre, deviation) = outlook.bounds(weights), _posterior(outlook, weights)
    place = (weights @ truth - least) / (most - least)
    return (float(logit((place * left + 0.5) / (left + 1))) - centre) / deviation
