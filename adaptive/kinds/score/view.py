"""A score in a sentence, with its groups and families."""

from collections.abc import Iterator

from adaptive.core.interval import Interval
from adaptive.core.result import Result
from adaptive.core.units import PERCENT, share
from adaptive.kinds.score.cases import cases_section, odds_sentence
from adaptive.kinds.score.summary import GroupScore, ScoreSummary
from adaptive.report.answer import GROUPS, OTHER_SCORES, cost_unit, decision, headline_of, saving
from adaptive.report.charts import BLUE, GREY, INK, Chart, Row, Scale, forest
from adaptive.report.view import Fact, Figure, Section, Table, View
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
    name = "index" if summary.groups else "true rate" if summary.judge else "score"
    text = f"The {name} is {PERCENT(summary.score.value)}"
    if summary.groups:
        found = found._replace(name="Index")
    if result.width:
        text += f" ({share(result.confidence)} {summary.interval}-based interval {found.span})"
    if judge := summary.judge:
        found = found._replace(name="True rate")
        text += f", from labels of {result.trials:,} of the {summary.full_trials:,} replies."
        text += f" The judge's own rate is {PERCENT(judge.rate)}."
    else:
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
        sentence=sentences(
            text, odds_sentence(summary), decision(study, result, PERCENT, "the score")
        ),
        headline=found,
        facts=[*saving(result, summary.full_trials, summary.full_cost), *_facts(summary)],
        figure=_figure(study, summary),
        tables=list(_tables(result, summary)),
        details=lambda: [cases_section(study, summary), _predictors(summary), *_sections(summary)],
        notes=notes,
    )


def _facts(summary: ScoreSummary) -> Iterator[Fact]:
    if judge := summary.judge:
        yield Fact("Judge's rate", PERCENT(judge.rate), f"of {count(judge.verdicts, 'verdict')}")
    if summary.cases:
        yield Fact("Cases", f"{len(summary.cases):,}", "items")
    elif summary.predictor_gain:
        yield Fact("Predictors", f"{summary.predictor_gain:.1f}×", "less squared error")


def _predictors(summary: ScoreSummary) -> Section:
    best = sorted(summary.predictors, key=lambda each: -(each.gain or 0))
    rows = [(each.name, each.known, each.gain and f"{each.gain:.1f}×") for each in best]
    caption = (
        "A gain is the squared error of the predictions with no predictor, over that with this one "
        "alone. At 2×, a trial is worth about two, and at 1× it predicts nothing. A predictor of "
        "a rare outcome also leads the draws to cases, which the gain leaves out."
    )
    if summary.predictor_gain:
        caption += f" Together, their gain is {summary.predictor_gain:.1f}×."
    table = Table(["predictor", "items with a value", "gain"], rows, caption, "predictors")
    return Section("Predictors", [table.trimmed()])


def _figure(study: Study, summary: ScoreSummary) -> Figure:
    rows = [
        Row("true rate" if summary.judge else "this run", summary.score, INK),
        Row("items like these", summary.similar_items, GREY),
    ]
    if judge := summary.judge:
        rows.insert(1, Row("the judge's rate", Interval(judge.rate, judge.rate, judge.rate), BLUE))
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


def _tables(result: Result, summary: ScoreSummary) -> Iterator[Table]:
    if summary.groups:
        yield _groups(result, summary)
    if judge := summary.judge:
        errors = [
            ("false pass", "a true 0 is judged 1", PERCENT.of(judge.false_pass)),
            ("false fail", "a true 1 is judged 0", PERCENT.of(judge.false_fail)),
        ]
        yield Table(["judge's error", "meaning", "rate (interval)"], errors, name=GROUPS)
    whole = "index" if summary.groups else None
    if rows := [(it.name, it.group or whole, PERCENT.of(it)) for it in summary.other_scores]:
        columns = ["other score", "benchmark", "score (interval)"]
        yield Table(columns, rows, name=OTHER_SCORES).trimmed()


def _groups(result: Result, summary: ScoreSummary) -> Table:
    """Each group and the index. A suite's model card."""
    groups, money = summary.groups, cost_unit(result)
    full = [group.full_cost for group in groups if group.full_cost is not None]
    index = GroupScore(
        **vars(summary.score),
        name="index",
        weight=1,
        items=summary.items,
        trials=sum(group.trials for group in groups),
        full_trials=summary.full_trials,
        cost=result.cost,
        full_cost=sum(full) if full else None,
        baseline=summary.baseline_score,
        change=summary.change,
    )
    weighted = len({round(group.weight, 9) for group in groups}) > 1
    rows = [
        (
            each.name,
            share(round(each.weight, 3)) if weighted else None,
            PERCENT.of(each),
            None if each.baseline is None else PERCENT(each.baseline),
            None if each.change is None else _change(each.change),
            f"{each.trials:,} of {each.full_trials:,}",
            money(each.cost) if result.cost else None,
            f"{_saved(each):.0%}",
        )
        for each in (*groups, index)
    ]
    columns = ["benchmark", "weight", "score (interval)", "baseline", "change (interval)"]
    return Table([*columns, "trials", "spent", "saved"], rows, name=GROUPS).trimmed()


def _change(change: Interval[float | None]) -> str:
    """A score cannot change by more than 100 points."""
    return PERCENT.change.interval(change.value, max(change.low, -1), min(change.high, 1))


def _saved(group: GroupScore) -> float:
    """The share of a full run's expected cost, or else of its trials."""
    spent = group.cost / group.full_cost if group.full_cost else group.trials / group.full_trials
    return max(1 - spent, 0)


def _sections(summary: ScoreSummary) -> Iterator[Section]:
    heading = ["items", "trials", "score (interval)"]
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
