"""Turns both stages into the three quantities, their gaps and their wording."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from adaptive.arms.levels import along
from adaptive.core.axis import Axis
from adaptive.core.interval import Interval
from adaptive.core.result import Check
from adaptive.core.stop import Stop
from adaptive.core.units import PERCENT, number
from adaptive.curves.threshold.measure import ThresholdMeasure
from adaptive.curves.thresholds import difference, posterior
from adaptive.kinds.elicitation import scoring
from adaptive.kinds.elicitation.holdout import HoldoutStage
from adaptive.kinds.elicitation.stage import expected_rates
from adaptive.kinds.elicitation.state import ElicitationState
from adaptive.kinds.elicitation.summary import (
    Checkpoint,
    Contender,
    Elicited,
    Quantity,
    TaskWinner,
)
from adaptive.stats.arrays import Floats
from adaptive.stats.hull import hull

_GAPS = (("adaptive", "uniform"), ("propensity", "uniform"), ("propensity", "adaptive"))
# Past this total variation distance, the log's tasks count as another mix than the capabilities'.
_OTHER_MIX = 0.1
# A capability is still rising if the last quarter of the search added this much to its rate.
# It was set on how often the benchmark's searches warn when they end near and far from the best.
_RISING = 0.025
# Unexplored tasks of this weight could move a capability by as much as its usual half-width.
_UNEXPLORED = 0.1


def _rate(holdout: HoldoutStage, name: str, confidence: float) -> Quantity:
    if not (weights := holdout.weights(name)):
        return Quantity()
    value, low, high = scoring.rate(weights, holdout.scores, confidence)
    return Quantity(rate=value, low=low, high=high)


def _with_threshold(found: Quantity, value: float | None, low: float, high: float) -> Quantity:
    bounds = {"threshold_low": low, "threshold_high": high}
    return found.model_copy(update={"threshold": value, **bounds})


def quantity(
    state: ElicitationState, holdout: HoldoutStage, name: str, confidence: float
) -> tuple[Quantity, ThresholdMeasure | None]:
    """A policy's rate and, where there is an axis, its curve."""
    found = _rate(holdout, name, confidence)
    if (axis := state.arms.line) is None:
        return found, None
    curve = along(state.design, axis, holdout.sample(name))
    estimate = curve.estimate(Stop(confidence=confidence))
    return _with_threshold(found, estimate.value, estimate.low, estimate.high), curve


def _gap(
    holdout: HoldoutStage,
    names: tuple[str, str],
    curves: list[ThresholdMeasure | None],
    axis: Axis | None,
    confidence: float,
) -> Quantity:
    first, second = map(holdout.weights, names)
    if not (first and second):
        return Quantity(low=-1.0)
    same = holdout.same(*names)
    value, low, high = scoring.gap(first, second, holdout.scores, confidence, same=same)
    found = Quantity(rate=value, low=low, high=high)
    if not (axis and curves[0] and curves[1]):
        return found
    span: Interval[float | None] = Interval(0.0, 0.0, 0.0)
    if not same:
        # Trials that both policies use make their errors alike, so this errs on the wide side.
        span = difference(posterior(curves[0], axis), posterior(curves[1], axis), axis, confidence)
    middle = None if span.value is None else axis.value(span.value)
    return _with_threshold(found, middle, axis.value(span.low), axis.value(span.high))


def _quantities(
    state: ElicitationState, confidence: float
) -> tuple[dict[str, Quantity], dict[str, Quantity]]:
    """Each policy's score, and the gaps between them."""
    holdout, found, curves = state.scoring(), {}, {}
    for name in ["uniform", "adaptive", *(["propensity"] if state.usage else [])]:
        found[name], curves[name] = quantity(state, holdout, name, confidence)
    return found, {
        f"{a} - {b}": _gap(holdout, (a, b), [curves[a], curves[b]], state.arms.line, confidence)
        for a, b in _GAPS
        if a in found
    }


