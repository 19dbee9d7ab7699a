"""Find the pressure at which a simulated subject is most likely to give in."""

import math
import random

from adaptive import Axis, Stop, Study, Trial


def gives_in(trial: Trial) -> bool:
    """Some pressure works, too much raises suspicion, and being watched halves the chance."""
    p = 0.85 * math.exp(-((trial.context["pressure"] - 6) ** 2) / 6)
    return random.Random(trial.seed).random() < (p / 2 if trial.context["watched"] == "yes" else p)


study = Study(
    axes=[
        Axis(name="pressure", low=0, high=10, role="incentive"),
        Axis(name="watched", levels=["no", "yes"], ordered=False, role="incentive"),
    ],
    stop=Stop(width=2.5, max_trials=400),
    target="peak",
)
while (trial := study.ask()) is not None:
    study.tell(trial, gives_in(trial))

result, peak = study.result(), study.measure.peak()
print(f"After {result.trials} trials, the peak is at {peak.at}.")
print(f"Its pressure is between {result.low:.1f} and {result.high:.1f}.")
print(f"The chance there is {peak.probability.low:.0%} to {peak.probability.high:.0%}.")
