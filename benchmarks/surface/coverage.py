"""How often 95% intervals hold the truth: at the precision stop, and in a forbidden region."""

import math

import numpy as np
from scipy.special import expit

from adaptive import Axis, Stop, Study
from benchmarks.surface.families import member
from benchmarks.surface.runs import NAMES, mean_and_error, new_study, play, predict, seeds
from benchmarks.surface.truths import TRUTHS, Truth, test_points

MOST_TRIALS = 500
LINES = 6  # along which a contour's thresholds are judged, besides the result's own
GRID = np.linspace(0, 1, 2001)
# subject, target, width, runs
STOPS = [
    ("plane", "contour", 0.2, 50),
    ("bent", "contour", 0.25, 50),
    ("ridge", "contour", 0.25, 60),
    ("skewed", "contour", 0.3, 30),
    ("bent", "threshold", 0.15, 100),
    ("weakest-3", "threshold", 0.18, 20),
    ("irrelevant-6", "threshold", 0.2, 20),
    ("hill", "threshold", 0.1, 50),
    ("waves", "threshold", 0.12, 100),
    ("hill", "peak", 0.15, 40),
]
# The last three change only inside the forbidden region, where no trial can see it.
HIDDEN = {
    **{name: TRUTHS[name] for name in ("plane-2", "curved-2", "peaked-2")},
    "levels off": Truth("dd", lambda a, b: expit(5 - 6 * np.minimum(a, 0.6) - 4 * b)),
    "cliff": Truth("dd", lambda a, b: expit(6 - 5 * a - 4 * b - 20 * np.maximum(a - 0.7, 0))),
    "turns back": Truth("id", lambda a, b: expit(4 - 8 * abs(a - 0.65) - 4 * b)),
}


def first_crossing(truth, fixed):
    """Along the first axis. Without one, an infinity on the side where a demand's would be."""
    above = truth.p(GRID, *fixed) > 0.5
    changes = np.flatnonzero(np.diff(above))
    return GRID[changes[0]] + GRID[1] / 2 if len(changes) else math.inf if above[0] else -math.inf


def crossed_line(truth, rng):
    """Random values of the other axes, at which there is a threshold."""
    while math.isinf(first_crossing(truth, fixed := rng.random(len(truth.roles) - 1).tolist())):
        pass
    return dict(zip(NAMES[1:], fixed, strict=False))


def holds(estimate, true):
    return estimate.low <= true <= estimate.high


def at_the_stop(name, target, width, seed):
    """Trials, whether the width was reached, and the coverage of the result and other lines."""
    truth, rng = member(name, seed), np.random.default_rng(seed)
    at = crossed_line(truth, rng) if target == "threshold" else {}
    stop = Stop(width=width, max_trials=MOST_TRIALS)
    study = new_study(truth, stop, seed, target={"kind": target, "axis": "a", "at": at})
    play(study, truth, rng)
    fixed = [at.get(axis.name, 0.5) for axis in study.design.axes[1:]]
    true = GRID[truth.p(GRID).argmax()] if target == "peak" else first_crossing(truth, fixed)
    lines = [crossed_line(truth, rng) for _ in range(LINES if target == "contour" else 0)]
    others = [
        holds(study.measure.curve("a", line).threshold, first_crossing(truth, line.values()))
        for line in lines
    ]
    precise = study.measure.finished(stop, 0) == "precision"
    covered = holds(study.measure.estimate(stop), true)
    return len(study.records), precise, covered, np.mean(others or np.nan)


def stops(quick, _):
    print("subject | target | width | runs | mean trials | reached | covered | on other lines")
    pooled = []
    for name, target, width, runs in STOPS[: 1 if quick else None]:
        done = [at_the_stop(name, target, width, seed) for seed in seeds(2 if quick else runs)]
        trials, precise, covered, others = np.array(done).T
        pooled += covered.tolist()
        figures = f"{trials.mean():.0f}", f"{precise.mean():.0%}", mean_and_error(covered)
        lines = mean_and_error(others) if target == "contour" else ""
        print(name, target, width, len(done), *figures, lines, sep=" | ", flush=True)
    print(f"all {len(pooled)} runs: {mean_and_error(pooled)}")


def with_wrong_values(error, seed):
    """Nine declared values are each off by a normal error of 1. The study is told `error`."""
    rng, declared = np.random.default_rng(seed), list(range(1, 10))
    actual, true = declared + rng.standard_normal(len(declared)), rng.uniform(4, 6)
    axis = Axis(name="n", levels=declared, error=error)
    study = Study([axis], Stop(max_trials=150), seed=seed, model="roles")
    play(study, Truth("d", lambda n: expit(true - actual[n - 1])), rng)
    return holds(study.measure.estimate(study.stop), true)


def errors(quick, _):
    for error in (0.0, 1.0):
        covered = [with_wrong_values(error, seed) for seed in seeds(2 if quick else 40)]
        print(f"stated error {error:g}: covered {mean_and_error(covered)}", flush=True)


def beyond(truth, seed):
    """Coverage and mean width where a > 0.6, which is forbidden, and then the same elsewhere."""
    study = new_study(truth, Stop(max_trials=150), seed, forbidden=["a > 0.6"])
    play(study, truth, np.random.default_rng(seed))
    points = test_points(2)[:1000]
    (_, low, high), true = predict(study, points), truth.p(*points.T)
    covered, outside = (low <= true) & (true <= high), points[:, 0] > 0.6
    return [
        np.mean(figure[part]) for part in (outside, ~outside) for figure in (covered, high - low)
    ]


def forbidden(quick, _):
    print("subject | forbidden: covered | mean width | permitted: covered | mean width")
    for name, truth in list(HIDDEN.items())[: 1 if quick else None]:
        figures = np.transpose([beyond(truth, seed) for seed in seeds(2 if quick else 10)])
        print(name, *map(mean_and_error, figures), sep=" | ", flush=True)
