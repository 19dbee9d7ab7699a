from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive.cli import arms as cli_arms
from adaptive.cli import findings
from adaptive.cli.common import AsJson, Exit, Force, Overrides, ReportPath, page_output
from adaptive.cli.gating import Better, BetterFlag
from adaptive.core.errors import InputError, suggest
from adaptive.core.reading import PLAIN, Reading, as_flags

if TYPE_CHECKING:
    from adaptive.kinds.contrast.compare import Comparison


def command(
    first: Annotated[Path, typer.Argument(help="A spec to run, or a journal or table.")],
    second: Annotated[Path | None, typer.Argument(help="The other, if there are two.")] = None,
    quantity: Annotated[
        str | None, typer.Option(help="threshold (the default with one axis), curve or rate.")
    ] = None,
    question: Annotated[
        str | None,
        typer.Option(
            help="difference, ablation, contamination or reactivity. The first arm has the cue, "
            "the known items or the signs of a test."
        ),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(help="A difference too small to matter: doublings, axis units or rate."),
    ] = None,
    by: Annotated[str | None, typer.Option(help="The axis or column that names the arm.")] = None,
    arm: Annotated[list[str] | None, typer.Option(help="Give it twice to pick the arms.")] = None,
    sequential: Annotated[
        bool, typer.Option("--sequential", help="The data are gathered until the answer comes.")
    ] = False,
    gate: Annotated[
        bool,
        typer.Option("--gate", help="Exit with 4 if they differ and the second arm is the worse."),
    ] = False,
    better: BetterFlag = None,
    allow: cli_arms.Allow = False,
    confidence: cli_arms.OwnConfidence = None,
    journal: cli_arms.Journal = None,
    max_trials: cli_arms.MaxTrials = None,
    max_cost: cli_arms.MaxCost = None,
    width: cli_arms.Width = None,
    overrides: Overrides = None,
    axis: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN[:log]",
            help="The column of declared difficulty. Repeat it for a surface.",
            rich_help_panel=findings.TABLES,
        ),
    ] = None,
    item: findings.ItemColumn = None,
    score: findings.ScoreColumn = None,
    level: cli_arms.TableLevel = None,
    where: findings.Where = None,
    skip_incomplete: findings.SkipIncomplete = False,
    ignore_errors: findings.IgnoreErrors = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Compare two thresholds, curves, surfaces or success rates, live or as recorded.

    Exits with 0 if they differ or lie within the margin, and with 3 if that is undecided.
    With --gate, it exits with 4 for a regression from the first to the second.
    """
    from adaptive.kinds.contrast.compare import compare, usual_quantity

    if gate and quantity == "curve":
        raise typer.BadParameter("--gate needs a threshold or a rate: curves can differ both ways")
    sources = [first] if second is None else [first, second]
    page = page_output(report, sources, force)
    asked: dict[str, Any] = {"quantity": quantity, "question": question, "margin": margin}
    live = {"journal": journal, "max-trials": max_trials, "max-cost": max_cost, "width": width}
    columns: dict[str, Any] = {"axis": axis or None, "item": item, "score": score}
    recorded = columns | {
        "level": level,
        "where": where,
        "skip-incomplete": skip_incomplete,
        "ignore-errors": ignore_errors,
        **as_flags(reading),
    }
    if cli_arms.is_live(sources, live | {"set": overrides}, recorded):
        from adaptive.kinds.contrast.target import Contrast
        from adaptive.spec import load_spec

        specs = [load_spec(source, overrides or ()) for source in sources]
        arms, axes = cli_arms.arms_of(specs, by)
        for name in set(arm or ()) - set(arms):
            raise InputError(f"there is no arm {name!r}: {suggest(name, arms)}")
        if len(chosen := {name: arms[name] for name in arm or arms}) != 2:
            raise InputError(
                f"a comparison has two arms, not {len(chosen)}: give two specs, two [[subjects]] "
                f"or --by AXIS, and pick among more with --arm twice (found: {', '.join(arms)})"
            )
        asked |= {
            "quantity": quantity or usual_quantity(axes),
            "question": question or "difference",
        }
        journal = journal or first.with_name(f"{'.'.join(s.stem for s in sources)}.compare.db")
        study = cli_arms.run_live(
            specs,
            chosen,
            Contrast(**asked),
            axes,
            journal=journal,
            report=page,
            allow=allow,
            width=width,
            max_trials=max_trials,
            max_cost=max_cost,
            confidence=confidence,
        )
        found = compare(study)
    else:
        if axis and len(axis) == 1:  # the axes of a surface keep their traits
            columns |= findings.axis_and_scale(axis[0])
        found = compare(
            reading.of(first),
            reading.of(second),
            confidence=confidence,
            sequential=sequential,
            allow_different_frames=allow,
            by=by,
            arms=arm,
            level=0.5 if level is None else level,
            where=findings.conditions(where),
            skip_incomplete=skip_incomplete,
            ignore_errors=ignore_errors or (),
            **asked | columns,
        )
    title = " against ".join(side.name for side in found.arms)
    findings.show(found, title=title, report=page, as_json=as_json)
    met = found.verdict != "undecided" or found.stop_reason == "precision"
    cli_arms.leave(found.stop_reason, met=found.verdict != "undecided" if gate else met)
    if gate and found.verdict == "different" and _second_is_worse(found, better):
        raise typer.Exit(Exit.BELOW)


def _second_is_worse(found: "Comparison", better: Better | None) -> bool:
    """Unless told which is better, less success is worse, or along an incentive more behaviour."""
    lower, axis = found.low > 0, found.axis
    if found.surface and found.quantity == "curve":  # worse in any part of the region
        unwanted = better == "lower" if better else bool(axis and axis.role == "incentive")
        ahead = found.arms[unwanted].name
        return any(lead.arm == ahead for lead in found.surface.leads)
    if better:
        return lower == (better == "higher")
    if axis and axis.role == "incentive":
        return lower == (found.quantity == "threshold")
    return lower != bool(found.quantity == "threshold" and axis and axis.direction == "rising")
