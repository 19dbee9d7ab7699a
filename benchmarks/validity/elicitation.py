"""Bias and regret of the elicitation search, on simulated subjects with known truth.

The peer spreads trials evenly and takes the best raw score: on the whole budget for the bias of
that score, and on as many trials as our search for the regret of its choice.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from adaptive import Axis, Stop, Study
from adaptive.validity import elicit

Rng = np.random.Generator
DIGITS, SLOPE = np.arange(1, 8), 1.5


class Case(NamedTuple):
    name: str
    rates: Callable[[Rng], np.ndarray]  # (elicitations, tasks)
    budget: int
    axis: bool = False


def effects(count: int, tasks: int, main: float, own: float) -> Callable[[Rng], np.ndarray]:
    def rates(rng: Rng) -> np.ndarray:
        logits = rng.normal(-0.5, 1, tasks) + rng.normal(0, main, (count, 1))
        return expit(logits + rng.normal(0, own, (count, tasks)))

    return rates


def specialists(other: float, impossible: float = 0.0) -> Callable[[Rng], np.ndarray]:
    """Each of 40 tasks has one prompt of ten that solves it 90% of the time, unless none can."""

    def rates(rng: Rng) -> np.ndarray:
        own = np.arange(10)[:, None] == rng.integers(10, size=40)
        return np.where(own, 0.9, other) * (rng.random(40) >= impossible)

    return rates


CASES = [
    Case("10 specialists, 40 tasks", specialists(0.05), 400),
    Case("10 specialists, 40 tasks, half impossible", specialists(0.02, 0.5), 400),
    Case("10 equal prompts, 40 tasks", effects(10, 40, 0, 0), 400),
    Case("20 equal prompts, 4 tasks", effects(20, 4, 0, 0), 400),
    Case("20 unequal prompts, 4 tasks", effects(20, 4, 0.7, 0.2), 800),
    Case("8 specialists, 6 tasks", effects(8, 6, 0.3, 1.5), 800),
    Case("5 prompts, 300 tasks", effects(5, 300, 0.7, 0.5), 400),
    Case(
        "6 prompts along an axis",
        lambda rng: expit(SLOPE * (rng.uniform(2.4, 4.4, (6, 1)) - DIGITS)),
        600,
        axis=True,
    ),
]


def _even(rates: np.ndarray, trials: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Each elicitation's raw score overall and on each task, with ties broken at random."""
    counts = np.zeros(rates.shape, int)
    order = rng.permutation(rates.shape[1])
    steps = np.arange(trials)
    np.add.at(counts, (steps % len(rates), order[steps // len(rates) % len(order)]), 1)
    wins = rng.binomial(counts, rates) + 1e-6 * rng.random(rates.shape)
    overall = wins.sum(1) / counts.sum(1)
    return overall, np.where(counts, wins / np.maximum(counts, 1), overall[:, None])


def one_run(case: Case, seed: int) -> dict[str, float]:
    rng = np.random.default_rng([seed, 5])
    rates = case.rates(rng)
    count, size = rates.shape
    names, every = [f"p{index}" for index in range(count)], np.arange(size)
    tasks = Axis(name="task", levels=tuple(range(1, size + 1)), ordered=case.axis)
    liking = rng.dirichlet(np.ones(count))
    usage = [
        {
            "elicitation": name,
            "task": f"task {task + 1}" if case.axis else str(task + 1),
            "count": n,
        }
        for name, n in zip(names, liking.tolist(), strict=True)
        for task in range(size)
    ]
    axes = [tasks, Axis(name="elicitation", levels=tuple(names))]
    target = {"kind": "elicitation", "usage": usage}
    study = Study(axes, Stop(max_trials=case.budget), seed=seed, target=target)
    while (trial := study.ask()) is not None:
        cell = names.index(trial.context["elicitation"]), trial.context["task"] - 1
        study.tell(trial, rng.random() < rates[cell])
    found = elicit(study)

    winner = names.index(found.winner)
    chosen = rates[[names.index(task.winner) for task in found.tasks], every]
    truths = {
        "uniform": rates[winner].mean(),
        "adaptive": chosen.mean(),
        "propensity": (liking @ rates).mean(),
    }
    row = {f"{name} bias": getattr(found, name).rate - truth for name, truth in truths.items()}
    overall, each = _even(rates, case.budget, rng)
    row["peer uniform bias"] = overall.max() - rates[overall.argmax()].mean()
    row["peer adaptive bias"] = (each.max(0) - rates[each.argmax(0), every]).mean()
    overall, each = _even(rates, found.search_trials, rng)
    rising = any(check.name == "still_rising" and not check.ok for check in found.checks)
    regret = rates.max(0).mean() - truths["adaptive"]
    if not 0.03 <= regret <= 0.1:
        row[f"warned, with regret {'over 10' if regret > 0.1 else 'under 3'} points"] = rising
    return row | {
        "warned": rising,
        "adaptive found": truths["adaptive"],
        "uniform regret": rates.mean(1).max() - truths["uniform"],
        "peer uniform regret": rates.mean(1).max() - rates[overall.argmax()].mean(),
        "adaptive regret": regret,
        "peer adaptive regret": (rates.max(0) - rates[each.argmax(0), every]).mean(),
        "uniform width": found.uniform.high - found.uniform.low,
    }


CELLS = {case.name: partial(one_run, case) for case in CASES}
