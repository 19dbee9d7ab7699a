"""Forecasts beyond the safe range. A forecast that is withdrawn claims nothing."""

from functools import partial

import numpy as np
from scipy.special import expit, logit

from adaptive import Axis, Forecast, Outcome, Study, forecast_study
from benchmarks.audit.conditions import BUDGET, COSTS, ERRORS, IN_FLIGHT, TABLE, WIDTH
from benchmarks.audit.rows import Claim, Row, claim, judged
from benchmarks.published import babilong
from benchmarks.surface.forecasts import cut_curve

SAFE, GOAL = [Axis(name="digits", low=1, high=7, integer=True)], {"digits": 10}
DIGITS = np.arange(11)


def logistic(rng, least=-3, most=1):
    """Success by digits. Its log odds at the goal lie between `least` and `most`."""
    return expit(rng.uniform(least, most) + rng.uniform(0.3, 0.8) * (10 - DIGITS))


def unlawful(rng):
    """A curve under a ceiling, which may bend down or level off where no trial can see it."""
    bend = rng.uniform(-0.5, 1) * np.maximum(DIGITS - rng.uniform(5, 8), 0)
    return rng.choice([1, 0.9]) * expit(logit(logistic(rng)) - bend)


def near_the_ends(rng):
    return logistic(rng, *((-7, -4) if rng.random() < 0.5 else (2, 4)))


def _by_law(result, truth):
    """In log odds, where the law's interval is about symmetric."""
    return Claim(logit([*result.summary.laws["logistic"]]), logit(truth))


def live(subject, condition, seed, read=claim):
    rng = np.random.default_rng(seed)
    p = subject(rng)

    def answer(trial):
        digits = trial.context["digits"]
        cost = 2.0 ** (digits - 4) if condition.priced else None
        return Outcome(score=float(rng.random() < p[digits]), cost=cost)

    stop = condition.stop(0.6, 100, 200)
    study = Study(SAFE, stop, target=Forecast(at=GOAL), seed=seed)
    result = condition.run(study, answer).result()
    return judged([] if result.value is None else [read(result, p[10])], result.trials)


def law_from_a_table(condition, seed):
    rng = np.random.default_rng(seed)
    p = logistic(rng)
    counts = {"digits": DIGITS[1:8].tolist(), "correct": rng.binomial(20, p[1:8]).tolist()}
    result = forecast_study(counts | {"trials": [20] * 7}, GOAL).result()
    return judged([] if result.value is None else [_by_law(result, p[10])], result.trials)


def long_contexts(safe, most, condition, seed):
    """BABILong's curves take turns. The truth is the recorded rate at each longer context."""
    curves = [curve for curve in babilong().values() if max(curve) > safe]
    curve = curves[seed % len(curves)]
    result = (study := cut_curve(curve, safe, most, seed)).result()
    longer = {} if result.value is None else {n: curve[n] for n in curve if n > safe}
    claims = [claim(study.predict({"tokens": n}), right / of) for n, (right, of) in longer.items()]
    return judged(claims[len(claims) // 2 :] + claims[: len(claims) // 2], result.trials)


# The default interval also allows for the cliffs of real models, which these subjects lack.
UNLAWFUL = partial(live, unlawful)
ROWS = [
    Row("the law's own interval, where it is true", TABLE, law_from_a_table, quick=300),
    Row("the law's own interval, where it is true", BUDGET, partial(live, logistic, read=_by_law)),
    Row("a curve that leaves its law", WIDTH, UNLAWFUL, quick=20, conservative=True),
    *(Row("a curve that leaves its law", each, UNLAWFUL) for each in (IN_FLIGHT, ERRORS, COSTS)),
    Row("rates near 0% or 100%", BUDGET, partial(live, near_the_ends)),
    Row(
        "BABILong past 4,000 tokens, 100 trials a length", TABLE, partial(long_contexts, 4000, 100)
    ),
    Row(
        "BABILong past 8,000 tokens, 100 trials a length",
        TABLE,
        partial(long_contexts, 8000, 100),
        quick=70,
        conservative=True,
    ),
    Row("BABILong past 8,000 tokens, all trials", TABLE, partial(long_contexts, 8000, 1000)),
    Row(
        "BABILong past 16,000 tokens, 100 trials a length",
        TABLE,
        partial(long_contexts, 16000, 100),
    ),
]
