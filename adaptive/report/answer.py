"""A study's result in sentences, for the page and the terminal alike."""

import math
from typing import Any

from adaptive.core.axis import Axis
from adaptive.core.gate import Gate, Verdict
from adaptive.core.result import Change, Result
from adaptive.core.tagged import report_part
from adaptive.report.wording import count, digits_for, number, share, span
from adaptive.study.gate import MARGIN_CHECK
from adaptive.study.study import Study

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


def measured_axis(study: Study, result: Result) -> Axis | None:
    """The axis in whose units the result is given, if there is one."""
    return next((axis for axis in study.design.axes if axis.name == result.axis), None)


def answer(study: Study, result: Result) -> str:
    """The answer in a sentence, and any overshoot of the budget."""
    over = f" The cost is {number(result.overshoot)} over the budget." if result.overshoot else ""
    return _finding(study, result) + over


def headline(result: Result) -> tuple[str, str, str]:
    """The estimate, its unit and its interval, for a place too small for a sentence."""
    if result.change and not result.axis and result.value == result.change.value:
        value, low, high = (_points(x) for x in (result.value or 0, result.low, result.high))
        return value, "points", f"{low} to {high}"
    if own := report_part(result.summary, "headline"):
        return own(result)
    figure = number(result.value, digits_for(result.low, result.high))
    return figure, result.unit or result.axis or "", span(result.low, result.high)


def status_document(study: Study, result: Result) -> dict[str, Any]:
    """The result as the commands and the server give it in JSON."""
    return {"answer": answer(study, result), **dict(result), "journal": study.journal}


def _finding(study: Study, result: Result) -> str:
    if not result.trials:
        return "No trial has been scored, so there is no estimate yet."
    if result.change and (gate := study.design.gate):
        own = study.own_estimate(result.confidence)
        decided = None if result.verdict else result.decision
        alone = result.model_copy(update={**dict(own), "decision": decided, "change": None})
        return f"{_finding(study, alone)} {_gate(study, gate, result)}"
    if sentence := report_part(result.summary, "answer"):
        return sentence(study, result)
    name = f"The estimate of {result.estimand}"
    return " ".join(filter(None, [estimate(study, result, name), decision(study, result)]))


def estimate(study: Study, result: Result, name: str) -> str:
    """The estimate and its interval in a sentence, whose subject is `name`."""
    axis, confidence = measured_axis(study, result), share(result.confidence)
    unit = result.unit or result.axis or ""
    digits = digits_for(result.low, result.high)

    def amount(value: float) -> str:
        return f"{number(value, digits)} {unit}".strip()

    if result.value is not None:
        caveat = ", in part extrapolated beyond the tested range" if result.extrapolated else ""
        interval = span(result.low, result.high)
        return f"{name} is {amount(result.value)} ({confidence} interval {interval}){caveat}."
    bottom = 0 if axis and axis.scale == "log" else -math.inf
    if result.low > bottom and math.isinf(result.high):
        bound = f"above {amount(result.low)}"
    elif result.low <= bottom and math.isfinite(result.high):
        bound = f"below {amount(result.high)}"
    else:
        return f"{name} was not found: the trials so far do not place it."
    return f"{name} was not found in the range: it is {bound} ({confidence} confidence)."


def decision(study: Study, result: Result, name: str = "it") -> str:
    """The answer to `Stop.above`, or nothing where that was not asked."""
    if result.decision is None or study.stop.above is None:
        return ""
    bar = f"{study.stop.above:g}"
    if result.decision == "undecided":
        return f"Whether {name} is above {bar} is undecided. {result.decision_reason or ''}".strip()
    basis = "is proved" if result.decision_basis == "proved" else "rests on the model"
    how_sure = f"This {basis}, at {share(result.confidence)} confidence."
    return f"Decision: {name} is {result.decision} {bar}. {how_sure}"


def _points(change: float) -> str:
    return f"{100 * change:+.1f}".replace("-", "−")


def _in_points(study: Study) -> bool:
    return study.measure.weights is not None


def gate_verdict(study: Study, verdict: Verdict) -> str:
    """What a verdict says of the subject, in a few words."""
    gate = study.design.gate
    assert gate is not None
    size = gate.margin if gate.margin is not None else -gate.sign * (study.stop.above or 0)
    size *= 100 if _in_points(study) else 1
    unit = " point" if _in_points(study) else " doubling" * (gate.scale == "log")
    margin = f"{size:g}{unit}{'s' * bool(unit and size != 1)}"
    return {
        "pass": f"no worse than the margin of {margin}",
        "regression": f"worse by more than the margin of {margin}",
        "undecided": f"not shown to be within the margin of {margin}, nor beyond it",
    }[verdict]


def _against(study: Study, gate: Gate, change: Change, *, paired: bool) -> str:
    old = gate.baseline
    if _in_points(study):
        low, high = _points(max(change.low, -1)), _points(min(change.high, 1))
        size = "" if change.value is None else f" {_points(change.value)} points"
        how = ", item by item," * paired
        return f"Against {old.name} at {old.value:.1%} the change{how} is{size} ({low} to {high})"
    unit = " doublings" * (gate.scale == "log")
    size = "" if change.value is None else f" {change.value:+.2g}{unit}"
    return (
        f"Against {old.name} at {number(old.value)} ({span(old.low, old.high)}) the change "
        f"is{size} (from {span(change.low, change.high)})"
    )


def _gate(study: Study, gate: Gate, result: Result) -> str:
    assert result.change is not None
    lower = ", and lower is better" * (gate.better == "lower")
    text = f"{_against(study, gate, result.change, paired=bool(result.verdict))}{lower}."
    if not result.verdict:
        return text
    text += f" {result.verdict.capitalize()}: it is {gate_verdict(study, result.verdict)}"
    if result.verdict == "undecided":
        return f"{text}. {result.decision_reason or ''}".strip()
    return f"{text}, at {share(result.confidence)} confidence."


def gate_notes(study: Study) -> list[str]:
    """What to say before a study with a baseline spends: above all, the margin that it can show."""
    if not (gate := study.design.gate):
        return []
    checks = () if study.done else study.result().health
    return [*gate.baseline.notes, *(c.message for c in checks if c.name == MARGIN_CHECK)]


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


def spending(result: Result) -> str:
    """What the study used, such as "120 trials, 3 errors, cost 0.42"."""
    parts = [count(result.trials, "trial")]
    if result.errors:
        parts.append(count(result.errors, "error"))
    parts += [f"{n:,} {flag.replace('_', ' ')}" for flag, n in result.flags.items()]
    if result.pending:
        parts.append(f"{result.pending:,} pending")
    if result.cost:
        parts.append(f"cost {number(result.cost)}")
    if result.unconfirmed_cost:
        parts.append(f"up to {number(result.unconfirmed_cost)} more without a bill")
    return ", ".join(parts)


def outlook(result: Result) -> str:
    """What the width asked for still needs, or nothing where that is not known."""
    if not result.trials_to_go:
        return ""
    cost = f", costing {number(result.cost_to_go, 2)}" if result.cost_to_go else ""
    return f"about {count(result.trials_to_go, 'trial')} to go{cost}"
