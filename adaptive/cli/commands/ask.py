import json
import time
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adaptive.cli.common import AsJson, Exit, SourceOrUrl, SubjectName, Wait, emit, note
from adaptive.core.errors import InputError

if TYPE_CHECKING:
    from adaptive.core.trial import Trial
    from adaptive.server.client import RemoteStudy
    from adaptive.server.messages import Ask, AskResponse

_DAY = 86_400.0
_SHEET_ROWS = 50
_SERVER_SECONDS = 20.0  # enough for a restart; unlike `tell`, an ask has nothing paid at stake


class TrialFormat(StrEnum):
    trials = "trials"
    ids = "ids"
    lm_eval = "lm-eval"


def command(
    source: SourceOrUrl,
    count: Annotated[
        int | None, typer.Option(min=1, help="Ask for up to this many trials: 1, or 50 on a sheet.")
    ] = None,
    sheet: Annotated[
        Path | None, typer.Option(help="Write the replies to label to this .csv or .xlsx file.")
    ] = None,
    lease: Annotated[
        float, typer.Option(help="Seconds until a trial that was not told is offered again.")
    ] = _DAY,
    ceiling: Annotated[
        float | None, typer.Option(min=0, help="The most a trial can cost: makes the budget hard.")
    ] = None,
    form: Annotated[
        TrialFormat,
        typer.Option("--format", help="Print trials, item ids, or lm-eval's --samples."),
    ] = TrialFormat.trials,
    subject: SubjectName = None,
    wait: Wait = 600.0,
    as_json: AsJson = False,
) -> None:
    """Hand out the next trial, for a job that you run yourself.

    Each trial is a line of JSON. A spec's journal is made on first use. With no trial to give,
    it exits with 5 if a pending trial must be told first, and with 6 if the study is done.
    """
    import math

    from adaptive.cli.batches import as_ids, check_items, repeated
    from adaptive.cli.remote import remote_study
    from adaptive.cli.sources import one_setup, open_to_write
    from adaptive.integrations.batches import snapshot
    from adaptive.report.answer import ending
    from adaptive.server.messages import Ask, AskResponse

    if ceiling is not None and not math.isfinite(ceiling):
        raise InputError(f"--ceiling must be a finite number, not {ceiling}")
    served = remote_study(source, min(wait, _SERVER_SECONDS), subject)
    if sheet is not None:
        from adaptive.cli.sheets import ask_sheet, needs_journal

        needs_journal(served)
        if form != TrialFormat.trials:
            raise InputError("--sheet and --format both say how to hand trials out: keep one")
        with open_to_write(one_setup(source, subject) or source, wait) as study:
            emit(*ask_sheet(study, sheet, count or _SHEET_ROWS, lease, ceiling), as_json=as_json)
            raise typer.Exit(Exit.OK if study.unfinished else Exit.DONE)
    count = count or 1
    if served:
        asked = _served(served, Ask(count=count, lease=lease, ceiling=ceiling), form)
        reason = "The study is paused." if asked.stop_reason else None
        reason = f"The study is done ({asked.stop_reason})." if asked.done else reason
    else:
        trials: list[Trial] = []
        with open_to_write(one_setup(source, subject) or source, wait) as study:
            if form != TrialFormat.trials:
                pool = study.design.pool
                check_items(pool.items if pool else None, form == TrialFormat.lm_eval)
            began = time.time()
            while len(trials) < count and (
                trial := study.ask(lease=lease, ceiling=lambda _: ceiling)
            ):
                trials.append(trial)
            for again in repeated(trials) if form == TrialFormat.lm_eval else ():
                study.release(again)
                trials.remove(again)
            if trials and trials[0].item and (count > 1 or form != TrialFormat.trials):
                study.note({"at": began, "tables": snapshot.take(Path())})
            result = study.result() if not trials and study.done else None
        asked = AskResponse(
            trials=trials, done=bool(result), stop_reason=result and result.stop_reason
        )
        reason = ending(result) if result else None
    if asked.trials or as_json:
        document = asked.model_dump(mode="json")
        text = "\n".join(map(json.dumps, document["trials"]))
        if form != TrialFormat.trials:
            text = as_ids(asked.trials, form == TrialFormat.lm_eval)
        emit(document, text, as_json=as_json)
    if not asked.trials:
        note(reason or "No trial can start until a pending one is told.")
        raise typer.Exit(Exit.DONE if asked.done else Exit.WAIT)


def _served(study: "RemoteStudy", request: "Ask", form: TrialFormat) -> "AskResponse":
    """A served study's trials. They are given back if they cannot be printed in this format."""
    from adaptive.cli.batches import check_items, repeated
    from adaptive.server.messages import Release

    with study:
        asked = study.ask(request)
        try:
            if asked.trials and form != TrialFormat.trials:
                check_items([t.item for t in asked.trials if t.item], form == TrialFormat.lm_eval)
        except InputError:
            for trial in asked.trials:
                study.release(Release(trial=trial.id))
            raise
        for again in repeated(asked.trials) if form == TrialFormat.lm_eval else ():
            study.release(Release(trial=again.id))
            asked.trials.remove(again)
    return asked
