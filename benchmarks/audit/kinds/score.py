"""Scores of real agents, as they are and made unlike their history. The truth is the full run's."""

from functools import partial

import numpy as np

from adaptive import Outcome
from benchmarks.audit.conditions import BUDGET, COSTS, ERRORS, IN_FLIGHT, WIDTH
from benchmarks.audit.rows import Row, claim, judged
from benchmarks.score.accuracy import CHANGES, SWE
from benchmarks.score.suites import cases


def agents(interval, changes, condition, seed, suite=SWE):
    """A suite's agents take turns, each with one of the changes. A budget buys 50 items."""
    rng, known = np.random.default_rng(seed), cases(suite)
    case = CHANGES[rng.choice(changes)](known[seed % len(known)], rng)
    left = {task: list(rng.permutation(len(runs))) for task, runs in case.recording.runs.items()}

    def answer(trial):
        score, cost = case.recording.runs[trial.item.id][left[trial.item.id].pop()]
        return Outcome(score=score, cost=cost)

    result = condition.run(case.study(condition.stop(0.2, 50), seed, interval), answer).result()
    return judged([claim(result, case.recording.score)], result.trials)


def partly_unscored(interval, condition, seed):
    """The scorer leaves 40% of the failures and 10% of the passes unscored, and out of the mean."""
    rng, known = np.random.default_rng(seed), cases(SWE)
    case = known[seed % len(known)]
    scores = {task: runs[0][0] for task, runs in case.recording.runs.items()}
    scored = {task: y for task, y in scores.items() if rng.random() > (0.1 if y else 0.4)}

    def answer(trial):
        if trial.item.id in scored:
            return Outcome(score=scored[trial.item.id])
        return Outcome(error="unscored", flag="unscored", ignorable=True)

    result = condition.run(case.study(condition.stop(0.2, 50), seed, interval), answer).result()
    return judged([claim(result, np.mean(list(scored.values())))], result.trials)


def rows(interval):
    def row(subject, condition, *changes, suite=SWE, quick=0):
        study = partial(agents, interval, changes or ["as it is"], suite=suite)
        return Row(f"{interval}-based: {subject}", condition, study, quick)

    turned = (
        "fails the easiest 5%",
        "fails the easiest 15%",
        "passes the hardest 5%",
        "passes the hardest 15%",
    )
    costly = "fails the costliest tenth, log costs ± 2", "passes the costliest 15%, log costs ± 2"
    design = interval == "design"  # the other calibrates on each history, which is slow
    at_random = "15% of the answers seen", "15% of the runs broken"
    return [
        row("SWE-bench", BUDGET),
        row("SWE-bench", IN_FLIGHT),
        row("SWE-bench", ERRORS),
        row("Terminal-Bench, with repeats", BUDGET, suite="Terminal-Bench", quick=40 * design),
        row("fails the easiest items or passes the hardest", WIDTH, *turned, quick=20),
        row("fails or passes the costliest items", COSTS, *costly),
        row(
            "fails or passes one family",
            BUDGET,
            "fails one family",
            "passes one family",
            quick=50 * design,
        ),
        row(
            "15% of the answers seen, or of the runs broken", BUDGET, *at_random, quick=60 * design
        ),
        row("a useless history, or none", BUDGET, "scores shuffled", "no history"),
        row("a score near 2% or 98%", BUDGET, "a score near 2%", "a score near 98%", quick=20),
        Row(f"{interval}-based: unscored samples", WIDTH, partial(partly_unscored, interval)),
    ]


ROWS = [*rows("design"), *rows("model")]
