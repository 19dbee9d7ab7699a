"""Picks the next trial among the permitted contexts.

The default is one-step look-ahead: the expected fall in the posterior variance of the objective's
quantities, for each unit of cost. For look-ahead on a level set with binary outcomes, see Letham
et al. (2022), "Look-Ahead Acquisition Functions for Bernoulli Level Set Estimation", AISTATS.
"""

import math
from collections.abc import Callable
from numbers import Real

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.trial import Trial
from adaptive.curves.surface.candidates import Candidates
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Request
from adaptive.stats.arrays import Array
from adaptive.stats.surface.learner import Learner
from adaptive.stats.surface.objectives import Objective
from adaptive.stats.surface.predictive import PosteriorSurface
from strategies import Belief, Finished, Started, View
from strategies.look_ahead import look_ahead


class SurfaceAcquisition:
    def __init__(self, design: Design, learner: Learner, objective: Objective) -> None:
        self._design, self._objective, self._space = design, objective, learner.space
        self._history: list[Started | Finished] = []
        axis, *more = design.axes
        self._walks = not more and axis.numeric
        self._sign = -1 if axis.direction == "rising" else 1
        self._candidates = Candidates(design, learner, objective.own_candidates, walks=self._walks)

    def asked(self, trial: Trial) -> None:
        self._candidates.asked()
        if self._walks:
            position = self._position(trial.context[self._design.axes[0].name])  # type: ignore[arg-type]
            self._history.append(Started(trial.id, position))

    def told(self, trial: Trial, values: Array, score: float | None, cost: float | None) -> None:
        if self._walks:
            self._history.append(Finished(trial.id, score))
        if cost is not None and score is not None:
            self._candidates.billed(values, cost)

    def choose(
        self, request: Request, get_surface: Callable[[], PosteriorSurface]
    ) -> Choice | None:
        return self._candidates.choose(
            request,
            lambda points: self._gain(points, get_surface(), request),
            lambda points: self._walk(points, get_surface, request),
        )

    def _gain(self, points: Array, surface: PosteriorSurface, request: Request) -> Array:
        objective, weights = self._objective, surface.weights
        free = not all(d.sign or d.size == 1 for d in surface.basis.dimensions)
        if free and request.rng.random() < objective.exploration:
            quantities, importance = objective.whole(surface)
        else:
            quantities, importance = objective.quantities(surface, request.rng)
        features = surface.basis(points)
        reach = features @ weights.covariance
        variance = np.maximum(np.einsum("ij,ij->i", reach, features), 0)
        information = surface.link.information(features @ weights.mean, variance)
        return look_ahead(reach, information, quantities, importance, request.rng)

    def _position(self, value: float) -> float:
        return self._sign * self._design.axes[0].position(value)

    def _walk(
        self, points: Array, get_surface: Callable[[], PosteriorSurface], request: Request
    ) -> int:
        """The candidate nearest to where a one-axis strategy wants to go."""
        assert self._candidates.strategy
        scale = self._space.scales[0]
        positions = self._sign * (scale.origin + points[:, 0] * scale.span)
        order = np.argsort(positions)
        shown = order[np.unique(np.linspace(0, len(order) - 1, 65).astype(int))]

        def belief() -> Belief:
            surface = get_surface()
            success = surface.link(surface.basis(points[shown]) @ surface.weight_draws.T)
            mass = np.full((1, success.shape[1], 1), 1 / success.shape[1])
            return Belief(mass, success[:, None, :, None], np.zeros(1))

        view = View(
            low=float(positions.min()),
            high=float(positions.max()),
            level=self._design.level,
            points=positions[shown],
            worth=np.ones(len(shown)),
            cost=np.ones(len(shown)),
            history=self._history,
            rng=request.rng,
            position=self._position,
            belief=belief,
        )
        wanted = self._candidates.strategy.choose(view)
        if not isinstance(wanted, Real) or not math.isfinite(wanted):
            raise InputError(f"the strategy chose {wanted!r}, which is not a finite number")
        return int(np.abs(positions - wanted).argmin())
