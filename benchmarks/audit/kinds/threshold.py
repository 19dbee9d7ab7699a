"""Thresholds on one axis. Widths are in doublings, or in the unit of a linear axis."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import expit, softmax

from adaptive import Axis, Outcome, Stop, Study
from benchmarks.audit.conditions import (
    BUDGET,
    COSTS,
    DECISION,
    DECISION_IN_FLIGHT,
    ERRORS,
    IN_FLIGHT,
    WIDTH,
)
from benchmarks.audit.rows import Row, claim, decided, judged
from benchmarks.threshold.truths import MINUTES, Cell, Truth, crossing_curves, curve, measure

MOST_TRIALS, TRIALS = 1000, 60


def _chances(cell, at, scores):
    """Every threshold that the subject might have had, and its chance given these trials."""
    thresholds = np.linspace(*cell.thresholds, 801)
    solved = scores == 1 if cell.consolation else scores
    p = curve(cell.shape, cell.slope, cell.level)(at[:, None] - thresholds)
    p = np.clip((p - cell.consolation) / (1 - cell.consolation), 1e-12, 1 - 1e-12)
    return thresholds, softmax(cell.parts * (solved @ np.log(p) + (1 - solved) @ np.log1p(-p)))


def simulated(cells, condition, seed, prior=lambda seed: None):
    """The cells take turns. Under unequal costs, a trial costs its minutes."""
    cell, seen = cells[seed % len(cells)], []
    truth = Truth(cell, np.random.default_rng([seed, 1]))

    def answer(trial):
        seen.append((truth.position(trial), score := truth.score(trial)))
        return Outcome(score=score, cost=trial.context["minutes"] if condition.priced else None)

    # The budget must not tell where the threshold is, or `_chances` would be wrong.
    budget = TRIALS * 2 ** np.mean(cell.thresholds) if condition.priced else TRIALS
    stop = condition.stop(cell.width, budget, min(cell.max_trials, MOST_TRIALS))
    study = Study([truth.axis], stop, cell.level, seed=seed, pool=truth.pool, prior=prior(seed))
    result = condition.run(study, answer).result()
    independent = not cell.items and cell.shape != "recorded"
    truths = _chances(cell, *np.transpose(seen)) if independent else [truth.threshold]
    return judged([claim(result, *truths, log=truth.axis.scale == "log")], result.trials)


def of(*cells, **changes):
    return partial(simulated, [replace(cell, **changes) for cell in cells])


@cache
def _steep_study(number):
    study, _ = measure(Cell(slope=3, thresholds=(5, 5)), number)
    return study.measure.as_prior("earlier")


def after_a_steep_curve(slope, width):
    cell = Cell(slope=slope, thresholds=(3.5, 6.5), width=width)
    return partial(simulated, [cell], prior=lambda seed: _steep_study(seed % 20))


def context_length(condition, seed, only=None):
    """BABILong's curves take turns. The rate is linear in log length, and tokens are the cost."""
    curves, rng = crossing_curves(), np.random.default_rng(seed)
    x, p, threshold = curves[only or list(curves)[seed % len(curves)]]
    axis = Axis(name="tokens", low=2 ** x[0], high=2 ** x[-1], scale="log")

    def answer(trial):
        tokens = trial.context["tokens"]
        return Outcome(score=float(rng.random() < np.interp(np.log2(tokens), x, p)), cost=tokens)

    study = Study([axis], Stop(width=1, max_trials=600), seed=seed)
    result = condition.run(study, answer).result()
    return judged([claim(result, threshold, log=True)], result.trials)


def on_a_line(high, slope, width, levels, condition, seed):
    """A logistic curve that crosses between 5 and 15, on an axis from 0. The levels take turns."""
    rng, level = np.random.default_rng(seed), levels[seed % len(levels)]
    threshold, odds = rng.uniform(5, 15), np.log(level / (1 - level))

    def answer(trial):
        return float(rng.random() < expit(odds - slope * (trial.context["x"] - threshold)))

    stop = condition.stop(width, TRIALS, MOST_TRIALS)
    study = Study([Axis(name="x", low=0, high=high)], stop, level, seed=seed)
    result = condition.run(study, answer).result()
    return judged([claim(result, threshold)], result.trials)


def at_the_bar(cell, condition, seed):
    truth = Truth(replace(cell, thresholds=(5, 5)), np.random.default_rng([seed, 1]))
    study = Study([MINUTES], Stop(above=2**5, max_trials=100), seed=seed, pool=truth.pool)
    result = condition.run(study, truth.score).result()
    return judged([decided(result.decision, "above", "below", 5, 5)], result.trials)


