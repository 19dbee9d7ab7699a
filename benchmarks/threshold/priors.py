"""Trials and coverage with an earlier study as the prior, beside the same study without one."""

from functools import partial

import numpy as np

from benchmarks.threshold.harness import header, mean, parser, repeat, row
from benchmarks.threshold.truths import Cell, measure, outcome

# The earlier slope, the new slope, and the move. The new threshold is within 0.3 doublings of that.
CHANGES = {
    "slope 1, moved 0.3": (1, 1, 0.3),
    "slope 1, moved 3": (1, 1, 3),
    "slope from 3 to 1.5": (3, 1.5, 0.3),
    "slope from 3 to 0.8": (3, 0.8, 0.3),
}


def later(before, slope, move, informed, seed):
    """One study of the changed subject. If `informed`, a study of the earlier one is its prior."""
    earlier = Cell(slope=before, thresholds=(3.5, 3.5))
    prior = measure(earlier, 10**6 + seed)[0].measure.as_prior("earlier") if informed else None
    return outcome(Cell(slope=slope, thresholds=(3.2 + move, 3.8 + move)), seed, prior=prior)


def main():
    options = parser(__doc__, runs=400).parse_args()
    header("Subject", "Coverage, %", "Trials", "Without a prior", "Saved, %")
    for name, change in CHANGES.items():
        runs, plain = (repeat(partial(later, *change, on), options) for on in (True, False))
        trials, before = ([run["trials"] for run in each] for each in (runs, plain))
        row(
            name,
            mean([run["coverage"] for run in runs], 100),
            mean(trials, digits=0),
            mean(before, digits=0),
            f"{100 * (1 - np.mean(trials) / np.mean(before)):.0f}",
        )


if __name__ == "__main__":
    main()
