"""The measure behind every target on a surface."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.result import Estimate, Findings, Prediction
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.measures.base import Choice, Measure, Request
from adaptive.measures.design import Design
from adaptive.measures.surface.aims import Aim, ThresholdAim
from adaptive.measures.surface.chooser import Chooser, cluster_of
from adaptive.measures.surface.landscape import Landscape, Sheet
from adaptive.measures.surface.learner import Learner
from adaptive.measures.surface.space import Space
from adaptive.models.arrays import Array
from adaptive.models.surface.monotone import nearest_monotone

# No study stops on its precision before this many trials an axis: until then the interval is
# mostly the prior's.
_LEAST_TRIALS = 15
# A verdict is looked for after every trial, so each look gets this share of the error rate.
_LOOK_SHARE = 0.1
# If the nearest monotone surface is more than this many standard deviations from the posterior
# mean, the data contradict the declared directions.
CONTRADICTED = 3.5
_CHECKED_POINTS = 1500  # at which each direction is enforced


class SurfaceMeasure(Measure):
    """`study.measure` of a study with several axes, or with a curve of unknown shape."""

    def __init__(self, design: Design, aim: type[Aim], axis: str | None, at: Context) -> None:
        self._design, self._space = design, Space(design)
        self._learner = Learner(design, self._space)
        self._basis = self._learner.basis
        self._aim = aim(self._space, self._basis, axis, at)
        self._chooser = Chooser(design, self._learner, self._aim)
        self._pending: dict[int, Array] = {}
        self._settled: tuple[Landscape, float] | None = None

    def asked(self, trial: Trial) -> None:
        self._pending[trial.id] = self._space.values([trial.context])[0]
        self._chooser.asked(trial)

    def told(self, trial: Trial, outcome: Outcome) -> None:
        values = self._pending.pop(trial.id)
        self._chooser.told(trial, values, outcome.score, outcome.cost)
        if outcome.score is not None:
            cluster = cluster_of(trial.item) if trial.item else trial.id
            self._learner.add(values, outcome.score, cluster)
            self._settled = None

    def choose(self, request: Request) -> Choice | None:
        return self._chooser.choose(
            request, lambda: self._awaiting(self._rough(request.stop.confidence))
        )

    def _rough(self, confidence: float) -> Landscape:
        """The posterior as fitted, which is all that choosing a trial needs."""
        weights, asymptotes, _ = self._learner.current()
        signs = tuple(dimension.sign for dimension in self._basis.dimensions)
        return Landscape(self._basis, weights, asymptotes, confidence, signs, 0.0, {})

    def _awaiting(self, land: Landscape) -> Landscape:
        """As narrow as it is expected to be once the pending trials are told."""
        if not self._pending:
            return land
        features = self._basis(self._space.encode(np.array(list(self._pending.values()))))
        return replace(land, weights=land.weights.expecting(land.link, features))

    def _settle(self, confidence: float) -> tuple[Landscape, float]:
        """The posterior that answers come from, and how far the directions had to move it."""
        if self._settled is None:
            land = self._rough(confidence)
            mean, strain = nearest_monotone(land.weights, self._directed_slopes)
            if strain <= CONTRADICTED or self._learner.model == "monotone":
                land = replace(land, weights=land.weights._replace(mean=mean))
            else:
                land = replace(land, signs=(0,) * len(land.signs))
            slope = float(np.linalg.norm(self._slopes @ land.weights.mean, axis=0).mean())
            self._settled = replace(land, slope=slope, shifts=self._learner.shifts()), strain
        if self._settled[0].confidence != confidence:
            self._settled = replace(self._settled[0], confidence=confidence), self._settled[1]
        return self._settled

    @cached_property
    def _slopes(self) -> Array:
        """The terms' derivatives along each axis, (axes, points, terms)."""
        points = self._space.spread[:64]
        return np.array([self._basis(points, axis) for axis in range(points.shape[1])])

    @cached_property
    def _directed_slopes(self) -> Array:
        """Rows that a surface's weights must give no negative product with."""
        space, rows = self._space, [np.zeros((0, len(self._basis.terms)))]
        points = space.encode(space.outline(_CHECKED_POINTS))
        for axis, dimension in enumerate(self._basis.dimensions):
            if dimension.sign and dimension.size != 1:
                slopes = dimension.sign * self._basis(points, axis)
                rows.append(slopes[slopes.any(axis=1)])
        return np.concatenate(rows)

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        if stop.above is not None:
            self._decision(stop)
        if stop.width is None and stop.above is None:
            return None
        if len(self._learner) + pending < _LEAST_TRIALS * len(self._space.axes):
            return None
        if self._decision(stop) in ("above", "below"):
            return "decided"
        if stop.width is None:
            return None
        if self._aim.absent(self._strict(stop)):
            return "out_of_range"
        land = self._awaiting(self._settle(stop.confidence)[0])
        return "precision" if self._aim.estimate(land).width <= stop.width else None

    def _strict(self, stop: Stop) -> Landscape:
        land = self._settle(stop.confidence)[0]
        return replace(land, confidence=1 - _LOOK_SHARE * (1 - stop.confidence))

    def _decision(self, stop: Stop) -> str | None:
        if stop.above is None:
            return None
        aim = self._aim
        sign = self._basis.dimensions[aim.axis].sign
        if not (isinstance(aim, ThresholdAim) and aim.scale.axis.numeric and sign):
            raise InputError('`above` needs target="threshold", along a numeric demand axis')
        aim.scale.axis.checked(stop.above)
        estimate = aim.estimate(self._strict(stop))
        if estimate.low > stop.above or estimate.high < stop.above:
            return "above" if estimate.low > stop.above else "below"
        return "undecided"

    def estimate(self, stop: Stop) -> Estimate:
        return self._aim.estimate(self._settle(stop.confidence)[0])

    def predict(self, context: Context, confidence: float) -> Prediction:
        sheet = Sheet.of(self._space, self._basis, self._space.values([context]))
        p, low, high = (float(band[0]) for band in self._settle(confidence)[0].predict(sheet))
        return Prediction(p=p, low=low, high=high, extrapolated=not sheet.testable[0])

    def findings(self, stop: Stop) -> Findings:
        axis = self._aim.scale.axis
        return Findings(
            estimand=self._aim.estimand(self._design.level), axis=axis.name, unit=axis.unit
        )