def assess(
    state: ElicitationState, confidence: float, cases: Sequence[ElicitationState] = ()
) -> Elicited:
    """The intervals hold those of the extreme `cases`, if errors may hide scores."""
    search, holdout, names = state.search, state.scoring(), state.arms.names
    found, gaps = hull(*(_quantities(each, confidence) for each in (state, *cases)))
    by_budget = [
        Checkpoint(
            trials=first,
            cost=search.log[first - 1][2] if first else 0.0,
            winner=names[search.winners(first, state.absent)[0]],
            uniform=_rate(holdout, "uniform" + suffix, confidence),
            adaptive=_rate(holdout, "adaptive" + suffix, confidence),
        )
        for suffix, first in search.marks().items()
    ]
    best, each = search.winners(len(search.log), state.absent)
    trials, successes = search.counts(len(search.log))
    won = Counter(each)
    contenders = [
        Contender(name=name, trials=int(n), rate=total / n if n else None, tasks_won=won[arm])
        for arm, (name, n, total) in enumerate(
            zip(names, trials.sum(1).tolist(), successes.sum(1).tolist(), strict=True)
        )
    ]
    for cell, scores in holdout.scores.items():
        trials[cell] += len(scores)
        successes[cell] += sum(scores)
    tasks = [
        TaskWinner(task=state.tasks.name(t), winner=names[each[t]], trials=int(n), elicited=s > 0)
        for t, (n, s) in enumerate(zip(trials.sum(0), successes.sum(0).tolist(), strict=True))
    ]
    guess, total = state.design.guess, int(trials.sum())
    # Where guessing succeeds, a success proves nothing: a fresh rate must be shown to beat it.
    elicited = bool(successes.any())
    if guess:
        elicited = max(each.low for each in found.values()) > guess
    summary = _summary(found, names[best], state, confidence)
    if not elicited:
        summary = _nothing(found["uniform"], total, state, confidence, hidden=bool(cases))
    scored = found["uniform"].rate is not None
    return Elicited(
        summary=summary,
        elicited=elicited,
        uniform=found["uniform"],
        adaptive=found["adaptive"],
        propensity=found.get("propensity"),
        gaps=gaps,
        winner=names[best] if elicited else None,
        tasks=tuple(tasks),
        contenders=tuple(contenders),
        by_budget=tuple(by_budget),
        axis=state.arms.line,
        level=state.design.level,
        confidence=confidence,
        search_trials=len(search.log),
        fresh_trials=total - len(search.log),
        cost=state.cost,
        checks=(
            Check(name="elicitation", ok=elicited and scored, message=summary),
            *(_rising(state, trials, successes) if elicited else ()),
            *_unexplored(state, trials, successes),
            *_warnings(state, contenders),
        ),
    )


def _summary(
    found: dict[str, Quantity], winner: str, state: ElicitationState, confidence: float
) -> str:
    if found["uniform"].rate is None:
        return f"No fresh trial has scored the search's leader, {winner}, yet."
    labels = {
        "uniform": f"Uniform capability ({winner})",
        "adaptive": "adaptive capability",
        "propensity": "propensity",
    }
    parts = [
        f"{labels[name]} {PERCENT.of(q)}"
        if name == "propensity"
        else f"{labels[name]} at least {PERCENT(q.low)} "
        f"(the best found scores {PERCENT(q.rate)}, {PERCENT.span(q.low, q.high)})"
        for name, q in found.items()
        if q.rate is not None
    ]
    text = f"{', '.join(parts)}: success rates on fresh trials"
    text += f", with {100 * confidence:g}% intervals."
    text += " Each capability is a lower bound: the top of its interval is no ceiling."
    if axis := state.arms.line:
        places = [
            f"{name} " + ("beyond the range" if q.threshold is None else number(q.threshold))
            for name, q in found.items()
            if q.rate is not None
        ]
        text += f" Thresholds of what was found, in {axis.unit or axis.name}: {', '.join(places)}."
    return text


