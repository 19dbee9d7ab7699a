"""Chooses a benchmark's items, and estimates the score of a full run."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Literal

import numpy as np
from scipy.special import ndtri

from adaptive.core.errors import InputError
from adaptive.core.gate import Better
from adaptive.core.interval import Interval, reported, tail_probability
from adaptive.core.pool import Pool
from adaptive.core.result import Decision, Estimate, Findings
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.abilities import PoolMeasure
from adaptive.kinds.protocol import Choice, Request
from adaptive.kinds.score.findings import Estimator, report_findings
from adaptive.kinds.score.others import other_scores
from adaptive.kinds.score.summary import GroupScore
from adaptive.kinds.simulated import Guess, SimulatedSubject
from adaptive.pools.prior import prior_of
from adaptive.pools.settings import Judged, ScoreSettings
from adaptive.pools.state import RETRY, ScoreState, drawn, drawn_within
from adaptive.pools.subject import draw_subject
from adaptive.stats.arrays import Array, Indices, Mask
from adaptive.stats.betting import Steps
from adaptive.stats.pool import design_based, domain, model_based, sampler
from adaptive.stats.pool.sample import ItemSample, Outlook, SampleFit, fit
from adaptive.stats.refit import RefitSchedule

Focus = Literal["all", "index", "each"]

# The predictions are fitted again when the scored runs have grown by this factor. The estimate has
# a finer schedule than the choice of items.
_GROWTH, _FINE_GROWTH = 1.15, 1.04
_LEAST_TRIALS = 20  # before a stop on width: fewer say too little of their own variance
_NEAR = 1.3  # the width is followed run by run once a rough one is within this factor of the goal
_TIE = 1e-9  # a score this near to the bar has reached it


class ScoreMeasure(PoolMeasure):
    """A `Stop.above` is decided by betting, which needs random draws: it is always design-based."""

    decision_basis = "proved"
    weights: Array

    def __init__(
        self,
        settings: ScoreSettings,
        pool: Pool,
        cost_aware: bool,
        focus: Focus,
        parts: Mapping[str, float],
        better: Better,
        judge: Judged | None,
    ) -> None:
        self._settings, self._pool, self._cost_aware = settings, pool, cost_aware
        self._index = {item.id: number for number, item in enumerate(pool.items)}
        self._runs = np.array([item.max_uses or pool.max_uses for item in pool.items], float)
        self._prior = prior_of(settings.history, pool, tuple(parts.items()), settings.predictors)
        self.weights, self._costs = self._prior.weights, self._prior.costs()
        names, codes = self._prior.groups
        self.holds_each_group, self._served, self._groups = focus == "each", self.weights, None
        if len(names) > 1 and focus != "index":  # a group counts at least as if all were equal
            self._groups = sampler.Groups(codes, self._prior.within / len(names))
            self._served = np.maximum(self.weights, self._groups.weights)
        self._spent = np.zeros(len(names))
        self.full_run = float(self._runs[self.weights > 0].sum())
        self._calibration = self._prior.calibration if settings.interval == "model" else None
        model = self._prior.model
        self._model = model_based.wary(model, self._costs.relative) if self._calibration else model
        self._state = ScoreState(self._runs, self.weights, codes if len(names) > 1 else None)
        self._schedules = RefitSchedule(_GROWTH), RefitSchedule(_FINE_GROWTH)
        self._fit = [lru_cache(1)(self._fit_first) for _ in self._schedules]
        self._width_at = lru_cache(1)(self._first_width)
        self._gains = lru_cache(1)(lambda count: self._prior.gains(self._state.first_scored(count)))
        self._better, self._judge = better, judge
        self._outlooks: dict[bool, tuple[int, Outlook]] = {}

    def asked(self, trial: Trial) -> None:
        item = self._index[trial.item.id] if trial.item else None
        self._state.start(trial.id, item, trial.private)

    def told(self, trial: Trial, outcome: Outcome) -> None:
        left_out = outcome.flag == "unscored" and bool(outcome.ignorable)
        self._state.finish(trial.id, outcome.score, left_out=left_out, others=outcome.scores)
        for schedule in self._schedules:
            if schedule.due(count := len(self._state.scored)):
                schedule.record(count)
        if trial.item and outcome.cost is not None:
            item = self._index[trial.item.id]
            self._spent[self._prior.groups.codes[item]] += outcome.cost
            if outcome.score is not None:
                self._costs.update(item, outcome.cost)

    def _fit_first(self, count: int) -> SampleFit:
        first = self._state.first_scored(count)
        return fit(self._model, first.item, first.score)

    def _outlook(self, fine: bool = False) -> Outlook:
        count, state = self._schedules[fine].last, self._state
        if fine not in self._outlooks or self._outlooks[fine][0] != state.version:
            outlook = Outlook(
                self._runs, state.sample(), self._fit[fine](count), state.since(count)
            )
            self._outlooks[fine] = state.version, outlook
        return self._outlooks[fine][1]

    def _calibrated(self, stop: Stop) -> model_based.Calibration | None:
        """The calibration, if the model-based method is in use."""
        return self._calibration if stop.above is None else None

    def choose(self, request: Request) -> Choice | None:
        stop, state = request.stop, self._state
        for run in sorted(state.failed):
            if request.available is None or request.available[state.item(run)]:
                item = state.item(run)
                return Choice({}, item, self._costs.supported(item), private={RETRY: run})
        outlook = self._outlook()
        if not outlook.left[self.weights > 0].any():
            return None
        # Where trials alone are limited, a cheap item saves nothing.
        counted = stop.max_trials is not None and stop.max_cost is None and not self.has_goal(stop)
        costs = self._relative_costs() if self._cost_aware and not counted else None
        if self._calibrated(stop) and not request.random:
            item = model_based.next_item(outlook, self.weights, costs, request.rng, self._groups)
            if (self._costs.supported(item) or 0) > request.allowance:
                item = int(sampler.choose(outlook, self.weights, costs, request.rng)[0])
            return Choice({}, item, self._costs.supported(item))
        strata = self._strata(bets=request.random or stop.above is not None)
        draw = sampler.draw(outlook, self._served, costs, request.rng, strata)
        if strata and strata.behind == "first":
            record = drawn_within(draw)
        else:
            record = drawn(draw, design_based.terms(outlook, self.weights, draw))
        return Choice({}, draw.item, self._costs.supported(draw.item), private=record)

    def _strata(self, *, bets: bool) -> sampler.Strata | None:
        """A test by betting needs steady chances. Otherwise a group that was added catches up."""
        names, codes = self._prior.groups
        if len(names) == 1:
            return None
        return sampler.Strata(codes, None if bets else "first" if self._state.grown else "favoured")

    def _relative_costs(self) -> Array | None:
        """Groups differ in cost even with no history, and not alike for every subject."""
        learned = self._costs.learned() if len(self._prior.groups.names) > 1 else None
        return learned if learned is not None and learned.all() else self._costs.relative

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        if stop.above is not None and not 0 <= stop.above <= 1:
            raise InputError(
                f"stop.above is a score from 0 to 1, such as 0.7; it is {stop.above:g}"
            )
        if stop.width is not None and stop.width > 1:
            raise InputError(
                f"stop.width is in score, such as 0.06 for ±3 points; it is {stop.width:g}"
            )
        if self._decide(stop, forecast=bool(pending)) in ("above", "below"):
            return "decided"
        least = min(_LEAST_TRIALS, max(self.full_run - len(self._state.left_out), 1))
        if stop.width is None or len(self._state.scored) < least:
            return None
        if self._rough_width(stop) > _NEAR * stop.width:
            return None
        return "precision" if self._coming_width(stop) <= stop.width else None

    def _rough_width(self, stop: Stop) -> float:
        """The width at the last coarse fit, narrowed as a random subset's would be since then."""
        then, now = self._schedules[0].last, self._state.started
        narrowing = max(self.full_run / now - 1, 0) / max(self.full_run / then - 1, _TIE)
        return self._width_at(then, stop, self._state.strata is None) * math.sqrt(narrowing)

    def _first_width(self, count: int, stop: Stop, pooled: bool) -> float:
        """`pooled` is the rest of what it depends on, for the cache."""
        outlook = Outlook(self._runs, self._state.first_scored(count), self._fit[0](count))
        return self._widest(partial(self._plain_sum, stop, outlook))

    def _widest(self, estimate: Estimator) -> float:
        """The width of the score, or the greatest of the groups' if the goal is for each."""
        names, codes = self._prior.groups
        each = (self._prior.within * (codes == code) for code in range(len(names)))
        found = map(estimate, each if self.holds_each_group else [self.weights])
        return max(high - low for _, low, high in found)

    def _coming_width(self, stop: Stop) -> float:
        """The width to expect once the pending runs are told."""
        outlook = self._outlook(fine=True)
        told, out = ~outlook.sample.pending, self._state.is_left_out()
        if not told.all():
            outlook = replace(outlook, sample=ItemSample._make(c[told] for c in outlook.sample))
        estimate = partial(self._sum, stop, outlook, on_width=True, out=out[told])
        return self._widest(estimate) * math.sqrt(told.mean())

    def decision(self, stop: Stop) -> Decision | None:
        return self._decide(stop)

    def _decide(self, stop: Stop, forecast: bool = False) -> Decision | None:
        """Runs count in the order drawn, up to the first that is pending: slow ones fail more."""
        if stop.above is None:
            return None
        outlook = self._completed(self._outlook(), stop.above)
        sample, (least, most) = outlook.sample, outlook.bounds(self.weights)
        bar = stop.above
        if least >= bar - _TIE or most < bar - _TIE:
            return "above" if least >= bar - _TIE else "below"
        if forecast:
            expected = np.where(sample.pending, outlook.mean[sample.item], sample.score)
            sample = sample._replace(score=expected)
        elif sample.pending.any():
            sample = sample.first(int(sample.pending.argmax()))
        if self._steps(sample, 0.0).decision(bar, 1 - stop.confidence) == "above":
            return "above"
        below = self._steps(sample, 1.0).decision(bar, 1 - stop.confidence) == "below"
        return "below" if below else "undecided"

    def _steps(self, sample: ItemSample, missing: float) -> Steps:
        """The steps of the runs that were drawn at random, with this score for an error."""
        score = np.nan_to_num(sample.score, nan=missing)
        earned = score * self.weights[sample.item] / self._runs[sample.item]
        base, reach, least, most = self._state.bets()[: len(score)].T
        steps = np.cumsum(earned) - earned + np.array([base + reach * score, least, most])
        value, least, most = steps[:, ~np.isnan(base)]
        return Steps(value, least, most, self.full_run)

    def _completed(self, outlook: Outlook, mean: float | None = None) -> Outlook:
        """The outlook with neutral scores for the runs left out, were the score this `mean`."""
        if not self._state.left_out:
            return outlook
        out, groups = self._state.is_left_out(), self._prior.groups.codes
        return domain.Domain(outlook, out, self.weights, groups).completed(mean)

    def _sum(
        self,
        stop: Stop,
        outlook: Outlook,
        weights: Array,
        *,
        on_width: bool = False,
        out: Mask | None = None,
    ) -> Interval[float]:
        """A weighted mean. `out` marks the runs left out, if the outlook has only some runs."""
        plain = partial(self._plain_sum, stop, weights=weights, on_width=on_width)
        if not (out := self._state.is_left_out() if out is None else out).any():
            return plain(outlook)
        found = domain.Domain(outlook, out, weights, self._prior.groups.codes).estimate(plain)
        return domain.undrawn(found, outlook, out, weights) if self._calibrated(stop) else found

    def _plain_sum(
        self, stop: Stop, outlook: Outlook, weights: Array, *, on_width: bool = False
    ) -> Interval[float]:
        if calibration := self._calibrated(stop):
            if not np.ptp(codes := self._prior.groups.codes[weights != 0]):
                calibration = calibration.of_group(int(codes[0]))
            return model_based.estimate(outlook, weights, _z(stop), calibration)
        strata = self._state.strata
        drawn_for = self._served if strata is None else self._prior.within
        return design_based.estimate(
            outlook, weights, _z(stop), drawn_for, on_width=on_width, strata=strata
        )

    def _score(self, stop: Stop, weights: Array) -> Interval[float]:
        """An interval that is wider than the goal cannot have been picked for being narrow."""
        score = self._sum(stop, outlook := self._outlook(fine=True), weights)
        if stop.width is not None and score.high - score.low <= stop.width:
            score = self._sum(stop, outlook, weights, on_width=True)
        return self._as_a_full_run(outlook, weights, score) if self._state.failed else score

    def _as_a_full_run(
        self, outlook: Outlook, weights: Array, score: Interval[float]
    ) -> Interval[float]:
        """Once every run has been tried, the value leaves the errors out, as a harness's does."""
        own, sample = weights > 0, outlook.sample
        if outlook.left[own].any() or sample.pending.any() or not outlook.scored[0][own].any():
            return score
        scored = domain.Domain(outlook, np.isnan(sample.score), weights, self._prior.groups.codes)
        return Interval(scored.mean, score.low, score.high)

    def _overall(self, stop: Stop, groups: Mapping[str, Interval[float]]) -> Interval[float]:
        """An index is the mean of its groups' values, each of which keeps to its certain bounds."""
        value, low, high = self._score(stop, self.weights)
        if groups:
            parts = np.bincount(self._prior.groups.codes, self.weights)
            value = float(parts @ [each.value for each in groups.values()])
        return reported(Interval(value, low, high))

    def estimate(self, stop: Stop) -> Estimate:
        value, low, high = self._overall(stop, self.group_estimates(stop))
        known = value if self._state.scored else None
        return Estimate(value=known, low=low, high=high, width=high - low)

    def subject(self, guess: Guess, rng: np.random.Generator) -> SimulatedSubject:
        if (costs := self._costs.draw(rng)) is None:
            costs = self._prior.known_costs()
        return draw_subject(self._index, self._outlook(fine=True), self.weights, costs, guess, rng)

    def plain_estimates(self, item: Indices, score: Array, chosen: Mask) -> Array:
        """The mean of the groups' means, over the groups that have a run."""
        codes, weights = self._prior.groups.codes, chosen * (self.weights / self._runs)[item]
        members = codes[item, None] == np.arange(codes.max() + 1)
        masses, sums = weights @ members, weights * score @ members
        parts = np.bincount(codes, self.weights) * (masses > 0)
        means = sums / np.where(masses > 0, masses, 1)
        return np.asarray((parts * means).sum(axis=1) / parts.sum(axis=1), float)

    def run_weights(self) -> dict[str, float]:
        outlook, items = self._outlook(), self._pool.items
        if not outlook.sample.weight.any() and outlook.left[self.weights > 0].any():
            return {}  # a model chose the runs
        each = design_based.run_weights(outlook, self.weights, self._state.strata)
        sums, counts = np.bincount(outlook.sample.item, each), np.bincount(outlook.sample.item)
        return {items[n].id: float(sums[n] / counts[n]) for n in np.flatnonzero(counts)}

    def group_estimates(self, stop: Stop) -> dict[str, Interval[float]]:
        names, codes = self._prior.groups
        return {
            name: reported(self._score(stop, self._prior.within * (codes == code)))
            for code, name in enumerate(names if any(names) else ())
        }

    def _group_scores(
        self, groups: Mapping[str, Interval[float]], outlook: Outlook
    ) -> Iterator[GroupScore]:
        costs = self._costs.learned()
        for code, (name, score) in enumerate(groups.items()):
            members = self._prior.groups.codes == code
            runs = self._runs * members * (self.weights > 0)
            left = outlook.left * (runs > 0)
            yield GroupScore(
                **vars(score),
                name=name,
                weight=self.weights @ members,
                items=members.sum(),
                trials=outlook.scored[0] @ members,
                full_trials=runs.sum(),
                cost=self._spent[code],
                full_cost=None if costs is None else self._spent[code] + costs @ left,
            )

    def findings(self, stop: Stop) -> Findings:
        groups = self.group_estimates(stop)
        by_model, score = self._calibrated(stop) is not None, self._overall(stop, groups)
        outlook = self._outlook(fine=True)
        others = other_scores(
            self._prior,
            outlook,
            self._state.others(),
            lambda rescored, out, weights: self._sum(stop, rescored, weights, out=out),
        )
        return report_findings(
            self._settings,
            self._pool,
            self._prior,
            self._completed(outlook),
            lambda weights: self._sum(stop, outlook, weights),
            groups=tuple(self._group_scores(groups, outlook)),
            others=() if by_model else tuple(others),
            judge=self._judge,
            of_sum=partial(self._plain_sum, stop, outlook),
            score=score,
            z=_z(stop),
            by_model=by_model,
            decision=self._decide(stop),
            surplus=self._state.surplus,
            full_cost=self._costs.full_run(self._runs),
            gains=self._gains(self._schedules[0].last),
            better=self._better,
            scored=self._state.first_scored(len(self._state.scored)),
        )


def _z(stop: Stop) -> float:
    return -float(ndtri(tail_probability(stop.confidence)))
