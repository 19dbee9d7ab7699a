"""Whether a judge that grades every item beforehand would save more than it costs."""

import math
from typing import NamedTuple

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen
from adaptive.core.trial import Trial
from adaptive.kinds.design import Design
from adaptive.kinds.simulated import SimulatedSubject
from adaptive.pools.settings import Predictor, ScoreSettings
from adaptive.simulate.endings import Ending


class Judge(NamedTuple):
    """The chance that a verdict is right, on a pass as on a failure, and one verdict's cost."""

    agreement: float
    cost: float = 0.0


class JudgeWorth(Frozen):
    """Without the judge, the same answer takes `trials` more, which cost `saving`.

    The judge's verdicts have this `cost`, and it pays for itself up to the `fair_price` of one.
    """

    agreement: float
    trials: float
    saving: float | None
    cost: float
    fair_price: float | None
    worth_it: bool | None


def with_judge(
    design: Design, subject: SimulatedSubject, judge: Judge, rng: np.random.Generator
) -> tuple[Design, SimulatedSubject]:
    """The design with the judge's verdicts on each item's first run, and a subject to match."""
    target, pool = design.target, design.pool
    if not (pool and target and isinstance(target, ScoreSettings)) or target.subject_axis:
        raise InputError("a judge's verdicts can be planned for a score only")
    if not 0.5 <= judge.agreement <= 1:
        raise InputError(
            f"a judge's agreement is from 0.5 to 1, such as 0.9, not {judge.agreement}"
        )
    if not 0 <= judge.cost < math.inf:
        raise InputError(f"a judge's cost is a number from 0, not {judge.cost}")
    first = {i.id: subject.score(Trial(id=-1, context={}, seed=0, item=i)) for i in pool.items}
    passed = rng.random(len(first)) < list(first.values())
    verdicts = 1.0 * (passed == (rng.random(len(first)) < judge.agreement))
    predictors = (*target.predictors, Predictor(name="judge", values=verdicts.tolist()))

    def score(trial: Trial) -> float:
        name = trial.item.id if trial.item else ""
        return first.pop(name) if name in first else subject.score(trial)

    judged = target.model_copy(update={"predictors": predictors})
    return design.model_copy(update={"target": judged}), subject._replace(score=score)


def worth(
    judge: Judge, plain: list[Ending], judged: list[Ending], items: int, full_run: float
) -> JudgeWorth:
    """From studies of the same subjects. The squared width goes as 1 / n − 1 / N."""

    def spared(without: Ending, own: Ending) -> float:
        if without.reason == "decided" or own.reason == "decided" or not without.width:
            return without.trials - own.trials
        room = (1 / without.trials - 1 / full_run) * (own.width / without.width) ** 2
        return 1 / (1 / full_run + room) - own.trials

    if not all(each.trials for each in plain):
        raise InputError("the stop allows no trial, so a judge has nothing to save")
    trials = max(float(np.mean(list(map(spared, plain, judged)))), 0.0)
    price = sum(each.cost for each in plain) / sum(each.trials for each in plain)
    saving, cost = trials * price if price else None, judge.cost * items
    return JudgeWorth(
        agreement=judge.agreement,
        trials=round(trials),
        saving=saving,
        cost=cost,
        fair_price=None if saving is None else saving / items,
        worth_it=None if saving is None else saving > cost,
    )
