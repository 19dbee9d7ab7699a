"""A score in a sentence, with its groups and families."""

from collections.abc import Iterator

from adaptive.core.result import Result
from adaptive.core.units import PERCENT, share
from adaptive.kinds.score.summary import ScoreSummary
from adaptive.report.answer import decision, headline_of, saving
from adaptive.report.charts import BLUE, GREY, INK, Chart, Row, Scale, forest
from adaptive.report.view import Figure, Section, Table, View
from adaptive.report.wording import count, sentences
from adaptive.study.study import Study

_PLOTTED = 12  # groups or families; the tables have them all
_METHODS = {
    "design": "Items were drawn at random with known chances, and the estimate corrects for those "
    "chances. The interval holds even if the history misleads.",
    "model": "The most informative items were run, and the rest are predicted. The interval is "
    "calibrated on the earlier agents, and holds for a subject that is like them.",
}


def study_view(study: Study, result: Result) -> View:
    summary, found = result.summary, headline_of(result, PERCENT, "Score")
    assert isinstance(summary, ScoreSummary)
    text = f"The score is {PERCENT(summary.score.value)}"
    if result.width:
        text += f" ({share(result.confidence)} {summary.interval}-based interval {found.span})"
    text += f", from {result.trials:,} of a full run's {count(summary.full_trials, 'trial')}."
    similar = summary.similar_items
    notes = [
        _METHODS[summary.interval],
        "The main interval is for the score that this run would have if it were finished. On "
        f"items like these the interval is {PERCENT.span(similar.low, similar.high)}, which also "
        "allows for the choice of the benchmark's items, and for the luck of a run.",
        f"{summary.items_run:,} of the {count(summary.items, 'item')} have run. The history holds "
        f"{count(summary.earlier_agents, 'earlier agent')}.",
        *summary.notes,
    ]
    return View(
        sentence=sentences(text, decision(study, result, PERCENT, "the score")),
        headline=found,
        facts=saving(result, summary.full_trials, summary.full_cost),
        figure=_figure(study, summary),
        details=lambda: _sections(summary),
        notes=notes,
    )


def _figure(study: Study, summary: ScoreSummary) -> Figure:
    rows = [
        Row("this run", summary.score, INK),
        Row("items like these", summary.similar_items, GREY),
    ]
    if gate := study.design.gate:
        rows.append(Row(gate.baseline.name, gate.baseline, GREY))
    parts = [Row(group.name, group, BLUE) for group in summary.groups]
    parts = parts or [Row(family.family, family.score, BLUE) for family in summary.families]
    caption = '"Items like these" also allows for the choice of items and the luck of a run.'
    if len(parts) > _PLOTTED:
        caption += f" The first {_PLOTTED} of the {len(parts):,} parts below are shown."
    return Figure(
        Chart([forest([*rows, *parts[:_PLOTTED]], Scale("score", PERCENT))]),
        "The score and its parts, with their intervals.",
        caption,
    )


def _sections(summary: ScoreSummary) -> Iterator[Section]:
    heading = ["items", "trials", "score (interval)"]
    groups = [
        (group.name, group.items, group.trials, PERCENT.of(group)) for group in summary.groups
    ]
    caption = "The score is the mean of these."
    yield Section("By group", [Table(["group", *heading], groups, caption, "groups")])
    families = [
        (
            family.family,
            family.items,
            family.trials,
            PERCENT.of(family.score),
            None if family.baseline is None else PERCENT(family.baseline),
            None if family.change is None else PERCENT.change.figure(family.change),
        )
        for family in summary.families
    ]
    columns = ["family", *heading, "baseline", "change, in points"]
    caption = "A family with few trials has a score that is mostly predicted, and a wide interval."
    yield Section("By family", [Table(columns, families, caption, "families").trimmed()])
    items = [
        (each.item, each.family, PERCENT(each.baseline), PERCENT(each.score))
        for each in summary.changed_items
    ]
    changed = Table(["item", "family", "baseline", "score"], items, "Of the items that were run.")
    yield Section("Items that changed most", [changed.trimmed()])
