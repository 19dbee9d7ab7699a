"""Subjects whose true threshold is known, and one study of each."""

import csv
import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri

from adaptive import Axis, Item, Pool, Stop, Study
from benchmarks.published import babilong

LOW, HIGH = -2.0, 12.0  # log2 of a quarter of a minute, and of 4,096 minutes
MINUTES = Axis(name="minutes", low=2**LOW, high=2**HIGH, scale="log")
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(151)


def plateau(height, length=8):
    """A curve that falls to `height`, stays there for a while, and then falls steeply."""
    return lambda u: height * expit(-u) + (1 - height) * expit(-u - length)


def mirrored(shape):
    """The shape turned about its middle, so that a plateau above 50% is a shelf below it."""
    return lambda u: 1 - shape(-u)


# Each falls with u. `curve` shifts and scales it to a wanted threshold and slope.
SHAPES = {
    "logistic": lambda u: expit(-u),
    "probit": lambda u: ndtr(-u),
    "gumbel": lambda u: -np.expm1(-np.exp(-np.maximum(u, -30))),
    "cauchy": lambda u: 0.5 - np.arctan(u) / np.pi,
    "ceiling 90%": lambda u: 0.9 * expit(-u),
    "ceiling 85%": lambda u: 0.85 * expit(-u),
    "ceiling 70%": lambda u: 0.7 * expit(-u),
    "floor 25%": lambda u: 0.25 + 0.75 * expit(-u),
    "floor 40%": lambda u: 0.4 + 0.6 * expit(-u),
    "plateau at 75%": lambda u: 0.75 * expit(-u) + 0.25 * expit(-u - 6),
    **{f"plateau at {p:.0%}": plateau(p) for p in (0.55, 0.6, 0.65, 0.7)},
    "long plateau at 55%": plateau(0.55, 12),
    "long plateau at 57%": plateau(0.57, 14),
    "long plateau at 60%": plateau(0.6, 16),
    **{f"shelf at {1 - p:.0%}": mirrored(plateau(p)) for p in (0.6, 0.65, 0.7)},
    "gompertz": lambda u: np.exp(-np.exp(np.minimum(u, 30))),
    "lopsided": lambda u: 0.7 * expit(-1.6 * u) + 0.3 * expit(-0.4 * (u - 3)),
}


@cache
def curve(shape, slope, level):
    """Success by distance past the threshold, where the log odds fall by `slope` a unit."""
    raw = SHAPES[shape]
    at = brentq(lambda u: raw(u) - level, -30, 30)
    scale = slope * level * (1 - level) / ((raw(at - 1e-5) - raw(at + 1e-5)) / 2e-5)
    return lambda distance: raw(at + scale * distance)


@cache
def recorded():
    """The real model's outcomes by digits, for sums of two numbers in the `equals` wording."""
    outcomes = defaultdict(list)
    table = files("adaptive.subjects") / "recordings" / "addition_360m.csv"
    for row in csv.DictReader(table.read_text().splitlines()):
        if (row["prompt_variant"], row["operands"]) == ("equals", "2"):
            outcomes[int(row["digits"])].append(int(row["correct"]))
    return outcomes


@cache
def crossing_curves():
    """Log2 lengths, rates and the threshold of each BABILong curve that falls through 50% once."""
    found = {}
    for name, counts in babilong().items():
        x, p = np.log2(list(counts)), np.divide(*np.transpose(list(counts.values())))
        if p[0] > 0.5 and np.count_nonzero(np.diff(p > 0.5)) == 1:
            past = int(np.argmax(p <= 0.5))
            found[name] = x, p, np.interp(0.5, p[[past, past - 1]], x[[past, past - 1]])
    return found


@dataclass(frozen=True)
class Cell:
    """A subject and how it is measured. Positions are log2(minutes), or an integer axis's own."""

    shape: str = "logistic"
    slope: float = 0.6
    level: float = 0.5
    thresholds: tuple[float, float] = (1.0, 9.0)  # each run draws its own from this range
    width: float | None = 1.0
    confidence: float = 0.95
    max_trials: int = 6000
    flight: int = 1
    integer: bool = False
    parts: int = 1  # a score is the share of this many independent parts that succeed
    consolation: float = 0.0  # the score of a failure; the shape's floor must be this high
    items: int = 0
    item_sd: float = 1.5
    families: int = 0
    family_sd: float = 0.6  # of the effects on the log odds
    cost_power: float = 0.0  # a trial costs minutes ** this, with noise
    cost_aware: bool = True
    strategy: str = "information"

    @property
    def limit(self):
        """The Cramér–Rao number of independent pass-or-fail trials for the width."""
        z = ndtri((1 + self.confidence) / 2)
        return (2 * z / (self.slope * self.width)) ** 2 / (self.level * (1 - self.level))


