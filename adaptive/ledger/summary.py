"""Turns a ledger into what users read: the result, and the interval's history."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from adaptive.core.result import Check, Estimate, Result, ThresholdResult
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Record
from adaptive.kinds.abilities import weights_of
from adaptive.kinds.design import Design
from adaptive.ledger.admission import ending
from adaptive.ledger.checks import shared_checks
from adaptive.ledger.ledger import Ledger
from adaptive.ledger.sensitivity import REMEDY, Call, Sensitivity, how_many, why_undecided
from adaptive.ledger.spend import ROUNDING
from adaptive.stats.hull import hull


class Progress(NamedTuple):
    """The estimate after some number of scored trials, and what they had cost."""

    trials: int
    cost: float
    estimate: Estimate


def summarise(ledger: Ledger, seconds: float) -> Result:
    design, stop, counted = ledger.design, ledger.stop, tally(ledger, seconds)
    measure, cases, hidden = ledger.deciding, ledger.extremes, len(ledger.sensitivity.hidden)
    reason, withheld = why_undecided(hidden, len(ledger.records)), ledger.withheld()
    findings = measure.bounded_findings(stop, cases, reason if withheld else None)
    decided = not withheld and bool(measure.claims(stop))
    held_back = withheld or (hidden and findings.decision == "undecided")
    checks = shared_checks(design.axes, ledger.identity, ledger.records, design.aim.subject_axis)
    checks += _overspent(ledger)
    advised = held_back or REMEDY in (counted["stop_message"] or "")
    checks += _errors(hidden, len(ledger.records), "" if advised else REMEDY)
    checks += tuple(_declared(change) for change in ledger.declared)
    return (ThresholdResult if design.aim.has_threshold else Result)(
        **counted,
        **dict(findings) | {"health": findings.health + checks},
        target=design.aim.kind,
        decision_basis=measure.decision_basis if decided else None,
        decision_reason=reason if held_back else None,
    )


def tally(ledger: Ledger, seconds: float) -> dict[str, Any]:
    """The fields of a result that take no pass over the trials: the estimate and the accounts."""
    estimate = ledger.sensitivity.bounded(ledger.measure, lambda each: each.estimate(ledger.stop))
    if ledger.design.gate and weights_of(ledger.measure) is not None:  # the value is the change
        each = (measure.estimate(ledger.stop) for measure in (ledger.deciding, *ledger.extremes))
        estimate = hull(*each)
        estimate = estimate.model_copy(update={"width": estimate.high - estimate.low})
    if (stopped := ending(ledger, seconds)) and not ledger.stopped:  # its clock is still going
        limit = ledger.stop.max_seconds if stopped.reason == "max_seconds" else None
        seconds = max(ledger.elapsed, limit or 0.0)
    crossing = {"threshold": estimate.value, "level": ledger.design.level}
    return dict(
        vars(estimate) | (crossing if ledger.design.aim.has_threshold else {}),
        confidence=ledger.stop.confidence,
        trials=ledger.scored,
        errors=ledger.errors,
        pending=len(ledger.running) + len(ledger.waiting),
        flags=dict(ledger.flags),
        cost=ledger.spend.cost,
        unconfirmed_cost=ledger.spend.unconfirmed,
        seconds=seconds,
        stop_reason=stopped.reason if stopped else None,
        stop_message=stopped.message if stopped else None,
        identity=ledger.identity,
        overshoot=_overshoot(ledger),
    )


def _declared(change: str) -> Check:
    message = f"The trials span a change that was declared not to matter: {change}."
    return Check(name="declared_change", ok=False, message=message)


def _errors(hidden: int, trials: int, advice: str) -> tuple[Check, ...]:
    message = f"{how_many(hidden, trials)}, and the interval allows for either. {advice}".strip()
    return (Check(name="hidden_outcomes", ok=False, message=message),) if hidden else ()


def _overshoot(ledger: Ledger) -> float:
    budget = ledger.stop.max_cost
    return (
        0.0
        if budget is None or ledger.spend.cost <= budget * (1 + ROUNDING)
        else ledger.spend.cost - budget
    )


def _overspent(ledger: Ledger) -> tuple[Check, ...]:
    """Whether the budget was passed, and why."""
    if not (over := _overshoot(ledger)):
        return ()
    budget = ledger.stop.max_cost
    cause = ledger.spend.breach or "Only a true ceiling on each trial's cost makes a budget hard."
    message = f"The cost of {ledger.spend.cost:g} is {over:g} over the budget of {budget:g}."
    return (Check(name="overspent", ok=False, message=f"{message} {cause}"),)


def retrace(
    design: Design, stop: Stop, records: Sequence[Record], hidden: Collection[int], points: int
) -> list[Progress]:
    """The estimate at up to `points` moments, spaced by ratio, the last one included."""
    if not records:
        return []
    marks = set(np.geomspace(len(records), 1, points).round().astype(int).tolist())
    measure, trials, cost, track = design.build(), 0, 0.0, []
    calls: list[Call] = []
    outcomes: dict[int, Outcome] = {}
    sensitivity = Sensitivity(design, calls, outcomes)
    for number, (trial, outcome, _) in enumerate(records, 1):
        measure.added(trial, outcome)
        calls.append(Call("added", trial))
        outcomes[trial.id] = outcome
        if trial.id in hidden:
            sensitivity.hidden.add(trial.id)
        trials += outcome.score is not None
        cost += outcome.cost or 0.0
        if number in marks:
            estimate = sensitivity.bounded(measure, lambda each: each.estimate(stop))
            track.append(Progress(trials, cost, estimate))
    return track
