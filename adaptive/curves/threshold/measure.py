"""Estimates where one falling or rising curve crosses the level."""

import math

import numpy as np
from scipy.special import expit, logit, ndtri

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.prior import Prior
from adaptive.core.result import Basis, Check, Decision, Estimate, Findings, Prediction
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.curves.threshold.acquisition import ThresholdAcquisition
from adaptive.curves.threshold.prior import EarlierStudy, pooled
from adaptive.curves.threshold.summary import ThresholdSummary
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.kinds.simulated import SO_FAR, Guess, SimulatedSubject, graded
from adaptive.stats.threshold import health
from adaptive.stats.threshold.censoring import MonotoneImputation, Scored
from adaptive.stats.threshold.curve import CurvePosterior
from adaptive.stats.threshold.decision import SequentialTest
from adaptive.stats.threshold.evidence import ClusteredTrials
from adaptive.stats.threshold.line import Line

# "Out of range" is looked for after every trial, so it must be this many times surer than a bound.
_OUT_OF_RANGE_MARGIN = 10
# In forecasting the width, a pending trial counts for this share of an average finished one.
_PENDING_WORTH = 0.5
# Allowance for shapes that the family of curves does not hold: this share of the change in log
# odds between the threshold and a predicted point, as a standard deviation.
_SHAPE_ERROR = 0.12
_CLIFF = 0.9  # a fall of this much between two allowed positions
# Between two allowed positions, only the curve's assumed shape places the threshold. A study may
# end there after this many trials, once chance accounts for under this share of its width.
_GAP_TRIALS, _BY_CHANCE = 100, 0.5
# A decision over families looks at the interval after every trial, so the interval's error rate is
# divided by this. Few looks are new, since the families stay. See benchmarks.audit.
_LOOKS = 2


