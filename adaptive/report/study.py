"""The report of one study: the answer first, and what it rests on folded below."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from adaptive.evidence.argument.steps import Argument, build_argument
from adaptive.report.answer import ending, study_view
from adaptive.report.argument import argument_section, doubts
from adaptive.report.history import estimate_scale, interval_figure, track_figure
from adaptive.report.identity import about, identity_table, study_title
from adaptive.report.output import StrPath
from adaptive.report.page import write_page
from adaptive.report.trials import failed_section, trials_section
from adaptive.report.view import Note, Section, View
from adaptive.report.wording import sentences
from adaptive.study.study import Study

_FINISHED = ("precision", "decided", "max_trials", "budget", "max_seconds", "exhausted")


def report_view(study: Study, title: str | None = None, argument: Argument | None = None) -> View:
    """The study's view, with its trials, its argument and its identity."""
    result, case = study.result(), argument or build_argument(study)
    view, corrected = study_view(study, result), ""
    warnings = [*view.warnings, *doubts(case)]
    if (fixed := case.corrected) and view.own:
        corrected = f"Corrected for the judge: {view.own.unit.of(fixed)}."
        warnings = [note for note in warnings if note.title != "unchecked_judge"]
    state = ending(result) if result.stop_reason or study.journal else ""
    short = result.width > (study.stop.width or math.inf) and result.stop_reason != "decided"
    if state and (short or result.stop_reason not in _FINISHED):
        warnings, state = [Note(state, "neutral"), *warnings], ""
    narrowing = interval_figure(study, result, estimate_scale(view.own))

    def details() -> Iterator[Section]:
        yield from view.details()
        if study.records:
            track = track_figure(study) if study.design.axes else None
            figures = [narrowing if view.figure else None, track]
            blocks = [state, *figures, trials_section(study), failed_section(study)]
            yield Section("Trials and spend", blocks, folded=True)
        yield argument_section(case)
        aliases = [Note(warning, title="Alias") for warning in case.warnings]
        given = case.weights
        weights = (
            f"Weights, as the user gave them: {given.file}, SHA-256 {given.sha256}" if given else ""
        )
        yield Section(
            "What was measured", [*aliases, weights, identity_table(study, result)], folded=True
        )

    return replace(
        view,
        title=title or study_title(study, result),
        about=about(study, result),
        sentence=sentences(view.sentence, corrected),
        warnings=warnings,
        figure=view.figure or narrowing,
        details=details,
    )


def write_report(
    path: StrPath, study: Study, *, title: str | None = None, argument: Argument | None = None
) -> Path:
    """Write the study's report as one HTML page."""
    return write_page(path, report_view(study, title, argument))
