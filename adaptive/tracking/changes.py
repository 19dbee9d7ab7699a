"""What a gate found: its verdict, and the items and families that changed most."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from adaptive.core.frozen import Frozen
from adaptive.core.gate import Better, Verdict
from adaptive.core.interval import Interval
from adaptive.core.result import ItemChange
from adaptive.core.units import PERCENT
from adaptive.ledger.gate import changed_items
from adaptive.report.answer import answer_tables, ending, spending, study_view
from adaptive.report.gate import verdict_words
from adaptive.report.output import Format, signature
from adaptive.report.text import as_markdown, as_text
from adaptive.report.view import Table, View
from adaptive.study.baseline import item_scores
from adaptive.study.study import Study

_LISTED = 10  # items, and families
_NAME = 80  # characters of a name in a table
# A CI job can find its earlier comment on a pull request by this line.
_MARK = "<!-- adaptive gate -->\n"
SUMMARY = Format("a summary", signature(re.escape(_MARK.strip()).encode()))


class Moved(Frozen):
    """An item's or a family's mean score before and after, on the `items` that both sides ran."""

    name: str
    items: int
    before: float
    after: float


class GateReport(Frozen):
    """`change` is the new value less the baseline's, in doublings on a log axis.

    Of the `shared` items that both sides ran, so many scored `lower` and `higher` than before.
    """

    baseline: str
    margin: float | None
    better: Better
    deterministic: bool
    verdict: Verdict
    change: Interval[float | None]
    shared: int
    lower: int
    higher: int
    items: tuple[Moved, ...]
    families: tuple[Moved, ...]


def gate_report(study: Study) -> GateReport | None:
    """None unless the study is a gate."""
    result, gate = study.result(), study.design.gate
    if not (gate and result.verdict and result.change):
        return None
    items = changed_items(study.design, item_scores(study.records))
    members = defaultdict(list)
    for item in items:
        if item.family and item.family != item.item:
            members[item.family].append(item)
    return GateReport(
        baseline=gate.baseline.name,
        margin=gate.margin,
        better=gate.better,
        deterministic=gate.deterministic,
        verdict=result.verdict,
        change=result.change,
        shared=len(items),
        lower=sum(item.score < item.baseline for item in items),
        higher=sum(item.score > item.baseline for item in items),
        items=_most(_moved(item.item, [item]) for item in items),
        families=_most(_moved(name, own) for name, own in members.items()),
    )


def _moved(name: str, items: Sequence[ItemChange]) -> Moved:
    before, after = fmean(item.baseline for item in items), fmean(item.score for item in items)
    return Moved(name=name, items=len(items), before=before, after=after)


def _most(entries: Iterable[Moved]) -> list[Moved]:
    """By the total change, so that a family of one does not lead. Falls win ties."""
    changed = [entry for entry in entries if entry.after != entry.before]
    changed.sort(key=lambda e: (-abs(e.after - e.before) * e.items, e.after > e.before, e.name))
    return changed[:_LISTED]


def _tables(report: GateReport) -> list[Table]:
    families = [
        (e.name[:_NAME], e.items, PERCENT(e.before), PERCENT(e.after)) for e in report.families
    ]
    items = [(e.name[:_NAME], PERCENT(e.before), PERCENT(e.after)) for e in report.items]
    return [
        Table(["Family", "Items", "Baseline", "New"], families),
        Table(["Item", "Baseline", "New"], items),
    ]


def _tally(report: GateReport) -> str:
    if not report.shared:
        return ""
    tally = (
        f"Of {report.shared:,} items that both ran, {report.lower:,} scored lower and "
        f"{report.higher:,} higher."
    )
    return tally + " These changed most; one item can change by chance." * bool(report.items)


def changes_text(report: GateReport) -> str:
    """The items and families, for a terminal."""
    return as_text(View(sentence=_tally(report), tables=_tables(report)))


def summary_markdown(study: Study, report: GateReport | None, name: str) -> str:
    """A short summary for a pull request or a model card. Users' text is escaped."""
    result = study.result()
    view, title = study_view(study, result), name or study.identity.name or "Summary"
    if report and view.headline:
        verdict = verdict_words(study, report.verdict, view.headline.unit)
        title = f"{report.verdict.capitalize()}: {name or 'the subject'} is {verdict}"
    notes = study.design.gate.baseline.notes if study.design.gate else ()
    summary = View(
        title=title,
        sentence=f"{view.sentence}\n{spending(result)}. {ending(result)}",
        warnings=view.warnings,
        notes=[*notes, _tally(report)] if report else notes,
        tables=[*answer_tables(study, result), *(_tables(report) if report else ())],
    )
    return _MARK + as_markdown(summary)
