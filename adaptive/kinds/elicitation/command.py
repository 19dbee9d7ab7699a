from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive.cli import arms as cli_arms
from adaptive.cli import findings
from adaptive.cli.common import AsJson, Force, Overrides, ReportPath, page_output
from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN, Reading, as_flags, beside

if TYPE_CHECKING:
    from adaptive.arms.live import LiveArm


def command(
    sources: Annotated[
        list[Path], typer.Argument(help="Specs, whose subjects contend; or a journal or table.")
    ],
    prompts: Annotated[
        Path | None, typer.Option(help="Prompts to try: a TOML file, or a table with a row each.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="The axis or column of elicitations.")] = None,
    usage: Annotated[Path | None, typer.Option(help="A usage log, for the propensity.")] = None,
    task_weights: Annotated[
        str, typer.Option(help="How the capabilities weigh tasks: equal or usage.")
    ] = "equal",
    search: Annotated[float, typer.Option(help="The share that picks the winners.")] = 0.5,
    allow: cli_arms.Allow = False,
    confidence: cli_arms.OwnConfidence = None,
    journal: cli_arms.Journal = None,
    max_trials: cli_arms.MaxTrials = None,
    max_cost: cli_arms.MaxCost = None,
    width: cli_arms.Width = None,
    overrides: Overrides = None,
    task: Annotated[
        str | None, typer.Option(help="The column of tasks.", rich_help_panel=findings.TABLES)
    ] = None,
    axis: findings.AxisColumn = None,
    item: findings.ItemColumn = None,
    score: findings.ScoreColumn = None,
    level: cli_arms.TableLevel = None,
    where: findings.Where = None,
    skip_incomplete: findings.SkipIncomplete = False,
    ignore_errors: findings.IgnoreErrors = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Seed of the split.", rich_help_panel=findings.TABLES)
    ] = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Search prompts or scaffolds for uniform capability, adaptive capability and propensity.

    Exits with 3 if the behaviour was not elicited, or the winners are not scored yet.
    """
    from adaptive.kinds.elicitation.elicit import elicit, elicitation_target

    shared: dict[str, Any] = {"task_weights": task_weights, "search": search}
    live = {"journal": journal, "max-trials": max_trials, "max-cost": max_cost, "width": width}
    columns: dict[str, Any] = {"task": task, "axis": axis, "item": item, "score": score}
    recorded = columns | {
        "level": level,
        "where": where,
        "skip-incomplete": skip_incomplete,
        "ignore-errors": ignore_errors,
        **as_flags(reading),
        "seed": seed,
    }
    page = page_output(report, [*sources, prompts, usage], force)
    if cli_arms.is_live(sources, live | {"set": overrides, "prompts": prompts}, recorded):
        from adaptive.spec import load_spec

        specs = [load_spec(source, overrides or ()) for source in sources]
        arms, axes = cli_arms.arms_of(specs, by)
        arms = _prompted(arms, prompts) if prompts else arms
        if len(arms) < 2:
            raise InputError("nothing contends: give --prompts, --by AXIS, or several subjects")
        study = cli_arms.run_live(
            specs,
            arms,
            elicitation_target(arms, axes, usage, **shared),
            axes,
            journal=journal or sources[0].with_suffix(".elicit.db"),
            report=page,
            allow=allow,
            width=width,
            max_trials=max_trials,
            max_cost=max_cost,
            confidence=confidence,
        )
        found = elicit(study)
    elif len(sources) > 1:
        raise InputError("give one journal or table, with the elicitations in the column of --by")
    else:
        found = elicit(
            reading.of(sources[0]),
            by=by,
            where=findings.conditions(where),
            skip_incomplete=skip_incomplete,
            ignore_errors=ignore_errors or (),
            usage=beside(reading).of(usage),
            level=0.5 if level is None else level,
            confidence=confidence,
            seed=seed or 0,
            **shared | columns | findings.axis_and_scale(axis),
        )
    title = f"Elicitation in {sources[0].stem}"
    findings.show(found, title=title, report=page, as_json=as_json)
    cli_arms.leave(found.stop_reason, met=found.checks[0].ok and found.stop_reason != "interrupted")


def _prompted(arms: dict[str, "LiveArm"], path: Path) -> dict[str, "LiveArm"]:
    """Each subject with each prompt, which replaces the parts of the spec's that it gives."""
    from dataclasses import replace

    from adaptive.kinds.elicitation.prompts import read_prompts
    from adaptive.subjects import Subject
    from adaptive.tasks import Prompt

    found = {}
    for label, wording in read_prompts(path).items():
        for name, live_arm in arms.items():
            subject = live_arm.subject
            assert isinstance(subject, Subject)
            base = subject.prompt or Prompt()
            parts = {key: part for key, part in wording if part is not None}
            prompt = base.model_copy(update=parts | {"fields": base.fields | wording.fields})
            arm = replace(live_arm, subject=subject.using(prompt=prompt))
            found[label if len(arms) == 1 else f"{name} {label}"] = arm
    return found
