"""A comparison with a baseline in words. `unit` is that of the subject's own estimate."""

from adaptive.core.gate import Verdict
from adaptive.core.result import Result
from adaptive.core.units import PERCENT, Quantity, Unit, share
from adaptive.kinds.abilities import holds_each_group, weights_of
from adaptive.ledger.gate import MARGIN_CHECK
from adaptive.report.wording import sentences
from adaptive.study.study import Study


def change_of(result: Result, unit: Unit) -> Quantity:
    """The change from the baseline. That of a score cannot pass 100 points."""
    assert result.change is not None
    value, low, high = result.change.value, result.change.low, result.change.high
    if unit == PERCENT:
        low, high = max(low, -1), min(high, 1)
    return Quantity("Change", unit.change, value, low, high)


def verdict_words(study: Study, verdict: Verdict, unit: Unit) -> str:
    """What a verdict says of the subject."""
    gate = study.design.gate
    assert gate is not None
    size = gate.margin if gate.margin is not None else -gate.sign * (study.stop.above or 0)
    margin = unit.width.asked(size)
    each = holds_each_group(study.measure)
    every, one = " on every benchmark" * each, " on at least one benchmark" * each
    return {
        "pass": f"no worse than the margin of {margin}{every}",
        "regression": f"worse by more than the margin of {margin}{one}",
        "undecided": f"not shown to be within the margin of {margin}{every}, nor beyond it",
    }[verdict]


def gate_sentence(study: Study, result: Result, unit: Unit) -> str:
    """The change from the baseline, and the verdict if there is a margin."""
    gate, change = study.design.gate, change_of(result, unit)
    assert gate is not None
    old, paired = gate.baseline, weights_of(study.measure) is not None
    before = unit.figure(old.value) if paired else unit.of(old)
    how = ", item by item," * bool(paired and result.verdict)
    size = change.span if change.value is None else f"{change.amount} ({change.span})"
    lower = ", and lower is better" * (gate.better == "lower")
    text = f"Against {old.name} at {before} the change{how} is {size}{lower}."
    if not result.verdict:
        return text
    text += f" {result.verdict.capitalize()}: it is {verdict_words(study, result.verdict, unit)}"
    if result.verdict == "undecided":
        return sentences(f"{text}.", result.decision_reason)
    return f"{text}, at {share(result.confidence)} confidence."


def gate_notes(study: Study) -> list[str]:
    """What to say before a study with a baseline spends: above all, the margin that it can show."""
    if not (gate := study.design.gate):
        return []
    checks = () if study.done else study.result().health
    return [*gate.baseline.notes, *(c.message for c in checks if c.name == MARGIN_CHECK)]
