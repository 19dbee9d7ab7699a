"""The effects of 60 items, of which six are off by 2.5 log odds for all but the reference."""

from functools import partial

import numpy as np

from adaptive.validity import check_invariance
from benchmarks.audit.conditions import TABLE
from benchmarks.audit.rows import Row, claim, judged
from benchmarks.validity.invariance import simulated


def effects(others, runs, interaction, condition, seed):
    rows, shift = simulated(others, runs, 20, interaction, 6, np.random.default_rng(seed))
    found = check_invariance(rows, reference="0", axis="x").items
    return judged([claim(each.effect, shift[int(each.name)]) for each in found], len(rows["x"]))


ROWS = [
    Row("one subject against the reference", TABLE, partial(effects, 1, 20, 0)),
    Row("eight subjects with quirks of their own", TABLE, partial(effects, 8, 8, 1)),
]
