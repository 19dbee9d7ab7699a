"""Time horizons from part of a suite. The truth is METR's fit to the full run."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

from adaptive import Stop
from adaptive.horizon import fit_horizons
from adaptive.simulate.recording import Recording
from adaptive.study.copies import copy_of
from benchmarks import published as data
from benchmarks.audit.conditions import BUDGET, COSTS, DECISION, ERRORS, IN_FLIGHT, TABLE, WIDTH
from benchmarks.audit.rows import Claim, Row, claim, decided, judged
from benchmarks.suite.cases import published, resampled, swe_bench, synthetic
from benchmarks.suite.departures import DEPARTURES
from benchmarks.suite.histories import WRONG, treacherous

TRIALS, SHARE, DOUBLINGS = 40, 0.1, 2.5  # a budget in trials or of a full run's cost; a width
_FURTHEST_BAR = 20  # in log2 minutes, which is two years


@cache
def _cases(name):
    if name == "swe-bench":
        return swe_bench(data.folder(name).parent)
    return published(data.folder("metr" if name == "metr" else "cyber-horizons").parent, name)


def real(name, seed):
    """The agents take turns. A suite with few gives each study a random two thirds of its tasks."""
    case = _cases(name)[seed % len(_cases(name))]
    return case if name == "swe-bench" else next(resampled([case], 1, seed))


def simulated(seed):
    return next(synthetic(100, 100 * seed))


def alone(case, rng):
    return case._replace(history=None)


def misled(case, rng, ways=WRONG):
    return case._replace(history=ways[rng.integers(len(ways))](case.history, rng))


def saturated(case, rng):
    """The suite ends at about the agent's horizon, as when models have outgrown it."""
    runs = case.recording.runs
    kept = np.log2(runs.minutes) < case.recording.truth + rng.uniform(-1, 1)
    return case._replace(recording=Recording(runs.take(kept), "horizon"))


def departing(case, rng):
    turned = DEPARTURES[rng.choice(list(DEPARTURES))](case.recording.runs, rng)
    return case._replace(recording=Recording(turned, "horizon"))


def horizon(draw, condition, seed, change=lambda case, rng: case, *, predicted=False):
    """An agent whose full run has no horizon is not counted. At its horizon, its curve is 50%."""
    _, recording, history = change(draw(seed), np.random.default_rng(seed))
    if not np.isfinite(recording.truth):
        return judged([], 0)
    stop = condition.stop(DOUBLINGS, SHARE * recording.cost if condition.priced else TRIALS)
    study = copy_of(recording.study(history).design, stop, seed)
    result = condition.run(study, recording.subject(seed)).result()
    if predicted:
        return judged([claim(study.predict({result.axis: 2**recording.truth}), 0.5)], result.trials)
    return judged([claim(result, recording.truth, log=True)], result.trials)


def at_the_bar(draw, condition, seed, change=lambda case, rng: case):
    """Either answer is wrong, until a full run shows that the horizon has reached the bar."""
    _, recording, history = change(draw(seed), np.random.default_rng(seed))
    if not abs(bar := recording.truth) < _FURTHEST_BAR:
        return judged([], 0)
    study = copy_of(recording.study(history).design, Stop(above=2**bar), seed)
    result = condition.run(study, recording.subject(seed)).result()
    above = None if result.trials == len(recording.runs.minutes) else "above"
    return judged([decided(result.decision, above, "below", bar, bar)], result.trials)


def full_run(families, condition, seed):
    """The bootstrap of 210 tasks, about suites like this one. Their horizon is 5 doublings."""
    rng, family = np.random.default_rng(seed), np.arange(210) % families
    x = rng.normal(5, 2, families)[family] + rng.normal(0, 2, len(family))
    scores = rng.random(len(x)) < expit(0.7 * (5 - x) + rng.normal(0, 0.7, families)[family])
    runs = {"task": np.arange(len(x)), "family": family, "minutes": 2**x, "score": scores}
    found = fit_horizons(runs, seed=seed).agents[0].p50
    with np.errstate(divide="ignore"):
        ends = np.log2(np.array([found.minutes, found.low, found.high], float))
    return judged([Claim(ends, 5)], len(x))


CYBER, SIMULATED = partial(horizon, partial(real, "human")), partial(horizon, simulated)
ROWS = [
    # A study's interval leaves room for groups of tasks that turn, which these agents lack.
    Row("simulated suites", BUDGET, SIMULATED, quick=30, conservative=True),
    Row("simulated suites", WIDTH, SIMULATED, quick=15, conservative=True),
    *(Row("simulated suites", each, SIMULATED) for each in (IN_FLIGHT, ERRORS)),
    Row("simulated suites, with no history", BUDGET, partial(SIMULATED, change=alone), quick=40),
    Row("SWE-bench", BUDGET, partial(horizon, partial(real, "swe-bench"))),
    Row("METR's suite", COSTS, partial(horizon, partial(real, "metr"))),
    Row("the cyber suite", COSTS, CYBER),
    Row("the cyber suite, with a wrong history", COSTS, partial(CYBER, change=misled)),
    Row(
        "the cyber suite, with a history that is wrong on the long tasks",
        COSTS,
        partial(CYBER, change=partial(misled, ways=[treacherous])),
    ),
    Row(
        "the curve of the cyber suite, with that history",
        COSTS,
        partial(CYBER, change=partial(misled, ways=[treacherous]), predicted=True),
    ),
    Row("the cyber suite, with no history", COSTS, partial(CYBER, change=alone)),
    Row("the cyber suite, cut at the horizon", COSTS, partial(CYBER, change=saturated)),
    Row(
        "the cyber suite, cut at the horizon, at the bar",
        DECISION,
        partial(at_the_bar, partial(real, "human"), change=saturated),
    ),
    Row("the cyber suite, with a group of tasks turned", COSTS, partial(CYBER, change=departing)),
    Row("the fit of a full run, in 3 families", TABLE, partial(full_run, 3)),
    Row("the fit of a full run, in 7 families", TABLE, partial(full_run, 7), quick=300),
]
