from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from adaptive.cli.common import (
    AsJson,
    Confidence,
    Exit,
    Force,
    Overrides,
    ReportPath,
    Seed,
    note,
    page_output,
)
from adaptive.cli.findings import AxisColumn, IgnoreErrors, Where, axis_and_scale, conditions, show
from adaptive.core.errors import AdaptiveError, InputError
from adaptive.core.reading import PLAIN, Reading

if TYPE_CHECKING:
    from adaptive.core.stop import Stop
    from adaptive.report.output import Output
    from adaptive.spec import Spec
    from adaptive.study.study import Study


def command(
    reference: Annotated[Path, typer.Argument(help="Replies: a table, a log or a journal.")],
    labels: Annotated[
        Path | None,
        typer.Option(help="The truth is not known: start this journal of true labels for a few."),
    ] = None,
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
    prompt: Annotated[str | None, typer.Option(help="With --labels: the prompts' column.")] = None,
    reply: Annotated[str | None, typer.Option(help="With --labels: the replies' column.")] = None,
    predictors: Annotated[
        str | None, typer.Option(help="With --labels: more columns that predict the truth, as A,B.")
    ] = None,
    where: Where = None,
    axis: AxisColumn = None,
    width: Annotated[
        float | None,
        typer.Option(help="Stop at this width: of the true rate, or the mean error rate."),
    ] = None,
    max_trials: Annotated[int | None, typer.Option(help="The most labels or verdicts.")] = None,
    max_cost: Annotated[float | None, typer.Option(help="The budget for them.")] = None,
    overrides: Overrides = None,
    ignore_errors: IgnoreErrors = None,
    confidence: Confidence = 0.95,
    seed: Seed = 0,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Measure a model judge's errors against true labels, and correct a result for them."""
    from adaptive.core.stop import Stop
    from adaptive.kinds.judge.check import check_judge
    from adaptive.kinds.judge.labels import label_study
    from adaptive.kinds.judge.verdicts import judge_of
    from adaptive.spec import load_spec
    from adaptive.study.study import Study

    page = page_output(report, [reference, spec], force)
    judged = Study.open(study) if study else None
    graded, ignored = None, tuple(ignore_errors or ())
    stop = Stop(
        width=width,
        max_trials=max_trials,
        max_cost=max_cost,
        confidence=confidence,
        ignore_errors=ignored,
    )
    if labels:
        if spec or study or overrides:
            raise InputError("--labels only starts the labels: give no --spec or --study with it")
        with label_study(
            reference,
            labels,
            stop,
            reading=reading,
            verdict=verdict,
            shown={ours: name for ours, name in (("prompt", prompt), ("reply", reply)) if name},
            predictors=[name.strip() for name in predictors.split(",")] if predictors else [],
            axis=axis_and_scale(axis)["axis"],
            where=conditions(where),
            seed=seed,
        ) as started:
            _answer(started, page, as_json)
    if prompt or reply or predictors or where:
        raise InputError("--prompt, --reply, --predictors and --where need --labels")
    if spec:
        if verdict:
            raise InputError("give --verdict for verdicts in the table, or --spec, not both")
        loaded = load_spec(spec, overrides=overrides or ())
        keep = [
            *filter(None, [axis_and_scale(axis)["axis"], subject_score]),
            *(each.name for each in loaded.axes),
        ]
        graded = _graded(reading.of(reference), loaded, truth, keep, stop)
    elif overrides or (width, max_trials, max_cost) != (None, None, None):
        raise InputError("--width, --max-trials, --max-cost and --set need --spec or --labels")
    labelled = graded or Study.find(reference)
    if labelled and not judged and (judge := judge_of(labelled)) and not judge.even:
        _answer(labelled, page, as_json)
    found = check_judge(
        labelled or reading.of(reference),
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


def _answer(labels: "Study", page: "Output | None", as_json: bool) -> NoReturn:
    """The true rate so far, and how to go on."""
    from adaptive.cli.answers import finish

    step = f"For a sheet of replies to label: adaptive ask {labels.journal} --sheet sheet.csv"
    more = "" if labels.done else step
    finish(labels, report=page, as_json=as_json, code=Exit.OK, more=({}, more))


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
