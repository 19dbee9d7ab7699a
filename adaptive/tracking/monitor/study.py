"""Starts or resumes a monitor's journal."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

from scipy.special import logit

from adaptive.core.errors import InputError, JournalError
from adaptive.core.frozen import Value
from adaptive.core.identity import Identity
from adaptive.core.pool import Item, Pool
from adaptive.core.stop import Stop
from adaptive.core.trial import Record
from adaptive.kinds.design import Design
from adaptive.ledger.snapshot import Snapshot
from adaptive.stats.detector import expected_from
from adaptive.study.study import Study
from adaptive.tracking.monitor.measure import Monitor, Probe

# Added to the spec's seed, so that no probe has the seed, and so the fresh item, of a baseline's.
_SEED_OFFSET = 2**64
# A fall of 1 in log odds gives most evidence from log odds of two thirds. The probes lie within the
# reach of that, or are the nearer half of the trials. The reach was set on the benchmark of delays.
_BEST_ODDS, _REACH = 2 / 3, 1.25


class _Deployed(Study):
    """What is deployed may change between calls, and that is what a monitor looks for."""

    def identify(self, identity: Identity) -> None:
        if not self.records:
            super().identify(identity)


def usual_watch(design: Design) -> str:
    """A propensity, which is measured along an incentive, is worse when it rises."""
    return "rise" if any(axis.role == "incentive" for axis in design.axes) else "fall"


def digest(scores: Iterable[float | None]) -> str:
    """Tells one baseline from another of the same name."""
    return hashlib.sha256(repr(list(scores)).encode()).hexdigest()[:16]


def probes_of(baseline: Snapshot, design: Design, watch: str = "fall") -> dict[str, Any]:
    """The `probes` and `expected` of a monitor that repeats the baseline's trials."""
    items = {item.id for item in design.pool.items if not _retired(item)} if design.pool else None
    records = [
        record
        for record in baseline.records
        if record.outcome.score is not None
        and (items is None or (record.trial.item and record.trial.item.id in items))
    ]
    if not records:
        raise InputError("none of the baseline's items is in the spec's pool, and not retired")
    records = _informative(records, baseline, watch)
    counts = Counter(
        (
            trial.item.id if items and trial.item else None,
            tuple(design.checked(trial.context).items()),
        )
        for trial, _, _ in records
    )
    total = sum(record.outcome.score or 0.0 for record in records)
    return {
        "probes": [Probe(item=item, context=dict(at), count=n) for (item, at), n in counts.items()],
        "expected": tuple(expected_from(total, len(records))),
    }


def _retired(item: Item) -> bool:
    return item.retire_on is not None and item.retire_on <= date.today()


def _informative(records: list[Record], baseline: Snapshot, watch: str) -> list[Record]:
    """Without the trials that the baseline's curve takes for nearly sure, which show little."""
    design = baseline.design

    @cache
    def distance(*context: tuple[str, Value]) -> float:
        chance = (baseline.predict(dict(context)).p - design.guess) / (1 - design.guess)
        odds = float(logit(min(max(chance, 1e-6), 1 - 1e-6)))
        return abs((odds if watch == "fall" else -odds) - _BEST_ODDS)

    try:
        distances = [distance(*design.checked(record.trial.context).items()) for record in records]
    except InputError:  # this kind has no curve
        return records
    reach = max(_REACH, median(distances))
    return [record for record, own in zip(records, distances, strict=True) if own <= reach]


def open_monitor(
    journal: Path,
    design: Design,
    target: Monitor,
    *,
    trials: int = 0,
    max_cost: float | None = None,
    reset: bool = False,
    ignore_errors: Sequence[str] = (),
) -> Study:
    """The monitor's study, allowed `trials` more trials and `max_cost` more cost.

    With `reset`, the evidence starts again. The earlier trials stay in the journal.
    """
    scored, spent, start = 0, 0.0, 0
    if journal.exists():
        earlier = Study.open(journal)
        if not isinstance(before := earlier.design.aim, Monitor):
            raise JournalError(f"the journal {journal} holds a study, not a monitor: name another")
        if (before.baseline, before.digest) != (target.baseline, target.digest):
            raise JournalError(
                f"the journal {journal} holds evidence against another baseline, called "
                f"{before.baseline}. Give the new baseline a new --journal."
            )
        if before.source == target.source:  # a later release may read the baseline otherwise
            kept = {"probes": before.probes, "expected": before.expected}
            target = target.model_copy(update=kept)
        so_far = earlier.result()
        scored, spent = so_far.trials, so_far.cost + so_far.unconfirmed_cost
        start = len(earlier.records) + so_far.pending if reset else before.start
    stop = Stop(
        max_trials=scored + trials,
        max_cost=None if max_cost is None else spent + max_cost,
        ignore_errors=tuple(ignore_errors),
    )
    probed = {probe.item for probe in target.probes}
    # A limit on uses counts the runs of one measurement, and a monitor has no end.
    items = (
        [replace(i, max_uses=None) for i in design.pool.items if i.id in probed]
        if design.pool
        else []
    )
    if gone := next(filter(_retired, items), None):
        raise InputError(f"the probe {gone.id!r} has retired: go on in a new --journal")
    return _Deployed(
        design.axes if target.probes else (),
        stop,
        seed=design.seed + _SEED_OFFSET,
        journal=journal,
        pool=Pool(items=items) if items else None,
        target=target.model_copy(update={"start": start}),
        cost=design.cost if target.probes else None,
    )
