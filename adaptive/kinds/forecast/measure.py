"""Chooses the safe trials that best fix a forecast, and test the law that it rests on.

The design is sequentially c-optimal: each trial most lowers the variance of the forecast (see
"Optimal designs for a class of nonlinear regression models", Annals of Statistics,
arXiv:math/0503677). Such a design has only as many distinct contexts as the law has terms, so it
cannot test the law. The criterion therefore adds the variance of the back-test's shift.
"""

from typing import get_args

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.interval import reported
from adaptive.core.result import Check, Estimate, Findings, Prediction
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.curves.surface.candidates import Candidates
from adaptive.kinds.design import Design
from adaptive.kinds.forecast.fitted import FittedLaw, critical_value
from adaptive.kinds.forecast.model.backtest import with_shift
from adaptive.kinds.forecast.model.discrepancy import Extrapolation
from adaptive.kinds.forecast.model.law import Law
from adaptive.kinds.forecast.summary import BackTest, ForecastSummary
from adaptive.kinds.forecast.terms import Terms
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.stats.arrays import Array
from adaptive.stats.regression import LinkName
from adaptive.stats.surface.sample import TYPICAL_CORRELATION, Sample
from adaptive.stats.surface.space import Space, described

# No study stops on its width before this many trials for each term of the law, so that the
# back-test has something to go on.
_LEAST_TRIALS = 30
# In the design, the weight of the back-test's log variance beside that of the forecast.
_BACK_TEST_WEIGHT = 0.5
# Before this many trials for each term, the fit is too loose to steer by, and trials are spread.
_OPENING = 5
# No trial narrows the allowance for a wrong law. Once that alone fills this share of the target
# width, the rest would take too many trials, and the law's own interval is held to the width.
_OUT_OF_REACH = 0.9
_CLEARLY = 1.02  # more than the error of the search for a bound


