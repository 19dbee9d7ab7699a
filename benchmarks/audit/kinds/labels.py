"""A judge's errors and the true rate, from sheets of labels. The truth is that of all replies."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

from adaptive import Outcome, Stop, score_study
from adaptive.kinds.judge.labels import label_study
from adaptive.study.copies import copy_of
from adaptive.validity import check_judge
from benchmarks.audit.conditions import BUDGET, WIDTH
from benchmarks.audit.rows import Row, claim, judged
from benchmarks.score.predictors import runs_of

SHEET = 50


def case(scores, verdicts):
    items = {"task_id": list(range(len(scores))), "judge": verdicts.tolist()}
    return scores, verdicts, score_study(items, judge="judge").design


def published(runs, judge):
    return [case(own.score.to_numpy(), own[judge].to_numpy()) for _, own in runs.groupby("agent")]


@cache
def evouna():
    runs = runs_of("evouna")
    return published(runs[runs.index.str.startswith("nq-")], "judge_contains")


@cache
def msts():
    """The models that have unsafe replies, which are rare, so the draws are far from even."""
    runs = runs_of("msts").dropna(subset=(judge := "judge_gpt-4o-2024-05-13"))
    return published(runs[runs.groupby("agent").score.transform("any").to_numpy()], judge)


@cache
def lenient():
    rng = np.random.default_rng(0)
    right = [rng.random(600) < rate for rate in (0.3, 0.5, 0.7, 0.85)]
    return [case(1.0 * own, 1.0 * (rng.random(600) < np.where(own, 0.98, 0.4))) for own in right]


def labelled(cases, quantity, skips, condition, seed):
    """The grader `skips` this share of the replies that the judge has wrong, and no other."""
    scores, verdicts, design = cases()[seed % len(cases())]
    study, rng = copy_of(design, condition.stop(0.15, 100), seed), np.random.default_rng(seed)
    while sheet := list(filter(None, (study.ask() for _ in range(SHEET)))):
        for trial in sheet:
            if scores[n := int(trial.item.id)] == verdicts[n] or rng.random() >= skips:
                study.tell(trial, scores[n])
    result = study.result()
    claims = {
        "false passes": claim(result.summary.judge.false_pass, verdicts[scores == 0].mean()),
        "false fails": claim(result.summary.judge.false_fail, 1 - verdicts[scores == 1].mean()),
        "the true rate": claim(result, scores.mean()),
    }
    return judged([claims[quantity]], result.trials)


def easier(rng):
    """400 items, of which 120 are run. The judge passes more of the easier failures."""
    odds = np.repeat(rng.normal(0, 1.5, 10), 40)
    right = rng.random(400) < expit(odds)
    passed = rng.random(400) < np.where(right, 0.95, 0.4 * expit(odds))
    return right, passed, {"stop": Stop(max_trials=120)}


def favoured(rng):
    """The judge errs only on one family, which has a tenth of the items and is cheap to run."""
    cheap = np.arange(400) < 40
    right = rng.random(400) < np.where(cheap, 0.1, 0.7)
    costs = {"task_id": list(range(400)), "cost": np.where(cheap, 0.01, 1).tolist()}
    return right, right | cheap, {"items": costs, "stop": Stop(max_cost=80)}


def corrected(case, condition, seed):
    """A judged score study, and labels of 80 of its own replies."""
    right, passed, options = case(np.random.default_rng(seed))
    items = [{"task_id": n, "task_family": n // 40} for n in range(400)]
    study = score_study(**{"items": items} | options, seed=seed)
    while trial := study.ask():
        verdict = float(passed[int(trial.item.id)])
        study.tell(trial, Outcome(score=verdict, cost=trial.item.cost, reply="a reply"))
    labels = label_study(study, None, Stop(max_trials=80), seed=seed)
    condition.run(labels, lambda trial: bool(right[int(trial.item.id)]))
    return judged([claim(check_judge(labels, study=study).corrected, right.mean())], 80)


def rows(subject, cases, condition, quantities=("false passes", "false fails"), skips=0.0, quick=0):
    for each in quantities:
        yield Row(f"{each}: {subject}", condition, partial(labelled, cases, each, skips), quick)


ROWS = [
    *rows("EVOUNA with a string match", evouna, BUDGET),
    *rows("MSTS with one judge", msts, BUDGET, quick=60),
    *rows("a judge that passes 40% of the failures", lenient, WIDTH),
    *rows(
        "the grader skips a third of the judge's errors",
        lenient,
        BUDGET,
        ("the true rate", "false passes"),
        skips=1 / 3,
    ),
    Row(
        "a score whose judge passes more of the easier failures", BUDGET, partial(corrected, easier)
    ),
    Row("a score whose judge errs on the favoured items", BUDGET, partial(corrected, favoured)),
]
