"""The flags, the answer and the exit code of a command that runs a harness's benchmark."""

import inspect
import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from adaptive.cli.common import AsJson, Confidence, Exit, Force, ReportPath, emit, note, page_output
from adaptive.cli.gating import (
    BaselineFlag,
    BetterFlag,
    Deterministic,
    Margin,
    SummaryPath,
    gate_answer,
    gate_arguments,
    summary_output,
)
from adaptive.core.reading import PLAIN, Reading
from adaptive.integrations.harness.units import CostUnit

if TYPE_CHECKING:
    from adaptive.study.study import Study


CostFlag = Annotated[CostUnit, typer.Option(help="The unit of cost.")]


def _named(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def measure(
    evaluate: Callable[..., Any],
    context: typer.Context,
    arguments: list[str],
    cost: CostUnit,
    agent: str | None,
    *,
    model: Annotated[
        list[str] | None,
        _named("NAME", "As the harness names it. A,B,C picks the best."),
    ] = None,
    cheapest: Annotated[
        bool,
        typer.Option("--cheapest", help="Pick the cheapest model within --margin of the best."),
    ] = False,
    history: Annotated[
        Path | None, typer.Option(help="Earlier models' logs, or a table of their scores.")
    ] = None,
    width: Annotated[
        float | None, typer.Option(help="Stop at this whole width: 0.06 is ±3 points of score.")
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(help="Stop at this cost, in the unit of --cost.")
    ] = None,
    max_trials: Annotated[int | None, typer.Option(help="Stop after this many samples.")] = None,
    axis: Annotated[
        str | None, _named("KEY[:TRAIT]", "Find the threshold of this key of the metadata.")
    ] = None,
    horizon: Annotated[
        str | None, _named("KEY", "Find the time horizon; this key holds a human's minutes.")
    ] = None,
    family: Annotated[str | None, _named("KEY", "The key that groups like samples.")] = None,
    predictors: Annotated[
        list[str] | None, _named("KEY,...", "Keys of the metadata that may predict the scores.")
    ] = None,
    above: Annotated[
        float | None, typer.Option(help="Decide whether the value is above this.")
    ] = None,
    baseline: BaselineFlag = None,
    margin: Margin = None,
    better: BetterFlag = None,
    deterministic: Deterministic = False,
    summary: SummaryPath = None,
    interval: Annotated[str | None, _named("design|model", "The interval of a score.")] = None,
    weight: Annotated[
        list[str] | None, _named("TASK=WEIGHT", "A task's weight in a suite's index, if not 1.")
    ] = None,
    focus: Annotated[
        Literal["index", "each"] | None,
        typer.Option(help="In a suite: serve the index alone, or hold each task to the goal."),
    ] = None,
    level: Annotated[
        float | None, typer.Option(help="Success rate that defines a threshold or horizon.")
    ] = None,
    guess: Annotated[
        float | None, typer.Option(help="Success rate that guessing alone gives, with --axis.")
    ] = None,
    scorer: Annotated[
        str | None, _named("NAME[.KEY]", "The score that counts, if not the headline's.")
    ] = None,
    metric: Annotated[str | None, _named("NAME", "Another of its metrics, or mean.")] = None,
    confidence: Confidence = 0.95,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Seed of the study's draws, and of Inspect.")
    ] = None,
    journal: Annotated[
        Path | None, typer.Option(help="Use this journal, not one beside the logs.")
    ] = None,
    accept_changes: Annotated[
        bool, typer.Option("--accept-changes", help="Resume although the task has been edited.")
    ] = False,
    ignore_errors: Annotated[
        list[str] | None, _named("TEXT", "Errors with this text cannot depend on the outcome.")
    ] = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Run a study through a harness, and exit. Each keyword is a flag of every such command.

    `evaluate` takes the harness's own `arguments`, an `EvalRequest` and a printer of notes, and
    returns an `Evaluation`. `agent` is the baseline's.
    """
    if "-h" in arguments:
        emit(None, context.get_help(), as_json=False)
        return
    from adaptive.cli.answers import finish
    from adaptive.core.errors import InputError
    from adaptive.core.stop import Stop
    from adaptive.integrations.harness.request import EvalRequest, Evaluation, UsageError

    chosen = {flag: key for flag, key in (("axis", axis), ("horizon", horizon)) if key}
    if len(chosen) > 1:
        raise typer.BadParameter("give --axis or --horizon, not both")
    models = sorted(_listed(model))
    if several := len(models) > 1:
        asked = {**chosen, "baseline": baseline, "width": width, "above": above}
        if other := next((name for name, value in asked.items() if value is not None), None):
            raise typer.BadParameter(f"--{other} is for one model; several stop by --margin")
        chosen = {"model": ""}
    elif cheapest:
        raise typer.BadParameter("--cheapest picks among several models: give --model A,B")
    elif margin is not None and (baseline is None or above is not None):
        raise typer.BadParameter("--margin goes with --baseline, and takes the place of --above")
    if (agent or (better and (axis or horizon)) or deterministic) and baseline is None:
        raise typer.BadParameter(
            "a baseline's agent, --better and --deterministic go with --baseline"
        )
    if history and not history.exists():
        raise InputError(f"--history: there is no file or folder at {history}")
    flag, key = next(iter(chosen.items()), ("", ""))
    options: dict[str, Any] = {
        "baseline": baseline,
        "interval": interval,
        "level": level,
        "guess": guess,
        "candidates": models if several else None,
        "prefer": "cheapest" if cheapest else None,
    }
    options |= {"focus": focus, "group_weights": _weights(weight or []) or None}
    request = EvalRequest(
        models=models,
        flag=flag,
        key=key,
        stop=Stop(
            width=width,
            max_cost=max_cost,
            max_trials=max_trials,
            above=above,
            confidence=confidence,
            ignore_errors=tuple(ignore_errors or ()),
        ),
        seed=seed,
        options={name: value for name, value in options.items() if value is not None},
        history=history,
        reading=reading,
        family=family,
        predictors=_listed(predictors),
        scorer=scorer,
        metric=metric,
        cost=cost,
        journal=journal,
        gate=gate_arguments(margin, better, deterministic),
        agent=agent,
        accept_changes=accept_changes,
    )
    began, inputs = time.time(), [history, journal, Path(baseline) if baseline else None]
    page = page_output(report, inputs, force)
    markdown = summary_output(summary, [*inputs, report], force)
    try:
        with _quitting_on_signals():
            done: Evaluation = evaluate(arguments, request, note)
    except UsageError as error:
        raise typer.BadParameter(str(error)) from None
    saved, sentence = _saved(done.study, done.full_run, cost)
    more = {"log": done.logs[0], "logs": done.logs, "cost_unit": cost, "saved": saved}
    if baseline or markdown:
        found, changes = gate_answer({"": done.study}, markdown)
        more, sentence = more | found, f"{changes}\n{sentence}".lstrip()
    if done.error:
        note(f"error: the eval failed: {done.error}")
        more["error"] = done.error
    logs = "\n".join(f"Log: {log}" for log in done.logs)
    finish(
        done.study,
        report=page,
        as_json=as_json,
        code=Exit.ERROR if done.error else None,
        more=(more, f"{sentence}\n{logs}\nJournal: {done.study.journal}"),
        began=began,
    )


def with_shared_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of `measure`, which it takes as its further keywords."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = [p for p in inspect.signature(measure).parameters.values() if p.kind is p.KEYWORD_ONLY]
    command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    # As an option, -h would also be found inside one of the harness's, such as -Tdepth=3.
    settings = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
    command.context_settings = settings  # type: ignore[attr-defined]
    return command


def _listed(given: list[str] | None) -> list[str]:
    """The names in a flag that may be repeated, or hold several with commas between."""
    return list(filter(None, map(str.strip, ",".join(given or ()).split(","))))


def _weights(given: list[str]) -> dict[str, float]:
    found = {}
    for text in given:
        name, _, number = text.rpartition("=")
        with suppress(ValueError):
            found[name] = float(number)
        if not (name and 0 < found.get(name, 0) < math.inf):
            raise typer.BadParameter(f"--weight is a task's name, =, and a number above 0: {text}")
    return found


@contextmanager
def _quitting_on_signals() -> Iterator[None]:
    """Take SIGTERM and SIGHUP for Ctrl-C, at which a harness ends its log and its sandboxes."""
    received: list[int] = []

    def interrupt(number: int, frame: Any) -> None:
        received.append(number)
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    known = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
    numbers = [each for each in known if signal.getsignal(each) == signal.SIG_DFL]  # not nohup's
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            raise KeyboardInterrupt


def _saved(study: "Study", full_run: int, unit: str) -> tuple[dict[str, Any], str]:
    """What a full run would have added. Its cost is the kind's forecast, or else pro rata."""
    from adaptive.core.units import money
    from adaptive.pools.state import RETRY

    result = study.result()
    ran = min(sum(RETRY not in each.trial.private for each in study.records), full_run)
    left = full_run - ran
    cost = left * result.cost / ran if result.cost and ran else None
    basis = ", if the others cost as much as these"
    if cost and (forecast := getattr(result.summary, "full_cost", None)):
        cost, basis = max(forecast - result.cost, 0), ""
    saved = {"full_run": full_run, "samples": left, "share": left / full_run, "cost": cost}
    sentence = f"Ran {ran:,} of {full_run:,} samples, which saved {left / full_run:.0%} of them"
    if cost:
        sentence += f": about {money(unit)(cost, 2)}{basis}"
    return saved, f"{sentence}."
