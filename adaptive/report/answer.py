"""A study's view, as far as it is the same for every kind: the gate, the spend and the warnings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from adaptive.core.axis import Axis
from adaptive.core.result import Result
from adaptive.core.units import PERCENT, PLAIN, Quantity, Unit, along, money, share
from adaptive.registry import load
from adaptive.report.gate import change_of, gate_sentence
from adaptive.report.view import Fact, Note, Table, View
from adaptive.report.wording import count, sentences
from adaptive.study.study import Study

# The names of the tables that are part of the answer, wherever that is given.
GROUPS, OTHER_SCORES = "groups", "scores"

_STOPS = {
    None: "The study has not stopped.",
    "precision": "Stopped: the interval is as narrow as asked.",
    "decided": "Stopped: the question is answered.",
    "out_of_range": "Stopped: the threshold lies beyond the axis. Widen its range to find it.",
    "withdrawn": "Stopped: the law fails its back-test. Declare another, or test further out.",
    "budget": "Stopped at the budget. Raise max_cost and run again to go on.",
    "max_trials": "Stopped at the limit on trials. Raise max_trials and run again to go on.",
    "max_seconds": "Stopped at the time limit. Raise max_seconds and run again to go on.",
    "exhausted": "Stopped: no item or level that is left would teach more. Add items or levels.",
    "interrupted": "Interrupted. Run again to go on.",
    "errors": "Stopped by errors. Mend the cause and run again to go on.",
}


def study_view(study: Study, result: Result) -> View:
    """The kind's view of the subject's own estimate, with what every study adds to it."""
    own, gate = result, study.design.gate
    if gate and result.change:
        decided = None if result.verdict else result.decision
        alone = vars(study.own_estimate(result.confidence)) | {"decision": decided, "change": None}
        own = result.model_copy(update=alone)
    show = type(result.summary).view or load("views", result.summary.kind) or _plain_view
    view = show(study, own)
    headline = subject = view.headline or headline_of(own, along(measured_axis(study, own)))
    facts = [_estimate_fact(headline, result)] if own.value is not None else []
    parts = [view.sentence or _plain_sentence(study, own, headline)]
    if not result.trials:
        view = replace(view, figure=None, tables=(), details=tuple, facts=(), notes=())
        facts, parts = [], ["No trial has been scored, so there is no estimate yet."]
    elif gate and result.change:
        change = change_of(result, headline.unit)
        facts.append(_estimate_fact(change, result))
        parts.append(gate_sentence(study, result, headline.unit))
        if not result.axis and result.value == change.value:
            view, headline = replace(view, width_unit=headline.unit.width), change
    if word := result.verdict or (None if view.status else result.decision):
        facts.append(Fact("Verdict" if result.verdict else "Decision", word))
    if result.overshoot:
        parts.append(f"The cost is {cost_unit(result)(result.overshoot)} over the budget.")
    failed = [Note(check.message, title=check.name) for check in result.health if not check.ok]
    return replace(
        view,
        sentence=sentences(*parts),
        facts=[*facts, *_spend_facts(result), *view.facts],
        warnings=[*failed, *view.warnings],
        headline=headline,
        own=subject,
        width_unit=view.width_unit or headline.unit.width,
    )


def _plain_view(study: Study, result: Result) -> View:
    return View()


def _plain_sentence(study: Study, result: Result, headline: Quantity) -> str:
    name = f"The estimate of {result.estimand}"
    return sentences(estimate(result, headline, name), decision(study, result, headline.unit))


def _estimate_fact(found: Quantity, result: Result) -> Fact:
    return Fact(found.name, found.amount, f"{share(result.confidence)} interval {found.span}")


def _spend_facts(result: Result) -> Iterator[Fact]:
    yield Fact("Trials", f"{result.trials:,}", ", ".join(_unscored(result)))
    if result.cost or result.unconfirmed_cost:
        yield Fact("Cost", cost_unit(result)(result.cost), unbilled(result))


def answer(study: Study, result: Result) -> str:
    """The answer in a sentence."""
    return study_view(study, result).sentence


def answer_tables(study: Study, result: Result) -> list[Table]:
    return [
        table for table in study_view(study, result).tables if table.name in (GROUPS, OTHER_SCORES)
    ]


def status_document(study: Study, result: Result) -> dict[str, Any]:
    """The result as the commands and the server give it in JSON."""
    return {"answer": answer(study, result), **dict(result), "journal": study.journal}


def measured_axis(study: Study, result: Result) -> Axis | None:
    """The axis in whose units the result is given, if there is one."""
    return next((axis for axis in study.design.axes if axis.name == result.axis), None)


def headline_of(result: Result, unit: Unit = PLAIN, name: str = "Estimate") -> Quantity:
    """The result's estimate, in its unit."""
    return Quantity(name, unit, result.value, result.low, result.high)


