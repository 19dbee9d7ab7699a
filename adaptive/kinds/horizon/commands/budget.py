"""`adaptive budget`: a benchmark's score against the limit on each run's cost."""

from pathlib import Path
from typing import Annotated

import typer

from adaptive.cli.common import AsJson, Confidence, Force, ReportPath, Seed, page_output, present
from adaptive.cli.findings import ItemColumn, OtherColumns, ScoreColumn, SkipIncomplete
from adaptive.core.reading import PLAIN, Reading
from adaptive.kinds.horizon.commands.options import (
    Draws,
    RunLimit,
    Suite,
    Title,
    titled,
)


def command(
    runs: Annotated[Path, typer.Argument(help="A table of runs with costs, a log or a folder.")],
    run_limit: RunLimit = None,
    item: ItemColumn = None,
    score: ScoreColumn = None,
    column: OtherColumns = None,
    skip_incomplete: SkipIncomplete = False,
    confidence: Confidence = 0.95,
    draws: Draws = 1000,
    seed: Seed = 0,
    title: Title = None,
    suite: Suite = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Give each agent's score against the limit on a run's cost. Tasks need no lengths."""
    from adaptive.kinds.horizon.fit import limits
    from adaptive.kinds.horizon.fit.horizons import check_bootstrap
    from adaptive.kinds.horizon.fit.view.limits import SCORE, limit_view
    from adaptive.readers import load_runs, parse_renames

    page = page_output(report, [runs], force)
    check_bootstrap(confidence, draws, seed)
    table = load_runs(
        reading.of(runs),
        columns=parse_renames(column, item, score),
        skip_incomplete=skip_incomplete,
        keep="scored",
    )
    limits.check_limit(table, run_limit)
    curves = {
        agent: limits.score_curve(table.of(agent), run_limit, confidence, draws, seed)
        for agent in table.agents
    }
    notes = [*table.notes, *limits.limit_notes(table, run_limit)]
    known = {agent: curve for agent, curve in curves.items() if curve}
    document = {
        "agents": [{"agent": agent, "score_by_limit": curve} for agent, curve in curves.items()],
        "run_limit": run_limit,
        "cost_unit": table.cost_unit,
        "confidence": confidence,
        "notes": notes,
    }
    view = limit_view(known, SCORE, table.cost_unit, confidence, notes)
    present(titled(view, title, suite or runs.stem), document, report=page, as_json=as_json)
