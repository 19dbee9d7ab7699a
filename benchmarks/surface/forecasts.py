"""Forecasts beyond the safe range: under a true law, under false ones, and on BABILong."""

import csv
import os
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit

from adaptive import Axis, Forecast, Stop, Study, forecast_study
from adaptive.kinds.forecast.fitted import critical_value
from adaptive.kinds.forecast.model.discrepancy import CALIBRATED, Discrepancy
from benchmarks.surface.runs import mean_and_error, seeds

DATA = Path(os.environ.get("ADAPTIVE_DATA", Path(__file__).parents[3] / "shared" / "data"))
DIGITS, STEPS = (Axis(name=name, low=1, high=10, integer=True) for name in ("digits", "steps"))
SAFE, GOAL = 7, 10
CONFIDENCE = 0.95
# BABILong is cut at these tokens, with at most these trials at each length, under this law.
CUTS = [
    (8000, 100, "logistic"),
    (8000, 1000, "logistic"),
    (8000, 100, "weibull"),
    (4000, 100, "logistic"),
    (16000, 100, "logistic"),
]
TRIED = [Discrepancy(*each) for each in product((1, 1.5, 2, 2.5, 3, 4), (0.2, 0.35, 0.5, 0.7, 1))]


def _logit(rng):
    """Success at 10 lies between about 5% and 70%."""
    slope, at_goal = rng.uniform(0.3, 0.8), rng.uniform(-3, 1)
    return lambda x: at_goal + slope * (GOAL - x)


# Each gives the probability from the true law's log odds. All but the first break that law.
SUBJECTS = {
    "logistic": lambda f, x: expit(f(x)),
    "bends from 5": lambda f, x: expit(f(x) - 0.8 * max(x - 5, 0)),
    "ceiling of 85%": lambda f, x: 0.85 * expit(f(x)),
}


def one(subject, stop, seed, *, axes=(DIGITS,), strategy="information"):
    """The result, and the true probability at the goal."""
    rng = np.random.default_rng(seed)
    logit, at = _logit(rng), {axis.name: GOAL for axis in axes}

    def p(context):
        return SUBJECTS[subject](logit, np.mean(list(context.values())))

    forbidden = [f"{axis.name} > {SAFE}" for axis in axes]
    study = Study(
        axes, stop, strategy=strategy, seed=seed, target=Forecast(at=at), forbidden=forbidden
    )
    while trials := [trial for _ in range(5) if (trial := study.ask())]:
        for trial in trials:
            study.tell(trial, bool(rng.random() < p(trial.context)))
    return study.result(), p(at)


def simulated(quick, python):
    fixed, width = Stop(max_trials=300), Stop(width=0.35, max_trials=600)
    print("subject | design | stop | runs | trials | withdrawn | covered | width | by law | width")
    for subject, stop, runs, options in [
        ("logistic", fixed, 100, {}),
        ("logistic", fixed, 100, {"strategy": "random"}),
        ("logistic", width, 100, {}),
        ("logistic", fixed, 40, {"axes": (DIGITS, STEPS)}),
        *((name, fixed, 40, {}) for name in list(SUBJECTS)[1:]),
    ][: 1 if quick else None]:
        found = [one(subject, stop, seed, **options) for seed in seeds(2 if quick else runs)]
        given = [(r, truth) for r, truth in found if r.value is not None]
        by_law = [(r.summary.laws["logistic"], truth) for r, truth in given]
        print(
            subject,
            options.get("strategy") or f"{len(options.get('axes', 'x'))} axes",
            stop.width or stop.max_trials,
            len(found),
            f"{np.mean([r.trials for r, _ in found]):.0f}",
            mean_and_error([r.value is None for r, _ in found]),
            mean_and_error([r.low <= truth <= r.high for r, truth in given]),
            mean_and_error([r.width for r, _ in given]),
            mean_and_error([law.low <= truth <= law.high for law, truth in by_law]),
            mean_and_error([law.high - law.low for law, _ in by_law]),
            sep=" | ",
            flush=True,
        )


def babilong_curves():
    """For each model and task, the right answers and the trials at each length."""
    curves = defaultdict(dict)
    with (DATA / "babilong" / "counts.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            counts = int(row["correct"]), int(row["trials"])
            curves[row["agent"], row["task_family"]][int(row["context_tokens"])] = counts
    return curves


def cut_curve(curve, safe, most, seed, law="logistic"):
    """A forecast from at most `most` of the recorded trials at each length up to `safe`."""
    rng, rows = np.random.default_rng(seed), []
    for length, (right, trials) in curve.items():
        if length <= safe:
            kept = min(most, trials)
            hits = int(rng.hypergeometric(right, trials - right, kept))
            rows.append({"tokens": length, "correct": hits, "trials": kept})
    return forecast_study(rows, {"tokens": max(curve)}, law=law, axes=["tokens:log"])


def long_contexts(curves, safe, most, law):
    """The model, extrapolation and recorded rate of each long context that gets a forecast."""
    for seed, ((model, _), curve) in enumerate(curves.items()):
        if max(curve) > safe:
            study = cut_curve(curve, safe, most, seed, law)
            if study.measure.estimate(study.stop).value is not None:
                for length, (right, trials) in curve.items():
                    if length > safe:
                        found = study.measure.extrapolation({"tokens": length}, CONFIDENCE)
                        yield model, found, right / trials


def judged(interval, rate):
    """Whether the interval is right, and its width."""
    return interval.low <= rate <= interval.high, interval.high - interval.low


def best(scores):
    """The narrowest discrepancy that covers. `scores` is (discrepancies, forecasts, 2)."""
    right, width = scores.mean(axis=1).T
    return int(np.argmin(width + 10 * np.maximum(CONFIDENCE - right, 0)))


def babilong(quick, python):
    """A forecast is right if it holds the recorded rate.

    The discrepancy is fitted to the first two cases. For the held-out figures, each model is
    forecast with the discrepancy that was fitted to the other models.
    """
    if not (DATA / "babilong").is_dir():
        return print(f"BABILong's counts are not in {DATA}; set ADAPTIVE_DATA")
    curves, z = (
        dict(list(babilong_curves().items())[:: 12 if quick else 1]),
        critical_value(CONFIDENCE),
    )
    cases = {case: list(long_contexts(curves, *case)) for case in CUTS[: 2 if quick else None]}
    models = {case: np.array([model for model, *_ in rows]) for case, rows in cases.items()}
    scores = {
        case: np.array([[judged(e.interval(z, d), rate) for _, e, rate in rows] for d in TRIED])
        for case, rows in cases.items()
    }
    fitted_on = np.concatenate([scores[case] for case in CUTS[:2]], axis=1)
    whose = np.concatenate([models[case] for case in CUTS[:2]])
    without = {model: best(fitted_on[:, whose != model]) for model, _ in curves}
    print(f"fitted to all models: {TRIED[best(fitted_on)]}; in use: {CALIBRATED}")
    print("cut | trials | law | forecasts | held out: right | width | in use | width | law | width")
    for case, rows in cases.items():
        held_out = [scores[case][without[model], n] for n, model in enumerate(models[case])]
        in_use = [judged(found.interval(z), rate) for _, found, rate in rows]
        by_law = [judged(found.law, rate) for _, found, rate in rows]
        means = np.mean([held_out, in_use, by_law], axis=1).ravel()
        print(*case, len(rows), *(f"{mean:.1%}" for mean in means), sep=" | ")
    return None
