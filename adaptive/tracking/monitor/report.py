"""A monitor in a report: its sentence, its figure and its table."""

from adaptive.core.result import Result
from adaptive.report.evidence import evidence_blocks
from adaptive.report.page import Figure, Section, Table
from adaptive.report.plotting import BLUE, GREY, RED, legend, new_plot, percent
from adaptive.report.wording import moment
from adaptive.study.study import Study
from adaptive.tracking.monitor.evidence import Monitoring, monitoring

_LISTED = 6  # of the latest periods


def answer(study: Study, result: Result) -> str:
    return monitoring(study).answer


def state(result: Result) -> tuple[str, bool, str] | None:
    """A monitor has no end, so between calls it is neither done nor stopped."""
    if result.decision == "undecided":
        return "Undecided", False, "Whether the subject has changed rests on its errors."
    if result.decision:
        return "Alarm", False, "It stands until `adaptive monitor` is called with --reset."
    if result.stop_reason in (None, "max_trials", "budget") and not result.pending:
        return "No alarm", True, "Each call of `adaptive monitor` adds to the evidence."
    return None


def sections(study: Study, result: Result) -> list[Section]:
    return [Section("Monitoring", evidence_blocks(monitoring(study)))]


def tables(found: Monitoring) -> list[Table]:
    rows = [(moment(p.start), p.trials, p.score, p.expected) for p in found.periods[-_LISTED:]]
    return [Table(["From", "Trials", "Mean score", "Expected"], rows)] if rows else []


def figure(found: Monitoring) -> Figure | None:
    if not found.periods:
        return None
    plot, ax = new_plot(size=(8.0, 3.0))
    middles = [period.first_trial + period.trials / 2 for period in found.periods]
    ax.plot(middles, [p.expected for p in found.periods], "_--", color=GREY, label="expected")
    ax.plot(middles, [p.score for p in found.periods], "o-", color=BLUE, label="mean score")
    if found.since and found.since_trial is not None:
        ax.axvline(found.since_trial, color=RED, label=f"change, {moment(found.since)}")
    ax.set(xlabel="trial", ylim=(-0.03, 1.03))
    percent(ax.yaxis)
    legend(plot)
    return Figure(plot, alt="The monitored mean score, against what the baseline expects.")
