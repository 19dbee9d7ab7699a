"""How often the decision stop answers each way, at the boundary and beside it."""

from functools import partial

import numpy as np

from adaptive import Stop, Study
from benchmarks.threshold.harness import header, mean, parser, repeat, row
from benchmarks.threshold.truths import MINUTES, Cell, Truth, curve

GATE, TRIALS = 32.0, 300


def decide(shape, gap, flight, seed):
    """The true threshold lies `gap` doublings above the gate. Successes are told first."""
    rng, p = np.random.default_rng([seed, 2]), curve(shape, 1.0, 0.5)
    study = Study([MINUTES], Stop(above=GATE, max_trials=TRIALS), seed=seed)
    while trials := [trial for _ in range(flight) if (trial := study.ask())]:
        passed = [rng.random() < p(np.log2(t.context["minutes"] / GATE) - gap) for t in trials]
        for index in np.argsort(passed)[::-1]:
            study.tell(trials[index], passed[index])
    result = study.result()
    return result.decision, result.trials


def over_families(families, spread, gap, seed):
    """The same on a pool, whose families' effects on the log odds have this deviation."""
    at = np.log2(GATE) + gap
    cell = Cell(slope=1, thresholds=(at, at), items=1500, families=families, family_sd=spread)
    truth = Truth(cell, np.random.default_rng([seed, 2]))
    study = Study([MINUTES], Stop(above=GATE, max_trials=TRIALS), seed=seed, pool=truth.pool)
    while trial := study.ask():
        study.tell(trial, truth.score(trial))
    result = study.result()
    return result.decision, result.trials


CASES = {
    "logistic, gap 0": partial(decide, "logistic", 0, 1),
    "ceiling 70%, gap 0, 16 in flight": partial(decide, "ceiling 70%", 0, 16),
    "logistic, gap 1": partial(decide, "logistic", 1, 1),
    "logistic, gap −2": partial(decide, "logistic", -2, 1),
    "six unlike families, gap 0": partial(over_families, 6, 1.5, 0),
    "six unlike families, gap 2": partial(over_families, 6, 1.5, 2),
}


def main():
    options = parser(__doc__, runs=400).parse_args()
    header("Subject", "Above, %", "Below, %", "Undecided, %", "Trials")
    for name, case in CASES.items():
        answers, trials = zip(*repeat(case, options), strict=True)
        shares = (mean(np.array(answers) == a, 100) for a in ("above", "below", "undecided"))
        row(name, *shares, mean(trials, digits=0))


if __name__ == "__main__":
    main()
