from pathlib import Path
from typing import Annotated

import typer

from adaptive.cli.common import AsJson, Force, ReportPath, Sources, emit
from adaptive.core.errors import InputError


def command(
    sources: Sources,
    evidence: Annotated[
        list[Path] | None, typer.Option(help="A validity command's --json output. Repeatable.")
    ] = None,
    weights: Annotated[Path | None, typer.Option(help="The model's weights file, to hash.")] = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a study's validity report as one HTML page. Several studies share one page."""
    from adaptive.cli.answers import describe
    from adaptive.cli.sources import open_sources
    from adaptive.evidence.argument.steps import build_argument
    from adaptive.report.output import PAGE, Output
    from adaptive.report.several import write_joint_report
    from adaptive.report.study import write_report
    from adaptive.tracking.monitor.evidence import monitors_of

    opened = open_sources(sources)
    if len(opened.named) > 1 and (evidence or weights):
        raise InputError("--evidence and --weights belong to one study: give one journal")
    path, inputs = report or opened.report, [*opened.inputs, *(evidence or ()), weights]
    page = Output(path, PAGE, inputs, force=force)
    studies = list(opened.named.values())
    arguments = [
        build_argument(s, evidence=[*(evidence or ()), *monitors_of(s)], weights=weights)
        for s in studies
    ]
    if len(studies) > 1:
        write_joint_report(page, opened.named, title=opened.title)
    else:
        write_report(page, studies[0], title=opened.title, argument=arguments[0])
    document, text = describe(opened.studies)
    for entry, argument in zip(document.get("subjects", [document]), arguments, strict=True):
        entry["validity"] = argument
    emit({**document, "report": path}, f"{text}\nReport: {path}", as_json=as_json)
