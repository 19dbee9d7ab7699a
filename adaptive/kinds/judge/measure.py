"""A judge's error rates, measured on a pool of replies whose truth is known.

The right and the wrong replies are two strata, sampled by sequential Neyman allocation. Their
mid-p intervals are combined by MOVER (see stats/rates.py).
"""

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.interval import Interval
from adaptive.core.result import Estimate, Findings, Prediction
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.judge.summary import JudgeSummary
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.stats.rates import rate, weighted_sum

TRUTH = Axis(name="truth", levels=(0, 1))


class JudgeMeasure(Measure):
    """Counts by truth: index 0 is for wrong replies, and 1 for right ones."""

    def __init__(self, truths: np.typing.NDArray[np.intp]) -> None:
        self._truths = truths
        self._errors, self._counts = np.zeros(2), np.zeros(2)

    def told(self, trial: Trial, outcome: Outcome) -> None:
        if outcome.score is not None:
            truth = int(trial.context[TRUTH.name])
            self._counts[truth] += 1
            self._errors[truth] += abs(outcome.score - truth)

    def extreme_score(self, trial: Trial, high: bool) -> float:
        """The error rate is highest if the hidden verdict is the opposite of the truth."""
        return float(bool(trial.context[TRUTH.name]) != high)

    def choose(self, request: Request) -> Choice:
        """A random reply of the kind for which one more verdict cuts the variance most."""
        assert request.available is not None
        running = np.bincount([int(t.context[TRUTH.name]) for t in request.pending], minlength=2)
        p, n = (self._errors + 2) / (self._counts + 4), self._counts + running + 1
        gains = np.where(request.available, (p * (1 - p) / (n * (n + 1)))[self._truths], 0.0)
        item = int(request.rng.choice(np.flatnonzero(gains == gains.max())))
        return Choice({TRUTH.name: int(self._truths[item])}, item)

    def _rate(self, truth: int, confidence: float) -> Interval[float]:
        if not self._counts[truth]:
            return Interval(0.5, 0.0, 1.0)
        return rate(self._errors[truth], self._counts[truth], (1 - confidence) / 2)

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        if stop.above is not None:
            raise InputError("a judge's errors have no decision stop: give a width")
        return "precision" if stop.width and self.estimate(stop).width <= stop.width else None

    def estimate(self, stop: Stop) -> Estimate:
        value, low, high = weighted_sum((0.5, self._rate(t, stop.confidence)) for t in (0, 1))
        mean = value if self._counts.all() else None
        return Estimate(value=mean, low=low, high=high, width=high - low)

    def findings(self, stop: Stop) -> Findings:
        return Findings(
            estimand="the mean of the judge's two error rates",
            summary=JudgeSummary(
                false_passes=self._errors[0],
                wrong_replies=int(self._counts[0]),
                false_fails=self._errors[1],
                right_replies=int(self._counts[1]),
            ),
        )

    def predict(self, context: Context, confidence: float) -> Prediction:
        truth = int(context[TRUTH.name] == 1)
        p, low, high = self._rate(truth, confidence)
        if truth:
            return Prediction(value=1 - p, low=1 - high, high=1 - low)
        return Prediction(value=p, low=low, high=high)
