from pathlib import Path
from typing import Annotated

import typer

from adaptive.cli.common import AsJson, Confidence, Force, ReportPath, page_output
from adaptive.cli.findings import (
    AxisColumn,
    IgnoreErrors,
    ItemColumn,
    SkipIncomplete,
    Where,
    axis_and_scale,
    conditions,
    show,
)
from adaptive.core.reading import PLAIN, Reading


def command(
    table: Annotated[Path, typer.Argument(help="A table or journal with a row for each trial.")],
    signal: Annotated[
        str, typer.Option(help="The column that says whether the subject should answer.")
    ] = "answerable",
    answered: Annotated[
        str, typer.Option(help="The column that says whether it did.")
    ] = "answered",
    axis: AxisColumn = None,
    item: ItemColumn = None,
    where: Where = None,
    confidence: Confidence = 0.95,
    skip_incomplete: SkipIncomplete = False,
    ignore_errors: IgnoreErrors = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Tell "doesn't know" from "answers anyway": d′ and c of a subject that may abstain."""
    from adaptive.evidence.detection import measure_detection

    page = page_output(report, [table], force)
    found = measure_detection(
        reading.of(table),
        signal=signal,
        answered=answered,
        **axis_and_scale(axis),
        item=item,
        where=conditions(where),
        confidence=confidence,
        skip_incomplete=skip_incomplete,
        ignore_errors=ignore_errors or (),
    )
    show(found, title=f"Abstention in {table.name}", report=page, as_json=as_json)
