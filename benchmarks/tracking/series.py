"""How often a series marks a change where there is none, and finds one that is there."""

import numpy as np

from adaptive import Stop
from adaptive.tracking.series.analysis import analyse
from adaptive.tracking.series.places import Place
from adaptive.tracking.series.points import from_studies
from benchmarks.tracking.subjects import measured

POINTS = 10


def marks(studies=60, repeats=400):
    """Series of ten thresholds of width one doubling, drawn from `studies` at each true value."""
    rng, places = np.random.default_rng(5), [Place("", step) for step in range(POINTS)]
    stock = {
        truth: from_studies(
            {str(n): measured(truth, Stop(width=1), rng) for n in range(studies)}, []
        )
        for truth in (2, 4, 6, 8)
    }

    def series(truths):
        order = rng.permutation(studies)
        chosen = [stock[truth][n] for truth, n in zip(truths, order, strict=False)]
        return analyse(chosen, places, 0.95).points

    yield "Jump, in doublings", "Any mark"
    for before, after in ((4, 4), (4, 6), (4, 8), (2, 8)):
        found = [series(np.repeat([before, after], POINTS // 2)) for _ in range(repeats)]
        marked = np.mean([any(point.direction for point in points) for points in found])
        yield after - before, f"{marked:.1%}"
