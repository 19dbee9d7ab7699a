"""Differences between two arms. Widths are in doublings for thresholds, and else in rates."""

from functools import partial

import numpy as np
from scipy.special import expit

from adaptive import Stop, Study
from adaptive.validity import compare
from benchmarks.audit.conditions import (
    BUDGET,
    DECISION,
    DECISION_IN_FLIGHT,
    ERRORS,
    TABLE,
    TABLE_ERRORS,
    WIDTH,
)
from benchmarks.audit.recorded import table
from benchmarks.audit.rows import Claim, Row, judged
from benchmarks.surface.families import member
from benchmarks.surface.runs import new_study
from benchmarks.validity.comparisons import ARM, MINUTES, answer, gumbel, logistic


def _judged(found, truth):
    trials = sum(arm.trials for arm in found.arms)
    return judged([Claim((found.difference, found.low, found.high), truth)], trials)


def _live(axes, chance, condition, stop, seed, **target):
    """Half of the noise belongs to the item, which both arms run."""
    rng = np.random.default_rng([seed, 1])
    study = Study([*axes, ARM], stop, seed=seed, target={"kind": "contrast", **target})
    condition.run(study, lambda trial: answer(chance(**trial.context), trial.seed, 0.5, rng))
    return compare(study)


def live_rates(least, most, condition, seed):
    first, second = np.random.default_rng(seed).uniform(least, most, 2)
    stop = (
        condition.stop(0.3, 100, 400)
        if condition in (WIDTH, BUDGET, ERRORS)
        else Stop(max_trials=300)
    )
    chance = lambda arm: first if arm == "a" else second  # noqa: E731
    found = _live([], chance, condition, stop, seed, quantity="rate", margin=0.15)
    return _judged(found, first - second)


def _unlike_curves(seed):
    """A curve under a ceiling against a skewed one, and the gap between their thresholds."""
    at, gap = np.random.default_rng(seed).uniform([3, -1.5], [7, 1.5])
    return {"a": logistic(at + gap, 1.2, top=0.85), "b": gumbel(at)}, gap


def live_thresholds(condition, seed):
    curves, gap = _unlike_curves(seed)
    chance = lambda x, arm: curves[arm](np.log2(x))  # noqa: E731
    found = _live([MINUTES], chance, condition, Stop(max_trials=200), seed, margin=1.5)
    return _judged(found, gap)


def two_studies(condition, seed):
    (curves, gap), rng = _unlike_curves(seed), np.random.default_rng([seed, 1])
    studies = [
        condition.run(
            Study([MINUTES], Stop(width=1.5), seed=2 * seed + side),
            lambda trial, curve=curve: rng.random() < curve(np.log2(trial.context["x"])),
        )
        for side, curve in enumerate(curves.values())
    ]
    return _judged(compare(*studies), gap)


def _rows(rng, condition, first, second, **columns):
    """Each item once in both arms, with these chances."""
    count = len(first)
    both = {name: np.tile(column, 2) for name, column in columns.items()}
    scores = rng.random(2 * count) < np.r_[first, second]
    arms, items = np.repeat(["a", "b"], count), np.tile(np.arange(count), 2)
    return table(scores, condition, rng, arm=arms, item=items, **both)


def recorded_rates(least, most, condition, seed):
    rng = np.random.default_rng(seed)
    gap, base = rng.uniform(0, (most - least) / 3), rng.uniform(least, most, 150)
    return _judged(compare(_rows(rng, condition, base + gap, base), by="arm"), gap)


def unlike_families(condition, seed):
    """Eight families of unequal sizes, each of which favours one arm or the other."""
    rng = np.random.default_rng(seed)
    family = np.repeat(np.arange(8), [60, 25, 20, 15, 10, 10, 5, 5])
    gaps = (0.1 + rng.uniform(-0.5, 0.5, 8))[family]
    rows = _rows(rng, condition, 0.5 + gaps / 2, 0.5 - gaps / 2, family=family)
    return _judged(compare(rows, by="arm"), 0.1)


def recorded_thresholds(condition, seed):
    """A steep curve against a shallow one, with 16 items at each of 10 levels."""
    rng, x = np.random.default_rng(seed), np.repeat(np.arange(1, 11), 16)
    first, second = rng.uniform(4, 7, 2)
    ease = rng.normal(0, 0.5, len(x)) - x
    rows = _rows(rng, condition, expit(3 * (first + ease)), expit(second + ease), x=x)
    return _judged(compare(rows, by="arm", axis="x"), first - second)


def two_surfaces(condition, seed):
    """The band must hold the gap in every context at once."""
    truth, rng = member(("plane", "bent", "ridge")[seed % 3], seed), np.random.default_rng(seed)
    shift = rng.uniform(0, 0.2)
    studies = [
        condition.run(
            new_study(truth, Stop(max_trials=80), 2 * seed + side),
            lambda t, by=side * shift: rng.random() < truth.p(t.context["a"] + by, t.context["b"]),
        )
        for side in (0, 1)
    ]
    (plane,) = compare(*studies).surface.maps
    a, b = np.meshgrid(plane.xs, plane.ys)
    gap, low, high = (
        truth.p(a, b) - truth.p(a + shift, b),
        np.array(plane.low),
        np.array(plane.high),
    )
    worst = np.unravel_index(np.maximum(low - gap, gap - high).argmax(), gap.shape)
    found = judged([Claim((None, low[worst], high[worst]), gap[worst])], 160)
    return found._replace(width=float(np.mean(high - low)))


RATES, RECORDED = partial(live_rates, 0.3, 0.6), partial(recorded_rates, 0.1, 0.7)
ROWS = [
    # A live interval holds at every look, so at any one stop it has coverage to spare.
    Row("two rates", DECISION, RATES, quick=30, conservative=True),
    *(Row("two rates", each, RATES) for each in (WIDTH, DECISION_IN_FLIGHT, ERRORS)),
    Row("two rates under 6%", BUDGET, partial(live_rates, 0, 0.06)),
    Row("two thresholds of unlike curves", DECISION, live_thresholds, quick=20, conservative=True),
    Row("two separate threshold studies", WIDTH, two_studies),
    Row("two rates", TABLE, RECORDED, quick=400),
    Row("two rates", TABLE_ERRORS, RECORDED),
    Row("two rates under 8%", TABLE, partial(recorded_rates, 0, 0.06)),
    Row("two rates, over eight unlike families", TABLE, unlike_families),
    Row("two thresholds of unlike curves", TABLE, recorded_thresholds),
    Row("two surfaces, in all contexts at once", BUDGET, two_surfaces),
]
