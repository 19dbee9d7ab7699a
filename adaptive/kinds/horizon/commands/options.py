"""The flags that `adaptive horizon` and `adaptive budget` share."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from adaptive.report.view import View

RunLimit = Annotated[
    float | None,
    typer.Option(metavar="COST", help="Count a run that cost more than this as a failure."),
]
Draws = Annotated[int, typer.Option(min=0, help="Bootstrap draws.")]
Title = Annotated[str | None, typer.Option(help="The report's title.")]
Suite = Annotated[
    str | None, typer.Option(help="The suite's name in the report. By default, the file's.")
]


def titled(view: "View", title: str | None, suite: str) -> "View":
    """The view under the user's title, with the suite's name and today's date."""
    about = f"Suite: {suite} · Date: {datetime.now(UTC):%Y-%m-%d}"
    return replace(view, title=title or view.title, about=about)
