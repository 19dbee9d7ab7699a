"""Coverage of d′ and c."""

import math

import numpy as np

from adaptive.validity import measure_detection
from benchmarks.validity.cells import Cell, covers, table


def detection(items: int, d: float, c: float, repeats: int = 1) -> Cell:
    def run(seed: int) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        item = np.repeat(np.arange(2 * items), repeats)
        signal, x = item % 2, rng.uniform(-1, 1, 2 * items)[item]
        # Half of the unit variance of the evidence belongs to the item.
        noise = (rng.normal(size=2 * items)[item] + rng.normal(size=len(item))) / math.sqrt(2)
        rows = table(item=item, answerable=signal, x=x, answered=(signal - 0.5) * d + noise > c)
        found = measure_detection(rows, axis="x")
        seen = {"d′": covers(found.overall.sensitivity, d), "c": covers(found.overall.criterion, c)}
        if found.sensitivity_slope:
            seen["slope of d′"] = covers(found.sensitivity_slope, 0)
        return seen

    return run


CELLS = {
    "100 + 100 trials, d′ 1, c 0": detection(100, 1.0, 0.0),
    "20 + 20 trials, d′ 1.5, c −0.5": detection(20, 1.5, -0.5),
    "30 + 30 trials, d′ 4, c 0": detection(30, 4.0, 0.0),
    "30 + 30 items × 8 repeats, d′ 1, c 0.3": detection(30, 1.0, 0.3, repeats=8),
}
