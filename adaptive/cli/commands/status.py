from typing import Annotated

import typer

from adaptive.cli.common import AsJson, Exit, Force, Sources, emit
from adaptive.cli.gating import SummaryPath, gate_answer, summary_output
from adaptive.core.errors import InputError


def command(
    sources: Sources,
    check: Annotated[bool, typer.Option("--check", help="Exit with the code `run` would.")] = False,
    remaining: Annotated[
        bool, typer.Option("--remaining", help="Also forecast the trials and cost still needed.")
    ] = False,
    level: Annotated[
        float | None, typer.Option(help="Answer for this success rate, from the same trials.")
    ] = None,
    summary: SummaryPath = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Show a study's answer so far. It works while the study runs, and on a study's URL."""
    from adaptive.cli.answers import describe, verdict
    from adaptive.cli.remote import remote_status, remote_study
    from adaptive.cli.sources import open_sources

    if served := [study for source in sources if (study := remote_study(source, 0))]:
        if len(served) < len(sources):
            raise InputError("give either files or URLs, not both")
        if remaining or summary:
            flag = "--remaining" if remaining else "--summary"
            raise InputError(f"{flag} needs the journal. A served study's page shows it")
        if level is not None:
            raise InputError("--level needs the journal: give its path in place of the URL")
        document, text, code = remote_status(served, check=check)
        emit(document, text, as_json=as_json)
        raise typer.Exit(code)
    opened = open_sources(sources, level)
    document, text = describe(studies := opened.studies, forecast=remaining)
    markdown = summary_output(summary, opened.inputs, force)
    if markdown or any(study.design.gate for study in opened.named.values()):
        found, changes = gate_answer(opened.named, markdown)
        document, text = document | found, f"{text}\n{changes}".rstrip()
    emit(document, text, as_json=as_json)
    raise typer.Exit(verdict(studies) if check else Exit.OK)
