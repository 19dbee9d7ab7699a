"""Verdicts and trials of live comparisons, on simulated subjects with known truth."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri

from adaptive import Axis, Stop, Study, Trial
from adaptive.kinds.contrast.compare import Comparison
from adaptive.kinds.contrast.rates import Pairs
from adaptive.validity import compare
from benchmarks.validity.cells import Cell, drive

Curve = Callable[[float], float]  # from a position to the probability of success
MINUTES = Axis(name="x", low=0.25, high=4096, scale="log")
DIGITS = Axis(name="x", low=1, high=10, integer=True)
ARM = Axis(name="arm", levels=("a", "b"))


def logistic(at: float, slope: float = 1.0, top: float = 1.0) -> Curve:
    return lambda x: top * expit(logit(0.5 / top) - slope * (x - at))


def gumbel(at: float, slope: float = 0.7) -> Curve:
    return lambda x: 0.5 ** np.exp(slope * (x - at))


def answer(p: float, item: int, shared: float, rng: np.random.Generator) -> bool:
    """A pass with probability p. The share `shared` of the latent noise belongs to the item."""
    own = np.random.default_rng(item).standard_normal() if shared else 0.0
    return bool(shared**0.5 * own + (1 - shared) ** 0.5 * rng.standard_normal() < ndtri(p))


class Case(NamedTuple):
    """Two curves about a random threshold, and the true value of the quantity compared."""

    name: str
    curves: Callable[[float], tuple[Curve, Curve]]
    truth: float
    margin: float
    shared: float = 0.0
    axis: Axis = MINUTES
    quantity: str = "threshold"


def _shifted(gap: float) -> Callable[[float], tuple[Curve, Curve]]:
    return lambda at: (logistic(at + gap), logistic(at))


def _lowered(gap: float) -> Callable[[float], tuple[Curve, Curve]]:
    return lambda at: (lambda x: gap + 0.7 * logistic(at)(x), lambda x: 0.7 * logistic(at)(x))


_THRESHOLDS = [
    Case("equal", _shifted(0), 0, 1.0),
    Case("equal, items matter", _shifted(0), 0, 1.0, shared=0.9),
    Case("at the margin", _shifted(1), 1, 1.0),
    Case("at the margin, items matter", _shifted(1), 1, 1.0, shared=0.9),
    Case("far apart", _shifted(3), 3, 1.0),
    Case("equal, ceiling against skew", lambda t: (logistic(t, top=0.85), gumbel(t)), 0, 1.0),
    Case(
        "equal, steep against shallow, whole numbers",
        lambda t: (logistic(t, 3), logistic(t, 1)),
        0,
        0.75,
        shared=0.9,
        axis=DIGITS,
    ),
]
_RATES = [
    Case("rate: equal", _lowered(0), 0, 0.1, quantity="rate"),
    Case("rate: equal, items matter", _lowered(0), 0, 0.1, shared=0.9, quantity="rate"),
    Case("rate: at the margin", _lowered(0.1), 0.1, 0.1, quantity="rate"),
    Case("curve: equal, items matter", _lowered(0), 0, 0.25, shared=0.9, quantity="curve"),
    Case("curve: at the margin", _lowered(0.25), 0.25, 0.25, shared=0.9, quantity="curve"),
]


def _centre(case: Case, rng: np.random.Generator) -> float:
    return rng.uniform(2, 7) if case.axis is MINUTES else rng.uniform(4, 7)


def live(case: Case, seed: int) -> Comparison:
    rng = np.random.default_rng([seed, 1])
    curves = dict(zip("ab", case.curves(_centre(case, rng)), strict=True))
    target = {"kind": "contrast", "quantity": case.quantity, "margin": case.margin}

    def subject(trial: Trial) -> bool:
        p = curves[str(trial.context["arm"])](case.axis.position(trial.context["x"]))
        return answer(p, trial.seed, case.shared, rng)

    return compare(
        drive(Study([case.axis, ARM], Stop(max_trials=6000), seed=seed, target=target), subject)
    )


def _cell(case: Case) -> Cell:
    def figures(seed: int) -> dict[str, float]:
        found = live(case, seed)
        return {
            "different": found.verdict == "different",
            "equivalent": found.verdict == "equivalent",
            "trials": sum(arm.trials for arm in found.arms),
        }

    return figures


def peeking(seed: int) -> dict[str, float]:
    """Whether equal arms are ever called different, in 1,000 pairs looked at every tenth."""
    pairs, ever = Pairs(), np.zeros(2, bool)
    for first, second in (np.random.default_rng([seed, 4]).random((1000, 2)) < 0.5).tolist():
        pairs.add(first, second)
        if pairs.count % 10 == 0:
            ever |= [s.low > 0 or s.high < 0 for s in (pairs.fixed(0.05), pairs.sequential(0.05))]
    return {"one look": ever[0], "sequential": ever[1]}


THRESHOLDS = {case.name: _cell(case) for case in _THRESHOLDS}
RATES = {case.name: _cell(case) for case in _RATES} | {"peeking": peeking}
