"""Estimates the horizon of a full run of a suite, and says when it is known well enough."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import methodcaller
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, ndtri

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.pool import Pool
from adaptive.core.result import Decision, Estimate, Findings, Prediction
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.abilities import PoolMeasure
from adaptive.kinds.horizon import acquisition as acquisition
from adaptive.kinds.horizon import findings
from adaptive.kinds.horizon.model.forecast import Fits
from adaptive.kinds.horizon.model.interval import clipped_median, widened
from adaptive.kinds.horizon.model.logistic import Floats
from adaptive.kinds.horizon.model.turns import Turn, worst_turns
from adaptive.kinds.horizon.settings import SuiteSettings
from adaptive.kinds.horizon.state import SuiteState
from adaptive.kinds.horizon.subject import draw_agent, subset_horizons
from adaptive.kinds.protocol import Choice, Request
from adaptive.kinds.simulated import Guess, SimulatedSubject
from adaptive.stats.arrays import Array, Indices, Mask

if TYPE_CHECKING:
    from adaptive.kinds.design import Design

_DRAWS, _TURNED_DRAWS = 1500, 300
# `Stop.above` is tested after every run, so each test may err this many times less often.
_LOOKS = 5
# The same for a stop on width, which comes soonest when the runs so far have been too tidy.
_WIDTH_LOOKS = 2
# And for any other stop. The draws have the right deviation, but errors have heavier tails.
_HEAVY_TAILS = 1.5
_TIE = 1e-6  # a horizon short of the bar by this share has reached it, as far as a fit can tell
# The draws are skipped while this multiple of the first-order interval would not meet the stop.
_OPTIMISM = 1.0


def _confidence(stop: Stop) -> float:
    """The level at which the draws are cut, for the interval to cover as stated at this stop."""
    return 1 - (1 - stop.confidence) / (_WIDTH_LOOKS if stop.width else _HEAVY_TAILS)


class SuiteMeasure(PoolMeasure):
    """The interval is that of METR's fit over simulated completions of the run."""

    def __init__(self, target: SuiteSettings, design: "Design", pool: Pool) -> None:
        self.state = SuiteState(target, design, pool)
        self.full_run = float(self.state.planned.sum())
        self._design = design
        self._fits, self._turned = lru_cache(1)(self._draw), lru_cache(1)(self._draw_turned)

    def asked(self, trial: Trial) -> None:
        if trial.item:
            self.state.pending[trial.id] = self.state.index[trial.item.id]

    def told(self, trial: Trial, outcome: Outcome) -> None:
        if trial.item:
            self.state.record(trial.id, outcome)
        else:
            self.state.unassigned += 1

    def choose(self, request: Request) -> Choice:
        random, cost_aware = self._design.strategy == "random", self._design.cost_aware
        return acquisition.choose(self.state, request, random=random, cost_aware=cost_aware)

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        if stop.above is not None and stop.above <= 0:
            raise InputError(f"above is a length of time above 0, not {stop.above:g}")
        if (stop.width is None and stop.above is None) or not self._could_stop(stop):
            return None
        if self.decision(stop) in ("above", "below"):
            return "decided"
        if stop.width is None:
            return None
        awaited = list(self.state.pending.values()) if pending else []
        low, _, high = self.interval(_confidence(stop), awaited=awaited)
        if low == high and math.isinf(low):
            return "out_of_range"
        shrinkage = acquisition.look_ahead(self.state, stop).shrinkage if pending else 1.0
        return "precision" if (high - low) * shrinkage <= stop.width else None

    def _could_stop(self, stop: Stop) -> bool:
        """A quick test that spares most steps the draws."""
        if not self.state.runs:
            return False
        horizon, deviation, shrinkage = acquisition.look_ahead(self.state, stop)
        half, x = _OPTIMISM * ndtri((1 + _confidence(stop)) / 2) * deviation, self.state.layout.x
        return (
            deviation == 0
            or not x.min() - np.ptp(x) < horizon < x.max() + np.ptp(x)
            or (stop.width is not None and 2 * half * shrinkage <= stop.width)
            or (stop.above is not None and abs(horizon - math.log2(stop.above)) >= half)
        )

    def _draw(self, count: int) -> Fits:
        return self.state.forecast(count).draw(np.random.default_rng(self._design.seed), _DRAWS)

    def _draw_turned(self, count: int) -> list[tuple[Turn, Fits]]:
        forecast, rng = self.state.forecast(count), np.random.default_rng(self._design.seed)
        turns = worst_turns(self.state.groups, forecast.outlook, forecast.influence)
        return [(turn, forecast.draw(rng, _TURNED_DRAWS, turn)) for turn in turns]

    def interval(
        self, confidence: float, level: float | None = None, awaited: Sequence[int] = ()
    ) -> tuple[float, float, float]:
        """The lower bound, the estimate and the upper bound of the horizon, in log2 minutes."""
        forecast, at = self.state.forecast(), methodcaller("at", level or self.state.level)
        low, middle, high = self._bounds(at, confidence, forecast.largest_influence, awaited)
        middle = clipped_median(middle, at(self._fits(len(self.state.runs))), forecast.full.x)
        return min(low, middle), middle, max(high, middle)

    def _bounds(
        self,
        quantity: Callable[[Fits], Floats],
        confidence: float,
        influence: float,
        awaited: Sequence[int] = (),
    ) -> tuple[float, float, float]:
        """The bounds and the median of a quantity on which one run has at most this `influence`.

        A turn is left out if one of the `awaited` tasks is expected to contradict it.
        """
        count = len(self.state.runs)
        low, middle, high = widened(quantity(self._fits(count)), confidence, influence)
        for turn, fits in self._turned(count):
            if turn.tasks[list(awaited)].any():
                continue
            # A turn errs on one side only, which gets the whole tail.
            ends = np.quantile(quantity(fits), [1 - confidence, confidence], method="nearest")
            low, high = min(low, float(ends[0])), max(high, float(ends[1]))
        return low, middle, high

    def luck(self) -> float:
        """The variance of the log2 horizon between repeated full runs of this agent."""
        outlook = (forecast := self.state.forecast()).outlook
        variance = outlook.fit.forecast.dispersion * outlook.mean * (1 - outlook.mean)
        return float(forecast.influence**2 @ (variance / outlook.runs))

    def decision(self, stop: Stop) -> Decision | None:
        if stop.above is None:
            return None
        interval = self.interval(1 - (1 - stop.confidence) / _LOOKS)
        found = findings.in_minutes(self.state, interval, stop.confidence)
        bar = stop.above * (1 - _TIE)
        return "above" if found.low > bar else "below" if found.high < bar else "undecided"

    def estimate(self, stop: Stop) -> Estimate:
        if not any(run.score >= 0 for run in self.state.runs):
            return Estimate(value=None, low=0.0, high=math.inf, width=math.inf)
        return findings.in_minutes(self.state, self.interval(_confidence(stop)), stop.confidence)

    def findings(self, stop: Stop) -> Findings:
        fits = self._fits(len(self.state.runs))
        found = findings.describe(self.state, fits, self.estimate(stop), stop, self._design.seed)
        return found.model_copy(update={"decision": self.decision(stop)})

    def subject(self, guess: Guess, rng: np.random.Generator) -> SimulatedSubject:
        return draw_agent(self.state, guess, rng)

    def plain_estimates(self, item: Indices, score: Array, chosen: Mask) -> Array:
        return subset_horizons(self.state, item, score, chosen)

    def predict(self, context: Context, confidence: float) -> Prediction:
        """The curve that METR's fit of a full run would give, at this length."""
        forecast, axis = self.state.forecast(), self.state.axis
        x, lengths = axis.position(context[axis.name]), self.state.layout.x
        odds = self._bounds(
            lambda fits: fits.intercept + fits.slope * x,
            1 - (1 - confidence) / _HEAVY_TAILS,
            forecast.largest_influence * abs(float(forecast.curve.slope)),
        )
        low, middle, high = expit(odds).tolist()
        inside = lengths.min() <= x <= lengths.max()
        return Prediction(value=middle, low=low, high=high, extrapolated=not inside)
