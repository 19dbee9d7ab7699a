"""Picks the parts of the reports that live pages show."""

from collections.abc import Mapping

from adaptive.core.errors import InputError
from adaptive.report import parts
from adaptive.report.history import interval_figure
from adaptive.report.page import Figure, Note, Section
from adaptive.report.several import joint_figures
from adaptive.report.wording import count
from adaptive.server.watcher import Snapshot, Watcher
from adaptive.tracking.series.analysis import analyse, check_size
from adaptive.tracking.series.places import order_note, places
from adaptive.tracking.series.points import from_studies
from adaptive.tracking.series.report import headline, series_figure, series_table


def of_study(watcher: Watcher) -> list[Section]:
    """The kind's first figure, the interval against the spend, and then the kind's other parts."""
    with watcher.held() as now:
        own = parts.target_sections(now.study, now.result)
        narrowing = interval_figure(now.study, now.result, watcher.track(now))
    lead = []
    for place, section in enumerate(own):
        if figure := next((block for block in section.blocks if isinstance(block, Figure)), None):
            rest = [block for block in section.blocks if block is not figure]
            words = all(isinstance(block, str) for block in rest)
            lead.append(Section(section.title, [figure, *rest] if words else [figure]))
            own[place] = Section(f"{section.title}, in detail", [] if words else rest)
            break
    if narrowing:
        drawn = f"The figures were drawn after {count(now.result.trials, 'scored trial')}."
        lead.append(Section("The interval against spend", [narrowing, drawn]))
    return [*lead, *(section for section in own if section.blocks)]


def together(moments: Mapping[str, Snapshot]) -> list[Section]:
    """The intervals and the curves of several studies, where they share a scale."""
    studies = {name: now.study for name, now in moments.items()}
    figures = joint_figures(studies, {name: now.result for name, now in moments.items()})
    return [Section(t, [f]) for t, f in zip(("Intervals", "Curves"), figures, strict=False)]


def series(moments: Mapping[str, Snapshot]) -> list[Section]:
    """The estimates by the step or date in the studies' names, or else by their last trials."""
    notes: list[str] = []
    try:
        results = from_studies({name: now.study for name, now in moments.items()}, notes)
        check_size(len(results))
        confidence = max(now.result.confidence for now in moments.values())
        found = analyse(results, where := places(results), confidence)
        notes += order_note(results, where)
    except InputError as error:
        return [Section("", [Note(str(error), "neutral", "These make no series")])]
    return [
        Section(headline(found), [series_figure(found), *(Note(n, "neutral") for n in notes)]),
        Section("Changes", [series_table(found)]),
    ]
