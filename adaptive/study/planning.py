"""What a study is likely to need, found by running it on simulated subjects."""

import math
from collections import Counter
from collections.abc import Callable
from pkgutil import resolve_name

import numpy as np
from scipy.special import expit, logit

from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen
from adaptive.core.registry import provided
from adaptive.core.result import Result
from adaptive.core.trial import Trial
from adaptive.kinds.strategy import make_strategy
from adaptive.stats.cost import CostModel
from adaptive.study.study import Study

# With no slope given, a shallow, a middling and a steep one are tried. On a log axis they are the
# change in log odds for each doubling; published time-horizon curves mostly lie among them.
_LOG_SLOPES = (0.4, 0.7, 1.2)
_LINEAR_STEEPNESS = (5.0, 10.0, 20.0)  # the same across the whole range of a linear axis
PILOT_TRIALS = 30  # a study with this many trials supplies its own threshold and slope
_MOST_TRIALS = 5000  # of one simulated study; past it, the square-root law takes over
_FEWEST_REPEATS, _TRIALS_IN_ALL = 3, 10_000  # long studies vary little, so fewer are run

Cost = Callable[[Trial], float | None]


class Likely(Frozen):
    """The median of the simulated studies, and the range that holds four in five of them."""

    median: float
    low: float
    high: float


class Scenario(Frozen):
    """How the whole study goes if the subject is a logistic with this threshold and slope.

    A study with no curve names its subject in `like`. The threshold is then its true value.
    """

    threshold: float
    slope: float
    repeats: int
    trials: Likely
    cost: Likely | None
    width: Likely
    stop_reasons: dict[str, int]
    like: str | None = None


def plan(
    study: Study,
    *,
    threshold: float | None = None,
    slope: float | None = None,
    cost: float | Cost | None = None,
    repeats: int = 20,
) -> list[Scenario]:
    """The trials, cost and width that a study of one axis is likely to end with. Nothing is spent.

    `threshold` and `slope` (its size, in log odds for each unit or doubling) are guesses. Without
    them, a study with 30 trials uses its estimates; a new one, the middle of the range and three
    slopes. `cost` is one trial's, or a function of the trial; without it, costs come from the
    study's declared or told ones.
    """
    if planner := provided("planners").get(study.design.aim.kind):
        guesses = {"threshold": threshold, "slope": slope, "cost": cost}
        return resolve_name(planner)(study, **guesses, repeats=repeats)
    design, result = study.design, study.result()
    if len(design.axes) != 1 or not (axis := design.axes[0]).numeric or axis.role != "demand":
        raise InputError("a plan needs a study of one numeric demand axis")
    check_plan(study, slope=slope, repeats=repeats)
    if result.trials >= PILOT_TRIALS and result.threshold is not None:
        threshold = result.threshold if threshold is None else threshold
        slope = slope or (abs(result.slope) if result.slope else None)
    low, high = (axis.position(end) for end in axis.bounds)
    centre = (low + high) / 2 if threshold is None else axis.position(axis.checked(threshold))
    linear = tuple(steepness / ((high - low) or 1) for steepness in _LINEAR_STEEPNESS)
    slopes = (slope,) if slope else _LOG_SLOPES if axis.scale == "log" else linear
    price = cost if callable(cost) else _known_costs(study, cost)
    return [_scenario(study, centre, each, price, repeats) for each in slopes]


def check_plan(study: Study, **positive: float | None) -> None:
    """Refuse a study that would never stop, and any given setting that is not above 0."""
    stop, gated = study.stop, study.design.has_margin
    if stop.width is stop.max_cost is stop.max_trials is stop.above is None and not gated:
        raise InputError("a plan needs a stop: width, above, max_cost or max_trials")
    for name, value in positive.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be above 0, not {value}")


def _known_costs(study: Study, flat: float | None) -> Cost:
    design, learned = study.design, CostModel(1)
    axis = design.axes[0]
    low, high = (axis.position(end) for end in axis.bounds)

    def coordinates(trial: Trial) -> list[float]:
        return [(axis.position(trial.context[axis.name]) - low) / ((high - low) or 1)]

    for trial, outcome, _ in study.records:
        if outcome.cost is not None and outcome.score is not None:
            learned.update(np.array(coordinates(trial)), outcome.cost)

    def price(trial: Trial) -> float | None:
        if flat is not None:
            return flat
        if (declared := design.declared_cost(trial.context, trial.item)) is not None:
            return declared
        expected = learned.expected(np.array([coordinates(trial)]))
        return None if expected is None else float(expected[0])

    return price


def _scenario(study: Study, centre: float, slope: float, price: Cost, repeats: int) -> Scenario:
    results: list[Result] = []
    while len(results) < repeats and (
        len(results) < _FEWEST_REPEATS or sum(result.trials for result in results) < _TRIALS_IN_ALL
    ):
        results.append(_simulate(study, centre, slope, price, len(results)))
    return scenario(study.design.axes[0].value(centre), slope, results)


def scenario(threshold: float, slope: float, results: list[Result]) -> Scenario:
    """The summary of the simulated studies of one subject."""
    return Scenario(
        threshold=threshold,
        slope=slope,
        repeats=len(results),
        trials=_likely([result.trials for result in results]),
        cost=_likely([r.cost for r in results]) if any(r.cost for r in results) else None,
        width=_likely([result.width for result in results]),
        stop_reasons=dict(Counter(str(result.stop_reason) for result in results)),
    )


def _simulate(real: Study, centre: float, slope: float, price: Cost, seed: int) -> Result:
    design, stop = real.design, real.stop
    settings = design.arguments()
    strategy = make_strategy(design) if design.own_strategy or design.strategy_options else None
    settings.update(seed=seed, strategy=strategy or design.strategy)
    study = Study(stop=stop, **settings)
    axis, rng = design.axes[0], np.random.default_rng(seed)
    sign = 1 if axis.direction == "falling" else -1
    inner = (design.level - design.guess) / (1 - design.guess)
    gain = design.level / inner  # so that `slope` holds at the threshold
    while (trial := study.ask()) and trial.id < _MOST_TRIALS:
        past = sign * (axis.position(trial.context[axis.name]) - centre)
        p = design.guess + (1 - design.guess) * expit(logit(inner) - gain * slope * past)
        if (cost := price(trial)) is None and stop.max_cost is not None:
            raise InputError("to plan for a budget, give the cost of a trial")
        study.tell(trial, rng.random() < p, cost)
    return _extended(study) if trial else study.result()


def _extended(study: Study) -> Result:
    """The end of a long study, by the square-root law."""
    result, stop = study.result(), study.stop
    growth = {
        "precision": stop.width and (result.width / stop.width) ** 2,
        "max_trials": stop.max_trials and stop.max_trials / result.trials,
        "budget": stop.max_cost and result.cost and stop.max_cost / result.cost,
    }
    ends = [(factor, reason) for reason, factor in growth.items() if factor and factor < math.inf]
    factor, reason = min(ends, default=(1.0, "max_trials"))
    grown = {"trials": round(result.trials * factor), "cost": result.cost * factor}
    return result.model_copy(
        update={**grown, "width": result.width / math.sqrt(factor), "stop_reason": reason}
    )


def _likely(values: list[float]) -> Likely:
    low, median, high = np.quantile(values, [0.1, 0.5, 0.9], method="nearest").tolist()
    return Likely(median=median, low=low, high=high)
