"""Simulated subjects with a known threshold, in doublings."""

from itertools import islice

import numpy as np
from scipy.special import expit

from adaptive import Axis, Study

AXIS = Axis(name="size", low=1, high=1024, scale="log")
SLOPE = 1.5  # log odds for each doubling


def chance(size, threshold):
    return expit(SLOPE * (threshold - np.log2(size)))


def finished(study, success, rng, together=1):
    while trials := list(islice(iter(study.ask, None), together)):
        for trial in trials:
            study.tell(trial, bool(rng.random() < success(trial)))
    return study


def measured(threshold, stop, rng, **gate):
    study = Study([AXIS], stop, seed=int(rng.integers(2**31)), **gate)
    return finished(study, lambda trial: chance(trial.context["size"], threshold), rng)