SMOOTH = [Cell(shape, 1.2) for shape in ("probit", "gumbel", "gompertz", "lopsided", "cauchy")]
BOUNDED = [Cell(shape, 1.2) for shape in ("ceiling 85%", "ceiling 70%", "floor 25%")]
PLATEAUS = [Cell(f"plateau at {height}%") for height in (60, 65, 70)]
SHELVES = [Cell(f"shelf at {height}%") for height in (40, 35, 30)]
MIXED = [*SMOOTH, *BOUNDED, Cell("plateau at 65%", 1.5), Cell("shelf at 35%", 1.5)]
FAMILIES = Cell(slope=1, items=600, families=6, family_sd=1.5, width=2, max_trials=100)
# Of BABILong's curves, these lie along 50% beside their crossing, and are covered least often.
FLAT_END, LONG_SHELF = (
    partial(context_length, only=only)
    for only in (("Mixtral-8x7B-Instruct-v0.1", "qa1"), ("LongAlpaca-13B", "qa5"))
)

ROWS = [
    Row("logistic, slope 0.3", WIDTH, of(Cell(slope=0.3, width=1.5))),
    Row("logistic, slope 0.6", WIDTH, of(Cell(slope=0.6))),
    Row("logistic, slope 1", WIDTH, of(Cell(slope=1)), quick=30),
    Row("logistic, slope 1.7", WIDTH, of(Cell(slope=1.7))),
    Row("a plateau at 60% to 70%, slope 2", WIDTH, of(*PLATEAUS, slope=2), quick=30),
    Row("a plateau at 60%, slope 2", WIDTH, of(PLATEAUS[0], slope=2)),
    Row("a long plateau at 60%, slope 2", WIDTH, of(Cell("long plateau at 60%", 2))),
    Row("a plateau at 55%, slope 1", WIDTH, of(Cell("plateau at 55%", 1))),
    Row("a long plateau at 55%, slope 1", WIDTH, of(Cell("long plateau at 55%", 1))),
    Row("a long plateau at 57%, slope 1.5", WIDTH, of(Cell("long plateau at 57%", 1.5))),
    Row("a floor at 30% to 40%, slope 2", WIDTH, of(*SHELVES, slope=2), quick=30),
    Row("a plateau at 60% to 70%, slope 1", WIDTH, of(*PLATEAUS, slope=1)),
    Row("a floor at 30% to 40%, slope 1", WIDTH, of(*SHELVES, slope=1)),
    Row("ten shapes", WIDTH, of(*MIXED), quick=40),
    Row("ten shapes", BUDGET, of(*MIXED), quick=40),
    Row("ten shapes", IN_FLIGHT, of(*MIXED), quick=20),
    Row("ten shapes", ERRORS, of(*MIXED)),
    Row("ten shapes", COSTS, of(*MIXED, thresholds=(4, 6), max_trials=150)),
    Row("slope 1.5, with a prior of slope 3", WIDTH, after_a_steep_curve(1.5, 1), quick=20),
    Row("slope 0.8, with a prior of slope 3", WIDTH, after_a_steep_curve(0.8, 1), quick=20),
    Row("level 80%, under a ceiling of 90%", WIDTH, of(Cell("ceiling 90%", 1.2, 0.8, width=2))),
    Row("level 5%", WIDTH, of(Cell("gumbel", 1.2, 0.05, width=2))),
    Row("near the end of the axis", WIDTH, of(Cell(slope=1.2, thresholds=(10.5, 12)))),
    Row("near 10, on an axis from 0 to a million", WIDTH, partial(on_a_line, 1e6, 1, 2, [0.5])),
    Row(
        "a perfect step, at levels 10% and 90%", WIDTH, partial(on_a_line, 20, 1e9, 0.1, [0.1, 0.9])
    ),
    Row("whole numbers, slope 3", WIDTH, of(Cell(slope=3, integer=True))),
    Row("partial credit", WIDTH, of(Cell(parts=5), Cell("floor 40%", 0.6, consolation=0.4))),
    Row("a pool of 40 rigid items", BUDGET, of(Cell(slope=1, items=40, item_sd=5)), quick=60),
    Row("a pool of 10 items", BUDGET, of(Cell(slope=1, items=10))),
    Row("a pool of six unlike families", WIDTH, of(FAMILIES)),
    Row("a recorded model's sums", WIDTH, of(Cell("recorded"))),
    Row("BABILong's 29 curves that cross once", WIDTH, context_length),
    Row("BABILong's curve that ends flat at 49%", WIDTH, FLAT_END),
    Row("BABILong's curve with a long shelf at 54%", WIDTH, LONG_SHELF),
    # An anytime test keeps some of its error rate for the trials after the limit.
    Row(
        "at the bar, under a ceiling of 70%",
        DECISION_IN_FLIGHT,
        partial(at_the_bar, Cell("ceiling 70%", 1)),
        quick=40,
        conservative=True,
    ),
    Row("at the bar, with six unlike families", DECISION, partial(at_the_bar, FAMILIES)),
]
