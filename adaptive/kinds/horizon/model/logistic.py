"""METR's time-horizon fit: run weights, and a penalised logistic in log2(minutes).

The method is that of Kwa et al. (2025), "Measuring AI Ability to Complete Long Tasks".
"""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaptive.core.errors import InputError, suggest
from adaptive.stats.regression import fit_binomial

Floats = NDArray[np.float64]
Weighting = Literal["invsqrt", "equal", "none"]
WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)
REGULARIZATION = 1e-5  # METR's penalty since early 2026; scikit-learn's C is its inverse
FLAT = -1e-9  # a slope above this is rising, or zero but for rounding

LEAST_PENALTY = 1e-12  # keeps the slope finite on separated data when no penalty is asked for


class Curves(NamedTuple):
    """Fitted curves P(success) = sigmoid(intercept + slope · x), with x = log2(minutes).

    Where every run passes the intercept is +inf, where every run fails it is −inf, and with no
    weight at all it is NaN. The slope is then 0.
    """

    intercept: Floats
    slope: Floats

    def crossing(self, level: float = 0.5) -> Floats:
        """The x at which each curve equals `level`: +inf or −inf for a flat one above or below."""
        gap = self.intercept - np.log(level / (1 - level))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.slope == 0, gap * np.inf, -gap / self.slope)


def run_weights(tasks: ArrayLike, families: ArrayLike, weighting: str = "invsqrt") -> Floats:
    """The weights of one agent's runs, which sum to 1. `tasks` and `families` are labels (runs,).

    none: 1. equal: 1 / runs of the task. invsqrt: 1 / (runs of the task × √tasks in its family).
    """
    if weighting not in WEIGHTINGS:
        raise InputError(f"unknown weighting {weighting!r}: {suggest(weighting, WEIGHTINGS)}")
    _, first, task, runs = np.unique(
        np.asarray(tasks), return_index=True, return_inverse=True, return_counts=True
    )
    weights = np.ones(len(runs)) if weighting == "none" else 1 / runs
    if weighting == "invsqrt":
        _, family, size = np.unique(
            np.asarray(families)[first], return_inverse=True, return_counts=True
        )
        weights = weights / np.sqrt(size[family])
    return weights[task] / weights[task].sum()


def fit_curves(
    x: ArrayLike,
    scores: ArrayLike,
    weights: ArrayLike,
    regularization: float = REGULARIZATION,
    *,
    start: Curves | None = None,
) -> Curves:
    """Minimise Σ w · cross-entropy(score, sigmoid(a + b·x)) + regularization · b² / 2.

    `x` is (n,). `scores`, in [0, 1], and `weights` broadcast to (..., n), and each vector along the
    last axis is one fit; the result has shape (...). Weights are used as given, and METR's sum
    to 1. Runs of one task may be merged into their mean score and summed weight. `start` is one
    curve near the answers, which saves steps.
    """
    x = np.asarray(x, dtype=float)
    scores, weights, _ = np.broadcast_arrays(scores, weights, x)
    centre, passes = (x.min() + x.max()) / 2, weights * scores
    fitted = np.zeros((*scores.shape[:-1], 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        fitted[..., 0] = np.log(passes.sum(axis=-1)) - np.log((weights - passes).sum(axis=-1))
    mixed = np.isfinite(fitted[..., 0])
    if start is not None and np.isfinite(start.intercept):
        fitted[mixed] = start.intercept + start.slope * centre, start.slope
    fitted[mixed] = fit_binomial(
        np.vander(x - centre, 2, increasing=True),
        scores[mixed],
        weights[mixed],
        [0, max(regularization, LEAST_PENALTY)],
        start=fitted[mixed],
    )
    return Curves(fitted[..., 0] - fitted[..., 1] * centre, fitted[..., 1])


def log_horizons(curves: Curves, rate: Floats | float, level: float) -> Floats:
    """log2 of each curve's horizon. `rate` is the weighted mean score that it was fitted to.

    A curve that does not fall has no horizon. As a falling curve flattens, its horizon goes to
    +inf if the rate is above the level and to −inf if it is below, so those stand for it.
    """
    beyond = np.where(rate >= level, np.inf, np.where(rate < level, -np.inf, np.nan))
    return np.where(curves.slope < FLAT, curves.crossing(level), beyond)


def one_sided_bound(
    x: Floats, passes: bool, level: float, confidence: float
) -> tuple[float, float]:
    """The interval, in log2 minutes, for an agent that passes every task or fails every task.

    If the horizon were below the k-th longest task, each of the k longest would be passed with a
    chance under `level`, and all of them with a chance under level^k. The bound takes the least k
    that makes this as small as one tail of the interval. Failures mirror it.
    """
    count = math.ceil(math.log((1 - confidence) / 2) / math.log(level if passes else 1 - level))
    if count > len(x):
        return -math.inf, math.inf
    ordered = np.sort(x)
    return (ordered[-count], math.inf) if passes else (-math.inf, ordered[count - 1])
