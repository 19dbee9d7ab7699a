from pathlib import Path
from typing import Annotated

import typer

from adaptive.cli import findings
from adaptive.cli.common import AsJson, Confidence, Force, ReportPath, page_output
from adaptive.core.reading import PLAIN, Reading


def command(
    runs: Annotated[
        Path, typer.Argument(help="A table, logs or a journal, with a row for each attempt.")
    ],
    k: Annotated[
        list[int] | None, typer.Option("--k", "-k", help="A number of attempts. Repeatable.")
    ] = None,
    item: findings.ItemColumn = None,
    family: findings.FamilyColumn = None,
    agent: Annotated[
        str | None, typer.Option(help="The column of agents.", rich_help_panel=findings.TABLES)
    ] = None,
    score: findings.ScoreColumn = None,
    axis: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN[:TRAIT]",
            help="The difficulty. Traits: log, rising.",
            rich_help_panel=findings.TABLES,
        ),
    ] = None,
    level: Annotated[
        float | None, typer.Option(help="Success rate that defines the threshold.")
    ] = None,
    where: findings.Where = None,
    confidence: Confidence = 0.95,
    skip_incomplete: findings.SkipIncomplete = False,
    ignore_errors: findings.IgnoreErrors = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Estimate the chance that any of k attempts succeeds (pass@k), and that all do (pass^k)."""
    from adaptive.evidence.attempts.study import measure_attempts

    page = page_output(report, [runs], force)
    found = measure_attempts(
        reading.of(runs),
        k or (),
        item=item,
        family=family,
        agent=agent,
        score=score,
        **findings.axis_and_scale(axis and axis.replace(":rising", "")),
        rising=":rising" in (axis or ""),
        level=level,
        where=findings.conditions(where),
        confidence=confidence,
        skip_incomplete=skip_incomplete,
        ignore_errors=ignore_errors or (),
    )
    findings.show(found, title=f"Repeated attempts in {runs.name}", report=page, as_json=as_json)
