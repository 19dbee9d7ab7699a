"""How often the decision stop answers each way, at the boundary and beside it."""

from functools import partial

import numpy as np

from adaptive import Stop, Study
from benchmarks.threshold.harness import header, mean, parser, repeat, row
from benchmarks.threshold.truths import MINUTES, curve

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


def main():
    options = parser(__doc__, runs=400).parse_args()
    header("Subject", "Gap", "In flight", "Above, %", "Below, %", "Undecided, %", "Trials")
    for case in [
        ("logistic", 0, 1),
        ("ceiling 70%", 0, 16),
        ("logistic", 1, 1),
        ("logistic", -2, 1),
    ]:
        answers, trials = zip(*repeat(partial(decide, *case), options), strict=True)
        shares = (mean(np.array(answers) == a, 100) for a in ("above", "below", "undecided"))
        row(*case, *shares, mean(trials, digits=0))


if __name__ == "__main__":
    main()
