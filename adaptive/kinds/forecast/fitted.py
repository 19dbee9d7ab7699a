"""A law fitted to the trials so far: its predictions, and its back-test."""

from functools import cached_property

import numpy as np
from scipy.special import ndtri

from adaptive.core.interval import Interval, reported, tail_probability
from adaptive.kinds.forecast.model.backtest import edge_start, held_out, shift_p_value
from adaptive.kinds.forecast.model.discrepancy import Extrapolation
from adaptive.kinds.forecast.model.law import ContextCounts, Law, Regression
from adaptive.kinds.forecast.summary import BackTest
from adaptive.kinds.forecast.terms import Terms
from adaptive.stats.arrays import Array
from adaptive.stats.rates import rate
from adaptive.stats.surface.sample import Sample

# The share of forecasts that are withdrawn although their law is true. It does not fall with a
# higher confidence, which would make the most cautious study the least likely to notice a bend.
BACK_TEST_SIZE = 0.05
# Intervals are widened by this, because a study stops when its interval happens to be narrow.
# benchmarks.audit checks the coverage.
_WIDENING = 1.05
# A pass says nothing if the interval for the observed less the predicted rate is wider than this,
# which is half of all rates. It is a convention, and was not calibrated.
_VAGUE = 0.5


def critical_value(confidence: float) -> float:
    return -_WIDENING * float(ndtri(tail_probability(confidence)))


class FittedLaw:
    """It holds the sample as it is now. Trials in one context are pooled into one row."""

    def __init__(self, law: Law, terms: Terms, sample: Sample) -> None:
        self._terms, self._space = terms, sample.space
        values = np.reshape(sample.values, (-1, len(sample.space.axes)))
        self._values, self._rows = np.unique(values, axis=0, return_inverse=True)
        self._points = sample.space.encode(self._values)
        shares = sample.shares(len(sample))
        totals = (
            np.bincount(self._rows, w).astype(float) for w in (shares, shares * sample.scores)
        )
        self.regression = Regression(law, ContextCounts(terms(self._points), *totals))
        self._predictions: dict[tuple[bytes, float], Interval[float]] = {}
        self._extrapolations: dict[tuple[bytes, float], Extrapolation] = {}
        self._back_tests: dict[float, BackTest | None] = {}

    def of_trials(self) -> Array:
        """The fitted probability of each trial."""
        fit = self.regression
        return fit.law.parts(fit.counts.columns @ fit.weights)[0][self._rows].clip(max=1 - 1e-9)

    @cached_property
    def edge_start(self) -> float:
        progress = self._terms.progress(self._points)
        return edge_start(self.regression, progress) if len(progress) else 0.0

    @cached_property
    def edge(self) -> np.typing.NDArray[np.bool_]:
        return self._terms.progress(self._points) >= self.edge_start

    def forecast(self, confidence: float) -> Interval[float]:
        """The law's own interval at the goal, which allows for sampling error alone."""
        return self._predict(self._terms.row, confidence)

    def _predict(self, row: Array, confidence: float) -> Interval[float]:
        if (key := (row.tobytes(), confidence)) not in self._predictions:
            self._predictions[key] = self.regression.predict(row, critical_value(confidence))
        return self._predictions[key]

    def extrapolation(self, point: Array, confidence: float) -> Extrapolation:
        if (key := (point.tobytes(), confidence)) not in self._extrapolations:
            fit, z = self.regression, critical_value(confidence)
            edge, distance = self._nearest_tested(point)
            there, here = self._terms(np.array([point, edge]))
            law, rise = self._predict(there, confidence), there - here
            # Trials that clearly go against the declared direction overrule it.
            rises = rise @ fit.weights > z * np.sqrt(rise @ fit.covariance @ rise)
            harder = self._harder(point - edge) and not rises
            at_edge = self._predict(here, confidence) if distance else law
            floor = float(fit.law.floor)
            self._extrapolations[key] = Extrapolation(law, at_edge, distance, harder, floor)
        return self._extrapolations[key]

    def _nearest_tested(self, point: Array) -> tuple[Array, float]:
        """Where the trials end on the way to a point, and how many tested ranges remain."""
        if not len(self._points):
            return point, 0.0
        numeric = np.array([axis.numeric for axis in self._space.axes])
        low, high = self._points.min(axis=0), self._points.max(axis=0)
        centre, span = (low + high) / 2, np.where(high > low, high - low, 1.0)
        inside = np.where(numeric, point.clip(low, high), point)
        # A forbidden region may cut off a corner of the box that holds the trials.
        heading = numeric * (inside - centre) / span
        reached = ((self._points - centre) / span @ heading).max()
        short = max(1 - reached / (heading @ heading), 0) if heading.any() else 0.0
        edge = inside - round(short, 9) * heading * span
        return edge, float(np.linalg.norm((point - edge) / span))

    def _harder(self, step: Array) -> bool:
        """Whether each axis that moves is a demand, and moves the way that success falls."""
        return all(
            axis.role == "demand" and (move > 0) == (axis.direction == "falling")
            for axis, move in zip(self._space.axes, step, strict=True)
            if move
        )

    def back_test(self, confidence: float) -> BackTest | None:
        if confidence not in self._back_tests:
            self._back_tests[confidence] = self._back_test(confidence)
        return self._back_tests[confidence]

    @cached_property
    def _p_value(self) -> float | None:
        return shift_p_value(self.regression, self.edge) if self.edge.any() else None

    @property
    def withdrawn(self) -> bool:
        return self._p_value is not None and self._p_value < BACK_TEST_SIZE

    def _back_test(self, confidence: float) -> BackTest | None:
        edge, (_, trials, successes) = self.edge, self.regression.counts
        if self._p_value is None:
            return None
        predicted = held_out(self.regression, edge, critical_value(confidence))
        count, held = float(trials[edge].sum()), self._values[edge]
        hits = min(float(successes[edge].sum()), count)
        observed = rate(hits, count, tail_probability(confidence))
        width = np.hypot(predicted.high - predicted.low, observed.high - observed.low)
        passed = not self.withdrawn
        return BackTest(
            passed=passed,
            conclusive=not passed or bool(width <= _VAGUE),
            p_value=self._p_value,
            trials=int(edge[self._rows].sum()),
            edge={
                axis.name: (column.min(), column.max())
                for axis, column in zip(self._space.axes, held.T, strict=True)
                if axis.numeric
            },
            predicted=reported(predicted),
            observed=reported(observed),
        )