class ForecastMeasure(Measure):
    def __init__(self, design: Design, at: Context, law: Law, interactions: bool) -> None:
        self._at, self._law, self._space = at, law, Space(design)
        self._goal = self._space.values([at])
        if not self._space.possible(self._goal)[0]:
            raise InputError(
                "the constraints say that the forecast's context does not exist. "
                "If it only must not be run, use `forbidden`"
            )
        goal = self._space.encode(self._goal)[0]
        self._terms = Terms(self._space, goal, interactions=interactions)
        self._sample = Sample(design, self._space)
        self._candidates = Candidates(design, self._sample, self._goal[:0], walks=False)
        self._pending: dict[int, Array] = {}
        self._fitted: FittedLaw | None = None

    def asked(self, trial: Trial) -> None:
        self._pending[trial.id] = self._space.values([trial.context])[0]
        self._candidates.asked()

    def told(self, trial: Trial, outcome: Outcome) -> None:
        values = self._pending.pop(trial.id)
        if outcome.score is not None:
            self._sample.add(trial, values, outcome.score)
            self._fitted = None
            if outcome.cost is not None:
                self._candidates.billed(values, outcome.cost)

    @property
    def _fit(self) -> FittedLaw:
        if self._fitted is None:
            sample = self._sample
            sample.correlation = TYPICAL_CORRELATION
            if any(sample.repeats):
                sample.estimate_correlation(FittedLaw(self._law, self._terms, sample).of_trials())
            self._fitted = FittedLaw(self._law, self._terms, sample)
        return self._fitted

    def choose(self, request: Request) -> Choice | None:
        fit = self._fit  # it also sets the correlation, by which repeats are discounted
        if len(self._sample) < _OPENING * self._terms.count:
            return self._candidates.choose(request, lambda at: request.rng.random(len(at)))
        return self._candidates.choose(request, lambda points: self._gain(fit, points))

    def _gain(self, fitted: FittedLaw, points: Array) -> Array:
        """The expected fall in the log variances of the forecast and of the back-test's shift."""
        fit, terms = fitted.regression, self._terms
        running = np.reshape(list(self._pending.values()), (-1, points.shape[1]))
        new = np.concatenate([self._space.encode(running), points])
        columns = np.concatenate([fit.counts.columns, terms(new)])
        variance = np.einsum("ij,ij->i", columns @ fit.covariance, columns)
        information = fit.law.information(columns @ fit.weights, np.maximum(variance, 0))
        trials = np.concatenate([fit.counts.trials, np.ones(len(running)), np.zeros(len(points))])

        def fall(columns: Array, quantity: Array) -> Array:
            covariance = np.linalg.inv(fit.precision(columns, trials * information))
            rows, each = columns[-len(points) :], information[-len(points) :]
            reach = rows @ covariance
            drop = each * (reach @ quantity) ** 2 / (1 + each * np.einsum("ij,ij->i", reach, rows))
            return drop / (quantity @ covariance @ quantity)

        edge = np.concatenate([fitted.edge, terms.progress(new) >= fitted.edge_start])
        shift = np.eye(columns.shape[1] + 1)[-1]
        return fall(columns, terms.row) + _BACK_TEST_WEIGHT * fall(with_shift(columns, edge), shift)

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        if stop.above is not None:
            raise InputError("a forecast has no decision stop: give a width")
        if stop.width is None or len(self._sample) < _LEAST_TRIALS * self._terms.count:
            return None
        least = self._fit.regression.least_width(self._terms.row, critical_value(stop.confidence))
        if least > _CLEARLY * stop.width:
            return None
        _, low, high = self._fit.forecast(stop.confidence)
        if high - low > stop.width:
            return None
        if self._fit.withdrawn:
            return "withdrawn"
        if self.estimate(stop).width <= stop.width:
            return "precision"
        return "exhausted" if self._least_width(stop) > _OUT_OF_REACH * stop.width else None

    def _least_width(self, stop: Stop) -> float:
        """The width that the allowance for a wrong law has alone."""
        endless = self.extrapolation(self._at, stop.confidence).without_noise()
        _, low, high = endless.interval(critical_value(stop.confidence))
        return high - low

    def extrapolation(self, context: Context, confidence: float) -> Extrapolation:
        point = self._space.encode(self._space.values([context]))[0]
        return self._fit.extrapolation(point, confidence)

    def estimate(self, stop: Stop) -> Estimate:
        if not len(self._sample) or self._fit.withdrawn:
            return Estimate(value=None, low=0.0, high=1.0, width=1.0)
        found = self.predict(self._at, stop.confidence)
        return Estimate(value=found.p, low=found.low, high=found.high, width=found.high - found.low)

    def predict(self, context: Context, confidence: float) -> Prediction:
        """The interval allows for a wrong law. Once the law is withdrawn, it runs from 0 to 1."""
        found = self.extrapolation(context, confidence)
        p, low, high = found.interval(critical_value(confidence))
        if self._fit.withdrawn:
            low, high = 0.0, 1.0
        testable = self._space.testable(self._space.values([context]))[0]
        return Prediction(value=p, low=low, high=high, extrapolated=not testable)

    def findings(self, stop: Stop) -> Findings:
        confidence, law = stop.confidence, self._law
        test = self._fit.back_test(confidence)
        fits = {
            name: FittedLaw(law._replace(name=name), self._terms, self._sample)
            for name in (get_args(LinkName) if len(self._sample) else ())
        }
        where = described(self._at)
        return Findings(
            estimand=f"the probability of success at {where}, extrapolated by the {law.name} law",
            extrapolated=not self._space.testable(self._goal)[0],
            health=(_check(test), *self._width_check(stop)),
            summary=ForecastSummary(
                at=self._at,
                law=law.name,
                withdrawn=self._fit.withdrawn,
                back_test=test,
                laws={
                    name: reported(fit.forecast(confidence))
                    for name, fit in fits.items()
                    if not fit.withdrawn
                },
            ),
        )

    def _width_check(self, stop: Stop) -> tuple[Check, ...]:
        if stop.width is None or self.finished(stop, 0) != "exhausted":
            return ()
        message = (
            f"The law's own interval has reached the width of {stop.width:g}. The allowance for a "
            f"wrong law is {self._least_width(stop):.2f} wide by itself, and more trials will not "
            "narrow it: test nearer to the forecast, or accept a wider interval."
        )
        return (Check(name="extrapolation", ok=False, message=message),)


def _check(test: BackTest | None) -> Check:
    if test is None:
        message = (
            "The law was not back-tested: that takes trials at three or more values on the way to "
            "the forecast, where success is neither sure nor impossible."
        )
        return Check(name="back_test", ok=False, message=message)
    message = (
        f"For the {test.trials:,} trials at the edge of the tested range, the other trials predict "
        f"{test.predicted:.0%}, and {test.observed:.0%} succeeded (p = {test.p_value:.2g})."
    )
    message += {
        "passed": "",
        "failed": " The law does not hold there.",
        "cannot tell": " Those rates are too uncertain to test the law.",
    }[test.verdict]
    return Check(name="back_test", ok=test.passed, message=message, conclusive=test.conclusive)