class ThresholdMeasure(Measure):
    decision_basis: Basis = "proved"

    def __init__(self, design: Design) -> None:
        self._design = design
        self.line = line = Line(design.axes[0], design.pool)
        earlier = EarlierStudy(design.prior, design, line) if design.prior else None
        curve = CurvePosterior(line.low, line.high, design.level, design.guess)
        self._evidence = ClusteredTrials(curve, design.pool)
        if self._evidence.families_differ:
            self.decision_basis = "model"
        self._acquisition = ThresholdAcquisition(design, line, self._evidence, earlier)
        self._asked: list[tuple[Trial, float]] = []
        self._outcomes: dict[int, Outcome] = {}
        self._decisions: dict[tuple[float, float], SequentialTest] = {}
        self._tested = (math.inf, -math.inf)
        self._step = (-math.inf, math.inf)  # the hardest trial above 0, and the easiest below 1
        self._imputed: set[int] = set()
        self._imputation = MonotoneImputation()

    @property
    def posterior(self) -> CurvePosterior:
        """The posterior, in the positions of `line`."""
        return self._evidence.curve

    def _position(self, context: Context) -> float:
        return self.line.position(context[self.line.axis.name])

    def asked(self, trial: Trial) -> None:
        self._asked.append((trial, self._position(trial.context)))
        self._acquisition.asked(*self._asked[-1])

    def told(self, trial: Trial, outcome: Outcome) -> None:
        for each in self._note(trial, outcome):
            self._evidence.update(*each)

    def added(self, trial: Trial, outcome: Outcome) -> None:
        self.asked(trial)
        for each in self._note(trial, outcome):
            self._evidence.store(*each)

    def extreme_score(self, trial: Trial, high: bool) -> float:
        """A decision counts every such score, and the curve those that it does not rule out."""
        self._imputed.add(trial.id)
        return float(high)

    def _note(self, trial: Trial, outcome: Outcome) -> list[Scored]:
        """Record the outcome. Returns the scores that the curve is to take."""
        position = self._position(trial.context)
        self._outcomes[trial.id] = outcome
        self._acquisition.told(trial, position, outcome)
        if outcome.score is None:
            return []
        scored = Scored(position, outcome.score, trial.item)
        admitted = self._imputation.admitted(scored, imputed=trial.id in self._imputed)
        for at, score, _ in admitted:
            self._tested = min(self._tested[0], at), max(self._tested[1], at)
            passed, failed = self._step
            self._step = (
                max(passed, at) if score else passed,
                min(failed, at) if score < 1 else failed,
            )
        return admitted

    def choose(self, request: Request) -> Choice | None:
        return self._acquisition.choose(request)

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        line, trials = self.line, self._evidence.trials
        if self.decision(stop) in ("above", "below"):
            return "decided"
        if not trials or (stop.above is not None and stop.width is None):
            return None
        far = min(1 - stop.confidence, 0.05) / 2 / _OUT_OF_RANGE_MARGIN
        if self.posterior.beyond() > 1 - far and not self._end_disagrees():
            return "out_of_range"
        if stop.width is None or line.low == line.high:
            return None
        low, middle, high = self._interval(stop)
        width = (high - low) * math.sqrt(trials / (trials + _PENDING_WORTH * pending))
        if line.low <= middle <= line.high:
            if width <= stop.width:
                return "precision"
            spent = trials >= _GAP_TRIALS and self._floor(low, high, stop.confidence) > stop.width
            return "exhausted" if spent else None
        # A threshold at the very edge would never be shown to lie on either side of it.
        return "out_of_range" if width <= stop.width / 2 else None

    def _floor(self, low: float, high: float, confidence: float) -> float:
        """The width that an interval in a gap would keep were the rates at its ends known, or 0."""
        if not (gap := self.line.gap(low, high)):
            return 0.0
        easy, hard = np.array([self.posterior.predict(end, (1 - confidence) / 2) for end in gap])
        fall, above = easy[0] - hard[0], easy[0] - self._design.level
        # By the delta method, for where a straight line between the two rates crosses the level.
        doubt = math.hypot((fall - above) * (easy[2] - easy[1]), above * (hard[2] - hard[1]))
        share = (gap[1] - gap[0]) * doubt / ((high - low) * fall**2 or math.nan)
        return (high - low) * math.sqrt(1 - share**2) if share < _BY_CHANCE else 0.0

    def _end_disagrees(self) -> bool:
        """Whether the trials at the end that the threshold seems to lie past put it inside.

        On a wide range, the prior can outweigh them for a threshold that is very near the end.
        """
        line, level = self.line, self._design.level
        end, inwards = (line.low, 1) if self.posterior.focus.centre < line.low else (line.high, -1)
        positions, weights, scores = self._evidence.units()
        return bool(inwards * (weights * (scores - level))[positions == end].sum() > 0)

    def _interval(self, stop: Stop) -> tuple[float, float, float]:
        """The curve's interval, widened so that no bound rests on extrapolation alone.

        No trial shows that the threshold lies beyond the hardest one run, or short of the easiest,
        or where a cliff lies between two allowed positions, or a step between the last pass and
        the first failure.
        """
        low, middle, high = self._evidence.interval(stop.confidence, watched=bool(stop.width))
        low, high = self._cliff(low, high) or (low, high)
        passed, failed = self._step
        if -math.inf < passed < failed < math.inf:
            low, high = min(low, passed), max(high, failed)
        return min(low, self._tested[1]), middle, max(high, self._tested[0])

    def _cliff(self, low: float, high: float) -> tuple[float, float] | None:
        """The gap that holds an interval, if success falls from nearly all to none across it."""
        gap = self.line.gap(low, high)
        return gap if gap and np.ptp(self.posterior.mean(np.array(gap))) > _CLIFF else None

    def decision(self, stop: Stop) -> Decision | None:
        if stop.above is None:
            return None
        key, line = (stop.above, stop.confidence), self.line
        if key not in self._decisions:
            least, most = line.axis.bounds
            if not least <= stop.above <= most:
                raise InputError(
                    f"stop.above ({stop.above:g}) must lie in the range of axis "
                    f"{line.axis.name!r}, {least:g} to {most:g}"
                )
            position = line.position(stop.above)
            self._decisions[key] = SequentialTest(position, self._design.level, stop.confidence)
        verdict = self._decisions[key].verdict(self._asked, self._outcomes)
        if verdict and self._holds_for_other_families(verdict, line.position(stop.above), stop):
            return "above" if (verdict == "harder") == (line.sign > 0) else "below"
        return "undecided"

    def _holds_for_other_families(self, verdict: str, bar: float, stop: Stop) -> bool:
        """Whether the interval agrees. The test alone speaks only of the pool's own families."""
        if not self._evidence.families_differ:
            return True
        low, _, high = self._evidence.interval(1 - (1 - stop.confidence) / _LOOKS)
        return low > bar if verdict == "harder" else high < bar

    def estimate(self, stop: Stop) -> Estimate:
        if not self._evidence.trials:
            least = self.line.axis.value(-math.inf)
            return Estimate(value=None, low=least, high=math.inf, width=math.inf)
        return self.line.estimate(*self._interval(stop))

    def findings(self, stop: Stop) -> Findings:
        line, axis, evidence = self.line, self.line.axis, self._evidence
        low, middle, high = self._evidence.interval(stop.confidence, watched=bool(stop.width))
        extrapolated = bool(evidence.trials) and (low < self._tested[0] or high > self._tested[1])
        told = [(at, self._outcomes[t.id].score) for t, at in self._asked if t.id in self._outcomes]
        positions, scores = np.array(told, float).reshape(-1, 2).T
        located = evidence.trials and line.low <= middle <= line.high
        summary = ThresholdSummary(
            effective_trials=evidence.effective_trials,
            prior=self._design.prior.source if self._design.prior else None,
            item_correlation=evidence.item_correlation if evidence.repeats else None,
            family_correlation=evidence.family_correlation if evidence.has_families else None,
        )
        gate = stop.above is not None and stop.width is None  # its answer rests on no curve
        checks: tuple[Check, ...] = ()
        if evidence.trials:
            checks = health.checks(line, evidence, positions, scores, extrapolated and not gate)
            if not gate:
                checks += (health.along_level(line, evidence, low, high, stop.width),)
        over = ", over items like those of the pool" if self._design.pool else ""
        return Findings(
            estimand=f"the value of {axis.name} at which the probability of success is "
            f"{100 * self._design.level:g}%{over}",
            axis=axis.name,
            unit=axis.unit,
            slope=-line.sign * math.exp(self.posterior.log_slope.centre) if located else None,
            extrapolated=extrapolated,
            decision=self.decision(stop),
            reversal_mean=self._acquisition.reversal_mean(),
            health=checks,
            summary=summary,
        )

    def subject(self, guess: Guess, rng: np.random.Generator) -> SimulatedSubject | None:
        if guess != Guess() or not self._evidence.trials:
            return None
        threshold, slope, curve = self.posterior.draw(rng)
        dispersion = self.posterior.dispersion

        def score(trial: Trial) -> float:
            mean = curve(self._position(trial.context))
            return graded(bool(rng.random() < mean), mean, dispersion)

        return SimulatedSubject(score, None, self.line.value(threshold), slope, SO_FAR)

    def as_prior(self, source: str) -> Prior:
        told = ((at, self._outcomes.get(trial.id)) for trial, at in self._asked)
        costs = [(at, o.cost) for at, o in told if o and o.score is not None and o.cost is not None]
        blocks = pooled(self.line, self._evidence, costs)
        return Prior(source=source, axis=self.line.axis, blocks=blocks)

    def predict(self, context: Context, confidence: float) -> Prediction:
        position, tail = self._position(context), (1 - confidence) / 2
        mean, low, high = self.posterior.predict(position, tail)
        middle, low, high = logit([mean, min(low, mean), max(high, mean)])
        shape_error = -ndtri(tail) * _SHAPE_ERROR * (middle - logit(self._design.level))
        least = float(expit(middle - math.hypot(middle - low, shape_error)))
        most = float(expit(middle + math.hypot(high - middle, shape_error)))
        # Every curve of the family has a lapse rate, but the subject may have none. Beyond the
        # values tested, its scores may also leave the range that they have had so far.
        extrapolated = not self._tested[0] <= position <= self._tested[1]
        floor, ceiling = self.posterior.support if extrapolated else (0.0, 1.0)
        guess = self._design.guess
        return Prediction(
            value=mean,
            low=guess if least < max(guess, floor) + 0.005 else least,
            high=1.0 if most > ceiling - 0.005 else most,
            extrapolated=extrapolated,
        )
