"""What a study is likely to need, found by running it on simulated subjects."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen
from adaptive.kinds.abilities import full_run_of, subject_of, weights_of
from adaptive.kinds.simulated import Cost, Guess, SimulatedSubject
from adaptive.simulate.endings import Ending, Likely, simulate
from adaptive.simulate.judging import Judge, JudgeWorth, with_judge, worth
from adaptive.simulate.subjects import equal_of, known_costs, logistic
from adaptive.study.copies import copy_of
from adaptive.study.study import Study, require_study

# With no slope given, a shallow, a middling and a steep one are tried. On a log axis they are the
# change in log odds for each doubling; published time-horizon curves mostly lie among them.
_LOG_SLOPES = (0.4, 0.7, 1.2)
_LINEAR_STEEPNESS = (5.0, 10.0, 20.0)  # the same across the whole range of a linear axis
_PILOT_TRIALS = 30  # a study with this many trials supplies the guess that is not given
_MOST_TRIALS = 5000  # of one simulated study
_FEWEST_REPEATS, _TRIALS_IN_ALL = 3, 5000  # long studies vary little, so fewer are run

Draw = Callable[[np.random.Generator], SimulatedSubject]


class Scenario(Frozen):
    """How the whole study goes for one sort of subject.

    That is a logistic curve, unless `like` describes it. `threshold` is its true value: a
    threshold, a horizon or a score. Where the subjects differ, it and `slope` are their medians.
    `judge` is set where the studies had a judge's verdicts, whose price is not in `cost`.
    """

    threshold: float | None
    slope: float
    repeats: int
    trials: Likely
    cost: Likely | None
    width: Likely
    stop_reasons: dict[str, int]
    like: str | None = None
    judge: JudgeWorth | None = None


def plan(
    study: Study,
    *,
    threshold: float | None = None,
    slope: float | None = None,
    cost: float | Cost | None = None,
    repeats: int = 20,
    judge: tuple[float, float] | None = None,
) -> list[Scenario]:
    """The trials, cost and width that a whole study is likely to end with. Nothing is spent.

    `threshold` is a guess at the threshold, horizon or score, and `slope` at the change in log
    odds for each unit or doubling. Without them, the subjects are drawn from the history and the
    study's trials; a new study of one axis tries the middle of its range and three slopes. `cost`
    is one trial's, or a function of the trial. Without it, costs come from the study's told,
    declared or earlier ones.

    `judge` is the agreement and the price of a judge that would grade every item of a score first.
    A second scenario then has its verdicts as a predictor, and says whether they are worth it.
    """
    require_study(study)
    stop, gated = study.stop, study.design.has_margin
    limited = {stop.width, stop.above, stop.max_cost, stop.max_trials} != {None}
    if not (limited or gated or study.measure.has_goal(stop)):
        raise InputError("a plan needs a stop: width, above, max_cost or max_trials")
    for name, value in (("slope", slope), ("repeats", repeats)):
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be above 0, not {value}")
    price = cost if cost is None or callable(cost) else lambda _: cost
    draws = _subjects(study, Guess(threshold, slope))
    if judge is None:
        return [_scenario(*_simulated(study, draw, price, repeats)) for draw in draws]
    subjects, judged = _simulated(study, draws[0], price, repeats, Judge(*judge))
    plain = _simulated(study, draws[0], price, len(judged))
    items = len(study.design.pool.items if study.design.pool else ())
    found = worth(Judge(*judge), plain[1], judged, items, full_run_of(study.measure))
    return [_scenario(*plain), _scenario(subjects, judged).model_copy(update={"judge": found})]


def _subjects(study: Study, guess: Guess) -> list[Draw]:
    """A way to draw subjects, for each scenario."""
    design, measure, piloted = study.design, study.measure, len(study.records) >= _PILOT_TRIALS
    if (gate := design.gate) and guess.value is None and not piloted:
        guess = guess._replace(value=gate.baseline.value)
    else:
        gate = None
    if subject_of(measure, guess, np.random.default_rng(0)) is None:
        return _logistics(study, guess, piloted)

    def draw(rng: np.random.Generator) -> SimulatedSubject:
        subject = subject_of(measure, guess, rng)
        assert subject is not None
        if gate and gate.baseline.items and design.pool and weights_of(measure) is not None:
            return equal_of(gate, design.pool, rng)._replace(cost=subject.cost)
        return subject

    return [draw]


def _logistics(study: Study, guess: Guess, piloted: bool) -> list[Draw]:
    design, (threshold, slope) = study.design, guess
    if len(design.axes) != 1 or not (axis := design.axes[0]).numeric or axis.role != "demand":
        raise InputError("a plan needs a score, a horizon, or a study of one numeric demand axis")
    if piloted and (result := study.result()).value is not None:
        threshold = result.value if threshold is None else threshold
        slope = slope or (abs(result.slope) if result.slope else None)
    low, high = (axis.position(end) for end in axis.bounds)
    centre = (low + high) / 2 if threshold is None else axis.position(axis.checked(threshold))
    linear = tuple(steepness / ((high - low) or 1) for steepness in _LINEAR_STEEPNESS)
    slopes = (slope,) if slope else _LOG_SLOPES if axis.scale == "log" else linear
    return [partial(logistic, design, axis.value(centre), each) for each in slopes]


def _simulated(
    study: Study, draw: Draw, cost: Cost | None, repeats: int, judge: Judge | None = None
) -> tuple[list[SimulatedSubject], list[Ending]]:
    subjects: list[SimulatedSubject] = []
    endings: list[Ending] = []
    for seed in range(repeats):
        if seed >= _FEWEST_REPEATS and sum(each.trials for each in endings) >= _TRIALS_IN_ALL:
            break
        subjects.append(subject := draw(rng := np.random.default_rng(seed)))
        price = cost or subject.cost or known_costs(study.design, study.records, rng)
        design = study.design
        if judge:
            design, subject = with_judge(design, subject, judge, rng)
        endings.append(simulate(copy_of(design, study.stop, seed), subject, price, _MOST_TRIALS))
    return subjects, endings


def _scenario(subjects: list[SimulatedSubject], endings: list[Ending]) -> Scenario:
    trials, costs, widths, reasons = zip(*endings, strict=True)
    values = [subject.value for subject in subjects if subject.value is not None]
    return Scenario(
        threshold=np.median(values) if values else None,
        slope=np.median([subject.slope for subject in subjects]),
        like=subjects[0].like,
        repeats=len(endings),
        trials=Likely.of(trials),
        cost=Likely.of(costs) if any(costs) else None,
        width=Likely.of(widths),
        stop_reasons=dict(Counter(reasons)),
    )
