"""Arranges the report of one study."""

from collections.abc import Iterable
from pathlib import Path

from adaptive.core.result import Result
from adaptive.report import parts
from adaptive.report.answer import answer
from adaptive.report.output import StrPath
from adaptive.report.page import Section, write_page
from adaptive.study.study import Study


def study_sections(study: Study, result: Result) -> list[Section]:
    """The report's sections, in order."""
    return [
        parts.answer_section(study, result),
        *parts.target_sections(study, result),
        parts.track_section(study, result),
        parts.health_section(result),
        *([parts.trials_section(study)] if study.records else []),
        parts.identity_section(study, result),
    ]


def study_title(study: Study, result: Result) -> str:
    """Who was measured, along what."""
    subject = result.identity.subject
    who = subject.get("model") or subject.get("name") or (study.journal and study.journal.stem)
    what = " and ".join(axis.name for axis in study.design.axes)
    return f"{who}, by {what}" if who else f"Success by {what}"


def write_report(
    path: StrPath, study: Study, *, title: str | None = None, inputs: Iterable[StrPath | None] = ()
) -> Path:
    """Write the study's report as one HTML page."""
    result = study.result()
    return write_page(
        path,
        title=title or study_title(study, result),
        lead=answer(study, result),
        sections=study_sections(study, result),
        inputs=inputs,
    )
