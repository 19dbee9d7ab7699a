from pathlib import Path
from typing import Annotated

import typer

from adaptive.cli.common import AsJson, Confidence, Force, ReportPath, page_output
from adaptive.cli.findings import (
    AxisColumn,
    FamilyColumn,
    IgnoreErrors,
    ItemColumn,
    ScoreColumn,
    SkipIncomplete,
    Where,
    axis_and_scale,
    conditions,
    show,
)
from adaptive.core.reading import PLAIN, Reading


def command(
    runs: Annotated[Path, typer.Argument(help="A table of runs by two or more subjects.")],
    reference: Annotated[
        list[str] | None, typer.Option(help="A subject of the reference group. Repeatable.")
    ] = None,
    subject: Annotated[str | None, typer.Option(help="The column of subjects.")] = None,
    item: ItemColumn = None,
    family: FamilyColumn = None,
    score: ScoreColumn = None,
    axis: AxisColumn = None,
    where: Where = None,
    false_discovery_rate: Annotated[
        float, typer.Option(help="The share of flags that may be false, on average.")
    ] = 0.05,
    confidence: Confidence = 0.95,
    skip_incomplete: SkipIncomplete = False,
    ignore_errors: IgnoreErrors = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Find items and families that work differently for subjects of matched ability."""
    from adaptive.evidence.invariance.study import check_invariance

    page = page_output(report, [runs], force)
    found = check_invariance(
        reading.of(runs),
        reference=reference or (),
        subject=subject,
        item=item,
        family=family,
        score=score,
        **axis_and_scale(axis),
        false_discovery_rate=false_discovery_rate,
        where=conditions(where),
        confidence=confidence,
        skip_incomplete=skip_incomplete,
        ignore_errors=ignore_errors or (),
    )
    show(found, title=f"Invariance in {runs.name}", report=page, as_json=as_json)
