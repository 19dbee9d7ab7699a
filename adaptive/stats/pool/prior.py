"""What is expected of a new agent on each item, before it has run any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from adaptive.stats.arrays import Array, Indices, Mask
from adaptive.stats.pool.factors import item_factors
from adaptive.stats.pool.features import Features
from adaptive.stats.pool.rare import earlier_risks, rare_outcome

# Prior standard deviations in log odds: of a shift on all items, on a benchmark and on a family.
_SHIFT_SD, _BENCHMARK_SD, _FAMILY_SD = 0.15, 0.6, 0.25
# The same without a history, and for the slope on a standardised covariate. Each earlier agent
# that ran an item lowers the first.
_BLANK_SD, _BLANK_FAMILY_SD = 1.6, 0.4
_LOOSE_SD = 3.0  # of a shift on one group, for an agent whose groups depart
_TREND_SD = 0.35  # of a factor on a trend, without a history
_RISK_SD = 0.3  # of a factor on the log odds by which a rare outcome is likelier on some items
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
    The `features` may add terms, and a rare outcome may gather in some of the `families`.
    """

    trend: Array  # (items,)
    offset: Array  # (items,)
    loadings: Array  # (items, terms)
    blank: Array  # (items, terms)
    agents: Patterns
    groups: Patterns
    seen: float = 0.05  # the probability that the agent has seen some of the answers
    slip: float = 0.002  # the share of the runs that go against the surest prediction
    features: Features | None = None
    families: Indices | None = None

    @cached_property
    def loose(self) -> Array:
        """The loadings, and a wide term for each of the groups."""
        turned = self.groups.scores == 1
        return np.column_stack([self.loadings, _LOOSE_SD * turned[turned.any(axis=1)].T])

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
        features = self.features and self.features.take(items)
        families = None if self.families is None else self.families[items]
        odds = trend, offset, loadings, blank
        return Prior(*odds, agents, groups, self.seen, self.slip, features, families)


def learn(
    scores: Array,
    runs: Array,
    families: Indices | None = None,
    covariates: Sequence[Array] = (),
    trend: Array | None = None,
    benchmarks: Indices | None = None,
) -> Prior:
    """Fit (agents, items) mean `scores`, each of so many `runs`. The latest agent comes last.

    A gap is NaN with 0 runs, and there may be no agents. `families` and `benchmarks` are codes from
    0. `covariates` are numbers such as log cost or log length. Each of these gets a term. Each
    family, each benchmark, and each end of a covariate or of the predicted ease may also depart.
    A `trend` is a covariate whose effect is roughly known: the log odds that it adds, centred.
    """
    count, items = scores.shape
    alike = np.zeros(items, np.intp)
    family, benchmark = (members(alike if c is None else c) for c in (families, benchmarks))
    varied = [values for values in covariates if np.ptp(values) > 1e-9]
    slopes = np.reshape([(x - x.mean()) / x.std() for x in varied], (-1, items))
    if trend is None:
        trend = np.zeros(items)
    else:
        slopes, varied = np.vstack([slopes, _TREND_SD / _BLANK_SD * trend]), [*varied, trend]
    groupings = [family, benchmark, *map(tails, varied)]
    shifts = np.vstack([np.ones(items), benchmark, slopes])
    blank = np.vstack([_BLANK_SD * shifts, _BLANK_FAMILY_SD * family]).T
    agents = Patterns(scores, np.full(count, _FOLLOWS / max(count, 1)))
    if not count:
        return Prior(trend, np.zeros(items), blank, blank, agents, departures(groupings, items))

    offset, shared = item_factors(scores, runs, trend)
    novelty = _BLANK_SD / (1 + np.count_nonzero(runs, axis=0))
    known = np.repeat([_SHIFT_SD, _BENCHMARK_SD, 0], [1, len(benchmark), len(slopes)])
    loadings = np.vstack([np.hypot(known[:, None], novelty) * shifts, _FAMILY_SD * family]).T
    groups = departures([*groupings, tails(trend + offset)], items)
    prior = Prior(trend, offset, loadings, blank, agents, groups)
    return prior.with_terms(shared, np.zeros_like(shared))


def learn_rare(
    scores: Array,
    runs: Array,
    families: Indices,
    covariates: Sequence[Array] = (),
    benchmarks: Indices | None = None,
) -> Prior | None:
    """As `learn`, if passes or failures are rare in the history. Else None.

    Then an item has too few cases for factors of its own, and its family says more of it.
    """
    scores_run = np.nan_to_num(scores) * runs
    if not runs.any() or (outcome := rare_outcome(scores_run.sum() / runs.sum())) is None:
        return None
    risks = earlier_risks(scores_run if outcome else runs - scores_run, runs, families)
    sign, prior = (
        2 * outcome - 1,
        learn(scores[:0], runs[:0], families, covariates, None, benchmarks),
    )
    level, odds = sign * logit(risks.mean()), sign * logit(risks)
    return replace(
        prior,
        trend=np.full(len(odds), level),
        offset=odds - level,
        loadings=np.column_stack([prior.blank, _RISK_SD * (odds - level)]),
        agents=Patterns(scores, np.full(len(scores), _FOLLOWS / len(scores))),
        slip=0.0,
    )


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


def members(codes: Indices) -> Mask:
    """(groups, items), for the largest groups. One group of all the items is none."""
    sizes = np.bincount(codes)
    count = min(_MAX_FAMILIES, np.count_nonzero(sizes)) if np.ptp(codes) else 0
    kin: Mask = np.argsort(-sizes, kind="stable")[:count, None] == codes
    return kin
