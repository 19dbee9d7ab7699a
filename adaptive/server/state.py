"""What a study is doing, and how far it has come, in the words and shares that the pages show."""

import math
import time
from typing import Literal, NamedTuple

from adaptive.core.tagged import report_part
from adaptive.report.answer import ending, measured_axis
from adaptive.report.parts import check_title
from adaptive.report.trials import CELL, clipped
from adaptive.report.wording import count, number
from adaptive.server.watcher import Snapshot

Tone = Literal["live", "good", "warning", "bad", "quiet"]

_RECENT_SECONDS = 15.0  # a study with nothing in flight is running if it had an outcome since
_ERRORS_IN_A_ROW = 5  # that bring a warning; at an error rate of 10% this is rare


class State(NamedTuple):
    """A word for the state, and a sentence that says what it means or what to do."""

    name: str
    tone: Tone
    detail: str


class Meter(NamedTuple):
    """A figure with its limit or target, and the share of the way there, if that is known."""

    label: str
    value: str
    note: str
    share: float | None = None


def _own_state(now: Snapshot) -> State | None:
    """The state that the kind names, if it does."""
    own = report_part(now.result.summary, "state")
    if not (found := own and own(now.result)):
        return None
    name, ok, detail = found
    return State(name, "good" if ok else "bad", detail)


def decided(now: Snapshot) -> str | None:
    """The decision in a word, unless the kind's own state stands for it."""
    word = now.result.verdict or now.result.decision
    return word.capitalize() if word and not _own_state(now) else None


def state_of(now: Snapshot) -> State:
    study, result, leases = now.study, now.result, now.leases
    if study.paused:
        finishing = f" {count(len(leases), 'trial')} in flight will still count." if leases else ""
        return State("Paused", "warning", f"No trial is handed out until it is resumed.{finishing}")
    if own := _own_state(now):
        return own
    if result.stop_reason in ("precision", "decided"):
        tone: Tone = "bad" if result.decision == "below" else "good"
        return State("Done", tone, ending(result).removeprefix("Stopped: ").capitalize())
    if result.stop_reason == "errors":
        return State("Halted", "bad", ending(result))
    if result.stop_reason == "interrupted":
        return State("Interrupted", "warning", ending(result).removeprefix("Interrupted. "))
    if result.stop_reason:
        return State("Stopped", "warning", ending(result))
    if now.run_elsewhere:
        return State("Running", "live", "Another process runs it, and only that one can change it.")
    if any(lease.until is None for lease in leases):
        detail = "The process that ran it has gone. Run it again, and its trials are offered again."
        return State("Interrupted", "warning", detail)
    if live := [lease for lease in leases if (lease.until or 0) > time.time()]:
        workers = len({lease.worker for lease in live})
        named = f" with {count(workers, 'worker')}" if all(each.worker for each in live) else ""
        late = (
            f", and {len(leases) - len(live):,} past the lease" if len(live) < len(leases) else ""
        )
        return State("Running", "live", f"{count(len(live), 'trial')} in flight{named}{late}.")
    if study.finished and study.finished[-1].at > time.time() - _RECENT_SECONDS:
        return State("Running", "live", "Waiting for the next request.")
    if study.finished or result.pending:
        return State("Idle", "quiet", "No worker has a trial. Start one to go on.")
    return State("Not started", "quiet", "No trial has been asked for. Start a worker to begin.")


def warnings(now: Snapshot, refusal: str | None) -> list[tuple[str, str]]:
    """The title and the advice of all that needs attention. `refusal` is a fault of the spec."""
    found = [("No trial is handed out until the spec is mended", refusal)] if refusal else []
    latest = [record.outcome.error for record in now.study.finished[-_ERRORS_IN_A_ROW:]]
    if len(latest) == _ERRORS_IN_A_ROW and all(latest):
        advice = f"Mend the cause, since errors teach nothing: {clipped(latest[-1] or '', CELL)}"
        found.append((f"The last {len(latest)} trials all ended in an error", advice))
    return found + [(check_title(c.name), c.message) for c in now.result.health if not c.ok]


def _share(used: float, limit: float | None) -> float | None:
    return None if limit is None else round(min(1.0, used / limit) if limit else 1.0, 3)


def spend(now: Snapshot) -> Meter:
    result, budget = now.result, now.study.stop.max_cost
    note = "no budget" if budget is None else f"of {budget:,.10g}"
    if result.unconfirmed_cost:
        note += f", and up to {number(result.unconfirmed_cost)} without a bill"
    used = result.cost + result.unconfirmed_cost
    return Meter("Spend", number(result.cost), note, _share(used, budget))


def in_doublings(now: Snapshot) -> bool:
    """Whether widths are ratios, as they are on a log axis."""
    axis = measured_axis(now.study, now.result)
    return bool(axis and axis.scale == "log")


def meters(now: Snapshot) -> list[Meter]:
    """The width against its target, the spend and the trials against their limits, and the rest."""
    result, stop = now.result, now.study.stop
    unit = "doublings · " if in_doublings(now) else ""
    target = f"{unit}target {stop.width:,.10g}" if stop.width else f"{unit}no target"
    # A width falls with the root of the trials, so its square gives the share of the work.
    narrowed = stop.width and _share(min(1.0, stop.width / (result.width or stop.width)) ** 2, 1.0)
    if result.trials_to_go:
        narrowed = _share(result.trials, result.trials + result.trials_to_go)
    width = number(result.width) if math.isfinite(result.width) else "open"
    limit = "scored" if stop.max_trials is None else f"of at most {stop.max_trials:,}"
    errors = f" · {count(result.errors, 'error')}" if result.errors else ""
    trials = _share(result.trials, stop.max_trials)
    return [
        Meter("Interval width", width, target, narrowed),
        _remaining(now),
        spend(now),
        Meter("Trials", f"{result.trials:,}", limit + errors, trials),
    ]


def _remaining(now: Snapshot) -> Meter:
    result, stop = now.result, now.study.stop
    if result.stop_reason in ("precision", "decided"):
        why = "the target is met" if result.stop_reason == "precision" else "it is decided"
        return Meter("To go", "Nothing", why)
    if result.trials_to_go == 0:
        return Meter("To go", "Nearly there", "the trials in flight still count")
    if result.trials_to_go is None:
        return Meter("To go", "–", "too early to forecast" if stop.width else "no target width")
    note = f"costing about {number(result.cost_to_go, 2)}" if result.cost_to_go else "a forecast"
    if stop.max_cost is not None and result.cost + (result.cost_to_go or 0) > stop.max_cost:
        note += ", which is past the budget"
    elif stop.max_trials is not None and result.trials + result.trials_to_go > stop.max_trials:
        note += ", which is past the limit"
    return Meter("To go", f"≈ {count(result.trials_to_go, 'trial')}", note)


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
