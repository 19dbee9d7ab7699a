"""What the validity commands share: flags, and how they show their findings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adaptive.cli.common import emit, note

if TYPE_CHECKING:
    from adaptive.validity.evidence import Evidence

AxisColumn = Annotated[str | None, typer.Option(help="The column of declared difficulty.")]
LogScale = Annotated[bool, typer.Option("--log", help="Read the axis on a log scale.")]
ScoreColumn = Annotated[str | None, typer.Option(help="The column of scores.")]
SkipIncomplete = Annotated[
    bool, typer.Option("--skip-incomplete", help="Leave out rows with a missing value.")
]


def show(
    evidence: "Evidence",
    *,
    title: str,
    report: Path | None,
    inputs: list[Path | None],
    as_json: bool,
) -> None:
    """Write the page if one is asked for, and print the findings."""
    if report:
        from adaptive.report.evidence import evidence_sections
        from adaptive.report.page import write_page

        write_page(report, title=title, sections=evidence_sections(evidence), inputs=inputs)
        note(f"Wrote {report}")
    if as_json:
        emit(evidence, "", as_json=True)
    else:
        from adaptive.report.evidence import evidence_text

        emit(None, evidence_text(evidence), as_json=False)
