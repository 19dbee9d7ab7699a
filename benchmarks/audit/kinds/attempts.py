"""pass@k and pass^k of a population of tasks, from a few attempts at a sample of them."""

from functools import cache, partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from adaptive.validity import measure_attempts
from benchmarks.audit.conditions import TABLE, TABLE_ERRORS
from benchmarks.audit.recorded import table
from benchmarks.audit.rows import Claim, Row, claim, judged

UNEQUAL = np.repeat(np.arange(16), [26, 9, 8, 8, 8, 5, 5, 4, 4, 3, 3, 1, 1, 1, 1, 1])
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(80)


def _both(log_odds, spread, k):
    """pass@k and pass^k, over tasks whose log odds are normal."""
    p = expit(log_odds + spread * _NODES)
    return np.array([1 - (1 - p) ** k, p**k]) @ _WEIGHTS / _WEIGHTS.sum()


def rates(log_odds, task_sd, family_sd, families, k, condition, seed, attempts=(5,)):
    rng = np.random.default_rng(seed)
    effects = rng.normal(0, family_sd, families.max() + 1)[families]
    p = expit(rng.normal(log_odds, task_sd, len(families)) + effects)
    task = np.repeat(np.arange(len(p)), rng.choice(attempts, len(p)))
    scores = rng.random(len(task)) < p[task]
    rows = table(scores, condition, rng, task_id=task, task_family=families[task])
    (found,) = measure_attempts(rows, k).attempts
    some, every = _both(log_odds, np.hypot(task_sd, family_sd), k)
    claims = [
        Claim((found.any, found.any_low, found.any_high), some),
        Claim((found.all, found.all_low, found.all_high), every),
    ]
    return judged(claims, len(task))


@cache
def _crossing(side):
    return brentq(lambda x: _both(7 - x, 2, 3)[side] - 0.5, 0, 14)


def thresholds(condition, seed):
    """150 tasks over 14 doublings, with 5 attempts at each. The width is in doublings."""
    rng = np.random.default_rng(seed)
    x, task = rng.uniform(0, 14, 150), np.repeat(np.arange(150), 5)
    scores = rng.random(len(task)) < expit(7 - x + rng.normal(0, 2, 150))[task]
    rows = table(scores, condition, rng, task_id=task, minutes=2 ** x[task])
    (found,) = measure_attempts(rows, 3, axis="minutes", scale="log").attempts
    ends = found.any_threshold, found.all_threshold
    return judged([claim(end, _crossing(n), log=True) for n, end in enumerate(ends)], len(task))


USUAL = partial(rates, -0.5, 3, 0, np.arange(88))
ROWS = [
    Row("88 tasks, k = 3", TABLE, partial(USUAL, 3), quick=200),
    Row("88 tasks, k = 3", TABLE_ERRORS, partial(USUAL, 3)),
    Row("88 tasks, k = 20 from 5 attempts", TABLE, partial(USUAL, 20)),
    Row("88 tasks with 1 to 8 attempts", TABLE, partial(USUAL, 3, attempts=(1, 2, 5, 5, 8, 8))),
    Row("20 tasks", TABLE, partial(rates, -0.5, 3, 0, np.arange(20), 3)),
    Row("16 unequal families", TABLE, partial(rates, -0.5, 2, 2, UNEQUAL, 3)),
    Row("5 families of 20", TABLE, partial(rates, -0.5, 2, 2, np.repeat(np.arange(5), 20), 3)),
    Row("a rate near 3%", TABLE, partial(rates, -6, 2.5, 0, np.arange(88), 3)),
    Row("a rate near 97%, in 16 unequal families", TABLE, partial(rates, 6, 2, 2, UNEQUAL, 3)),
    Row("thresholds at k = 3", TABLE, thresholds),
]
