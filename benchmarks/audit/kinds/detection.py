"""Sensitivity d′ and criterion c, judged together."""

import math
from functools import partial

import numpy as np

from adaptive.validity import measure_detection
from benchmarks.audit.conditions import TABLE
from benchmarks.audit.rows import Row, claim, judged


def detection(items, repeats, d, c, condition, seed):
    """So many items of each class. Half of the variance of the evidence belongs to the item."""
    rng = np.random.default_rng(seed)
    item = np.repeat(np.arange(2 * items), repeats)
    noise = (rng.normal(size=2 * items)[item] + rng.normal(size=len(item))) / math.sqrt(2)
    columns = {"item": item, "answerable": item % 2, "answered": (item % 2 - 0.5) * d + noise > c}
    found = measure_detection({name: each.tolist() for name, each in columns.items()}).overall
    return judged([claim(found.sensitivity, d), claim(found.criterion, c)], len(item))


ROWS = [
    Row("20 items of each class", TABLE, partial(detection, 20, 1, 1.5, -0.5), quick=200),
    Row("rates near 2% and 98%", TABLE, partial(detection, 30, 1, 4, 0)),
    Row("30 items of each class, 8 times each", TABLE, partial(detection, 30, 8, 1, 0.3)),
]
