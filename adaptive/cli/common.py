"""What every command shares: flags, exit codes and output."""

import sys
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adaptive.cli.streams import answer_with, printable

if TYPE_CHECKING:
    from adaptive.core.result import Result
    from adaptive.core.stop import Stop
    from adaptive.report.output import Output
    from adaptive.report.view import View

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of every random draw.")]
Confidence = Annotated[float, typer.Option(help="Confidence of the intervals, such as 0.95.")]
Level = Annotated[float, typer.Option(help="Success rate that defines the threshold.")]
ReportPath = Annotated[Path | None, typer.Option("--report", help="Write an HTML report here.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace an existing file that adaptive did not write.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Replace a spec's value: stop.width=0.5."),
]
Sources = Annotated[list[Path], typer.Argument(help="Journals, or a spec for its journals.")]
SourceOrUrl = Annotated[Path, typer.Argument(help="A journal, a spec, or a served study's URL.")]
SubjectName = Annotated[str | None, typer.Option(help="Which of a spec's subjects.")]
Wait = Annotated[float, typer.Option(min=0, help="Seconds to wait for other calls, or a server.")]


class Exit(IntEnum):
    """The exit codes of every command."""

    OK = 0  # finished; the target was met, or the decision is "above"
    ERROR = 1
    USAGE = 2
    SHORT = 3  # stopped before the target was met, or undecided
    BELOW = 4  # the decision is "below"
    WAIT = 5  # `ask` has no trial until a pending one is told
    DONE = 6  # `ask` has no trial, because the study is done
    QUIT = 130  # a second Ctrl-C, or a request to terminate


def exit_code(result: "Result", stop: "Stop") -> Exit:
    """The code for a study's result. Without a target, reaching a limit is the normal end."""
    if result.stop_reason == "errors":
        return Exit.ERROR
    if result.verdict:
        return {"pass": Exit.OK, "regression": Exit.BELOW, "undecided": Exit.SHORT}[result.verdict]
    if result.decision == "undecided":
        return Exit.SHORT
    if result.decision:
        return Exit.OK if result.decision == result.summary.hoped else Exit.BELOW
    if result.stop_reason in ("precision", "decided"):
        return Exit.OK
    if (
        (stop.width, stop.above) != (None, None)
        or result.summary.has_own_target
        or not result.trials
        or result.stop_reason in (None, "interrupted", "out_of_range")
    ):
        return Exit.SHORT
    return Exit.OK


def page_output(path: Path | None, inputs: Iterable[Path | None], force: bool) -> "Output | None":
    """Where the report goes, if anywhere. Call it before any work, since it may refuse the path."""
    if path is None:
        return None
    from adaptive.report.output import PAGE, Output

    return Output(path, PAGE, inputs, force=force)


def emit(document: object, text: str, *, as_json: bool) -> None:
    """Give a command's answer: `document` as JSON, with `null` for infinities, or else `text`."""
    from pydantic_core import to_json

    if as_json:
        answer_with(to_json(document, indent=2, inf_nan_mode="null") + b"\n")
    else:
        answer_with(text)


def present(view: "View", document: object, *, report: "Output | None", as_json: bool) -> None:
    """Write the view's page if one is asked for, and print the view, or `document` as JSON."""
    from adaptive.report.text import as_text

    if report:
        from adaptive.report.page import write_page

        write_page(report, view)
        note(f"Wrote {report}")
    emit(document, "" if as_json else as_text(view), as_json=as_json)


def note(text: str) -> None:
    """Print progress or a warning, on standard error."""
    from adaptive.core.redaction import redact

    print(printable(redact(text)), file=sys.stderr, flush=True)
