"""Fits a forecast's allowance for a wrong law to BABILong, with whole models held out."""

from itertools import product

import numpy as np

from adaptive import forecast_study
from adaptive.kinds.forecast.fitted import critical_value
from adaptive.kinds.forecast.model.discrepancy import CALIBRATED, Discrepancy
from benchmarks.published import babilong

CONFIDENCE = 0.95
# BABILong is cut at these tokens, with at most these trials at each length.
CUTS = [(8000, 100), (8000, 1000), (4000, 100), (16000, 100)]
TRIED = [Discrepancy(*each) for each in product((2, 2.5, 3, 3.5, 4), (0.2, 0.35, 0.5, 0.7, 1))]


def cut_curve(curve, safe, most, seed):
    """A forecast from at most `most` of the recorded trials at each length up to `safe`."""
    rng, rows = np.random.default_rng(seed), []
    for length, (right, trials) in curve.items():
        if length <= safe:
            kept = min(most, trials)
            hits = int(rng.hypergeometric(right, trials - right, kept))
            rows.append({"tokens": length, "correct": hits, "trials": kept})
    return forecast_study(rows, {"tokens": max(curve)}, axes=["tokens:log"])


def long_contexts(curves, safe, most):
    """The model, extrapolation and recorded rate of each long context that gets a forecast."""
    for seed, ((model, _), curve) in enumerate(curves.items()):
        if max(curve) > safe:
            study = cut_curve(curve, safe, most, seed)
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


def fit(quick, python):
    """A forecast is right if it holds the recorded rate.

    The discrepancy is fitted to all the cuts. For the held-out figures, each model is
    forecast with the discrepancy that was fitted to the other models.
    """
    curves = dict(list(babilong().items())[:: 12 if quick else 1])
    z = critical_value(CONFIDENCE)
    cases = {case: list(long_contexts(curves, *case)) for case in CUTS[: 2 if quick else None]}
    models = {case: np.array([model for model, *_ in rows]) for case, rows in cases.items()}
    scores = {
        case: np.array([[judged(e.interval(z, d), rate) for _, e, rate in rows] for d in TRIED])
        for case, rows in cases.items()
    }
    fitted_on = np.concatenate([scores[case] for case in cases], axis=1)
    whose = np.concatenate([models[case] for case in cases])
    without = {model: best(fitted_on[:, whose != model]) for model, _ in curves}
    print(f"fitted to all models: {TRIED[best(fitted_on)]}; in use: {CALIBRATED}")
    print("cut | trials | forecasts | held out: right | width | in use | width | law | width")
    for case, rows in cases.items():
        held_out = [scores[case][without[model], n] for n, model in enumerate(models[case])]
        in_use = [judged(found.interval(z), rate) for _, found, rate in rows]
        by_law = [judged(found.law, rate) for _, found, rate in rows]
        means = np.mean([held_out, in_use, by_law], axis=1).ravel()
        print(*case, len(rows), *(f"{mean:.1%}" for mean in means), sep=" | ")
