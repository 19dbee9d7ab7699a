"""The elicitations' effects over all tasks. Arrays are (elicitations, tasks).

A logistic mixed model is fitted by penalised quasi-likelihood (Breslow and Clayton 1993, JASA 88,
9), and its estimates enter the same race as a selection's candidates. No reported rate depends on
the model's being right.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from adaptive.stats.arrays import Floats
from adaptive.stats.race import Race

# Prior variance of a task's log odds: tasks may range from always solved to never.
_TASK_VARIANCE = 9.0
# The variances of the other two effects are learned, from a start of 1 that counts as this many
# observed effects.
_PRIOR_EFFECTS = 2.0
_STEPS = 20
# Half of each Newton step is taken, since whole ones swing where a cell has no failure or success.
_DAMPING = 0.5


class LogitPosterior(NamedTuple):
    """A normal posterior for logit p[e, t] = task[t] + elicitation[e] + interaction[e, t]."""

    logit: Floats
    main: Floats  # (elicitations, 1)
    main_sd: Floats
    follows: Floats  # how much of a change in the main effect reaches each cell
    own_sd: Floats

    @property
    def rates(self) -> Floats:
        """Posterior mean rates, by the probit approximation (MacKay 1992)."""
        variance = (self.follows * self.main_sd) ** 2 + self.own_sd**2
        return expit(self.logit / np.sqrt(1 + np.pi * variance / 8))

    def race(self, weights: Floats, trials: Floats) -> Race:
        """Among the elicitations' rates over all tasks."""
        slopes = weights * self.rates * (1 - self.rates)
        shared = (slopes * self.follows * self.main_sd).sum(1)
        error = np.hypot(shared, np.linalg.norm(slopes * self.own_sd, axis=1))
        return Race(self.rates @ weights, error, error, trials.sum(1))


def fit_posterior(trials: Floats, successes: Floats) -> LogitPosterior:
    """Fit by penalised quasi-likelihood (Breslow and Clayton 1993), with backfitting.

    The learned variance of the interaction decides how far one task's few trials may overrule
    what an elicitation did on the others.
    """
    logit, main = np.zeros(trials.shape), np.zeros((len(trials), 1))
    main_variance = own_variance = 1.0
    for _ in range(_STEPS):
        rate = expit(logit)
        spread = np.maximum(rate * (1 - rate), 1e-3)
        working = logit + (successes / np.maximum(trials, 1) - rate) / spread
        weight = trials * spread / (1 + trials * spread * own_variance)
        task = (weight * (working - main)).sum(0) / (weight.sum(0) + 1 / _TASK_VARIANCE)
        precision = weight.sum(1, keepdims=True) + 1 / main_variance
        main = (weight * (working - task)).sum(1, keepdims=True) / precision
        main -= main.mean()
        learned = own_variance * weight
        own = learned * (working - task - main)
        logit += _DAMPING * (task + main + own - logit)
        main_variance = _variance(main, 1 - 1 / (precision * main_variance))
        own_variance = _variance(own, learned)
    return LogitPosterior(
        logit, main, precision**-0.5, 1 - learned, np.sqrt(own_variance * (1 - learned))
    )


def _variance(effects: Floats, learned: Floats) -> float:
    """Sum of squares over the number of effects that the data have determined."""
    return float(((effects**2).sum() + _PRIOR_EFFECTS) / (learned.sum() + _PRIOR_EFFECTS))
