"""Two prompts, each perfect on one task and useless on the other, and users who choose rightly."""

from adaptive import Axis, Stop
from adaptive.validity import run_elicitation

found = run_elicitation(
    {
        "calculator": lambda trial: trial.context["task"] == "sums",
        "calendar": lambda trial: trial.context["task"] == "dates",
    },
    axes=[Axis(name="task", levels=("sums", "dates"))],
    usage=[
        {"elicitation": "calculator", "task": "sums", "count": 40},
        {"elicitation": "calendar", "task": "dates", "count": 40},
    ],
    stop=Stop(max_trials=200),
)
print(found.summary)
for name, gap in found.gaps.items():
    print(f"{name}: {gap.rate:+.2f} ({gap.low:+.2f} to {gap.high:+.2f})")
