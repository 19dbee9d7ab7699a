"""Gates on a subject that is just the margin worse than its baseline, so that a pass is wrong."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

from adaptive import InputError, Stop, Study, horizon_study, score_study
from benchmarks.audit.conditions import DECISION, DECISION_IN_FLIGHT, WIDTH, Condition
from benchmarks.audit.rows import Row, claim, decided, judged
from benchmarks.tracking.scores import agents, mean
from benchmarks.tracking.subjects import AXIS, chance

ERRORS = Condition("decision, errors hide failures", crashes=0.15)


def verdict(result, change):
    return judged([decided(result.verdict, "pass", None, change, change)], result.trials)


def interval(result, change):
    return judged([claim(result, change)], result.trials)


@cache
def _able():
    """Each task's rate of success, for the Terminal-Bench agents that score over 20%."""
    able = [runs for runs in agents("terminal-bench") if mean(runs) > 0.2]
    return np.array([[np.mean(own) for own in runs.values()] for runs in able])


def real(seed, scale=1.0):
    return scale * _able()[seed % len(_able())]


def steady(seed):
    """30 to 50 tasks, which the baseline passes every time."""
    return np.ones(30 + seed % 21)


def scores(read, condition, seed, draw=real, margin=0.05):
    """One run of each task. The subject's rates are the baseline's, scaled down."""
    rng, rates = np.random.default_rng(seed), draw(seed)
    old = rng.random(len(rates)) < rates
    new = rng.random(len(rates)) < rates * (1 - margin / rates.mean())
    items = [{"task_id": str(task)} for task in range(len(rates))]
    baseline = [item | {"score": int(score)} for item, score in zip(items, old, strict=True)]
    study = score_study(items, seed=seed, baseline=baseline, margin=margin)
    return read(condition.run(study, lambda trial: new[int(trial.item.id)]).result(), -margin)


def thresholds(condition, seed):
    """The baseline is a study to a width of one doubling, and the margin is one doubling."""
    rng = np.random.default_rng(seed)

    def subject(threshold):
        return lambda trial: rng.random() < chance(trial.context["size"], threshold)

    truth = rng.uniform(4, 7)
    baseline = WIDTH.run(Study([AXIS], Stop(width=1), seed=seed), subject(truth))
    study = Study([AXIS], Stop(max_trials=100), seed=seed + 1, baseline=baseline, margin=1)
    return verdict(condition.run(study, subject(truth - 1)).result(), -1)


def horizons(condition, seed):
    """One run of each of 60 tasks. The margin is one doubling."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, 60)
    ease = 5.5 - x + rng.normal(0, 1, len(x))
    old, new = (rng.random(len(x)) < expit(0.9 * (ease - drop)) for drop in (0, 1))
    tasks = [{"task_id": str(n), "human_minutes": 2**each} for n, each in enumerate(x)]
    baseline = [{"task_id": str(n), "score": int(score)} for n, score in enumerate(old)]
    try:
        study = horizon_study(tasks, seed=seed, baseline=baseline, margin=1)
    except InputError:  # the baseline has no horizon
        return judged([], 0)
    return verdict(condition.run(study, lambda trial: new[int(trial.item.id)]).result(), -1)


# A gate's test holds at every look, and 88 tasks use only a part of its error rate.
SCORES, RARE = partial(scores, verdict), partial(real, scale=0.25)
ROWS = [
    Row("a score at the margin", DECISION, SCORES, quick=80, conservative=True),
    *(Row("a score at the margin", each, SCORES) for each in (DECISION_IN_FLIGHT, ERRORS)),
    Row("a score near 10%, at the margin", DECISION, partial(SCORES, draw=RARE, margin=0.04)),
    Row("a score of 100%, at the margin", DECISION, partial(SCORES, draw=steady, margin=0.07)),
    Row("the change in a score", DECISION, partial(scores, interval)),
    Row("a threshold at the margin", DECISION, thresholds),
    Row("a horizon at the margin", DECISION, horizons),
]
