"""What a monitor has seen, as its command prints it and as a validity report cites it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Any, Literal

import numpy as np

from adaptive.core.frozen import Frozen
from adaptive.core.identity import Identity
from adaptive.core.result import Check
from adaptive.core.trial import Record
from adaptive.core.units import PERCENT
from adaptive.evidence.base import Evidence
from adaptive.ledger.sensitivity import how_many
from adaptive.report.wording import count, moment
from adaptive.study.study import Study
from adaptive.tracking.monitor.measure import Monitor, MonitorSummary, expectation

SUFFIXES = {"probes": ".monitor.db", "logs": ".monitor-logs.db"}  # of a monitor's journal
# The history is shown in so many parts, of at least so many trials.
_PERIODS, _LEAST_PERIOD = 30, 20
# Errors of the first share of the latest trials get a warning. At the second, so much of the
# subject goes unseen that "no alarm" is not said, however little evidence there is yet.
_MANY_ERRORS, _BLINDING_ERRORS, _LATEST = 0.1, 1 / 3, 100


class Period(Frozen):
    """The mean score of consecutive trials, and what the baseline leads one to expect of them."""

    start: datetime
    first_trial: int
    trials: int
    score: float
    expected: float


class Monitoring(Evidence):
    """After an `alarm`, the change most likely began at `since`, and hardly before `earliest`.

    `score` and `expected` are means over the trials since then, or else over all of them. With no
    change, the chance of an alarm within n trials is at most n / `false_alarm_every`. `evidence`
    is 1 at an alarm. `new_trials` came with this call. It is `undecided` if that rests on errors.
    """

    kind: Literal["monitoring"] = "monitoring"
    answer: str
    baseline: str
    source: Literal["probes", "logs"]
    watch: Literal["fall", "rise"]
    alarm: bool
    undecided: bool = False
    alarm_at: datetime | None = None
    since: datetime | None = None
    since_trial: int | None = None
    earliest: datetime | None = None
    score: float | None = None
    expected: float | None = None
    evidence: float
    false_alarm_every: int
    trials: int
    new_trials: int
    errors: int
    cost: float
    last_at: datetime | None = None
    periods: tuple[Period, ...] = ()
    journal: str | None = None


def _when(record: Record, target: Monitor) -> datetime:
    data = record.outcome.data if target.source == "logs" else None
    own: Any = data.get("at") if isinstance(data, dict) else None
    return datetime.fromtimestamp(own or record.at, UTC)


def _period(records: Sequence[Record], target: Monitor) -> Period:
    return Period(
        start=_when(records[0], target),
        first_trial=records[0].trial.id,
        trials=len(records),
        score=fmean(record.outcome.score or 0.0 for record in records),
        expected=fmean(expectation(target, record.outcome).value for record in records),
    )


def monitoring(
    study: Study, *, baseline: Identity | None = None, new: int = 0, notes: Sequence[str] = ()
) -> Monitoring:
    """The state of a monitor's study. `baseline` is the identity of the study that it is about."""
    target, result = study.design.aim, study.result()
    summary = result.summary
    assert isinstance(target, Monitor) and isinstance(summary, MonitorSummary)
    records = {r.trial.id: r for r in sorted(study.records, key=lambda r: r.trial.id)}
    counted = [r for number, r in records.items() if number >= target.start]
    scored = [record for record in counted if record.outcome.score is not None]
    fields: dict[str, Any] = {}
    alarm, latest = result.decision == "below", counted[-_LATEST:]
    errors = sum(study.stop.counts_both_ways(record.outcome) for record in latest)
    undecided = not alarm and (bool(result.decision) or errors > _BLINDING_ERRORS * len(latest))
    answer = "No alarm: no trial has been scored yet."
    if scored:
        whole = _period([r for r in scored if r.trial.id >= (summary.since_trial or 0)], target)
        parts = np.array_split(
            range(len(scored)), np.clip(len(scored) // _LEAST_PERIOD, 1, _PERIODS)
        )
        fields = {
            "score": whole.score,
            "expected": whole.expected,
            "last_at": _when(scored[-1], target),
            "periods": [_period(scored[part[0] : part[-1] + 1], target) for part in parts],
        }
        means = (
            f"a mean score of {PERCENT(whole.score)} in {count(whole.trials, 'trial')}, where "
            f"{target.baseline} leads one to expect {PERCENT(whole.expected)}"
        )
        answer = f"No alarm since {moment(whole.start)}: {means}."
        if alarm and summary.alarm_trial is not None:
            earliest = _when(records[summary.earliest_trial or 0], target)
            fields |= {
                "alarm_at": _when(records[summary.alarm_trial], target),
                "since": whole.start,
                "earliest": earliest,
            }
            moved = "risen" if target.watch == "rise" else "fallen"
            answer = (
                f"ALARM: the score has {moved} since {moment(whole.start)} (trial "
                f"{summary.since_trial}; hardly before {moment(earliest)}, trial "
                f"{summary.earliest_trial}). Since then it has had {means}."
            )
    if undecided:
        hidden = sum(study.stop.counts_both_ways(record.outcome) for record in counted)
        answer = (
            f"UNDECIDED: {how_many(hidden, len(counted))}, so a change cannot be ruled out. Mend "
            "their cause and --reset. If they cannot depend on the outcome, give --ignore-errors "
            "TEXT."
        )
    checks = [
        Check(name="monitoring", ok=bool(scored) and not (alarm or undecided), message=answer)
    ]
    if not undecided and errors > _MANY_ERRORS * len(latest):
        message = (
            f"{errors} of the latest {len(latest)} trials were errors, which can hide a change."
        )
        checks.append(Check(name="errors", ok=False, message=message))
    rate = f"False alarms: at most one in {target.false_alarm_every:,} trials on average."
    return Monitoring(
        identities=[baseline] if baseline else [],
        checks=checks,
        notes=[rate, *notes],
        answer=answer,
        **target.model_dump(include={"baseline", "source", "watch", "false_alarm_every"}),
        alarm=alarm,
        undecided=undecided,
        since_trial=summary.since_trial if alarm else None,
        evidence=min(summary.evidence, 1.0),
        trials=len(scored),
        new_trials=new,
        errors=len(counted) - len(scored),
        cost=result.cost,
        journal=study.journal and str(study.journal),
        **fields,
    )


def monitors_of(study: Study) -> list[Monitoring]:
    """The monitors that lie beside a study's journal under their usual names, and watch it."""
    if not (journal := study.journal):
        return []
    paths = (journal.with_suffix(suffix) for suffix in SUFFIXES.values())
    return [
        monitoring(own, baseline=study.identity)
        for own in (Study.open(path) for path in paths if path.is_file())
        if isinstance(own.design.aim, Monitor) and own.design.aim.baseline == journal.name
    ]
