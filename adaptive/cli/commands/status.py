from typing import Annotated

import typer

from adaptive.cli.common import AsJson, Exit, Sources, emit


def command(
    sources: Sources,
    check: Annotated[bool, typer.Option("--check", help="Exit with the code `run` would.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a study's answer so far. It works while the study runs."""
    from adaptive.cli.answers import describe, verdict
    from adaptive.cli.sources import open_sources

    studies = open_sources(sources).studies
    emit(*describe(studies), as_json=as_json)
    raise typer.Exit(verdict(studies) if check else Exit.OK)
