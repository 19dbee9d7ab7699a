"""A surface's health checks."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from adaptive.core.result import Check
from adaptive.stats.surface.constrained import CONTRADICTED
from adaptive.stats.surface.learner import Learner

_GROUPS, _LEAST_IN_GROUP = 5, 10  # of trials, by their held-out probability
_TEST_SIZE = 0.005  # the p-value below which the fit is called poor


def health(learner: Learner, violation: float) -> Iterator[Check]:
    if any(dimension.sign for dimension in learner.basis.dimensions):
        message = "The trials agree with the direction of each axis that has one."
        if violation > CONTRADICTED:
            state = "enforced all the same" if learner.model == "monotone" else "not enforced"
            message = (
                f"The trials contradict the direction of an axis, so it is {state}. Look at the "
                'slices; give that axis role="incentive", or the other direction.'
            )
        yield Check(name="direction", ok=violation <= CONTRADICTED, message=message)
    p = learner.current().held_out
    if len(p) >= _GROUPS * _LEAST_IN_GROUP:
        chance = _calibration(p, np.array(learner.scores[: len(p)]))
        message = "Held-out predictions match how often trials succeeded."
        if chance < _TEST_SIZE:
            message = (
                f"Held-out predictions do not match how often trials succeeded (p = {chance:.1g}). "
                'There may be a step or a narrow feature: narrow the axes, or try model="gp".'
            )
        yield Check(name="fit", ok=chance >= _TEST_SIZE, message=message)


def _calibration(p: np.ndarray, scores: np.ndarray) -> float:
    """The p-value of Hosmer and Lemeshow's test. The 1 tempers groups with p near 0 or 1."""
    groups = np.array_split(np.argsort(p), _GROUPS)
    misfit = sum((scores[g] - p[g]).sum() ** 2 / (p[g] @ (1 - p[g]) + 1) for g in groups)
    return float(chdtrc(_GROUPS, misfit))
