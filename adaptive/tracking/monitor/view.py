"""A monitor's sentence, its state, and its scores against the baseline's."""

from dataclasses import replace

from adaptive.core.result import Result
from adaptive.core.units import PERCENT
from adaptive.report.answer import headline_of
from adaptive.report.charts import CHANCE, GREY, RED, Chart, Guide, Line, Mark, Panel, Scale
from adaptive.report.view import Figure, Status, Table, View
from adaptive.report.wording import moment
from adaptive.study.study import Study
from adaptive.tracking.monitor.evidence import Monitoring, monitoring

_LISTED = 6  # of the latest periods


def study_view(study: Study, result: Result) -> View:
    found = monitoring(study)
    return replace(
        view(found),
        sentence=found.answer,
        notes=found.notes,
        headline=headline_of(result, PERCENT, "Mean score"),
        status=_status(result),
    )


def view(found: Monitoring) -> View:
    rows = [
        (moment(period.start), period.trials, PERCENT(period.score), PERCENT(period.expected))
        for period in found.periods[-_LISTED:]
    ]
    alt = "The monitored mean score, against what the baseline expects."
    return View(
        figure=Figure(lambda: _chart(found), alt) if found.periods else None,
        tables=[Table(["From", "Trials", "Mean score", "Expected"], rows)],
    )


def _status(result: Result) -> Status | None:
    """A monitor has no end, so between calls it is neither done nor stopped."""
    if result.decision == "undecided":
        return Status("Undecided", "bad", "Whether the subject has changed rests on its errors.")
    if result.decision:
        return Status("Alarm", "bad", "It stands until `adaptive monitor` is called with --reset.")
    if result.stop_reason in (None, "max_trials", "budget") and not result.pending:
        return Status("No alarm", "good", "Each call of `adaptive monitor` adds to the evidence.")
    return None


def _chart(found: Monitoring) -> Chart:
    periods = found.periods
    middles = [period.first_trial + period.trials / 2 for period in periods]
    marks: list[Mark] = [
        Line(middles, [p.expected for p in periods], marker="_", colour=GREY, label="expected"),
        Line(middles, [p.score for p in periods], marker="o", label="mean score"),
    ]
    if found.since and found.since_trial is not None:
        marks.append(Guide(x=found.since_trial, colour=RED, label=f"change, {moment(found.since)}"))
    score = replace(CHANCE, label="score")
    return Chart([Panel(Scale("trial", integer=True), score, marks, height=2.4)])
