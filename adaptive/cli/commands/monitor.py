import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive.cli.common import (
    AsJson,
    Exit,
    Force,
    Overrides,
    ReportPath,
    SubjectName,
    emit,
    note,
    page_output,
)
from adaptive.cli.findings import IgnoreErrors
from adaptive.cli.gating import Agent, BetterFlag
from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN, Reading

if TYPE_CHECKING:
    from adaptive.tracking.monitor.evidence import Monitoring

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def _seconds(text: str) -> float:
    found = re.fullmatch(r"\s*(\d{1,7}(?:\.\d+)?)\s*([smhd]?)\s*", text.lower())
    if not found or not float(found[1]):
        raise typer.BadParameter(f"write a time above 0 like 90s, 15m, 6h or 1d, not {text!r}")
    return float(found[1]) * _UNITS[found[2]]


def command(
    spec: Annotated[Path, typer.Argument(help="The spec of the deployed subject.")],
    baseline: Annotated[Path, typer.Option(help="A journal, logs or a table from before.")],
    agent: Agent = None,
    trials: Annotated[int, typer.Option(min=1, help="Probes in each call.")] = 20,
    max_cost: Annotated[
        float | None, typer.Option(min=0, help="The budget of each call, if not the spec's.")
    ] = None,
    logs: Annotated[
        Path | None, typer.Option(help="Read these scored production logs in place of probing.")
    ] = None,
    better: BetterFlag = None,
    false_alarm_every: Annotated[
        int, typer.Option(min=10, metavar="TRIALS", help="The least mean time to a false alarm.")
    ] = 20_000,
    every: Annotated[
        float | None,
        typer.Option(parser=_seconds, metavar="TIME", help="Repeat until an alarm: 15m, 6h, 1d."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Start the evidence again.")] = False,
    ignore_errors: IgnoreErrors = None,
    subject: SubjectName = None,
    journal: Annotated[Path | None, typer.Option(help="Keep the evidence in this journal.")] = None,
    overrides: Overrides = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Probe a deployed subject, or read its logs, and alarm if it has got worse than a baseline.

    The evidence is kept between calls. Exits with 0 for no alarm, 4 for an alarm, 3 if the
    subject's errors may hide one, and 1 on an error.
    """
    from adaptive.cli.monitoring import MonitorRunner
    from adaptive.cli.sources import pick_setup
    from adaptive.report.evidence import evidence_view
    from adaptive.report.page import write_page
    from adaptive.spec import load_spec
    from adaptive.tracking.monitor.evidence import SUFFIXES

    setup = pick_setup(load_spec(spec, overrides or ()), subject)
    journal = journal or setup.journal.with_suffix(SUFFIXES["logs" if logs else "probes"])
    if logs and logs.resolve() == baseline.resolve():
        raise InputError("--logs and --baseline are the same file: keep the earlier logs apart")
    page = page_output(report, [*setup.spec.inputs, baseline, logs, journal], force)
    watch = {"higher": "fall", "lower": "rise", None: None}[better or setup.spec.better]
    settings: dict[str, Any] = {"watch": watch, "false_alarm_every": false_alarm_every}
    watcher = MonitorRunner(
        setup, reading.of(baseline), agent, journal, settings, ignore_errors or ()
    )
    while True:
        began = time.monotonic()
        if logs:
            found, code = watcher.read(reading.of(logs), reset=reset, may_wait=bool(every))
        else:
            found, code = watcher.probe(trials, max_cost, reset=reset)
        if page and found:
            write_page(page, evidence_view(found, f"Monitor of {setup.name}"))
        if found and (every is None or code in (Exit.BELOW, Exit.SHORT)):
            emit(found, _text(found), as_json=as_json)
            raise typer.Exit(code)
        for text in [*found.notes[1:], found.answer] if found else [f"{logs} has no rows yet."]:
            note(text)
        reset = reset and not found
        time.sleep(max(0.0, (every or 0.0) - (time.monotonic() - began)))


def _text(found: "Monitoring") -> str:
    from adaptive.report.wording import moment

    warnings = [f"Warning: {check.message}" for check in found.checks[1:]]
    noun = "rows" if found.source == "logs" else "trials"
    if found.last_at and not found.new_trials:
        warnings.append(f"Nothing is new: the latest score is from {moment(found.last_at)}.")
    state = f"New {noun}: {found.new_trials:,}. Journal: {found.journal}"
    lasting = ["The alarm stands until --reset."] * found.alarm
    return "\n".join([*warnings, *found.notes, state, *lasting, found.answer])
