"""Does success survive the removal of a suspected shortcut?

The stand-in model picks the longest option whenever it does not know. In one arm the right option
is the longest; in the other, all have one length. Both arms get the same questions.
"""

from functools import partial
from random import Random

from adaptive import Axis, Trial
from adaptive.validity import run_comparison


def model(trial: Trial, longest_is_right: bool) -> bool:
    question = Random(trial.seed)  # the same in both arms
    knows = question.random() < 1 / (1 + (float(trial.context["steps"]) / 8) ** 2)
    return knows or question.random() < (0.9 if longest_is_right else 0.25)


found = run_comparison(
    {
        "with cue": partial(model, longest_is_right=True),
        "without cue": partial(model, longest_is_right=False),
    },
    axes=[Axis(name="steps", low=1, high=64, scale="log")],
    quantity="rate",
    question="ablation",
    margin=0.05,
    concurrency=1,
)
print(found.summary)
print(f"It took {found.pairs} matched questions.")
