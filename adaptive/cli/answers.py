"""Prints the results of studies, writes their report and picks the exit code."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NoReturn

import typer

from adaptive.cli.common import Exit, emit, exit_code, note
from adaptive.core.errors import InputError
from adaptive.core.result import Result
from adaptive.report.answer import answer_tables, ending, spending, status_document
from adaptive.report.output import Output
from adaptive.report.text import table_text
from adaptive.report.wording import duration, moment
from adaptive.simulate.remains import remaining
from adaptive.simulate.views import to_go
from adaptive.study.study import Study

Studies = Study | Mapping[str, Study]

# Of several studies' codes, the first of these that occurs is the command's.
_GRAVEST = (Exit.ERROR, Exit.BELOW, Exit.SHORT, Exit.OK)
_LIMITS = ("budget", "max_trials", "max_seconds")
_SHORT = (None, "interrupted", *_LIMITS)
_QUICK_UP_TO = 2000  # trials


def _freshness(study: Study, began: float) -> tuple[dict[str, Any], str]:
    """How many trials ran since `began`, and a warning that the answer is old if none did."""
    times = [record.at for record in study.records]
    new = sum(at >= began for at in times)
    if not times:
        return {"new_trials": 0, "answered_at": None, "age_seconds": None}, ""
    last, age = datetime.fromtimestamp(max(times), UTC), time.time() - max(times)
    text = (
        f"Nothing was called: this answer is from {moment(last)}, {duration(age)} ago. "
        "To measure the subject as it is now, give a new --journal."
    )
    return {"new_trials": new, "answered_at": last, "age_seconds": age}, "" if new else text


def result_text(result: Result, sentence: str, *, journaled: bool, ahead: str = "") -> str:
    """The warnings, the spend, the state and the answer."""
    used = "; ".join(filter(None, [spending(result), ahead]))
    state = ending(result) if result.stop_reason or journaled else ""
    warnings = [
        f"Warning ({check.name}): {check.message}" for check in result.health if not check.ok
    ]
    return "\n".join([*warnings, f"{used}. {state}".strip(), sentence])


def describe(
    studies: Studies, began: float | None = None, *, forecast: bool = False
) -> tuple[dict[str, Any], str]:
    """The result as a JSON document and as text. Named studies are listed under "subjects".

    `began` is when a command that runs trials started. With `forecast`, a study that is short of
    its goal also says what remains.
    """
    if isinstance(studies, Study):
        result = studies.result()
        fields, warning = ({}, "") if began is None else _freshness(studies, began)
        document = status_document(studies, result) | fields
        found = remaining(studies) if forecast and result.stop_reason in _SHORT else None
        document |= {"remaining": found} if forecast else {}
        journaled, ahead = bool(studies.journal), to_go(found, result)
        text = result_text(result, document["answer"], journaled=journaled, ahead=ahead)
        tables = "".join(f"\n{table_text(table)}\n" for table in answer_tables(studies, result))
        return document, "\n".join(filter(None, [warning, text, tables]))
    return listed(
        {name: describe(study, began, forecast=forecast) for name, study in studies.items()}
    )


def listed(each: Mapping[str, tuple[dict[str, Any], str]]) -> tuple[dict[str, Any], str]:
    """Several studies' documents and texts, by name, as one of each."""
    return (
        {"subjects": [{"name": name, **document} for name, (document, _) in each.items()]},
        "\n\n".join(f"{name}\n  " + text.replace("\n", "\n  ") for name, (_, text) in each.items()),
    )


def verdict(studies: Studies) -> Exit:
    """The exit code that says whether the target was met."""
    each = [studies] if isinstance(studies, Study) else studies.values()
    return gravest({exit_code(study.result(), study.stop) for study in each})


def gravest(codes: set[Exit]) -> Exit:
    return next(code for code in _GRAVEST if code in codes)


def write_any_report(path: Output, studies: Studies, *, title: str | None = None) -> Path:
    """One study's report, or the joint report of several."""
    from adaptive.report.several import write_joint_report
    from adaptive.report.study import write_report

    if isinstance(studies, Study):
        return write_report(path, studies, title=title)
    return write_joint_report(path, studies, title=title)


def _worth_a_forecast(study: Study) -> bool:
    """Whether a study has stopped at a limit, and is short enough to be simulated in seconds."""
    return len(study.records) <= _QUICK_UP_TO and study.result().stop_reason in _LIMITS


def finish(
    studies: Studies,
    *,
    report: Output | None,
    as_json: bool,
    title: str | None = None,
    code: Exit | None = None,
    more: tuple[Mapping[str, Any], str] | None = None,
    began: float | None = None,
) -> NoReturn:
    """Write the report, print the answer, and exit with `code`, by default the verdict.

    `more` is what the command adds to the answer, as JSON and as text.
    """
    each = [studies] if isinstance(studies, Study) else studies.values()
    forecast = not as_json and all(map(_worth_a_forecast, each))
    document, text = describe(studies, began, forecast=forecast)
    if more:
        document, text = {**document, **more[0]}, f"{text}\n{more[1]}".rstrip()
    try:
        if report:
            write_any_report(report, studies, title=title)
            text += f"\nReport: {report}"
    except Exception as error:  # the answer was paid for, so it is printed all the same
        cause = str(error) if isinstance(error, InputError) else f"the report failed: {error!r}"
        note(f"error: {cause}")
        document["error"], report, code = cause, None, Exit.ERROR
    emit({**document, "report": report and report.path}, text, as_json=as_json)
    raise typer.Exit(verdict(studies) if code is None else code)
