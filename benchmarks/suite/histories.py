"""Ways for history to be wrong. Each takes true history and gives what the study gets."""

from dataclasses import replace

import numpy as np

from adaptive.readers import Runs
from adaptive.readers.run_table import encode


def shuffled(history: Runs, rng: np.random.Generator) -> Runs:
    """Each task gets the outcomes and costs of another, the same one for every agent."""
    task, first = encode(history.task)
    other = rng.permutation(first)[task]
    return replace(history, task=history.task[other])


def reversed_outcomes(history: Runs, rng: np.random.Generator) -> Runs:
    """Every pass is a failure, and every failure a pass."""
    return replace(history, score=1 - history.score)


def treacherous(history: Runs, rng: np.random.Generator) -> Runs:
    """True on the shorter tasks, where it is cheap to check, and reversed on the longer half."""
    long = history.minutes > np.median(history.minutes)
    return replace(history, score=np.where(long, 1 - history.score, history.score))


def half_missing(history: Runs, rng: np.random.Generator) -> Runs:
    """Half of the tasks are absent."""
    task, first = encode(history.task)
    return history.take((rng.random(len(first)) < 0.5)[task])


def weakest_only(history: Runs, rng: np.random.Generator) -> Runs:
    """Only the three agents with the lowest scores, whom the new one far exceeds."""
    weakest = sorted(history.agents, key=lambda agent: history.of(agent).score.sum())[:3]
    return history.take(np.isin(history.agent, weakest))


WRONG = (shuffled, reversed_outcomes, treacherous, half_missing, weakest_only)