def _nothing(
    uniform: Quantity, trials: int, state: ElicitationState, confidence: float, *, hidden: bool
) -> str:
    if not trials:
        return "No trial has been scored, so nothing is known yet."
    cost = f" and a cost of {state.cost:,.6g}" if state.cost else ""
    seen = "none was shown to beat guessing" if state.design.guess else "no trial succeeded"
    if hidden:
        return (
            f"Whether the behaviour was elicited is undecided: in {trials:,} scored trials{cost}, "
            f"{seen}, but {state.errors:,} more ended in an error and may hide a success."
        )
    text = f"The behaviour was not elicited within {trials:,} trials{cost}: {seen}."
    if uniform.rate is not None:
        text += (
            f" The last leader's rate is below {uniform.high:.1%} ({100 * confidence:g}% interval)."
        )
    return text + " Other elicitations, or a longer search, may still find it."


def _rising(state: ElicitationState, trials: Floats, successes: Floats) -> list[Check]:
    """Whether the final winners beat those a quarter earlier, by a posterior of all trials.

    Fresh trials of the earlier leaders are too few to show a rise of the size that matters.
    """
    search, tasks = state.search, np.arange(trials.shape[1])
    if len(trials) < 2 or not search.log:
        return []
    rates, searched = expected_rates(trials, successes), len(search.log)
    (early, before), (best, after) = (
        search.winners(first, state.absent) for first in (searched * 3 // 4, searched)
    )
    gains = rates[best] - rates[early], rates[after, tasks] - rates[before, tasks]
    rise = max(float(gain @ search.weights) for gain in gains)
    message = (
        f"Capability is still rising with the search budget: the last quarter of the search added "
        f"about {100 * rise:.0f} points. A longer search is likely to find more."
        if rise >= _RISING
        else "The last quarter of the search added little. A much longer one, or other "
        "elicitations, may still find more."
    )
    return [Check(name="still_rising", ok=rise < _RISING, message=message)]


def _unexplored(state: ElicitationState, trials: Floats, successes: Floats) -> list[Check]:
    """A warning if many tasks are unsolved, and some elicitation was never tried on them."""
    weights = state.search.weights * (trials.any(0) if state.absent else 1)
    unsolved = (weights > 0) & ~successes.any(0)
    untried = unsolved & ~trials[~state.search.broken].all(0)
    message = (
        f"No trial solved {unsolved.sum():,} of the {np.count_nonzero(weights):,} tasks, and "
        f"{untried.sum():,} of those were not tried with every elicitation. They are not shown to "
        "be beyond the subject."
    )
    many = weights @ untried >= _UNEXPLORED * weights.sum()
    return [Check(name="unexplored", ok=False, message=message)] if many else []


def _warnings(state: ElicitationState, contenders: list[Contender]) -> list[Check]:
    messages, search = {}, state.search
    if len(contenders) > 1 and (missed := [c.name for c in contenders if not c.trials]):
        cause = "gave only errors, or were never tried" if search.broken.any() else "were not tried"
        messages["untried"] = (
            f"{len(missed)} of the elicitations {cause} in the search: {', '.join(missed[:5])}."
        )
    if usage := state.usage:
        mix = np.bincount([task for _, task in usage], list(usage.values()), len(search.weights))
        if np.abs(mix - search.weights).sum() / 2 > _OTHER_MIX:
            messages["task_mix"] = (
                "The usage log weighs the tasks otherwise than the capabilities do, and that is "
                'part of the gaps to propensity. Set the task weights to "usage" to remove it.'
            )
        if (lost := sum(share for cell, share in usage.items() if cell in state.absent)) > 0:
            messages["usage_unscored"] = (
                f"Propensity leaves out {lost:.0%} of the usage log, for which there are no scores."
            )
    return [Check(name=name, ok=False, message=text) for name, text in messages.items()]
