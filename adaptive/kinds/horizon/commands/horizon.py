"""`adaptive horizon`: time horizons of existing runs."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from adaptive.cli.common import AsJson, Confidence, Force, ReportPath, Seed, page_output, present
from adaptive.cli.findings import (
    ItemColumn,
    OtherColumns,
    ReleaseDates,
    ScoreColumn,
    SkipIncomplete,
)
from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN, Reading, beside
from adaptive.kinds.horizon.commands.options import (
    Draws,
    RunLimit,
    Suite,
    Title,
    titled,
)


def command(
    runs: Annotated[
        Path,
        typer.Argument(help="A table of runs, a log, a folder of logs, or a table of horizons."),
    ],
    studies: Annotated[
        list[Path] | None,
        typer.Argument(help="Journals of horizon studies, to show as estimates beside the runs."),
    ] = None,
    tasks: Annotated[
        Path | None, typer.Option(help="A table of tasks' lengths, to join on the task id.")
    ] = None,
    release_dates: ReleaseDates = None,
    item: ItemColumn = None,
    score: ScoreColumn = None,
    column: OtherColumns = None,
    skip_incomplete: SkipIncomplete = False,
    level: Annotated[
        list[float] | None, typer.Option(help="A success rate to report beside 0.5 and 0.8.")
    ] = None,
    weighting: Annotated[str, typer.Option(help="invsqrt, equal or none.")] = "invsqrt",
    regularization: Annotated[float, typer.Option(help="L2 penalty on the slope.")] = 1e-5,
    confidence: Confidence = 0.95,
    draws: Draws = 1000,
    seed: Seed = 0,
    sensitivity: Annotated[
        bool,
        typer.Option("--sensitivity", help="Also fit under other weightings and curve shapes."),
    ] = False,
    any_of: Annotated[
        int | None, typer.Option(help="Count a success if any of this many attempts succeeds.")
    ] = None,
    all_of: Annotated[
        int | None, typer.Option(help="Count a success if all of this many attempts succeed.")
    ] = None,
    run_limit: RunLimit = None,
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d", "%Y-%m", "%Y"],
            metavar="DATE",
            help="Fit the trend from this release date on.",
        ),
    ] = None,
    sort: Annotated[
        Literal["date", "horizon"] | None,
        typer.Option(help="The order of agents. By default, by date if they have dates."),
    ] = None,
    title: Title = None,
    suite: Suite = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Fit time horizons to existing runs by METR's method, and their trend."""
    from adaptive.evidence.attempts.runs import over_attempts
    from adaptive.journal.store import is_journal
    from adaptive.kinds.horizon.fit.horizons import fit_horizons
    from adaptive.kinds.horizon.fit.limits import under
    from adaptive.kinds.horizon.fit.trend import fit_trend
    from adaptive.kinds.horizon.fit.view.horizons import horizons_view, ordered
    from adaptive.kinds.horizon.fit.view.trend import trend_view
    from adaptive.readers import parse_renames, read_runs, read_table
    from adaptive.readers.roles import NAMES, ROLES

    page = page_output(report, (runs, tasks, release_dates, *(studies or ())), force)
    if runs.is_file() and is_journal(runs):
        raise InputError(
            f"{runs} is a journal. Name a table of full runs first, and journals after it; "
            "`adaptive report` shows a study alone"
        )
    columns, first_day = parse_renames(column, item, score), since.date() if since else None
    table = read_table(reading.of(runs), expect=[*NAMES, "p50", *columns.values()])
    if "p50" in columns or (table.find("p50") and not table.find(*ROLES["task"])):
        if (any_of, all_of) != (None, None):
            raise InputError("--any-of and --all-of need runs, and this is a table of horizons")
        if studies or run_limit is not None:
            raise InputError(f"{runs} holds horizons; a run limit or a study needs a table of runs")
        trend = fit_trend(
            table,
            release_dates=beside(reading).of(release_dates),
            columns=columns,
            confidence=confidence,
            since=first_day,
        )
        view = trend_view(trend)
        document = {"agents": trend.points, "trend": trend, "notes": trend.notes}
    else:
        read_with = partial(
            read_runs,
            table,
            tasks=beside(reading).of(tasks),
            columns=columns,
            skip_incomplete=skip_incomplete,
        )
        by_limit = as_json or report is not None or run_limit is not None
        try:
            read = read_with(costs=by_limit)
        except InputError as error:
            if run_limit is not None:
                raise
            read = read_with(costs=False)  # horizons need no costs; any other fault comes again
            read.notes.append(f"there are no results against the run limit: {error}")
        fit = fit_horizons(
            read,
            release_dates=beside(reading).of(release_dates),
            levels=level or (),
            weighting=weighting,
            regularization=regularization,
            confidence=confidence,
            draws=draws,
            seed=seed,
            sensitivity=sensitivity or report is not None,
            any_of=any_of,
            all_of=all_of,
            run_limit=run_limit,
            by_limit=by_limit,
            since=first_day,
            studies=studies or (),
        )
        shown = ordered(fit, sort)
        view = horizons_view(
            shown,
            lambda: over_attempts(under(read, run_limit) if run_limit else read, any_of, all_of),
        )
        document = {**dict(fit), "agents": (shown if sort else fit).records()}
    present(titled(view, title, suite or runs.stem), document, report=page, as_json=as_json)
