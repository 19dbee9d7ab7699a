"""A suite of three benchmarks of unlike size and cost: its intervals, and its two gates."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit

from adaptive import Outcome, Stop, score_study
from benchmarks.audit.conditions import COSTS, DECISION, IN_FLIGHT
from benchmarks.audit.rows import Row, claim, decided, judged

SIZES, PRICES = np.array([30, 50, 100]), np.array([6.0, 1.0, 2.0])
GROUP = np.repeat(np.arange(len(SIZES)), SIZES)
ITEMS = [{"task_id": str(n), "benchmark": "abc"[code]} for n, code in enumerate(GROUP)]
MARGIN = 0.15


def means(values):
    return np.bincount(GROUP, values) / SIZES


def rates_of(rng):
    """Each item's chance of success."""
    return expit(rng.uniform(0, 2, len(SIZES))[GROUP] + rng.normal(0, 3, len(GROUP)))


def run(condition, study, scores):
    def answer(trial):
        item = int(trial.item.id)
        return Outcome(score=scores[item], cost=PRICES[GROUP[item]])

    return condition.run(study, answer).result()


def intervals(condition, seed, added=False):
    """The index and each benchmark. One may be `added` when two thirds are spent."""
    rng, stop = np.random.default_rng(seed), condition.stop(0.25, 120)
    scores = 1.0 * (rng.random(len(GROUP)) < rates_of(rng))
    with TemporaryDirectory() as folder:
        study = partial(
            score_study,
            by="benchmark",
            seed=seed,
            journal=Path(folder, "suite.db") if added else None,
        )
        if added:
            run(condition, study(ITEMS[: -SIZES[-1]], stop=Stop(max_cost=80)), scores)
        result = run(condition, study(ITEMS, stop=stop), scores)
    found, truths = [result, *result.summary.groups], [means(scores).mean(), *means(scores)]
    return judged(list(map(claim, found, truths)), result.trials)


def gate(condition, seed, *, focus, falls, wrong):
    """The benchmarks fall by these multiples of the margin, so that one verdict is `wrong`."""
    rng = np.random.default_rng(seed)
    rates = rates_of(rng)
    kept = 1 - MARGIN * rng.permutation(falls) / means(rates)
    old, new = (1.0 * (rng.random(len(GROUP)) < each) for each in (rates, rates * kept[GROUP]))
    baseline = [item | {"score": score} for item, score in zip(ITEMS, old, strict=True)]
    study = score_study(
        ITEMS, by="benchmark", focus=focus, seed=seed, baseline=baseline, margin=MARGIN
    )
    result = run(condition, study, new)
    return judged([decided(result.verdict, wrong, None, 0, 0)], result.trials)


def gate_row(subject, focus, falls, wrong):
    return Row(subject, DECISION, partial(gate, focus=focus, falls=falls, wrong=wrong))


ROWS = [
    Row("the index and each benchmark", COSTS, intervals, quick=40),
    Row("the index and each benchmark", IN_FLIGHT, intervals),
    Row("after a benchmark is added", COSTS, partial(intervals, added=True), quick=100),
    gate_row("a pass, with the index at the margin", "all", [2, 1, 0], "pass"),
    gate_row("a regression, with the index at the margin", "all", [2, 1, 0], "regression"),
    gate_row("a pass of each, with one benchmark at the margin", "each", [1, 0, 0], "pass"),
    gate_row("a regression of any, with all at the margin", "each", [1, 1, 1], "regression"),
]