def estimate(result: Result, found: Quantity, name: str) -> str:
    """The estimate and its interval in a sentence, whose subject is `name`."""
    confidence, unit = share(result.confidence), found.unit
    if found.value is not None:
        caveat = ", in part extrapolated beyond the tested range" if result.extrapolated else ""
        return f"{name} is {found.amount} ({confidence} interval {found.span}){caveat}."
    low, high = unit.closed(found.low), unit.closed(found.high)
    if (low is None) == (high is None):
        return f"{name} was not found: the trials so far do not place it."
    bound = f"below {unit(high)}" if low is None else f"above {unit(low)}"
    return f"{name} was not found in the range: it is {bound} ({confidence} confidence)."


def decision(study: Study, result: Result, unit: Unit, name: str = "it") -> str:
    """The answer to `Stop.above`, or nothing where that was not asked."""
    if result.decision is None or study.stop.above is None:
        return ""
    bar = share(study.stop.above) if unit == PERCENT else unit.figure(study.stop.above, 6)
    if result.decision == "undecided":
        return sentences(f"Whether {name} is above {bar} is undecided.", result.decision_reason)
    basis = "is proved" if result.decision_basis == "proved" else "rests on the model"
    how_sure = f"This {basis}, at {share(result.confidence)} confidence."
    return f"Decision: {name} is {result.decision} {bar}. {how_sure}"


def ending(result: Result) -> str:
    """Why the study stopped, and what to do about it."""
    text = _STOPS[result.stop_reason]
    if result.stop_reason == "exhausted" and result.change and result.stop_message:
        return f"Stopped. {result.stop_message}"
    if result.stop_reason == "exhausted" and not result.axis:
        text = "Stopped: nothing is left to run that would narrow the interval."
    if result.stop_reason == "budget" and not (result.trials or result.errors):
        text = f"The most that one trial can cost is over the budget. {text}"
    return f"{text} Cause: {result.stop_message}" if result.stop_message else text


def cost_unit(result: Result) -> Unit:
    return money(result.identity.cost_unit)


def _unscored(result: Result) -> Iterator[str]:
    if result.errors:
        yield count(result.errors, "error")
    yield from (f"{n:,} {flag.replace('_', ' ')}" for flag, n in result.flags.items())
    if result.pending:
        yield f"{result.pending:,} pending"


def unbilled(result: Result) -> str:
    """The most that attempts with no bill can have cost, or nothing if there are none."""
    most = result.unconfirmed_cost
    return f"up to {cost_unit(result)(most)} more without a bill" if most else ""


def spending(result: Result) -> str:
    """What the study used, such as "120 trials, 3 errors, cost $0.42"."""
    cost = f"cost {cost_unit(result)(result.cost)}" if result.cost else ""
    parts = [count(result.trials, "trial"), *_unscored(result), cost, unbilled(result)]
    return ", ".join(filter(None, parts))


def saving(result: Result, full_trials: int, full_cost: float | None) -> list[Fact]:
    """What the study has saved of a full run, whose cost is a forecast."""
    if full_cost and full_cost > result.cost > 0:
        rough = cost_unit(result)(float(f"{full_cost:.2g}"), 2)
        return [Fact("Saved", f"{1 - result.cost / full_cost:.0%}", f"of about {rough}")]
    if full_cost or result.trials >= full_trials:
        return []
    saved = f"{1 - result.trials / full_trials:.0%}"
    return [Fact("Saved", saved, f"of a full run's {count(full_trials, 'trial')}")]
