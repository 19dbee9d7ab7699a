"""Crossings of surfaces, and of curves with no direction. Widths are shares of the axis."""

from functools import cache, partial

import numpy as np
from scipy.special import expit, softmax

from adaptive import Axis, Outcome, Stop, Study
from adaptive.validity import check_judge
from benchmarks.audit.conditions import BUDGET, COSTS, ERRORS, IN_FLIGHT, WIDTH
from benchmarks.audit.rows import Row, claim, judged
from benchmarks.surface.families import member
from benchmarks.surface.runs import new_study
from benchmarks.surface.truths import TRUTHS, Truth

MEMBERS, TRIALS, MOST_TRIALS = 1500, 100, 300
GRID = np.linspace(0, 1, 501)
LINES = (0.1, 0.3, 0.5, 0.7, 0.9)  # values of the second axis, at which a contour is judged


def first_crossing(truth, *fixed):
    """Along the first axis, or NaN."""
    height = truth.p(GRID, *fixed) - 0.5
    for step in np.flatnonzero(np.diff(height > 0))[:1]:
        return GRID[step] + GRID[1] * height[step] / (height[step] - height[step + 1])
    return np.nan


@cache
def family(name):
    """Random members, and each one's crossing of each line. Each has one at least."""
    members = [member(name, 10**6 + number) for number in range(MEMBERS)]
    lines = [(b,) for b in LINES] if len(members[0].roles) > 1 else [()]
    crossings = np.array([[first_crossing(each, *line) for line in lines] for each in members])
    kept = np.flatnonzero(~np.isnan(crossings).all(axis=1))
    return [members[number] for number in kept], crossings[kept]


def _chances(members, seen):
    """Each member's chance of being the subject, given the trials."""
    *points, scores = np.transpose(seen)
    p = np.clip([each.p(*points) for each in members], 1e-12, 1 - 1e-12)
    return softmax(np.log(p) @ scores + np.log1p(-p) @ (1 - scores))


def _run(truth, condition, stop, seed, **options):
    """The study, and each trial's context and score. Costs rise twentyfold along the first axis."""
    rng, seen = np.random.default_rng([seed, 1]), []

    def answer(trial):
        point = list(trial.context.values())
        seen.append([*point, score := float(rng.random() < truth.p(*point))])
        return Outcome(score=score, cost=20 ** (point[0] - 0.5) if condition.priced else None)

    return condition.run(new_study(truth, stop, seed, **options), answer), seen


def crossings(names, width, condition, seed):
    """The families take turns. A contour is judged on each of the lines that it crosses."""
    members, true = family(names[seed % len(names)])
    truth = members[np.random.default_rng(seed).integers(len(members))]
    stop = condition.stop(width, TRIALS, MOST_TRIALS)
    study, seen = _run(truth, condition, stop, seed)
    lines = [{"b": b} for b in LINES] if len(truth.roles) > 1 else [{}]
    found = [
        study.bounded(lambda each, at=at: each.band("a", at, each.surface(0.95)).estimate())
        for at in lines
    ]
    weights = ~np.isnan(true) / (~np.isnan(true)).sum(axis=1, keepdims=True)
    weights *= _chances(members, seen)[:, None]
    claims = list(map(claim, found, true.T, weights.T))
    return judged(sorted(claims, key=lambda each: -np.sum(each.weight)), len(study.records))


def peak(condition, seed):
    members, _ = family("hill")
    truth = members[np.random.default_rng(seed).integers(len(members))]
    stop = condition.stop(0.15, TRIALS, MOST_TRIALS)
    study, seen = _run(truth, condition, stop, seed, target={"kind": "peak", "axis": "a"})
    claims = [claim(study.own_estimate(0.95), _peaks(), _chances(members, seen))]
    return judged(claims, len(study.records))


@cache
def _peaks():
    return [GRID[each.p(GRID).argmax()] for each in family("hill")[0]]


def on_one_line(name, condition, seed):
    """A threshold along the first of several axes, with the others at random values."""
    truth, rng = TRUTHS[name], np.random.default_rng(seed)
    while np.isnan(true := first_crossing(truth, *(at := rng.random(len(truth.roles) - 1)))):
        pass
    target = {"kind": "threshold", "axis": "a", "at": dict(zip("bcdef", at.tolist(), strict=False))}
    study, _ = _run(truth, condition, condition.stop(0.2, TRIALS, MOST_TRIALS), seed, target=target)
    return judged([claim(study.own_estimate(0.95), true)], len(study.records))


