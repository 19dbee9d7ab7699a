from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adaptive.cli.common import (
    AsJson,
    Confidence,
    Exit,
    Force,
    Overrides,
    ReportPath,
    note,
    page_output,
)
from adaptive.cli.findings import AxisColumn, IgnoreErrors, axis_and_scale, show
from adaptive.core.errors import AdaptiveError, InputError
from adaptive.core.reading import PLAIN, Reading

if TYPE_CHECKING:
    from adaptive.core.stop import Stop
    from adaptive.spec import Spec
    from adaptive.study.study import Study


def command(
    reference: Annotated[Path, typer.Argument(help="Replies whose truth is known, or a journal.")],
    study: Annotated[
        Path | None, typer.Option(help="The judged study's journal, to correct its result.")
    ] = None,
    spec: Annotated[
        Path | None, typer.Option(help="Have this spec's judge give the verdicts.")
    ] = None,
    truth: Annotated[str, typer.Option(help="The column that says if a reply is right.")] = "truth",
    verdict: Annotated[str | None, typer.Option(help="The column of the judge's verdicts.")] = None,
    subject_score: Annotated[
        str | None, typer.Option(help="The column that says if the subject solves the item.")
    ] = None,
    axis: AxisColumn = None,
    width: Annotated[
        float | None, typer.Option(help="With --spec: stop at this width of the mean error rate.")
    ] = None,
    max_trials: Annotated[int | None, typer.Option(help="With --spec: the most verdicts.")] = None,
    max_cost: Annotated[float | None, typer.Option(help="With --spec: the budget.")] = None,
    overrides: Overrides = None,
    ignore_errors: IgnoreErrors = None,
    confidence: Confidence = 0.95,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Measure a model scorer's errors against known answers, and correct a study for them."""
    from adaptive.core.stop import Stop
    from adaptive.kinds.judge.check import check_judge
    from adaptive.spec import load_spec
    from adaptive.study.study import Study

    page = page_output(report, [reference, spec], force)
    judged = Study.open(study) if study else None
    graded, ignored = None, tuple(ignore_errors or ())
    if spec:
        if verdict:
            raise InputError("give --verdict for verdicts in the table, or --spec, not both")
        loaded = load_spec(spec, overrides=overrides or ())
        stop = Stop(
            width=width,
            max_trials=max_trials,
            max_cost=max_cost,
            confidence=confidence,
            ignore_errors=ignored,
        )
        keep = [
            *filter(None, [axis_and_scale(axis)["axis"], subject_score]),
            *(each.name for each in loaded.axes),
        ]
        graded = _graded(reading.of(reference), loaded, truth, keep, stop)
    elif overrides or (width, max_trials, max_cost) != (None, None, None):
        raise InputError("--width, --max-trials, --max-cost and --set need --spec")
    found = check_judge(
        graded or reading.of(reference),
        study=judged,
        truth="truth" if graded else truth,
        verdict=verdict,
        subject_score=subject_score,
        **axis_and_scale(axis),
        ignore_errors=ignored,
        confidence=confidence,
    )
    title = f"A judge on {reference.name}"
    show(found, title=title, report=page, as_json=as_json)
    if graded and width and graded.result().stop_reason != "precision":
        raise typer.Exit(Exit.SHORT)


def _graded(reference: Path, spec: "Spec", truth: str, keep: list[str], stop: "Stop") -> "Study":
    """Run the spec's judge on the reference set. The journal lies beside the spec."""
    from adaptive.cli.running import run_with_progress
    from adaptive.kinds.judge.reference import reference_study
    from adaptive.report.answer import spending

    if spec.judge is None:
        raise InputError(
            f"{spec.path} has no [judge]. Add one, or leave out --spec and give --verdict"
        )
    journal = spec.locate(f"{spec.path.stem}.judge.{Path(reference).stem}.db")
    study, grader = reference_study(
        reference, spec.judge, truth=truth, keep=keep, stop=stop, seed=spec.seed, journal=journal
    )
    # What counts as a wrong answer of the subject's is not a verdict of the judge's.
    result = run_with_progress(study, grader, **dict(spec.run) | {"count_as_wrong": ()})
    note(f"{journal}: {spending(result)}")
    if result.stop_reason == "errors":
        raise AdaptiveError(f"the judge failed: {result.stop_message}")
    return study
