"""The measure behind every target on a surface."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context, Value
from adaptive.core.interval import tail_probability
from adaptive.core.limits import MAX_SLICE_POINTS
from adaptive.core.result import Decision, Estimate, Findings, Prediction
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.curves.surface.acquisition import SurfaceAcquisition
from adaptive.curves.surface.summary import SurfaceSummary, TestedEffect, verdict
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.stats.arrays import Array
from adaptive.stats.surface import absence, hypotheses, slices
from adaptive.stats.surface.constrained import ConstrainedPosterior
from adaptive.stats.surface.curves import CredibleBand, Curve
from adaptive.stats.surface.effects import Effect, Interaction, effects, interactions
from adaptive.stats.surface.health import health
from adaptive.stats.surface.learner import Learner
from adaptive.stats.surface.objectives import Objective, ThresholdObjective, line_through, others
from adaptive.stats.surface.peaks import PeakEstimate, PeakObjective
from adaptive.stats.surface.predictive import EvaluationGrid, PosteriorSurface
from adaptive.stats.surface.region import Region
from adaptive.stats.surface.space import Space

# No study stops on its precision before this many trials an axis: until then the interval is
# mostly the prior's.
_LEAST_TRIALS = 15
# Nor does one give up its search before this many for each numeric axis without a direction. That
# puts about six trials on a hill that is above the level over a tenth of the range.
_LEAST_SEARCH = 60
# A verdict is looked for after every trial, so each look gets this share of the error rate. It is
# a rule of thumb, with no proof that it bounds the error over all looks.
_LOOK_SHARE = 0.1
_BATCH = 2048  # contexts predicted at once, to bound the memory
_CONTOUR_ROWS = 9  # in a result

At = Mapping[str, Value] | None


class SurfaceMeasure(Measure):
    """`study.measure` of a study with several axes, or with a curve of unknown shape.

    In each answer `at` fixes the other axes. One that it leaves out is where the target has it,
    or else at its middle.
    """

    def __init__(
        self, design: Design, objective: type[Objective], axis: str | None, at: Context
    ) -> None:
        self._design, self.space, self._at = design, Space(design), at
        self._learner = Learner(design, self.space)
        self._basis, self._posterior = self._learner.basis, ConstrainedPosterior(self._learner)
        self._objective = objective(self.space, self._basis, axis, at)
        self._acquisition = SurfaceAcquisition(design, self._learner, self._objective)
        self._pending: dict[int, Array] = {}
        self._scores: tuple[int, list[hypotheses.HypothesisScore]] = 0, []

    def asked(self, trial: Trial) -> None:
        self._pending[trial.id] = self.space.values([trial.context])[0]
        self._acquisition.asked(trial)

    def told(self, trial: Trial, outcome: Outcome) -> None:
        values = self._pending.pop(trial.id)
        self._acquisition.told(trial, values, outcome.score, outcome.cost)
        if outcome.score is not None:
            self._learner.add(trial, values, outcome.score)

    def choose(self, request: Request) -> Choice | None:
        unconstrained = self._posterior.unconstrained
        return self._acquisition.choose(
            request, lambda: self._with_pending(unconstrained(request.stop.confidence))
        )

    def _with_pending(self, surface: PosteriorSurface) -> PosteriorSurface:
        """As narrow as it is expected to be once the pending trials are told."""
        if not self._pending:
            return surface
        features = self._basis(self.space.encode(np.array(list(self._pending.values()))))
        return replace(surface, weights=surface.weights.expecting(surface.link, features))

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        self._check(stop)
        early = len(self._learner) + pending < _LEAST_TRIALS * len(self.space.axes)
        if early or (stop.width is None and stop.above is None):
            return None
        if self.decision(stop) in ("above", "below"):
            return "decided"
        surface = self._posterior.constrained(stop.confidence)
        if stop.width is not None:
            estimate = self._objective.estimate(self._with_pending(surface) if pending else surface)
            found = estimate.value is not None and estimate.width > 0
            if estimate.width <= stop.width and (found or not self._objective.absent(surface)):
                return "precision"
        free = sum(d.kind == "numeric" and not d.sign for d in self._basis.dimensions)
        searched = len(self._learner) >= _LEAST_SEARCH * free
        return "out_of_range" if searched and self._objective.absent(_strict(surface)) else None

    def _check(self, stop: Stop) -> None:
        objective, on_line = self._objective, isinstance(self._objective, ThresholdObjective)
        if stop.above is not None:
            if not (
                on_line
                and objective.scale.axis.numeric
                and self._basis.dimensions[objective.axis].sign
            ):
                raise InputError('`above` needs target="threshold", along a numeric demand axis')
            objective.scale.axis.checked(stop.above)
        endless = (stop.max_trials, stop.max_cost, stop.max_seconds) == (None, None, None)
        if endless and stop.width and not objective.area.testable.any():
            raise InputError(
                "the target lies wholly where no trial may go, so its width may never be reached: "
                "add max_trials, max_cost or max_seconds"
            )

    def decision(self, stop: Stop) -> Decision | None:
        if stop.above is None:
            return None
        estimate = self._objective.estimate(_strict(self._posterior.constrained(stop.confidence)))
        if estimate.low >= stop.above:
            return "above"
        return "below" if estimate.high <= stop.above else "undecided"

    def estimate(self, stop: Stop) -> Estimate:
        return self._objective.estimate(self._posterior.constrained(stop.confidence))

    def predict(self, context: Context, confidence: float) -> Prediction:
        grid = EvaluationGrid.of(self.space, self._basis, self.space.values([context]))
        return self._posterior.constrained(confidence).predictions(grid)[0]

    def findings(self, stop: Stop) -> Findings:
        objective, surface = self._objective, self.surface(stop.confidence)
        slope, extrapolated, peak = None, False, None
        if isinstance(objective, PeakObjective):
            peak = objective.peak_estimate(surface)
            anchor, extrapolated = self.space.values([peak.at])[0], peak.probability.extrapolated
        else:
            anchor = objective.view(surface)
            if objective.scale.axis.numeric:
                slope, extrapolated = objective.follow(surface).at_first()
        return Findings(
            estimand=objective.estimand(self._design.level),
            axis=objective.scale.axis.name,
            unit=objective.scale.axis.unit,
            slope=slope,
            extrapolated=extrapolated,
            decision=self.decision(stop),
            health=tuple(health(self._learner, self._posterior.violation)),
            summary=self._summary(others(self.space, anchor), peak, stop.confidence),
        )

    def _summary(
        self, through: Context, peak: PeakEstimate | None, confidence: float
    ) -> SurfaceSummary:
        axes, headline, scores = self.space.axes, self._objective.axis, self.scores()
        dropped, contour = {score.without: score for score in scores}, None
        if len(axes) > 1 and axes[headline].ordered:
            x, y = axes[headline].name, axes[int(headline == 0)].name
            contour = self.slice(x, y, through, confidence=confidence, points=_CONTOUR_ROWS)
        ordered = [axis.name for axis in axes if axis.ordered]
        return SurfaceSummary(
            through=through,
            model=self._learner.model,
            curves={name: self.curve(name, through, confidence=confidence) for name in ordered},
            effects=[
                TestedEffect(**dict(effect), verdict=verdict(effect, dropped.get(effect.axis)))
                for effect in self.effects(confidence=confidence)
            ],
            interactions=self.interactions(confidence=confidence),
            scores=scores,
            never_seen=self.never_seen(confidence=confidence),
            contour=contour,
            peak=peak,
        )

    def surface(self, confidence: float) -> PosteriorSurface:
        """The posterior that every answer is drawn from."""
        tail_probability(confidence)  # refuses one that is out of range
        return self._posterior.constrained(confidence)

    def _anchor(self, at: At, *free: int) -> Array:
        fixed = {**self._at, **(at or {})}
        names = {self.space.axes[index].name for index in free}
        return self.space.anchor({name: fixed[name] for name in fixed if name not in names})

    def predictions(
        self, contexts: Iterable[Mapping[str, Value]], *, confidence: float = 0.95
    ) -> list[Prediction]:
        """As `Study.predict`, and much faster for many contexts."""
        surface, found = self.surface(confidence), []
        values = self.space.values([self._design.checked(context) for context in contexts])
        for start in range(0, len(values), _BATCH):
            found += surface.predictions(
                EvaluationGrid.of(self.space, self._basis, values[start : start + _BATCH])
            )
        return found

    def curve(self, axis: str, at: At = None, *, confidence: float = 0.95) -> Curve:
        """The curve along `axis`: its threshold, and every crossing, peak, trough and plateau."""
        return self.band(axis, at, self.surface(confidence)).curve(self.fixed(axis, at))

    def band(self, axis: str, at: At, surface: PosteriorSurface) -> CredibleBand:
        """The band of `surface` along `axis`."""
        index = self.space.index(axis)
        grid = line_through(self.space, self._basis, self._anchor(at, index), index)
        return CredibleBand(surface, grid, self.space.scales[index], index)

    def fixed(self, axis: str, at: At) -> Context:
        """The values of the other axes on a line along `axis`."""
        index = self.space.index(axis)
        return others(self.space, self._anchor(at, index), index)

    def slice(
        self, x: str, y: str, at: At = None, *, confidence: float = 0.95, points: int = 41
    ) -> slices.Slice:
        """The probabilities over two axes, up to `points` a side, and the contour with its band."""
        if x == y:
            raise InputError(f"a slice needs two different axes, not {x!r} twice")
        if not isinstance(points, int) or not 2 <= points <= MAX_SLICE_POINTS:
            raise InputError(f"points must be a whole number from 2 to {MAX_SLICE_POINTS}")
        pair = self.space.index(x), self.space.index(y)
        anchor = self._anchor(at, *pair)
        return slices.cut(self.space, self.surface(confidence), anchor, *pair, points)

    def peak(self, at: At = None, *, confidence: float = 0.95) -> PeakEstimate:
        """The permitted context with the highest probability. Here only `at` fixes an axis."""
        objective = PeakObjective(self.space, self._basis, None, dict(at or {}))
        return objective.peak_estimate(self.surface(confidence))

    def effects(self, *, confidence: float = 0.95) -> list[Effect]:
        """How far each axis moves the probability."""
        return list(effects(self.space, self.surface(confidence)))

    def interactions(self, *, confidence: float = 0.95) -> list[Interaction]:
        """How each pair of axes departs from the sum of their effects."""
        return list(interactions(self.space, self.surface(confidence)))

    def scores(self) -> list[hypotheses.HypothesisScore]:
        """Held-out scores: of this model, of the others, and of this one without each axis."""
        if self._scores[0] != len(self._learner):
            self._scores = len(self._learner), list(hypotheses.scores(self._learner))
        return list(self._scores[1])

    def never_seen(
        self, region: str | None = None, *, confidence: float = 0.95
    ) -> list[absence.NeverSeen]:
        """Upper bounds where no trial succeeded: in `region`, or in each region that is found."""
        self.surface(confidence)
        if region is None:
            return absence.empty_regions(self._learner, confidence)
        values = np.reshape(self._learner.values, (-1, len(self.space.axes)))
        inside = Region(region, self.space.axes, "region").truth(values) == 1
        bound = absence.never_seen(self._learner, region, inside, 1 - confidence)
        return [bound] if bound else []


def _strict(surface: PosteriorSurface) -> PosteriorSurface:
    return replace(surface, confidence=1 - _LOOK_SHARE * (1 - surface.confidence))
