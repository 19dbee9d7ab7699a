"""The two ways to a study's state: from a design, which a journal must match, or from a journal."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from adaptive.core.errors import JournalError
from adaptive.core.frozen import as_stored
from adaptive.core.identity import Identity, differences, measured, separated
from adaptive.core.stop import Stop
from adaptive.journal import events as ev
from adaptive.journal.store import Journal
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Measure
from adaptive.ledger.ledger import Ledger
from adaptive.ledger.recorder import Recorder, check_stop, last_designed
from adaptive.ledger.repool import Moved, follow, reconcile

_ABOUT_THE_LEVEL = ("precision", "decided", "out_of_range", "exhausted")


@contextmanager
def closed_on_error(holder: Journal | Recorder) -> Iterator[None]:
    try:
        yield
    except BaseException:
        holder.close()
        raise


def from_design(
    design: Design,
    measure: Measure,
    stop: Stop,
    journal: str | os.PathLike[str] | None,
    identity: Identity | None,
) -> Recorder:
    """Start a journal, or resume one. `measure` has seen no trial, and `stop` is only checked."""
    store = None if journal is None else Journal(journal)
    recorder = Recorder(Ledger(design, measure), store)
    check_stop(recorder.ledger, stop)
    with closed_on_error(recorder):
        if store:
            store.lock()
        past, old, moved = store.read() if store else [], None, Moved()
        if designed := last_designed(past):
            design, moved, changes = reconcile(old := designed.design, design)
            _refuse(recorder, changes)
            recorder.ledger = Ledger(design, measure)
        for event in follow(past, design, moved):
            recorder.ledger.apply(event)
        if identity:
            merged_identity(recorder, identity)
        if not old or designed not in past or as_stored(old) != as_stored(design):
            recorder.record_design(old, moved)
        if identity:
            identify(recorder, identity)
    return recorder


def from_journal(store: Journal, *, write: bool, level: float | None) -> Recorder:
    """The study that a journal holds, at its own level or another."""
    if not store.path.exists():
        raise JournalError(f"there is no journal at {store.path}")
    with closed_on_error(store):
        if write:
            store.lock()
        if (designed := last_designed(past := store.read())) is None:
            raise JournalError(f"the journal {store.path} holds no study yet")
        design = designed.design if level is None else designed.design.at_level(level)
        recorder = Recorder(Ledger(design), store, writable=write)
        recorder.redacted = frozenset(designed.redacted or ())
        moved = design.level != designed.design.level
        for event in follow(past, design):
            if not (moved and isinstance(event, ev.Stopped) and event.reason in _ABOUT_THE_LEVEL):
                recorder.ledger.apply(event)
        if write and (moved or designed not in past):
            recorder.record_design()
    return recorder


def check_same(recorder: Recorder, design: Design, identity: Identity) -> None:
    """Refuse what a resume would refuse, and write nothing."""
    _refuse(recorder, reconcile(recorder.ledger.design, design)[2])
    merged_identity(recorder, identity)


def identify(recorder: Recorder, identity: Identity) -> None:
    if (merged := merged_identity(recorder, identity)) != recorder.ledger.identity:
        recorder.write(ev.Identified, identity=merged)


def merged_identity(recorder: Recorder, identity: Identity) -> Identity:
    """Both identities in one. A part that is blank in either is taken from the other."""
    old, new = as_stored(recorder.ledger.identity), as_stored(identity)
    merged = {part: new[part] or old[part] for part in old}
    if recorder.ledger.scored:
        kept = {part: old[part] for part in measured(identity) if old[part]}
        before, after = merged | kept, merged
        if axis := recorder.ledger.design.aim.subject_axis:  # one with no score yet may change
            scored = (r.trial for r in recorder.ledger.records if r.outcome.score is not None)
            names = sorted({str(trial.context[axis]) for trial in scored})
            before, after = (_by_subject(each, names) for each in (before, after))
        _refuse(recorder, differences(before, after))
    return Identity(**merged)


def _by_subject(stored: dict[str, Any], names: list[str]) -> dict[str, Any]:
    return dict(zip(names, map(measured, separated(Identity(**stored), names)), strict=True))


def _refuse(recorder: Recorder, changes: Iterable[str]) -> None:
    if named := list(islice(changes, 5)):
        where = f"the journal {recorder.journal.path}" if recorder.journal else "this study"
        raise JournalError(
            f"{where} holds a different measurement: {'; '.join(named)}. "
            "Undo the change, or start a new journal."
        )