def _points(study, truth, points):
    found = study.measure.predictions([dict(zip("ab", point, strict=True)) for point in points])
    return judged(list(map(claim, found, truth.p(*points.T))), len(study.records))


def probabilities(names, condition, seed):
    """The probability in random contexts, of which many are near 0% or 100%."""
    truth = member(names[seed % len(names)], seed)
    study, _ = _run(truth, condition, Stop(max_trials=TRIALS), seed)
    return _points(study, truth, np.random.default_rng(seed).random((200, 2)))


# These change only where no trial may go.
HIDDEN = [
    Truth("dd", lambda a, b: expit(5 - 6 * np.minimum(a, 0.6) - 4 * b)),
    Truth("dd", lambda a, b: expit(6 - 5 * a - 4 * b - 20 * np.maximum(a - 0.7, 0))),
    Truth("id", lambda a, b: expit(4 - 8 * abs(a - 0.65) - 4 * b)),
]


def forbidden(condition, seed):
    truth = HIDDEN[seed % len(HIDDEN)]
    study, _ = _run(truth, condition, Stop(max_trials=TRIALS), seed, forbidden=["a > 0.6"])
    return _points(study, truth, np.random.default_rng(seed).uniform([0.6, 0], 1, (200, 2)))


def wrong_values(condition, seed):
    """Each of nine declared values is off by a normal error, whose size the study is told."""
    rng, declared = np.random.default_rng(seed), list(range(1, 10))
    actual, true = declared + rng.standard_normal(len(declared)), rng.uniform(4, 6)
    axis = Axis(name="n", levels=declared, error=1)
    study = Study([axis], Stop(max_trials=TRIALS), seed=seed, model="roles")
    condition.run(study, lambda trial: rng.random() < expit(true - actual[trial.context["n"] - 1]))
    return judged([claim(study.own_estimate(0.95), true)], TRIALS)


def judge_corrected(condition, seed):
    """The judge passes 15% to 38% of the wrong replies, by the first axis. 400 have a truth."""
    truth, rng = member(("plane", "hill")[seed % 2], seed), np.random.default_rng([seed, 2])

    def passes(a, right):
        return 0.95 * right + expit(1.2 * a - 1.7) * (1 - right)

    seen = Truth(truth.roles, lambda a, *rest: passes(a, truth.p(a, *rest)))
    study, _ = _run(seen, condition, Stop(max_trials=TRIALS), seed)
    a, right = rng.random(400), rng.random(400) < 0.5
    verdict = rng.random(400) < passes(a, right)
    known = {"a": a.tolist(), "truth": right.tolist(), "verdict": verdict.tolist()}
    lines = [t for t in check_judge(known, study=study).surface.thresholds if t.axis == "a"]
    pairs = [(line.corrected, first_crossing(truth, *line.at.values())) for line in lines]
    return judged([claim(found, true) for found, true in pairs if not np.isnan(true)], TRIALS)


MIXED = partial(crossings, ("plane", "bent", "ridge", "skewed", "tilted"), 0.3)
ROWS = [
    Row("a bent contour", WIDTH, partial(crossings, ("bent",), 0.25), quick=40),
    Row("a contour with a ridge", WIDTH, partial(crossings, ("ridge",), 0.3), quick=70),
    Row("a skewed contour", WIDTH, partial(crossings, ("skewed",), 0.3)),
    Row("five families of contours", BUDGET, MIXED),
    *(Row("five families of contours", each, MIXED) for each in (IN_FLIGHT, ERRORS, COSTS)),
    Row("waves on one axis", WIDTH, partial(crossings, ("waves",), 0.15), quick=10),
    Row("a hill or a mesa on one axis", WIDTH, partial(crossings, ("hill", "mesa"), 0.15)),
    Row("the peak of a hill", WIDTH, peak),
    Row("one line, of three skills", WIDTH, partial(on_one_line, "weakest-3")),
    Row(
        "probabilities, skewed or bent",
        BUDGET,
        partial(probabilities, ("skewed", "bent")),
        quick=20,
    ),
    Row("probabilities in a forbidden region", BUDGET, forbidden),
    Row("an axis whose values have errors", BUDGET, wrong_values),
    Row("corrected for a judge", BUDGET, judge_corrected),
]
