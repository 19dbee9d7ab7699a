"""Runs our study on a simulated subject, through the public interface."""

import numpy as np

from adaptive import Axis, Study
from benchmarks.surface.families import FIRST_SEED

NAMES = "abcdef"
_ROLES = {"d": "demand", "i": "incentive"}


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count)


def new_study(truth, stop, seed, **options):
    axes = [
        Axis(name=name, low=0, high=1, role=_ROLES[role])
        for name, role in zip(NAMES, truth.roles, strict=False)
    ]
    return Study(axes, stop, seed=seed, **options)


def play(study, truth, rng, trials=None):
    """Ask and tell until the study stops, or for this many trials."""
    told = 0
    while told != trials and (trial := study.ask()) is not None:
        study.tell(trial, bool(rng.random() < truth.p(*trial.context.values())))
        told += 1


def context(point):
    return dict(zip(NAMES, map(float, point), strict=False))


def predict(study, points):
    """p, low and high at each of `points`."""
    found = study.measure.predictions(map(context, points))
    return np.array([(each.p, each.low, each.high) for each in found]).T


def mean_and_error(shares):
    """Such as "4.1% ± 0.3", with the standard error."""
    if not len(shares):
        return "not run"
    if len(shares) == 1:
        return f"{shares[0]:.1%}"
    error = np.std(shares, ddof=1) / np.sqrt(len(shares))
    return f"{np.mean(shares):.1%} ± {100 * error:.1f}"
