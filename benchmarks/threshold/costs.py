"""What a study spends: beside cost-blind selection, and beside a sweep of BABILong's lengths."""

from dataclasses import replace
from functools import partial

import numpy as np

from adaptive import Axis, Outcome, Stop, Study
from adaptive.simulate import play
from benchmarks.threshold.harness import header, mean, parser, repeat, row
from benchmarks.threshold.truths import Cell, crossing_curves, outcome

SWEEP = 100  # samples at each length
CELLS = {
    "logistic, slope 0.6, minutes^1.35": Cell(cost_power=1.35),
    "logistic, slope 1, minutes^0.5": Cell(slope=1, cost_power=0.5),
    "ceiling 85%, slope 1, minutes^1.35": Cell("ceiling 85%", 1, cost_power=1.35),
    "gompertz, slope 1, minutes^1.35": Cell("gompertz", 1, cost_power=1.35),
}


def spend(cell, seed):
    result = outcome(cell, seed)
    return result.trials, result.cost


def share_of_a_sweep(name, seed):
    """The tokens that a width of one doubling takes, on a curve that is linear in log length."""
    (x, p, _), rng = crossing_curves()[name], np.random.default_rng(seed)
    axis = Axis(name="tokens", low=2 ** x[0], high=2 ** x[-1], scale="log")

    def answer(trial):
        tokens = trial.context["tokens"]
        return Outcome(score=float(rng.random() < np.interp(np.log2(tokens), x, p)), cost=tokens)

    result = play(Study([axis], Stop(width=1, max_trials=1500), seed=seed), answer)
    return result.cost / SWEEP / np.sum(2**x)


def main():
    options = parser(__doc__, runs=250).parse_args()
    few = -(-options.runs // 5)
    header("Subject and cost", "Trials", "Cost", "Blind cost", "Ratio", "Of medians")
    for name, cell in CELLS.items():
        trials, ours = np.transpose(repeat(partial(spend, cell), options))
        _, theirs = np.transpose(
            repeat(partial(spend, replace(cell, cost_aware=False)), options, few)
        )
        row(
            name,
            *(mean(each, digits=0) for each in (trials, ours, theirs)),
            f"{np.mean(ours) / np.mean(theirs):.2f}",
            f"{np.median(ours) / np.median(theirs):.2f}",
        )
    header("Curve", "Median tokens, as a share of a sweep")
    for name in crossing_curves():
        shares = repeat(partial(share_of_a_sweep, name), options, few)
        row(", ".join(name), f"{np.median(shares):.0%}")


if __name__ == "__main__":
    main()
