"""A score's sentence, and its section of the report."""

from adaptive.core.result import Result
from adaptive.kinds.score.summary import ScoreSummary
from adaptive.report.page import Block, Facts, Note, Section, Table
from adaptive.report.wording import count, number, share
from adaptive.stats.interval import ReportedInterval
from adaptive.study.study import Study

_METHODS = {
    "design": "Items were drawn at random with known chances, and the estimate corrects for those "
    "chances. The interval holds even if the history misleads.",
    "model": "The most informative items were run, and the rest are predicted. The interval is "
    "calibrated on the earlier agents, and holds for a subject that is like them.",
}


def _summary(result: Result) -> ScoreSummary:
    assert isinstance(result.summary, ScoreSummary)
    return result.summary


def _points(value: float) -> str:
    return f"{100 * value:+.1f}".replace("-", "−")


def _percent(value: float) -> str:
    return f"{value:.1%}"


def _range(interval: ReportedInterval) -> str:
    return f"{_percent(interval.low or 0)} to {_percent(interval.high or 0)}"


def headline(result: Result) -> tuple[str, str, str]:
    value = ReportedInterval(value=result.value or 0, low=result.low, high=result.high)
    return _percent(value.value), "", _range(value)


def answer(study: Study, result: Result) -> str:
    summary = _summary(result)
    value = ReportedInterval(value=result.value or 0, low=result.low, high=result.high)
    kind = f"{share(result.confidence)} {summary.interval}-based interval"
    text = f"The score is {_percent(summary.score.value)}"
    if result.width:
        text += f" ({kind} {_range(value)})"
    text += f", from {result.trials:,} of a full run's {count(summary.full_trials, 'trial')}."
    if result.decision is None or study.stop.above is None:
        return text
    bar = _percent(study.stop.above)
    if result.decision == "undecided":
        reason = result.decision_reason or ""
        return f"{text} Whether the score is above {bar} is undecided. {reason}".strip()
    sure = f"at {share(result.confidence)} confidence"
    return f"{text} Decision: the score is {result.decision} {bar}, {sure}."


def sections(study: Study, result: Result) -> list[Section]:
    summary = _summary(result)
    if not result.trials:
        return []
    facts = {
        "Items run": f"{summary.items_run:,} of {summary.items:,}",
        "Earlier agents": f"{summary.earlier_agents:,}",
        "On items like these": _range(summary.similar_items),
    }
    if summary.baseline_score is not None:
        facts["The baseline's score"] = _percent(summary.baseline_score)
    if summary.full_cost:
        facts["A full run would cost"] = f"about {number(summary.full_cost, 2)}"
    blocks: list[Block] = [
        Facts(list(facts.items())),
        _METHODS[summary.interval],
        "The main interval is for the score that this run would have if it were finished. The "
        "interval on items like these also allows for the choice of the benchmark's items, and "
        "for the luck of a run.",
        *(Note(line, "neutral") for line in summary.notes),
    ]
    found = [Section("The score", blocks)]
    if summary.groups:
        groups = [[g.name, g.items, g.trials, _percent(g.value), _range(g)] for g in summary.groups]
        heading = ["group", "items", "trials", "score", "interval"]
        caption = "The score is the mean of these."
        found.append(Section("By group", [Table(heading, groups, caption, name="groups")]))
    if summary.families:
        found.append(Section("By family", [_families(summary)]))
    if summary.changed_items:
        rows = [[c.item, c.family or "", c.baseline, c.score] for c in summary.changed_items]
        table = Table(["item", "family", "baseline", "score"], rows, "Of the items that were run.")
        found.append(Section("Items that changed most", [table]))
    return found


def _families(summary: ScoreSummary) -> Table:
    heading = ["family", "items", "trials", "score", "interval"]
    rows: list[list[object]] = []
    for family in summary.families:
        score = family.score
        rows.append(
            [family.family, family.items, family.trials, _percent(score.value), _range(score)]
        )
        if family.baseline is not None and family.change is not None:
            rows[-1] += [_percent(family.baseline), _points(family.change)]
        elif summary.baseline is not None:
            rows[-1] += ["", ""]
    if summary.baseline is not None:
        heading += ["baseline", "change, in points"]
    caption = "A family with few trials has a score that is mostly predicted, and a wide interval."
    return Table(heading, rows, caption, name="families")
