from pathlib import Path
from typing import Annotated, Any

import typer

from adaptive.cli.common import (
    AsJson,
    Confidence,
    Exit,
    Force,
    Level,
    ReportPath,
    Seed,
    note,
    page_output,
)
from adaptive.cli.findings import (
    FamilyColumn,
    IgnoreErrors,
    ItemColumn,
    ScoreColumn,
    SkipIncomplete,
    Where,
    conditions,
)
from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN, Reading

_FEW_FAMILIES = 5  # with fewer, the spread between them sets most of the interval


def _repeated(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{text} Repeatable.")


def command(
    table: Annotated[Path, typer.Argument(help="A table with a row for each trial, or eval logs.")],
    axes: Annotated[
        list[str] | None,
        _repeated(
            "--axis", "COLUMN[:TRAIT]", "The difficulty. Traits: log, linear, rising, incentive."
        ),
    ] = None,
    score: ScoreColumn = None,
    item: ItemColumn = None,
    family: FamilyColumn = None,
    cost: Annotated[str | None, typer.Option(help="The column of costs.")] = None,
    where: Where = None,
    by: Annotated[list[str] | None, _repeated("--by", "COLUMN", "Fit each value apart.")] = None,
    merge: Annotated[
        list[str] | None, _repeated("--merge", "COLUMN", "Pool this column's models or prompts.")
    ] = None,
    independent: Annotated[
        bool, typer.Option("--independent", help="Take each row as a fresh item.")
    ] = False,
    skip_incomplete: SkipIncomplete = False,
    ignore_errors: IgnoreErrors = None,
    level: Level = 0.5,
    guess: Annotated[float, typer.Option(help="Success rate that guessing alone gives.")] = 0.0,
    confidence: Confidence = 0.95,
    seed: Seed = 0,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Estimate a threshold from trials that already ran. Models and prompts are fitted apart."""
    from adaptive.cli.answers import finish
    from adaptive.core.stop import Stop
    from adaptive.journal.store import is_journal
    from adaptive.readers import recorded
    from adaptive.study.study import Study

    if table.is_file() and is_journal(table):
        raise InputError(
            f"{table} is a journal: `adaptive status` gives its estimate, and `adaptive export` "
            "writes its trials as a table to fit"
        )
    stop = Stop(confidence=confidence, ignore_errors=tuple(ignore_errors or ()))
    page = page_output(report, [table], force)
    used = [*(flag.partition(":")[0] for flag in axes or ()), *(by or ())]
    named = {"score": score, "item": item, "family": family, "cost": cost}
    rows = recorded.read_trials(reading.of(table), used, where=conditions(where), **named)
    traits = recorded.parse_axes(rows, axes or ())
    rows = recorded.scored_rows(rows.complete(traits) if skip_incomplete else rows, skip_incomplete)
    groups = recorded.split(rows, list(traits), by or (), merge or ())
    for text in rows.notes:
        note(f"note: {text}")
    if apart := recorded.telling_columns([about for about, _ in groups]):
        note(f"note: fitted apart by {' and '.join(apart)}; --merge COLUMN pools them")
    merged = {rows.require(name): "pooled" for name in merge or ()}
    studies = {
        ", ".join(about[name] or f"no {name}" for name in apart): Study.of(
            recorded.trials_of(own, traits, about | merged, independent=independent),
            stop,
            level=level,
            guess=guess,
            seed=seed,
        )
        for about, own in groups
    }
    for text in dict.fromkeys(text for _, own in groups for text in own.notes[len(rows.notes) :]):
        note(f"note: {text}")
    for name, study in studies.items():
        items = study.design.pool.items if study.design.pool else ()
        if 1 < (families := len({item.family for item in items})) < _FEW_FAMILIES:
            note(
                f"note: {name or table} has only {families} families, and the interval allows for "
                "others that differ as much. For these rows alone, give --independent"
            )
    checks = (check for study in studies.values() for check in study.result().health)
    if any(check.name == "drift" and not check.ok for check in checks):
        note("note: the warning of drift holds only if the rows are in the order in which they ran")
    shown = studies if apart else studies[""]
    finish(shown, report=page, as_json=as_json, code=Exit.OK)
