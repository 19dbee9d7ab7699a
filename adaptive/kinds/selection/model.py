"""Sets the candidates' standings side by side, paired on the runs that they share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from adaptive.core.interval import Interval
from adaptive.stats.arrays import Array, Indices
from adaptive.stats.race import Race, repeated_bound

# Two candidates that have always agreed may yet differ. Their correlation is shrunk as if this
# many further runs had shown none, which leaves room for about three disagreements.
_UNPAIRED_RUNS = 10
# The first and the last looks need no allowance. In the first runs, or share of a full run, the
# room for unseen surprises outweighs luck. Late on, a wrong pick's being a whole run beyond the
# margin does, and the true best has mostly passed the test already.
_FIRST_RUNS, _FIRST_SHARE, _LAST_SHARE = 30, 0.06, 0.8
_TINY = 1e-9


class Standing(NamedTuple):
    """What one candidate's first runs show.

    The interval of its `score` holds for all the candidates at once. Errors that may hide a score
    could move its bounds a further `hidden`, and the interval allows for that.
    """

    score: Interval[float]
    errors: tuple[float, float]  # the standard error downwards, and upwards
    hidden: tuple[float, float]
    slots: Indices  # the scored runs' places in a full run
    residuals: Array  # each of those runs' score, less its prediction

    def mirrored(self) -> "Standing":
        """That of the negated scores, in which the lowest score leads."""
        value, low, high = self.score
        score = Interval(-value, -high, -low)
        return Standing(score, self.errors[::-1], self.hidden[::-1], self.slots, -self.residuals)


def simultaneous_z(confidence: float, candidates: int) -> float:
    """The standard errors at which so many intervals all hold, by Šidák's correction."""
    return float(ndtri((1 + confidence ** (1 / candidates)) / 2))


def correlations(standings: Sequence[Standing], full_run: float) -> Array:
    """(candidates, candidates): how the errors of the estimates go together.

    The means of n and m of N runs, of which s are shared, have a covariance of s / nm − 1 / N times
    that of two candidates' residuals on one run.
    """
    sizes = np.array([len(each.slots) for each in standings])
    used, column = np.unique(np.concatenate([s.slots for s in standings]), return_inverse=True)
    row = np.repeat(np.arange(len(sizes)), sizes)
    ran, residual = np.zeros((2, len(sizes), len(used)))
    ran[row, column], residual[row, column] = 1, np.concatenate([s.residuals for s in standings])
    shared, squares = ran @ ran.T, residual**2 @ ran.T
    alike = residual @ residual.T / (np.sqrt(squares * squares.T) + _TINY)
    alike *= shared / (shared + _UNPAIRED_RUNS)
    counts = np.maximum(sizes, 1)
    spread = np.sqrt(np.maximum(1 / counts - 1 / full_run, _TINY))
    overlap = (shared / np.outer(counts, counts) - 1 / full_run) / np.outer(spread, spread)
    return np.asarray(alike.clip(0, 1) * overlap.clip(0, 1), float)


def race_of(
    standings: Sequence[Standing],
    looks: Sequence[int],
    full_run: float,
    margin: float,
    confidence: float,
) -> Race:
    """The risk is the true best's bad luck at any of the `looks`, or any other's good luck.

    A lucky pick must pass the test against the rest too, so Bonferroni's correction would be too
    strict. That for the root of their number keeps the stated rate where they are all equal.
    """
    first, risk = min(_FIRST_RUNS, _FIRST_SHARE * full_run), 1 - confidence
    counted = tuple(n for n in looks if first <= n <= _LAST_SHARE * full_run)
    bound = repeated_bound(risk, counted, full_run)
    luckiest = repeated_bound(risk / (len(standings) - 1) ** 0.5, counted, full_run)
    down, up = np.array([each.errors for each in standings]).T
    falls, rises = np.array([each.hidden for each in standings]).T
    return Race(
        np.array([each.score.value for each in standings]),
        down,
        up,
        np.array([len(each.slots) for each in standings], float),
        full_run,
        margin,
        correlations(standings, full_run),
        hidden=falls[:, None] + rises,
        allowance=bound - float(ndtri(confidence)),
        curse=max(luckiest / max(bound, 1), 1),
    )
