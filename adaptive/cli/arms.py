"""What `compare` and `elicit` share: arms from specs, the live run, and the exit code."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive.cli.common import Exit, note
from adaptive.cli.findings import TABLES
from adaptive.core.errors import InputError, suggest

if TYPE_CHECKING:
    from adaptive.arms.live import LiveArm
    from adaptive.core.axis import Axis
    from adaptive.core.pool import Pool
    from adaptive.report.output import Output
    from adaptive.spec import Spec
    from adaptive.study.study import Study

_LIVE = "Running specs"
Allow = Annotated[
    bool,
    typer.Option("--allow-different-frames", help="Go on although task frames or metrics differ."),
]
OwnConfidence = Annotated[
    float | None, typer.Option(help="Confidence of the intervals: 0.95, or the study's own.")
]
Journal = Annotated[Path | None, typer.Option(help="The run's journal.", rich_help_panel=_LIVE)]
MaxTrials = Annotated[
    int | None, typer.Option(min=1, help="Trials for all arms together.", rich_help_panel=_LIVE)
]
MaxCost = Annotated[
    float | None, typer.Option(help="Budget for all arms together.", rich_help_panel=_LIVE)
]
Width = Annotated[
    float | None, typer.Option(help="Stop at an interval this wide.", rich_help_panel=_LIVE)
]
TableLevel = Annotated[
    float | None, typer.Option(help="Success rate at the threshold: 0.5.", rich_help_panel=TABLES)
]


def is_live(sources: Sequence[Path], live: dict[str, object], recorded: dict[str, object]) -> bool:
    """Whether the sources are specs. A flag that belongs to the other kind is refused."""
    specs = [source.suffix.lower() == ".toml" for source in sources]
    if any(specs) != all(specs):
        raise InputError("give specs to run, or journals and tables that have run, not both")
    for name, value in (recorded if specs[0] else live).items():
        if value is not None and value is not False:
            kind = "tables; a spec has its own keys" if specs[0] else "specs, which run live"
            raise InputError(f"--{name} is for {kind}. Leave it out")
    return specs[0]


def arms_of(specs: Sequence["Spec"], by: str | None) -> tuple[dict[str, "LiveArm"], list["Axis"]]:
    """An arm for each subject of each spec, or for each level of axis `by`; and the other axes."""
    from adaptive.arms.live import LiveArm
    from adaptive.core.frozen import level_name
    from adaptive.spec import setups
    from adaptive.spec.pools import read_pool

    first, arms = specs[0], {}
    axes = [axis for axis in first.axes if axis.name != by]
    stems = [spec.path.stem for spec in specs]
    for spec in specs:
        if spec.constraints or spec.forbidden:
            raise InputError(
                f"{spec.path} has constraints or forbidden regions, so it cannot be an arm of a "
                f"live run. Run each spec, as with `{_run(spec)}`, and give the two journals to "
                "`adaptive compare`"
            )
        for key in ("axes", "level", "guess"):
            if getattr(spec, key) != getattr(first, key):
                raise InputError(
                    f"matched trials need the same {key} in {first.path} and {spec.path}: "
                    "change one of them to agree with the other"
                )
        pool = read_pool(spec.locate(spec.pool.table), spec.pool, axes) if spec.pool else None
        if spec.kind_table:
            pool = _items(spec)
        stem = spec.path.stem if len(set(stems)) == len(stems) else str(spec.path)
        for setup in setups(spec):
            if setup.subject is None:
                raise InputError(
                    f"{spec.path} has no [subject] to run. Add one, or give the journal that "
                    "`adaptive ask` and `adaptive tell` filled"
                )
            parts = [stem] * (len(specs) > 1) + [setup.name] * (
                bool(spec.subjects) or len(specs) == 1
            )
            arms[" ".join(parts)] = LiveArm(setup.subject, pool)
    if by is None:
        return arms, axes
    varied = {axis.name: axis for axis in first.axes if axis.levels}
    if by not in varied:
        hint = suggest(by, varied) if varied else "add one"
        raise InputError(f"{first.path} has no axis {by!r} with levels: {hint}")
    if len(arms) > 1:
        raise InputError(
            "--by takes one spec with one subject. Leave it out to make each subject an arm"
        )
    (only,) = arms.values()
    pinned = (
        varied[by].model_copy(update={"levels": (level,)}) for level in varied[by].levels or ()
    )
    return {
        level_name(axis.levels[0]): LiveArm(only.subject, only.pool, axis)
        for axis in pinned
        if axis.levels
    }, axes


def _run(spec: "Spec") -> str:
    return f"adaptive run {shlex.quote(str(spec.path))}"


def _items(spec: "Spec") -> "Pool":
    """The items of a spec that measures their mean score. Its runs of each are no limit here."""
    from dataclasses import replace

    from adaptive.core.pool import Pool
    from adaptive.kinds.abilities import weights_of
    from adaptive.spec import setups

    study = setups(spec)[0].study(journal=None)
    weights, pool = weights_of(study.measure), study.design.pool
    if pool is None or weights is None or weights.min() < 0.999 * weights.max():
        raise InputError(
            f"{spec.path} measures something other than the plain mean of its items' scores, so "
            "it cannot be an arm of a live run. Measure the other subject first, and then "
            f"`{_run(spec)} --baseline OTHER.db` gives the difference. For a weighted score, a "
            "[selection] of the two also gives it, live"
        )
    return Pool(items=[replace(item, max_uses=None) for item in pool.items])


def run_live(
    specs: Sequence["Spec"],
    arms: dict[str, "LiveArm"],
    target: Any,
    axes: Sequence["Axis"],
    *,
    journal: Path,
    report: "Output | None",
    allow: bool,
    width: float | None,
    **limits: float | None,
) -> "Study":
    """Run or resume the arms' one study. The first spec gives its budget, seed and [run]."""
    from adaptive.arms.live import prepare
    from adaptive.cli.running import run_with_progress
    from adaptive.core.stop import Stop
    from adaptive.report.answer import ending, spending
    from adaptive.tasks.code import load

    spec = specs[0]
    if report:
        report.check([journal, *(path for each in specs for path in each.inputs)])
    given = {key: value for key, value in limits.items() if value is not None}
    # The spec's width and decision are about its own threshold, which is not measured here.
    stop = Stop(**spec.stop.model_dump() | given | {"width": width, "above": None})
    study, subject = prepare(
        arms,
        target,
        axes,
        allow_different_frames=allow,
        journal=journal,
        stop=stop,
        level=spec.level,
        guess=spec.guess,
        seed=spec.seed,
        cost=load(spec.cost, spec.path.parent.absolute()) if spec.cost else None,
    )
    if study.records:
        note(f"Resuming {journal} after {spending(study.result())}")
    result = run_with_progress(study, subject, **dict(spec.run))
    note(f"{spending(result)}. {ending(result)} Journal: {journal}")
    return study


def leave(stop_reason: str | None, *, met: bool) -> None:
    """Exit with 1 after a run of errors, and with 3 if the question is still open."""
    if stop_reason == "errors" or not met:
        raise typer.Exit(Exit.ERROR if stop_reason == "errors" else Exit.SHORT)
