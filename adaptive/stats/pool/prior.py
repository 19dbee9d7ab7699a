"""What is expected of a new agent on each item, before it has run any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from adaptive.stats.arrays import Array, Indices, Mask
from adaptive.stats.pool.factors import item_factors

# Prior standard deviations in log odds, with a history and without one: of a shift on all items,
# and on one family.
_SHIFT_SD, _BLANK_SHIFT_SD = 0.15, 1.8
_FAMILY_SD, _BLANK_FAMILY_SD = 0.25, 0.4
# Of a shift, and of the slope on a standardised covariate, on items that no earlier agent ran.
# Each agent that ran an item lowers it.
_NOVELTY_SD = 1.5
_TREND_SD = 0.35  # of a factor on a trend, on such items
_MAX_FAMILIES = 16  # the largest get a term each, which bounds the time of a fit
_TAILS = (0.05, 0.1, 0.2)  # the shares of the items, at each end of a covariate, that form groups
# The prior probabilities that a new agent follows one earlier agent, and that a group departs.
_FOLLOWS, _DEPARTS = 0.3, 0.3


class Patterns(NamedTuple):
    """Scores that a new agent may follow in place of the model's. It follows one row at most."""

    scores: Array  # (patterns, items), NaN where a pattern says nothing
    prior: Array  # (patterns,): the probability of each


@dataclass(frozen=True)
class Prior:
    """A new agent's log odds are `trend + offset + loadings @ u`, for a standard normal u.

    If the history does not apply, they are `trend + blank @ u`. Beyond that, the agent may follow
    one of the earlier `agents`, and one of the `groups` of items may turn to passes or failures.
    """

    trend: Array  # (items,)
    offset: Array  # (items,)
    loadings: Array  # (items, terms)
    blank: Array  # (items, terms)
    agents: Patterns
    groups: Patterns

    def with_terms(self, terms: Array, blank: Array | None = None) -> "Prior":
        """Add (items, k) columns, each scaled by its coefficient's prior standard deviation.

        `blank` replaces them where the history does not apply.
        """
        return replace(
            self,
            loadings=np.column_stack([self.loadings, terms]),
            blank=np.column_stack([self.blank, terms if blank is None else blank]),
        )

    def take(self, items: Indices) -> "Prior":
        agents, groups = (Patterns(p.scores[:, items], p.prior) for p in (self.agents, self.groups))
        rows = (each[items] for each in (self.trend, self.offset, self.loadings, self.blank))
        trend, offset, loadings, blank = rows
        return Prior(trend, offset, loadings, blank, agents, groups)


def learn(
    scores: Array,
    runs: Array,
    families: Indices | None = None,
    covariates: Sequence[Array] = (),
    trend: Array | None = None,
) -> Prior:
    """Fit (agents, items) mean `scores`, each of so many `runs`. The latest agent comes last.

    A gap is NaN with 0 runs, and there may be no agents. `families` are codes from 0. `covariates`
    are numbers such as log cost or log length. Each family and covariate gets a term. Each family,
    and each end of a covariate or of the predicted ease, is a group that may depart. A `trend` is
    a covariate whose effect is roughly known: the log odds that it adds, with a mean of 0.
    """
    count, items = scores.shape
    kin = members(np.zeros(items, np.intp) if families is None else families)
    varied = [values for values in covariates if np.ptp(values) > 1e-9]
    slopes = np.reshape([(x - x.mean()) / x.std() for x in varied], (-1, items)).T
    if trend is None:
        trend = np.zeros(items)
    else:
        slopes, varied = (
            np.column_stack([slopes, _TREND_SD / _NOVELTY_SD * trend]),
            [*varied, trend],
        )
    blank = np.column_stack(
        [np.full(items, _BLANK_SHIFT_SD), _BLANK_FAMILY_SD * kin.T, _NOVELTY_SD * slopes]
    )
    agents = Patterns(scores, np.full(count, _FOLLOWS / max(count, 1)))
    if not count:
        groups = departures([kin, *map(tails, varied)], items)
        return Prior(trend, np.zeros(items), blank, blank, agents, groups)

    offset, shared = item_factors(scores, runs, trend)
    novelty = _NOVELTY_SD / (1 + np.count_nonzero(runs, axis=0))
    loadings = np.column_stack(
        [np.hypot(_SHIFT_SD, novelty), _FAMILY_SD * kin.T, novelty[:, None] * slopes]
    )
    groups = departures([kin, *map(tails, [trend + offset, *varied])], items)
    prior = Prior(trend, offset, loadings, blank, agents, groups)
    return prior.with_terms(shared, np.zeros_like(shared))


def tails(values: Array, shares: Sequence[float] = _TAILS) -> Mask:
    """(groups, items): nested groups at the low end of `values`, and at the high end."""
    signed = [sign * values for sign in (1, -1)]
    return np.array([x <= np.quantile(x, share) for x in signed for share in shares])


def departures(groupings: Sequence[Mask], items: int, probability: float = _DEPARTS) -> Patterns:
    """Each group turned to failures, and to passes. The groupings share `probability` equally."""
    groupings = [groups for groups in groupings if len(groups)]
    rows = [np.where(groups, score, np.nan) for groups in groupings for score in (0.0, 1.0)]
    prior = [np.full(len(each), probability / len(rows) / len(each)) for each in rows]
    return Patterns(np.vstack([np.empty((0, items)), *rows]), np.concatenate([[], *prior]))


def members(families: Indices) -> Mask:
    """(families, items), for the largest families. One family of all the items is no group."""
    sizes = np.bincount(families)
    largest = np.argsort(-sizes, kind="stable")[: _MAX_FAMILIES if len(sizes) > 1 else 0]
    kin: Mask = largest[:, None] == families
    return kin
