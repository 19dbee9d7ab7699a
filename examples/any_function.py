"""Measure a function of your own: 16 calls at a time, on a budget, through flaky errors."""

import math
import random
import time

import adaptive
from adaptive import Axis, Outcome, Stop, Study
from adaptive.subjects import TransientError


def agent(trial):
    """Stands in for a real agent. It succeeds half the time on tasks of 30 minutes."""
    time.sleep(0.01)
    if random.random() < 0.05:
        raise TransientError("the sandbox did not start", cost=0)
    chance = 1 / (1 + (trial.context["minutes"] / 30) ** (1 / math.log(2)))
    return Outcome(score=random.Random(trial.seed).random() < chance, cost=0.02)


agent.ceiling = lambda trial: 0.05  # with a ceiling on each call, the budget is never passed

study = Study([Axis(name="minutes", low=1, high=1000, scale="log")], Stop(width=1, max_cost=10))
result = adaptive.run_blocking(study, agent, concurrency=16, backoff=0.01)
print(f"{result.threshold:.0f} minutes ({result.low:.0f} to {result.high:.0f})")
print(f"stopped on {result.stop_reason} after {result.trials} trials that cost {result.cost:.2f}")
