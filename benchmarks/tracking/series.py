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
        for truth in (5, 7)
    }

    def series(truths):
        order = rng.permutation(studies)
        chosen = [stock[truth][n] for truth, n in zip(truths, order, strict=False)]
        return analyse(chosen, places, 0.95).points

    yield "Series", "Any mark", "Any two intervals apart"
    for name, truths in (("No change", [5] * POINTS), ("A jump of 2 doublings", [5] * 5 + [7] * 5)):
        found = [series(truths) for _ in range(repeats)]
        marked = np.mean([any(point.direction for point in points) for points in found])
        apart = np.mean([max(p.low for p in own) > min(p.high for p in own) for own in found])
        yield name, f"{marked:.1%}", f"{apart:.1%}"
