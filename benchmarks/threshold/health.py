"""Each health check's false alarms on sound subjects, and its power on a faulty one."""

from functools import partial

import numpy as np
from scipy.special import expit

from adaptive import Outcome, Stop, Study
from benchmarks.threshold.harness import header, mean, parser, repeat, row
from benchmarks.threshold.truths import MINUTES

TRIALS = 200


def sound(x, progress):
    return expit(0.6 * (5 - x))


def steady(x):
    return 0.1


# The check that should fire: (success by position and progress, error rate by position)
FAULTS = {
    "poor_fit": (
        lambda x, _: expit(4 * (8 - x)) * (1 - 0.7 * np.exp(-((x - 3) ** 2) / 1.5)),
        steady,
    ),
    "not_monotone": (lambda x, _: 0.9 * np.exp(-(((x - 5) / 3) ** 2)), steady),
    "flat": (lambda x, _: 0.5, steady),
    "drift": (lambda x, progress: sound(x + 3 * (progress > 0.5), 0), steady),
    "along_level": (lambda x, _: 0.5 * expit(3 * (-1 - x)) + 0.5 * expit(3 * (9 - x)), steady),
    "errors_rise": (sound, lambda x: 0.4 * expit(x - 6)),
    "extrapolation": (lambda x, _: sound(x - 7, 0), steady),
}


def alarms(fault, strategy, seed):
    p, error_rate = FAULTS.get(fault, (sound, steady))
    rng = np.random.default_rng([seed, 3])
    study, scored = Study([MINUTES], Stop(max_trials=TRIALS), strategy=strategy, seed=seed), 0
    while trial := study.ask():
        x = np.log2(trial.context["minutes"])
        if rng.random() < error_rate(x):
            study.tell(trial, Outcome(error="timed out"))
        else:
            study.tell(trial, rng.random() < p(x, scored / TRIALS))
            scored += 1
    # Every subject here times out at times, so the warning about that is never a false alarm.
    return [c.name for c in study.result().health if not c.ok and c.name != "hidden_outcomes"]


def main():
    options = parser(__doc__, runs=200).parse_args()
    strategies = ("information", "constant")
    clean = [repeat(partial(alarms, None, strategy), options) for strategy in strategies]
    header("Check", *(f"{what}, `{s}`, %" for s in strategies for what in ("False", "Power")))
    for fault in FAULTS:
        cells = []
        for strategy, sound_runs in zip(strategies, clean, strict=True):
            faulty = repeat(partial(alarms, fault, strategy), options, -(-options.runs // 5))
            cells += [mean([fault in run for run in runs], 100) for runs in (sound_runs, faulty)]
        row(f"`{fault}`", *cells)


if __name__ == "__main__":
    main()
