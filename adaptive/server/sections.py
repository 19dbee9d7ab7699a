"""Arranges views as the cards of live pages."""

from collections.abc import Mapping
from dataclasses import replace

from adaptive.core.errors import InputError
from adaptive.report.history import estimate_scale, interval_figure
from adaptive.report.several import curves_figure, intervals_figure
from adaptive.report.view import Block, Figure, Note, Section
from adaptive.report.wording import count
from adaptive.server.watcher import Snapshot, Watcher
from adaptive.tracking.series.analysis import analyse, check_size
from adaptive.tracking.series.places import order_note, places
from adaptive.tracking.series.points import from_studies
from adaptive.tracking.series.view import view as series_view


def _settled(section: Section) -> Section:
    """The section with its charts made, so that they are drawn without reading a study."""
    blocks: list[Block] = []
    for block in section.shown:
        if isinstance(block, Figure):
            blocks.append(replace(block, plot=block.made()))
        else:
            blocks.append(_settled(block) if isinstance(block, Section) else block)
    return replace(section, blocks=blocks)


def of_study(watcher: Watcher) -> list[Section]:
    """The view's main figure, the interval against the spend, and then the view's other parts."""
    with watcher.held() as now:
        view, result = now.view, now.result
        narrowing = interval_figure(now.study, result, estimate_scale(view.own), watcher.track(now))
        drawn = f"The figures were drawn after {count(result.trials, 'scored trial')}."
        cards = [
            Section("The result", [view.figure]),
            Section("The interval against spend", [narrowing, narrowing and drawn]),
            *view.sections(),
        ]
        return [_settled(card) for card in cards if card.shown]


def together(moments: Mapping[str, Snapshot]) -> list[Section]:
    """The intervals and the curves of several studies, where they share a scale."""
    views = {name: now.view for name, now in moments.items()}
    intervals = intervals_figure(views, {name: now.result for name, now in moments.items()})
    cards = (
        Section("Intervals", [intervals]),
        Section("Curves", [intervals and curves_figure(views)]),
    )
    return [card for card in cards if card.shown]


def series(
    moments: Mapping[str, Snapshot], by: str | None, steps: Mapping[str, float], absent: list[str]
) -> list[Section]:
    """The estimates by the `steps` that are given, by those in the names, or `by` date."""
    notes = [f"{name} cannot be opened, and is left out" for name in absent]
    notes += [f"{name} is shown from its journal alone" for name, n in moments.items() if n.fault]
    try:
        results = from_studies({name: now.study for name, now in moments.items()}, notes)
        check_size(len(results))
        try:
            given = {each.name: steps[each.name] for each in results if each.name in steps}
            where = places(results, by, steps=given)
        except InputError as error:  # its advice names a command's options
            advice = f"{str(error).partition('. Give ')[0]}. Give the steps under Order."
            return [Section("", [Note(advice, "neutral", "The order is not known")])]
        confidence = max(now.result.confidence for now in moments.values())
        found = analyse(results, where, confidence)
        notes += order_note(results, where)
    except InputError as error:
        return [Section("", [Note(str(error), "neutral", "These make no series")])]
    view = series_view(found, notes)
    plotted = Section(view.sentence, [view.figure, *view.warnings])
    return [_settled(plotted), Section("Changes", view.tables)]
