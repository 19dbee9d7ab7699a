"""Which item to run next, to learn a weighted sum.

`costs` are the items' expected costs in any unit, or None where they are alike or do not matter.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from adaptive.stats.arrays import Array, Indices
from adaptive.stats.pool.sample import Outlook

# However sure its prediction and however high its cost, a run keeps these shares of an even chance,
# before the chances are scaled to sum to 1. Lower floors save more if the predictions are right,
# and widen the allowance for their being wrong.
_SURE_FLOOR, _COSTLY_FLOOR = 0.85, 0.6
# The same for a rare outcome. An item is favoured once its risk is this many times the mean, so at
# least half of the draws stay even, and they bound the rate where no case is expected.
_RARE_FLOOR = 1.1
_JITTER = 0.1  # items whose information is within this share of the best may be chosen
_LAG = 3  # a group that is this many draws behind its share has twice the chance, and no more


class Draw(NamedTuple):
    """An item drawn at random, and what the design-based estimate must keep of the draw.

    `weight` is that of the draw's step: the inverse of its variance, up to a constant. `reach` is
    the most that any run could have stood for: its item's weight that is left, over its chance.
    `within` is the same draw, given the group that it fell in.
    """

    item: int
    chances: Array  # (items,)
    weight: float
    reach: float
    within: "Draw | None" = None


class Strata(NamedTuple):
    """Groups that are estimated apart. One that is behind its share of the draws may be
    "favoured", as by Efron's (1971) biased coin, or be drawn from "first"."""

    codes: Indices  # (items,)
    behind: Literal["favoured", "first"] | None


def draw(
    outlook: Outlook,
    weights: Array,
    costs: Array | None,
    rng: np.random.Generator,
    strata: Strata | None = None,
) -> Draw:
    """Draw by Neyman's allocation, weight × standard deviation / √cost, above a floor.

    A rare outcome's cases are wanted too, so then the variance, which is the risk, replaces the
    standard deviation.
    """
    share = np.abs(weights) / outlook.runs
    mass, deviation = share * outlook.left, np.sqrt(outlook.mean * (1 - outlook.mean))

    def relative(values: Array, floor: float) -> Array:
        if strata:  # the floor holds within each group too, since each has an interval
            sums, masses = (np.bincount(strata.codes, each) for each in (mass * values, mass))
            values = np.maximum(values, floor * (sums / np.where(masses, masses, 1))[strata.codes])
        return np.maximum(values * mass.sum() / (mass @ values), floor)

    rate = risk = relative(deviation, _SURE_FLOOR)
    if outlook.is_rare(weights):
        rate = risk = relative(deviation**2, _RARE_FLOOR)
    if costs is not None:
        rate = risk * relative(costs**-0.5, _COSTLY_FLOOR)
    if strata and strata.behind:
        rate = rate * _favour(outlook, np.abs(weights) * rate, strata)[strata.codes]
    # A race of exponential clocks gives the same item again if the chances change a little.
    item = int(np.argmax(mass * rate / rng.exponential(size=len(rate))))

    def among(share: Array) -> Draw:
        some = np.flatnonzero(mass := share * outlook.left)
        reach, own = (mass @ rate) / rate[some], (mass * risk)[some] / risk.mean()
        spread = float(own @ reach)
        weight = 1 / max(spread - float(own @ share[some]), 1e-3 * spread)
        return Draw(item, mass * rate / (mass @ rate), weight, float(reach.max()))

    if strata is None:
        return among(share)
    own = share * (strata.codes == strata.codes[item])
    return among(own if strata.behind == "first" else share)._replace(
        within=among(own / (own @ outlook.runs))
    )


def _favour(outlook: Outlook, worth: Array, strata: Strata) -> Array:
    """A factor on each group's chances, if its share of the draws is that of the items' `worth`."""
    is_open = np.bincount(strata.codes, worth * outlook.left) > 0
    drawn = np.bincount(strata.codes, outlook.runs - outlook.left) * is_open
    due = np.bincount(strata.codes, worth) * is_open
    lag = np.where(is_open, due / due.sum() * (drawn.sum() + 1) - drawn, -np.inf)
    return 1.0 * (lag == lag.max()) if strata.behind == "first" else np.clip(1 + lag / _LAG, 1, 2)


class Groups(NamedTuple):
    """Further sums to learn: one for each group, over its own items."""

    codes: Indices  # (items,)
    weights: Array  # (items,)


def information(outlook: Outlook, weights: Array, groups: Indices | None = None) -> Array:
    """Cov(sum, y)² / Var(y): the variance of the sum that each item's next run would remove.

    It is 0 for an item with no run left. The outlook's `unfitted` runs count as if they went as
    predicted. With the items' `groups`, the sum is that over the item's own group.
    """
    (forecast, strength), drawn = outlook.fit, outlook.runs - outlook.left
    slopes, unsettled = forecast.slopes, outlook.unsettled
    variance = outlook.mean * (1 - outlook.mean)
    share = weights / outlook.runs
    if groups is None:
        shared = slopes @ unsettled((share * outlook.left) @ slopes)
    else:
        sums = csr_array((share * outlook.left, (groups, np.arange(len(groups))))) @ slopes
        shared = np.einsum("ik,ik->i", slopes, unsettled(sums)[groups])
    shared = shared / (1 + drawn)
    own = forecast.dispersion * variance * share * (1 + (outlook.left - 1) / (strength + drawn + 1))
    return np.where(outlook.left > 0, (shared + own) ** 2 / variance, 0.0)


def choose(
    outlook: Outlook,
    weights: Array,
    costs: Array | None,
    rng: np.random.Generator,
    size: int = 1,
    groups: Groups | None = None,
) -> Indices:
    """The `size` items with the most information for their cost, on the sum and the `groups`."""
    gain = information(outlook, weights)
    if groups:
        gain += information(outlook, groups.weights, groups.codes)
    gain /= 1 if costs is None else costs
    gain *= 1 + _JITTER * rng.random(len(gain))
    gain[(outlook.left == 0) | (weights == 0)] = -1
    best = np.argpartition(-gain, size - 1)[:size]
    return best[np.argsort(-gain[best])]
