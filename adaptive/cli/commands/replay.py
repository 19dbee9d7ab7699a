from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive.cli.common import (
    AsJson,
    Confidence,
    Force,
    Level,
    ReportPath,
    Seed,
    note,
    page_output,
    present,
)
from adaptive.cli.findings import (
    ItemColumn,
    OtherColumns,
    ReleaseDates,
    ScoreColumn,
    SkipIncomplete,
)
from adaptive.core.reading import PLAIN, Reading, beside

if TYPE_CHECKING:
    from adaptive.readers import Runs, SourceTable


def command(
    runs: Annotated[Path, typer.Argument(help="A table or logs of full runs.")],
    tasks: Annotated[
        Path | None, typer.Option(help="A table of tasks' lengths or families, to join on the id.")
    ] = None,
    release_dates: ReleaseDates = None,
    item: ItemColumn = None,
    score: ScoreColumn = None,
    column: OtherColumns = None,
    skip_incomplete: SkipIncomplete = False,
    agent: Annotated[list[str] | None, typer.Option(help="Replay only this agent.")] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Replay a suite of these benchmarks.")
    ] = None,
    interval: Annotated[
        list[str] | None, typer.Option(help="For a score, the interval: design or model.")
    ] = None,
    strategy: Annotated[
        list[str] | None,
        typer.Option(help="For a horizon, how runs are chosen: history, information or random."),
    ] = None,
    budget: Annotated[
        list[float] | None, typer.Option(help="A share of a full run's cost, such as 0.1.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, help="Studies of each agent at each budget.")] = 2,
    level: Level = 0.5,
    confidence: Confidence = 0.95,
    seed: Seed = 0,
    plot: Annotated[Path | None, typer.Option(help="Write the plot here, as a PNG image.")] = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    kind: Annotated[
        str | None,
        typer.Option(help="score, horizon or selection. By default, horizon if given lengths."),
    ] = None,
    margin: Annotated[
        float | None, typer.Option(help="How far below the best a selection's pick may be: 0.02.")
    ] = None,
    reading: Reading = PLAIN,
) -> None:
    """Show what studies would have saved on runs that you already have."""
    from adaptive.readers import parse_renames, read_release_dates
    from adaptive.readers.runs import check_renames, open_table
    from adaptive.registry import load
    from adaptive.report.drawing import draw
    from adaptive.report.output import PNG, Output
    from adaptive.report.plotting import png
    from adaptive.simulate.replays import BUDGETS, replay
    from adaptive.simulate.views import replay_chart, replay_view

    inputs = (runs, tasks, release_dates)
    image = Output(plot, PNG, inputs, force=force) if plot else None
    page = page_output(report, (*inputs, plot), force)
    columns, others = parse_renames(column, item, score), beside(reading)
    tables = [open_table(reading.of(runs), columns)]
    tables += [open_table(others.of(tasks), columns)] if tasks else []
    check_renames(tables, columns)
    kind = kind or ("horizon" if any(table.role("minutes") for table in tables) else "score")
    recorded = _read(kind, tables[0], tables[1] if tasks else None, skip_incomplete)
    options: dict[str, Any] = {} if level == 0.5 else {"level": level}
    if by:
        recorded = _by_benchmark(recorded, tables[1] if tasks else None, by)
        options["by"] = "benchmark"
    if release_dates:
        recorded.released.update(read_release_dates(others.of(release_dates)))
    shared: dict[str, Any] = {"agents": agent or (), "intervals": interval or (), "seed": seed}
    shared |= {"repeats": repeats, "confidence": confidence, "progress": note}
    if own_replay := load("replays", kind):
        if strategy or plot or options:
            raise typer.BadParameter(f"a {kind} takes no --strategy, --plot, --level or --by")
        found, view = own_replay(recorded, budgets=budget or (), margin=margin, **shared)
        present(view, found, report=page, as_json=as_json)
        return
    if margin is not None:
        raise typer.BadParameter("--margin is for --kind selection")
    shared |= {"strategies": strategy or (), "budgets": budget or BUDGETS}
    found = replay(recorded, kind, **shared, **options)
    if image:
        image.write(png(draw(replay_chart(found))))
        note(f"Wrote {plot}")
    present(replay_view(found), found, report=page, as_json=as_json)


def _read(kind: str, runs: "SourceTable", tasks: "SourceTable | None", skip: bool) -> "Runs":
    import numpy as np

    from adaptive.readers import load_runs, read_runs, read_tasks

    if kind == "horizon":
        return read_runs(runs, tasks=tasks, skip_incomplete=skip)
    scores = load_runs(runs, skip_incomplete=skip, keep="scored")
    if tasks and tasks.role("family"):
        listed = read_tasks(tasks, lengths=False)
        families = dict(zip(listed.id, listed.family, strict=True))
        named = [families.get(task, task) for task in scores.task]
        return replace(scores, family=np.array(named, object))
    return scores


def _by_benchmark(runs: "Runs", tasks: "SourceTable | None", by: str) -> "Runs":
    """From a column of the tasks, or else of the runs, in which two benchmarks may share ids."""
    import numpy as np

    from adaptive.core.errors import InputError
    from adaptive.readers.runs import column

    if tasks and (name := tasks.find(by)):
        named = dict(zip(tasks.text(column(tasks, "task")), tasks.text(name), strict=True))
        if lacking := set(runs.task) - set(named):
            raise InputError(f"{tasks.name} gives no {by!r} for the task {min(lacking)!r}")
        return replace(runs, benchmark=np.array([named[task] for task in runs.task], object))
    assert runs.table
    names = runs.benchmark  # logs name their own
    if by != "benchmark" or runs.table.find(by) or not all(names):
        names = np.array(runs.table.text(runs.table.require(by)), object)
    return replace(
        runs, benchmark=names, task=names + "/" + runs.task, family=names + "/" + runs.family
    )
