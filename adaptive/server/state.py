"""What a study is doing, and how far it has come, in the words and shares that the pages show."""

import math
import time
from datetime import UTC, datetime
from typing import NamedTuple

from adaptive.core.units import PLAIN
from adaptive.report.answer import cost_unit, ending, measured_axis
from adaptive.report.trials import CELL, clipped
from adaptive.report.view import Status
from adaptive.report.wording import count, duration, heading
from adaptive.server.watcher import Snapshot
from adaptive.simulate.views import likely

_RECENT_SECONDS = 15.0  # a study with nothing in flight is running if it had an outcome since
_ERRORS_IN_A_ROW = 5  # that bring a warning; at an error rate of 10% this is rare


class Meter(NamedTuple):
    """A figure with its limit or target, and the share of the way there, if that is known."""

    label: str
    value: str
    note: str
    share: float | None = None


def decided(now: Snapshot) -> str | None:
    """A gate's verdict, or the side of the bar, unless the view's own status stands for it."""
    result, bar, found = now.result, now.study.stop.above, now.view.headline
    if now.view.status or not (word := result.verdict or result.decision):
        return None
    if word in ("above", "below") and found and bar is not None:
        return f"{word.capitalize()} {found.unit.figure(bar, 6)}"
    return word.capitalize()


def state_of(now: Snapshot) -> Status:
    study, result, leases = now.study, now.result, now.leases
    if now.fault:
        return now.fault
    if study.paused:
        finishing = f" {count(len(leases), 'trial')} in flight will still count." if leases else ""
        return Status(
            "Paused", "warning", f"No trial is handed out until it is resumed.{finishing}"
        )
    if own := now.view.status:
        return own
    if result.stop_reason in ("precision", "decided"):
        failed = result.verdict == "regression" if result.verdict else result.decision == "below"
        why = ending(result).removeprefix("Stopped: ").capitalize()
        return Status("Done", "bad" if failed else "good", why)
    if result.stop_reason == "errors":
        return Status("Halted", "bad", ending(result))
    if result.stop_reason == "interrupted":
        return Status("Interrupted", "warning", ending(result).removeprefix("Interrupted. "))
    if result.stop_reason:
        return Status("Stopped", "warning", ending(result))
    if now.run_elsewhere:
        return Status(
            "Running", "live", "Another process runs it, and only that one can change it."
        )
    if any(lease.until is None for lease in leases):
        detail = "The process that ran it has gone. Run it again, and its trials are offered again."
        return Status("Interrupted", "warning", detail)
    if live := [lease for lease in leases if (lease.until or 0) > time.time()]:
        workers = len({lease.worker for lease in live})
        named = f" with {count(workers, 'worker')}" if all(each.worker for each in live) else ""
        late = (
            f", and {len(leases) - len(live):,} past the lease" if len(live) < len(leases) else ""
        )
        return Status("Running", "live", f"{count(len(live), 'trial')} in flight{named}{late}.")
    if study.finished and study.finished[-1].at > time.time() - _RECENT_SECONDS:
        return Status("Running", "live", "Waiting for the next request.")
    if study.finished or result.pending:
        return Status("Idle", "quiet", "No worker has a trial. Start one to go on.")
    return Status("Not started", "quiet", "No trial has been asked for. Start a worker to begin.")


def reason(now: Snapshot) -> str:
    """Why the study does not go on, in one sentence for a list. Empty if it does."""
    if now.fault:
        return now.fault.detail
    if not now.result.stop_reason or now.study.paused or now.view.status:
        return ""
    first = ending(now.result).removeprefix("Stopped. ").removeprefix("Stopped: ").split(". ")[0]
    return first[0].upper() + first[1:].rstrip(".")


def stop_origin(now: Snapshot) -> str:
    """Where the stop in force came from, with the limit that has no meter."""
    study, setup = now.study, now.source.setup
    if setup and now.spec_stop == study.stop:
        text = f"The target and the limits come from {setup.spec.path.name}."
    elif now.run_elsewhere:
        text = "The target and the limits are those of the process that runs the study."
    elif setup and now.spec_stop:
        text = (
            f"The target and the limits were set at {moment(study.limited_at)} by a page, a "
            f"request or a command. They replace those of {setup.spec.path.name} until it is saved."
        )
    else:
        text = "The target and the limits come from the journal."
    seconds = study.stop.max_seconds
    return f"{text} The time limit is {duration(seconds)}, less pauses." if seconds else text


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"


