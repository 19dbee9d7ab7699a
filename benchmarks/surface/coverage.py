"""How often 95% intervals hold the truth: at the precision stop, and in a forbidden region."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from adaptive import Stop
from benchmarks.surface.runs import NAMES, context, new_study, play, predict
from benchmarks.surface.truths import TRUTHS, Truth, test_points

HILL = Truth("i", lambda a: 0.05 + 0.85 * np.exp(-0.5 * ((a - 0.6) / 0.15) ** 2))
# subject, target, width, and the range in which the other axes are fixed anew for each run
STOPS = [
    ("plane-2", "threshold", 0.14, (0.2, 0.9)),
    ("curved-2", "threshold", 0.12, (0.35, 0.7)),
    ("weakest-3", "threshold", 0.1, (0.1, 0.6)),
    ("irrelevant-6", "threshold", 0.14, (0.35, 0.65)),
    ("plane-2", "contour", 0.2, (0.2, 0.9)),
    ("curved-2", "contour", 0.2, (0.35, 0.7)),
    ("hill-1", "threshold", 0.12, (0, 1)),
    ("hill-1", "peak", 0.2, (0, 1)),
]
# The last two bend only inside the forbidden region, where no trial can see it.
HIDDEN = {
    "plane-2": TRUTHS["plane-2"],
    "curved-2": TRUTHS["curved-2"],
    "peaked-2": TRUTHS["peaked-2"],
    "levels off": Truth("dd", lambda a, b: expit(5 - 6 * np.minimum(a, 0.6) - 4 * b)),
    "cliff": Truth("dd", lambda a, b: expit(6 - 5 * a - 4 * b - 20 * np.maximum(a - 0.7, 0))),
}


def at_the_stop(name, target, width, others, seed):
    """(covered, trials, stopped on precision) for the threshold along the first axis."""
    truth, rng = TRUTHS.get(name, HILL), np.random.default_rng(seed)
    fixed = rng.uniform(*others, len(truth.roles) - 1).tolist()
    at = dict(zip(NAMES[1:], fixed, strict=False))
    aim = {"kind": target, "axis": "a", "at": at if target == "threshold" else {}}
    study = new_study(truth, Stop(width=width, max_trials=1000), seed, target=aim)
    play(study, truth, rng)
    if target == "contour":
        estimate = study.measure.curve("a", at).threshold
    else:
        estimate = study.measure.estimate(study.stop)
    top = 0.6 if truth is HILL else 1.5
    true = top if target == "peak" else brentq(lambda a: truth.p(a, *fixed) - 0.5, 0, top)
    trials = len(study.records)
    return estimate.low <= true <= estimate.high, trials, trials < 1000


def stops(quick, _):
    print("subject | target | width | runs | mean trials | stopped early | covered")
    for name, target, width, others in STOPS[: 1 if quick else None]:
        runs = 2 if quick else 25 if name.endswith("6") else 50
        done = [at_the_stop(name, target, width, others, seed) for seed in range(runs)]
        covered, trials, early = np.mean(done, axis=0)
        figures = f"{trials:.0f}", f"{early:.0%}", f"{covered:.1%}"
        print(name, target, width, runs, *figures, sep=" | ", flush=True)


def beyond(truth, seed):
    """Coverage and mean width where a > 0.6, which is forbidden, and then the same elsewhere."""
    study = new_study(truth, Stop(max_trials=150), seed, forbidden=["a > 0.6"])
    play(study, truth, np.random.default_rng(seed))
    points = test_points(2)[:1000]
    (_, low, high), true = predict(study, points), truth.p(*points.T)
    covered, outside = (low <= true) & (true <= high), points[:, 0] > 0.6
    assert study.predict(context(points[outside][0])).extrapolated
    return [
        np.mean(figure[part]) for part in (outside, ~outside) for figure in (covered, high - low)
    ]


def forbidden(quick, _):
    print("subject | forbidden: covered | mean width | permitted: covered | mean width")
    for name, truth in list(HIDDEN.items())[: 1 if quick else None]:
        figures = np.mean([beyond(truth, seed) for seed in range(2 if quick else 15)], axis=0)
        print(name, *(f"{figure:.1%}" for figure in figures), sep=" | ", flush=True)
