"""Map where a simulated subject fails, over two demands and an axis that does nothing."""

import math
import random

from adaptive import Axis, Stop, Study, Trial


def subject(trial: Trial) -> bool:
    logit = 7 - trial.context["digits"] - 1.2 * trial.context["steps"]
    return random.Random(trial.seed).random() < 1 / (1 + math.exp(-logit))


study = Study(
    axes=[
        Axis(name="digits", low=1, high=10, integer=True),
        Axis(name="steps", low=1, high=5, integer=True),
        Axis(name="greeting", levels=["none", "polite"], ordered=False, role="incentive"),
    ],
    stop=Stop(width=2, max_trials=300),
    forbidden=["digits * steps > 30"],  # too costly to run
)
while (trial := study.ask()) is not None:
    study.tell(trial, subject(trial))

result = study.result()
print(f"Stopped on {result.stop_reason} after {result.trials} trials.")
for steps in (1, 2, 3):
    found = study.measure.curve("digits", at={"steps": steps}).threshold
    print(
        f"{steps} steps: 50% at {found.threshold:.1f} digits ({found.low:.1f} to {found.high:.1f})"
    )
for effect in result.summary.effects:
    print(f"{effect.axis}: {effect.verdict}")