def warnings(now: Snapshot) -> list[tuple[str, str]]:
    """The title and the advice of all that needs attention."""
    found = []
    if now.fault:
        found.append(("No trial is handed out until the spec is mended", "Outcomes still count."))
    latest = [record.outcome.error for record in now.study.finished[-_ERRORS_IN_A_ROW:]]
    if len(latest) == _ERRORS_IN_A_ROW and all(latest):
        advice = f"Mend the cause, since errors teach nothing: {clipped(latest[-1] or '', CELL)}"
        found.append((f"The last {len(latest)} trials all ended in an error", advice))
    return found + [(heading(note.title), note.text) for note in now.view.warnings]


def _share(used: float, limit: float | None) -> float | None:
    return None if limit is None else round(min(1.0, used / limit) if limit else 1.0, 3)


def spend(now: Snapshot) -> Meter:
    result, budget, cost = now.result, now.study.stop.max_cost, cost_unit(now.result)
    note = "no budget" if budget is None else f"of {cost.asked(budget)}"
    if result.unconfirmed_cost:
        note += f", and up to {cost(result.unconfirmed_cost)} without a bill"
    used = result.cost + result.unconfirmed_cost
    return Meter("Spend", cost(result.cost), note, _share(used, budget))


def meters(now: Snapshot) -> list[Meter]:
    """The width against its target, the spend and the trials against their limits, and the rest."""
    result, stop, unit = now.result, now.study.stop, now.view.width_unit or PLAIN
    target = f"target {unit.asked(stop.width)}" if stop.width else "no target"
    # A width falls with the root of the trials, so its square gives the share of the work.
    narrowed = stop.width and _share(min(1.0, stop.width / (result.width or stop.width)) ** 2, 1.0)
    width = unit(result.width) if math.isfinite(result.width) else "open"
    limit = "scored" if stop.max_trials is None else f"of at most {stop.max_trials:,}"
    errors = f" · {count(result.errors, 'error')}" if result.errors else ""
    trials = _share(result.trials, stop.max_trials)
    return [
        Meter(now.view.width_name, width, target, narrowed),
        _remaining(now),
        spend(now),
        Meter("Trials", f"{result.trials:,}", limit + errors, trials),
    ]


def _remaining(now: Snapshot) -> Meter:
    result, stop = now.result, now.study.stop
    if result.stop_reason in ("precision", "decided"):
        why = "the target is met" if result.stop_reason == "precision" else "it is decided"
        return Meter("To go", "Nothing", why)
    if not (found := now.forecaster.latest(now.study, result)):
        has_goal = now.study.measure.has_goal(stop)
        return Meter("To go", "–", "no forecast yet" if has_goal else "no target width")
    if not found.trials.high:
        return Meter("To go", "Nearly there", "the trials in flight still count")
    note = f"trials, costing {likely(found.cost, 2, cost_unit(result))}" if found.cost else "trials"
    if found.cost and stop.max_cost is not None and result.cost + found.cost.median > stop.max_cost:
        note += ", which is past the budget"
    elif stop.max_trials is not None and result.trials + found.trials.median > stop.max_trials:
        note += ", which is past the limit"
    return Meter("To go", likely(found.trials, 2), note)


def placed(now: Snapshot) -> tuple[float, float, float] | None:
    """The interval's ends and the estimate, as percentages of the axis, or else of 0 to 1."""
    result, axis = now.result, measured_axis(now.study, now.result)
    if result.value is None:
        return None
    values = result.low, result.value, result.high
    if axis and axis.numeric:
        start, end = map(axis.position, axis.bounds)
        shares = [
            (axis.position(max(v, axis.bounds[0])) - start) / (end - start or 1) for v in values
        ]
    elif result.low >= 0 and result.high <= 1:
        shares = list(values)
    else:
        return None
    low, middle, high = (round(100 * min(1.0, share), 1) for share in shares)
    return low, middle, high
