"""False discoveries and power among 60 items in 15 families. An odd item is off by 2.5 log odds."""

import numpy as np
from scipy.special import expit

from adaptive.validity import check_invariance
from benchmarks.validity.cells import Cell, table


def simulated(others, runs, reference_runs, interaction, odd, rng):
    """The table of runs, and each item's true effect."""
    counts = np.tile([reference_runs, *[runs] * others], 60)
    item, subject = np.repeat(np.indices((60, others + 1)).reshape(2, -1), counts, axis=1)
    x, shift = rng.uniform(-2, 2, 60), 2.5 * (np.arange(60) < odd)
    eta = rng.normal(0, 1, 60)[item] + np.linspace(0.8, -0.8, others + 1)[subject]
    eta -= np.where(subject, 0.9, 0.4) * x[item]
    quirks = rng.normal(0, interaction, (60, others + 1))[item, subject]
    score = rng.random(len(eta)) < expit(eta + (subject > 0) * (shift[item] + quirks))
    return table(subject=subject, item=item, family=item % 15, x=x[item], score=score), shift


def invariance(others: int, runs: int, reference_runs: int, interaction: float, odd: int) -> Cell:
    def run(seed: int) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        rows, _ = simulated(others, runs, reference_runs, interaction, odd, rng)
        found, seen = check_invariance(rows, reference="0", axis="x"), {}
        for name, entries in (("items", found.items), ("families", found.families)):
            false = [int(entry.name) >= odd for entry in entries if entry.flagged]
            seen[f"false discoveries, {name}"] = np.mean(false or [0])
        flagged = sum(entry.flagged and int(entry.name) < odd for entry in found.items)
        return seen | ({"power": flagged / odd} if odd else {})

    return run


CELLS = {
    "1 against 1, 20 runs, none odd": invariance(1, 20, 20, 0.0, 0),
    "1 against 1, 20 runs, 6 odd": invariance(1, 20, 20, 0.0, 6),
    "8 with interactions against 3 runs, none odd": invariance(8, 8, 3, 1.0, 0),
    "8 with interactions against 20 runs, 6 odd": invariance(8, 8, 20, 1.0, 6),
    "4 with strong interactions against 30 runs, none odd": invariance(4, 30, 30, 1.5, 0),
}
