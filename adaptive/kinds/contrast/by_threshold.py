"""Compares two thresholds, with each pair placed where an arm's threshold is least known."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from adaptive.arms.levels import Arms, along
from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.interval import Interval
from adaptive.core.result import Prediction
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.curves.threshold.measure import ThresholdMeasure
from adaptive.curves.thresholds import UNKNOWN, difference, matching, posterior
from adaptive.kinds.contrast.paired import Paired
from adaptive.kinds.contrast.settings import ContrastSettings
from adaptive.kinds.contrast.summary import Arm, Found
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.kinds.simulated import SO_FAR, Guess, SimulatedSubject
from adaptive.stats.refit import RefitSchedule

# The correlation of matched items is estimated again at each such growth in trials.
_REFIT_GROWTH, _FIRST_REFIT = 1.15, 16
# With no margin or width, an arm this close to the range's end, as a share of it, is at the end.
_EDGE = 0.02
_CURVE_POINTS = 33


def threshold_arm(name: str, trials: int, measure: Measure, axis: Axis, confidence: float) -> Arm:
    value, low, high = measure.estimate(Stop(confidence=confidence))
    curve = []
    if trials and isinstance(measure, ThresholdMeasure):
        start, end = map(axis.position, axis.bounds)
        for position in np.linspace(start, end, _CURVE_POINTS).tolist():
            at = measure.predict({axis.name: axis.value(position)}, confidence)
            curve.append((axis.value(position), at.p, at.low, at.high))
    return Arm(name=name, trials=trials, value=value, low=low, high=high, curve=tuple(curve))


class ByThreshold(Paired):
    def __init__(self, design: Design, target: ContrastSettings, arms: Arms) -> None:
        super().__init__(design, target, arms)
        if arms.line is None or len(arms.others) > 1:
            raise InputError(
                "comparing thresholds needs one numeric demand axis and no other: "
                'set quantity to "curve" or "rate"'
            )
        self._axis = arms.line
        self._measures = [along(design, arms.line) for _ in range(2)]
        self._units: list[dict[Hashable, tuple[float, float]]] = [{}, {}]
        self._correlation = 0.0
        self._schedule = RefitSchedule(_REFIT_GROWTH, first=_FIRST_REFIT)

    def started(self, trial: Trial) -> None:
        self._measures[self.arms.of(trial)].asked(trial)

    def read(self, trial: Trial, outcome: Outcome) -> None:
        arm = self.arms.of(trial)
        self._measures[arm].told(trial, outcome)
        if outcome.score is not None:
            position = self._axis.position(trial.context[self._axis.name])
            self._units[arm][self.key(trial)] = position, outcome.score
        if self._schedule.due(sum(self.scored)):
            self._schedule.record(sum(self.scored))
            self._correlation = matching(self._measures, self._units)

    def next_pair(self, request: Request, fresh: NDArray[np.bool_] | None) -> Choice | None:
        # An arm that lies beyond the range can teach nothing more about the difference.
        uncertainty = [
            m.posterior.focus.spread**2 * (1 if m.finished(Stop(), 0) is None else 1e-6)
            for m in self._measures
        ]
        arm = int(request.rng.random() * sum(uncertainty) > uncertainty[0])
        pending = [trial for trial in self.unread if self.arms.of(trial) == arm]
        own = replace(request, stop=Stop(), pending=pending, available=fresh)
        return self._measures[arm].choose(own)

    def span(self, confidence: float) -> Interval[float | None]:
        if not all(self.scored):
            return UNKNOWN
        first, second = (posterior(measure, self._axis) for measure in self._measures)
        return difference(
            first, second, self._axis, confidence, correlation=self._correlation, sequential=True
        )

    def out_of_range(self, stop: Stop) -> bool:
        width = stop.width or self.target.margin or _EDGE * self._measures[0].line.span
        own = Stop(width=width / 2, confidence=stop.confidence)
        reasons = [measure.finished(own, 0) for measure in self._measures]
        return all(reasons) and "out_of_range" in reasons

    def found(self, confidence: float) -> Found:
        sides = zip(self.arms.names, self.scored, self._measures, strict=True)
        pairs = len(self._units[0].keys() & self._units[1].keys())
        arms = [threshold_arm(*side, self._axis, confidence) for side in sides]
        return Found(self.span(confidence), pairs, arms)

    def subject(self, guess: Guess, rng: np.random.Generator) -> SimulatedSubject | None:
        first, second = (measure.subject(guess, rng) for measure in self._measures)
        if not (first and second):
            return None
        return SimulatedSubject(
            lambda trial: (first, second)[self.arms.of(trial)].score(trial), like=SO_FAR
        )

    def predict(self, context: Context, confidence: float) -> Prediction:
        arm = self.arms.levels.index(context[self.arms.name])
        return self._measures[arm].predict(context, confidence)
