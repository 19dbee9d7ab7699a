"""Compares models, and models without an axis, by leave-one-out log predictive score."""

from collections.abc import Iterator

import numpy as np

from adaptive.core.frozen import Frozen
from adaptive.stats.arrays import Array
from adaptive.stats.surface.basis import Basis
from adaptive.stats.surface.learner import MODELS, Learner, make_basis
from adaptive.stats.surface.link import log_score
from adaptive.stats.surface.posterior import fit
from adaptive.stats.surface.prior import SurfacePrior


class HypothesisScore(Frozen):
    """The sum of the log probabilities of the outcomes, each predicted from the other trials.

    `without` names an axis that the model may not use. `difference` is the score minus that of
    the study's own model, and `error` is its standard error. Higher is better.
    """

    model: str
    without: str | None
    score: float
    difference: float
    error: float


def _held_out(learner: Learner, basis: Basis, prior: SurfacePrior) -> Array:
    trials = learner.trials(basis, len(learner), learner.current().weights)
    fitted = fit(prior, learner.asymptotes, trials, np.random.default_rng(0), brief=True)
    return trials.weights * log_score(fitted.held_out, trials.scores)


def _alternatives(learner: Learner) -> Iterator[tuple[str, str | None, Basis, SurfacePrior]]:
    """The study's model, each model that differs from it here, then the first without each axis."""
    seen = set()
    for model in dict.fromkeys([learner.model, *MODELS]):
        basis = make_basis(learner.space, model)
        additive = model == "additive" and len(basis.dimensions) > 1
        if (basis.dimensions, additive) not in seen:
            seen.add((basis.dimensions, additive))
            yield model, None, basis, SurfacePrior(basis, additive=additive)
    for index, axis in enumerate(learner.space.axes):
        prior = SurfacePrior(learner.basis, ignored=[index], additive=learner.model == "additive")
        yield learner.model, axis.name, learner.basis, prior


def scores(learner: Learner) -> Iterator[HypothesisScore]:
    """Leave-one-out scores from the cavity distributions of expectation propagation."""
    own = None
    for model, without, basis, prior in _alternatives(learner) if len(learner) > 1 else ():
        each = _held_out(learner, basis, prior)
        own = each if own is None else own
        yield HypothesisScore(
            model=model,
            without=without,
            score=float(each.sum()),
            difference=float((each - own).sum()),
            error=float(np.std(each - own, ddof=1) * np.sqrt(len(each))),
        )
