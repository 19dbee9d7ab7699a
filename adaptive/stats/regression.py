"""Binomial regression with a normal prior, by Fisher scoring, for many data sets at once."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit, ndtr, ndtri

from adaptive.stats.arrays import Array, Floats, Indices, Mask

LinkName = Literal["logistic", "probit", "weibull"]

_MAX_STEPS = 200  # separated data need about 30; others about 5
_MAX_HALVINGS = 60
# A Newton step that moves no log odds by more than 1.79 always lowers a logistic loss (Bach 2010,
# "Self-concordant analysis for logistic regression"), so only longer steps are checked.
_SAFE_MOVE = 1.75
_LONGEST_MOVE = 30.0  # where the curvature has all but vanished, a whole step is astronomic
_CUT_MOVE = 2.0  # the longest step of a rough fit, which checks none
_BLOCK = 1 << 15  # cells fitted at once, so that the work arrays stay in the processor's cache
_NEVER = 1e-9  # outside the plain logistic, no outcome is less likely than this


class Link(NamedTuple):
    """p = floor + (ceiling − floor) · F(η), where `name` says which curve F is.

    The floor and the ceiling may both be (fits, 1) arrays.
    """

    name: LinkName | Literal["cauchy"] = "logistic"
    floor: float | Array = 0.0
    ceiling: float | Array = 1.0

    def parts(self, eta: Array) -> tuple[Array, Array, Array]:
        """p, 1 − p, and the derivative of p. Neither chance is 0, so their logs are finite."""
        if self.name == "logistic":
            down = np.exp(-eta.clip(-300, 300))  # beyond ±300 the products underflow
            up = 1 / (1 + down)
            down *= up
            slope = up * down
            if self.plain:
                return up, down, slope
        elif self.name == "probit":
            up, down, slope = ndtr(eta), ndtr(-eta), np.exp(-eta * eta / 2) / math.sqrt(2 * math.pi)
        elif self.name == "cauchy":
            up, down = np.arctan2(1, -eta) / math.pi, np.arctan2(1, eta) / math.pi
            slope = 1 / (math.pi * (1 + eta * eta))
        else:
            hazard = np.exp(np.minimum(-eta, 50))
            up, down = np.exp(-hazard), -np.expm1(-hazard)
            slope = up * hazard
        span = self.ceiling - self.floor
        return (
            self.floor + span * up + _NEVER,
            1 - self.ceiling + span * down + _NEVER,
            span * slope,
        )

    def inverse(self, p: float) -> float:
        """The η at which the chance is `p`, or NaN if it never is."""
        if not 0 < (share := float((p - self.floor) / (self.ceiling - self.floor))) < 1:
            return math.nan
        return {
            "logistic": float(logit(share)),
            "probit": float(ndtri(share)),
            "cauchy": math.tan(math.pi * (share - 0.5)),
            "weibull": -math.log(-math.log(share)),
        }[self.name]

    @property
    def plain(self) -> bool:
        """Whether this is the logistic from 0 to 1."""
        return not isinstance(self.ceiling, np.ndarray) and self == LOGIT


LOGIT = Link()


def fit_binomial(
    design: Array,
    scores: ArrayLike,
    weights: ArrayLike,
    precision: ArrayLike,
    *,
    offset: ArrayLike = 0.0,
    link: Link = LOGIT,
    start: ArrayLike = 0.0,
    tolerance: float = 1e-4,
    steps: int | None = None,
) -> Floats:
    """The β (..., k) that minimises Σ weight · cross-entropy(score, p) + Σ precision · β² / 2.

    Here p = link(offset + design @ β), and `design` is (n, k) or (fits, n, k). `scores`, in [0, 1],
    `weights` and `offset` broadcast to (..., n), and each vector along the last axis is one fit.
    `precision` broadcasts to (k,), and a prior mean belongs in the offset. A fit ends with the step
    that moves no η by more than `tolerance`. A rough fit, of at most so many `steps`, is quicker:
    it cuts a long step short without checking that the loss falls.
    """
    rows, terms = design.shape[-2:]
    *cells, _ = np.broadcast_arrays(scores, weights, offset, np.empty(design.shape[:-1]))
    shape = cells[0].shape[:-1]
    found = np.array(np.broadcast_to(start, (*shape, terms)), float).reshape(-1, terms)
    scores, weights, offset = (values.reshape(len(found), rows) for values in cells)
    problem = _Problem(design, np.broadcast_to(precision, terms), link, scores, weights, offset)
    size = max(1, _BLOCK // max(rows, 1))
    for at in range(0, len(found), size):
        block = slice(at, at + size)
        problem.take(block).solve(found[block], tolerance, steps)
    return found.reshape(*shape, terms)


def information(design: Array, weights: Array, precision: ArrayLike) -> Floats:
    """The posterior precision (..., k, k) of β, if each row tells `weights` (..., n) of its η."""
    terms = design.shape[-1]
    if design.ndim == 2 and weights.size > terms * len(
        design
    ):  # many small fits are quicker as one product
        products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
        found = (weights @ products).reshape(*weights.shape[:-1], terms, terms)
    else:
        found = (design.mT * weights[..., None, :]) @ design
    _diagonal(found)[...] += np.asarray(precision, float)
    return np.asarray(found, float)


def _diagonal(matrices: Array) -> Array:
    view: Array = np.einsum("...ii->...i", matrices)
    return view


def _times(matrix: Array, vectors: Array) -> Array:
    """Each of the `vectors` times the one matrix, or times its own."""
    return vectors @ matrix.T if matrix.ndim == 2 else (matrix @ vectors[..., None])[..., 0]


class _Problem(NamedTuple):
    """Fits with one prior. `scores`, `weights` and `offset` are (fits, n)."""

    design: Array
    precision: Array
    link: Link
    scores: Array
    weights: Array
    offset: Array

    def take(self, fits: Mask | Indices | slice) -> "_Problem":
        design, precision, link, *cells = self
        floor, ceiling = (end[fits] if isinstance(end, np.ndarray) else end for end in link[1:])
        return _Problem(
            design if design.ndim == 2 else design[fits],
            precision,
            link._replace(floor=floor, ceiling=ceiling),
            *(values[fits] for values in cells),
        )

    def solve(self, found: Floats, tolerance: float, steps: int | None) -> None:
        """Move `found` (fits, k) to the minima, in place."""
        problem, active = self, np.arange(len(found))
        safe = _SAFE_MOVE if self.link.plain else tolerance
        for _ in range(steps or _MAX_STEPS):
            step = problem.step(now := found[active])
            move = np.abs(_times(problem.design, step)).max(axis=1, initial=0)
            if steps:
                step /= np.maximum(1, move / _CUT_MOVE)[:, None]
            elif (far := move > safe).any():
                share = problem.take(far).damping(now[far], step[far], move[far], safe)
                step[far] *= share[:, None]
                move[far] *= share
            found[active] = now + step
            if not (going := move > tolerance).any():
                break
            if not (steps or going.all()):
                problem, active = problem.take(going), active[going]

    def step(self, now: Floats) -> Floats:
        p, q, slope = self.link.parts(self.offset + _times(self.design, now))
        pull = self.weights if self.link.plain else self.weights * slope / (p * q)
        gradient = _times(self.design.mT, pull * (self.scores - p)) - self.precision * now
        curvature = information(self.design, pull * slope, self.precision)
        _diagonal(curvature)[...] *= 1 + 1e-12  # separated data make it singular
        return np.asarray(np.linalg.solve(curvature, gradient[..., None])[..., 0], float)

    def loss(self, at: Floats) -> Floats:
        p, q, _ = self.link.parts(self.offset + _times(self.design, at))
        logs = self.scores * np.log(p) + (1 - self.scores) * np.log(q)
        return np.asarray(at**2 @ self.precision / 2 - np.vecdot(self.weights, logs), float)

    def damping(self, now: Floats, step: Floats, move: Floats, safe: float) -> Floats:
        """The share (fits,) of each step to take: halved until the loss falls or it is safe."""
        share = np.minimum(1, _LONGEST_MOVE / move)
        fits, before = np.arange(len(now)), self.loss(now)
        for _ in range(_MAX_HALVINGS):
            worse = self.take(fits).loss(now[fits] + share[fits, None] * step[fits]) > before[fits]
            fits = fits[worse & (share[fits] * move[fits] > safe)]
            if not len(fits):
                break
            share[fits] /= 2
        return share