class Truth:
    """One random subject of a cell, with the axis and pool to measure it on."""

    def __init__(self, cell, rng):
        self.cell, self.rng, self.pool = cell, rng, None
        self.threshold = rng.uniform(*cell.thresholds)
        self.axis = Axis(name="steps", low=-2, high=12, integer=True) if cell.integer else MINUTES
        if cell.shape == "recorded":
            self.axis = Axis(name="digits", low=1, high=7, integer=True)
            three, four = (np.mean(recorded()[digits]) for digits in (3, 4))
            self.threshold = 3 + (three - 0.5) / (three - four)
        if cell.items:
            self._make_pool()

    def _make_pool(self):
        cell, rng = self.cell, self.rng
        family = rng.integers(cell.families or 1, size=cell.items)
        self.effects = rng.normal(0, cell.item_sd, cell.items)
        if cell.families:
            self.effects += rng.normal(0, cell.family_sd, cell.families)[family]
        # Effects flatten the curve of the population, so each item's own is that much steeper.
        spread = math.hypot(cell.item_sd, cell.family_sd if cell.families else 0)
        p = expit(spread * _NODES)
        self.item_slope = cell.slope / 4 / (_WEIGHTS @ (p * (1 - p)) / _WEIGHTS.sum())
        self.pool = Pool(
            items=[
                Item(str(index), {"minutes": 2**x}, str(family[index]) if cell.families else None)
                for index, x in enumerate(rng.uniform(LOW, HIGH, cell.items))
            ]
        )

    def position(self, trial):
        return self.axis.position(trial.context[self.axis.name])

    def score(self, trial):
        cell, distance = self.cell, self.position(trial) - self.threshold
        if cell.shape == "recorded":
            p = np.mean(recorded()[trial.context["digits"]])
        elif trial.item:
            p = expit(self.effects[int(trial.item.id)] - self.item_slope * distance)
        else:
            p = curve(cell.shape, cell.slope, cell.level)(distance)
        solved = max(p - cell.consolation, 0) / (1 - cell.consolation)
        share = self.rng.binomial(cell.parts, solved) / cell.parts
        if cell.consolation and not share:
            return cell.consolation + self.rng.uniform(-0.05, 0.05)
        return share

    def cost(self, trial):
        """In units of a typical trial at the threshold."""
        if not (power := self.cell.cost_power):
            return None
        return 2 ** (power * (self.position(trial) - self.threshold)) * self.rng.lognormal(0, 0.5)


def measure(cell, seed, *, watch=None, **options):
    """Run one study to its stop. With several in flight, failures take five times as long."""
    truth = Truth(cell, np.random.default_rng([seed, 1]))
    stop = Stop(width=cell.width, confidence=cell.confidence, max_trials=cell.max_trials)
    study = Study(
        [truth.axis],
        stop,
        cell.level,
        cell.strategy,
        seed,
        pool=truth.pool,
        cost_aware=cell.cost_aware,
        **options,
    )
    running, now = [], 0.0
    while True:
        while len(running) < cell.flight and (trial := study.ask()):
            score = truth.score(trial)
            took = (5 - 4 * score) * truth.rng.uniform(0.5, 1.5)
            running.append((now + took, trial, score))
        if not running:
            return study, truth
        running.sort(key=lambda entry: entry[0])
        now, trial, score = running.pop(0)
        study.tell(trial, score, truth.cost(trial))
        if watch:
            watch(study, truth, trial)


def position(axis, value):
    """Like `axis.position`, but an open bound stays open and no value is NaN."""
    if value is None:
        return math.nan
    return -math.inf if value == 0 and axis.scale == "log" else axis.position(value)


def outcome(cell, seed):
    """One run's result."""
    return measure(cell, seed)[0].result()
