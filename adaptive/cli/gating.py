"""What the commands with a gate share: its flags, and its part of the answer."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from adaptive.cli.common import note

if TYPE_CHECKING:
    from adaptive.report.output import Output
    from adaptive.study.study import Study


Better = Literal["higher", "lower"]

BaselineFlag = Annotated[
    str | None,
    typer.Option(
        "--baseline",
        metavar="FILE|AGENT",
        help="An earlier journal, logs or table, or an agent of the history. It is not run again.",
    ),
]
Margin = Annotated[
    float | None,
    typer.Option(min=0, help="Pass if at most this much worse: in score, doublings or axis units."),
]
BetterFlag = Annotated[
    Better | None, typer.Option("--better", help="Lower for a rate of harm. By default, higher.")
]
Deterministic = Annotated[
    bool, typer.Option("--deterministic", help="A second run would give the same scores.")
]
Agent = Annotated[str | None, typer.Option(help="The baseline, in a table of several agents.")]
SummaryPath = Annotated[
    Path | None, typer.Option("--summary", help="Write a summary here, in Markdown.")
]


def gate_arguments(
    margin: float | None, better: Better | None, deterministic: bool
) -> dict[str, Any]:
    """A study's arguments for those of these flags that were given."""
    given = {
        "margin": margin,
        "better": better,
        "deterministic": deterministic or None,
    }
    return {name: value for name, value in given.items() if value is not None}


def summary_output(
    path: Path | None, inputs: Iterable[Path | None], force: bool
) -> "Output | None":
    """Where the summary goes, if anywhere. Call it before any work, since it may refuse."""
    if path is None:
        return None
    from adaptive.report.output import Output
    from adaptive.tracking.changes import SUMMARY

    return Output(path, SUMMARY, inputs, force=force)


def gate_answer(
    studies: Mapping[str, "Study"], summary: "Output | None" = None
) -> tuple[dict[str, Any], str]:
    """Write the summary. Returns what gates add to an answer, as JSON and as text."""
    from adaptive.core.errors import InputError
    from adaptive.tracking.changes import changes_text, gate_report, summary_markdown

    reports = {name: found for name, study in studies.items() if (found := gate_report(study))}
    several = len(studies) > 1
    document: dict[str, Any] = {"gates": reports} if reports else {}
    if reports and not several:
        document = {"gate": next(iter(reports.values()))}
    lines = [
        f"{name}: {text}" if several else text
        for name, report in reports.items()
        if (text := changes_text(report))
    ]
    if summary:
        parts = (
            summary_markdown(study, reports.get(name), name if several else "")
            for name, study in studies.items()
        )
        try:
            document["summary_file"] = summary.write("\n".join(parts).encode(errors="replace"))
            lines.append(f"Summary: {summary}")
        except InputError as error:  # the answer was paid for, so it is printed all the same
            note(f"error: {error}")
    return document, "\n".join(lines)
