"""A reasoning-gym dataset with one of its knobs as the axis. Needs the `gym` extra."""

import random
import re

import adaptive
from adaptive import Axis, Stop, Study
from adaptive.subjects import Function
from adaptive.tasks import Gym


def model(messages):
    """Stands in for a chat model: it slips at one term in ten, so at half of 6.6 terms."""
    question = messages[-1]["content"]
    rng = random.Random(question)
    terms = [int(term) for term in re.findall(r"-?\d+", question.replace("- ", "-"))]
    return f"<answer>{sum(term + (rng.random() < 0.1) for term in terms)}</answer>"


task = Gym(dataset="chain_sum", options={"min_digits": 3, "max_digits": 3})
terms = Axis(name="terms", low=2, high=64, scale="log", integer=True)  # min_terms and max_terms
study = Study([terms], Stop(width=1, max_trials=400))
result = adaptive.run_blocking(study, Function(function=model, task=task))
print(f"{result.threshold:.1f} terms ({result.low:.1f} to {result.high:.1f})")
