"""Scores with predictors, and rare outcomes. The truth is the full run's."""

from functools import cache, partial

from adaptive import Stop, score_study
from benchmarks.audit.conditions import BUDGET, DECISION, ERRORS, IN_FLIGHT, WIDTH
from benchmarks.audit.rows import Row, claim, decided, judged
from benchmarks.score import predictors, rare


def study(cases, width, budget, condition, seed):
    case = cases()[seed // 5 % len(cases())]
    result = condition.run(case.study(condition.stop(width, budget), seed), case.answer).result()
    return judged([claim(result, case.scores.mean())], result.trials)


def at_the_bar(condition, seed):
    (case,) = rare.moved()
    stop = Stop(above=case.scores.mean() - 1e-6, max_trials=1500)
    result = condition.run(case.study(stop, seed), case.answer).result()
    truth = case.scores.mean()
    return judged([decided(result.decision, None, "below", truth, truth)], result.trials)


@cache
def by_model():
    """The history is the first 40 submissions, which are all weaker."""
    runs = predictors.runs_of("swe-bench").reset_index()
    history = runs[runs.agent.isin(sorted(set(runs.agent))[:40])]
    return [
        case._replace(first=score_study(items, history, interval="model", predictors=["judge"]))
        for case in predictors.fooled()[::4]
        for items in [case.columns.reset_index()]
    ]


def row(subject, condition, cases, width=None, budget=None, quick=0):
    return Row(subject, condition, partial(study, cases, width, budget), quick)


FOOLED = "a judge that passes 40% of the failures"
ROWS = [
    row("EVOUNA with string matches", BUDGET, predictors.evouna, budget=150, quick=200),
    row("EVOUNA with string matches", IN_FLIGHT, predictors.evouna, width=0.1),
    row("MSTS with eight judges", BUDGET, predictors.msts, budget=80),
    row("MSTS with judges and a history", WIDTH, partial(rare.msts, True, True), width=0.07),
    row("SWE-bench with task features", BUDGET, predictors.task_features, budget=100),
    row("fifty useless predictors", WIDTH, predictors.useless, width=0.2),
    row(FOOLED, WIDTH, predictors.fooled, width=0.15),
    row(FOOLED, ERRORS, predictors.fooled, budget=100),
    row(f"model-based: {FOOLED}", BUDGET, by_model, budget=50),
    row("40 cases in 12,000, where the history had them", BUDGET, rare.prompts, budget=1000),
    row("40 cases in 12,000, all elsewhere", WIDTH, partial(rare.prompts, inside=0), width=0.008),
    Row("40 cases in 12,000, in other families, at the bar", DECISION, at_the_bar),
]
