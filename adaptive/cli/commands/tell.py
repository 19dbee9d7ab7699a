import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adaptive.cli.common import AsJson, SourceOrUrl, SubjectName, Wait, emit, note
from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN, Reading

if TYPE_CHECKING:
    from adaptive.core.trial import Outcome
    from adaptive.server.client import RemoteStudy
    from adaptive.study.study import Study


def command(
    source: SourceOrUrl,
    trial: Annotated[int | None, typer.Argument(help="The id that `ask` gave.")] = None,
    score: Annotated[
        str | None, typer.Argument(help="A number from 0 to 1, pass or fail, true or false.")
    ] = None,
    cost: Annotated[float | None, typer.Option(help="What the trial cost.")] = None,
    error: Annotated[
        str | None, typer.Option(help="The trial gave no score, for this cause.")
    ] = None,
    ignorable: Annotated[
        bool, typer.Option("--ignorable", help="The --error cannot depend on the outcome.")
    ] = False,
    outcome: Annotated[
        Path | None,
        typer.Option(help="A file with the whole outcome as JSON; - is standard input."),
    ] = None,
    release: Annotated[
        bool, typer.Option("--release", help="The trial did not run: offer it again.")
    ] = False,
    log: Annotated[
        Path | None, typer.Option(help="Tell every pending trial from this log, folder or table.")
    ] = None,
    sheet: Annotated[
        Path | None, typer.Option(help="Tell the labels on this sheet. --cost is that of each.")
    ] = None,
    relabel: Annotated[
        bool, typer.Option("--relabel", help="With --sheet, replace labels that were told before.")
    ] = False,
    column: Annotated[
        str | None, typer.Option("--score", help="With --log, the score that counts.")
    ] = None,
    earlier: Annotated[
        bool, typer.Option("--earlier-rows", help="With --log, take rows from before the ask too.")
    ] = False,
    transcript: Annotated[
        str | None, typer.Option(help="The web address of the trial's transcript.")
    ] = None,
    subject: SubjectName = None,
    wait: Wait = 600.0,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Record the outcome of a trial from `ask`. A trial told twice counts once."""
    from adaptive.cli.remote import checked_link, remote_study
    from adaptive.cli.sources import one_setup, open_to_write
    from adaptive.core.trial import as_outcome
    from adaptive.report.trials import with_transcript
    from adaptive.server.messages import Release

    if ignorable and error is None:
        raise InputError("--ignorable describes an error: give --error with it")
    if column is not None and log is None:
        raise InputError("--score picks a score of a --log. For one trial, write TRIAL SCORE")
    served = remote_study(source, wait, subject)
    if sheet is not None:
        from adaptive.cli.sheets import needs_journal, tell_sheet

        needs_journal(served)
        if release or any(given is not None for given in (trial, log, error, outcome, transcript)):
            raise InputError("--sheet tells all of its labels: give no trial or outcome with it")
        setup = one_setup(source, subject)
        with open_to_write(setup.journal if setup else source, wait) as study:
            emit(*tell_sheet(study, sheet, reading, cost, relabel=relabel), as_json=as_json)
        return
    if log is not None:
        if release or any(given is not None for given in (trial, cost, error, outcome, transcript)):
            raise InputError("--log tells all pending trials: give no trial or outcome with it")
        setup = None if served else one_setup(source, subject)
        with served or open_to_write(setup.journal if setup else source, wait) as either:
            emit(*_from_log(either, log, column, reading, earlier), as_json=as_json)
        return
    if trial is None:
        raise typer.BadParameter("give the id of a trial, --log or --sheet")
    if sum([score is not None, error is not None, outcome is not None, release]) != 1:
        raise InputError("give exactly one of a score, --error, --outcome and --release")
    if release and cost is not None:
        raise InputError("a trial that cost something ran: tell it with --error, not --release")
    told = None if release else as_outcome(_read(score, error, outcome, reading), cost)
    told = told.model_copy(update={"ignorable": True}) if told and ignorable else told
    told = told and with_transcript(told, checked_link(transcript))
    if served:
        with served:
            counted = told is not None and served.tell(trial, told)
            out = told is not None or served.release(Release(trial=trial))
    else:
        setup = one_setup(source, subject)
        # The journal's own settings are used, so that an edit of the spec never loses an outcome.
        with open_to_write(setup.journal if setup else source, wait) as study:
            out = told is not None or trial in [pending.id for pending in study.pending]
            if out and told is None:
                study.release(trial)
            counted = told is not None and study.tell(trial, told)
    if not out:
        raise InputError(
            f"trial {trial} is not out, so it cannot be given back. "
            "Give the id of a trial from `adaptive ask` that has not been told"
        )
    state = "is recorded" if counted else "is given back" if release else "was told before"
    emit({"trial": trial, "counted": counted}, f"Trial {trial} {state}.", as_json=as_json)


def _from_log(
    study: "Study | RemoteStudy", log: Path, column: str | None, reading: Reading, earlier: bool
) -> tuple[dict[str, int], str]:
    from adaptive.cli.batches import tell_log
    from adaptive.report.wording import count

    told, notes = tell_log(study, log, column, reading, earlier=earlier)
    for text in notes:
        note(f"note: {text}")
    pending = study.pending
    text = f"Recorded {count(told, 'trial')}; {len(pending):,} still pending."
    return {"told": told, "pending": len(pending)}, text


def _read(
    score: str | None, error: str | None, outcome: Path | None, reading: Reading
) -> "Outcome":
    from adaptive.core.limits import MAX_REPLY_BYTES
    from adaptive.core.trial import Outcome
    from adaptive.readers.files import read_text

    if outcome is None:
        return Outcome(error=error) if score is None else Outcome(score=_score(score, reading))
    if reading.graded:
        raise InputError("the score of an --outcome is from 0 to 1: give a grade as the argument")
    if outcome != Path("-"):
        return Outcome.model_validate_json(read_text(outcome, limit=MAX_REPLY_BYTES))
    if len(sent := sys.stdin.buffer.read(MAX_REPLY_BYTES + 1)) > MAX_REPLY_BYTES:
        raise InputError(
            f"the outcome is over the limit of {MAX_REPLY_BYTES:,} bytes. "
            "Keep the transcript elsewhere, and link to it with --transcript"
        )
    return Outcome.model_validate_json(sent)


def _score(text: str, reading: Reading) -> float:
    from adaptive.readers import cells

    try:
        (score,) = cells.grades([text], reading) if reading.graded else cells.scores([text])
    except cells.CellError:
        score = math.nan
    if math.isnan(score):
        low, high = reading.scale or (0, 1)
        other = "" if reading.graded else ", pass or fail, true or false"
        advice = "" if reading.graded else ". For a grade, give --score-range LOW:HIGH"
        raise InputError(
            f"the score {text!r:.80} is not a number from {low:g} to {high:g}{other}{advice}"
        )
    return score
