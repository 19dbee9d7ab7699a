"""Keeps a ledger and its journal in step, and holds the study's lock and its clock."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from adaptive.core.errors import InputError, JournalError
from adaptive.core.frozen import as_stored
from adaptive.core.stop import Stop, StopReason
from adaptive.journal import events as ev
from adaptive.journal.signals import uninterrupted
from adaptive.journal.store import Journal
from adaptive.kinds.design import Design
from adaptive.ledger.ledger import Ledger
from adaptive.ledger.repool import Moved, follow
from adaptive.ledger.states import STUDY, Cause, Phase
from adaptive.ledger.withholding import without_keys


class Recorder:
    """Every event goes through here: to the journal first, if there is one, then to the ledger."""

    def __init__(self, ledger: Ledger, journal: Journal | None, *, writable: bool = True) -> None:
        self.ledger, self.journal, self.writable = ledger, journal, writable
        self.lock = threading.RLock()
        self.redacted: frozenset[str] = frozenset()  # items whose real data this study lacks
        self._written = time.monotonic()  # when this writer began, or last wrote

    def elapsed(self) -> float:
        """Time on the clock, less pauses and less the time between one run and the next."""
        ledger = self.ledger
        resting = ledger.phase is Phase.PAUSED or (ledger.stopped and not ledger.running)
        if resting or not (self.writable or (ledger.leased and ledger.stop.max_seconds)):
            return ledger.elapsed
        since = time.time() - ledger.at if ledger.leased else time.monotonic() - self._written
        return ledger.elapsed + max(since, 0.0)

    def event(self, kind: Callable[..., ev.Event], **fields: Any) -> Any:
        """An event of this moment, which is not yet written."""
        return kind(at=time.time(), elapsed=self.elapsed(), **fields)

    def write(self, kind: Callable[..., ev.Event], **fields: Any) -> None:
        self.append(self.event(kind, **fields))

    def append(self, event: ev.Event) -> None:
        if not self.writable:
            raise JournalError("this study is a read-only snapshot: open it with write=True")
        now = time.monotonic()
        with uninterrupted() if self.journal else nullcontext():
            self.ledger.apply(self.journal.append(event) if self.journal else event)
            self._written = now

    def change(
        self, cause: Cause, reason: StopReason | None = None, message: str | None = None
    ) -> bool:
        """Stop for a `reason`, or go on, if the table of states allows it. Says whether it did."""
        if cause not in STUDY[self.ledger.phase]:
            return False
        self.write(ev.Stopped, reason=reason, message=message, by=reason and cause.name.lower())
        if reason and not self.ledger.running:
            self.close()
        return True

    def limit(self, stop: Stop) -> None:
        """Put a stop in force."""
        if stop != self.ledger.stop:
            check_stop(self.ledger, stop)
            self.write(ev.Limited, stop=stop)
            self.change(Cause.NEWS)

    def record_design(self, old: Design | None = None, moved: Moved | None = None) -> None:
        own = self.ledger.design
        design, items = without_keys(own) if self.journal else (own, frozenset())
        if not (items and old and as_stored(old) == as_stored(design)):
            withheld = sorted(items | self.redacted) or None
            self.write(ev.Designed, design=design, redacted=withheld, moved=moved or None)

    def refresh(self) -> int:
        """Apply what others have written. Returns the number of new events."""
        if not self.journal or not (new := self.journal.read(self.journal.cursor)):
            return 0
        designed = last_designed(new)  # a resume has changed the strategy or the history
        if designed or any(isinstance(event, ev.Identified) and event.rescored for event in new):
            own = self.ledger.design
            design = designed.design if designed else own
            unstored: dict[str, Any] = {"cost": own.cost}
            if as_stored(without_keys(own)[0])["pool"] == as_stored(design)["pool"]:
                unstored["pool"] = own.pool  # its data has the keys
            elif designed:
                self.redacted = frozenset(designed.redacted or ())
            self.reread(design.model_copy(update=unstored))
        else:
            for event in new:
                self.ledger.apply(event)
        return len(new)

    def reread(self, design: Design) -> None:
        """Apply the whole journal afresh, since a late event has changed what earlier ones mean."""
        assert self.journal
        self.ledger = Ledger(design)
        for event in follow(self.journal.read(), design):
            self.ledger.apply(event)

    @contextmanager
    def turn(self, wait: float) -> Iterator[None]:
        """Be the journal's writer inside the block."""
        with self.lock:
            if self.writable or not self.journal:
                raise InputError("writing() is for a study that was opened read-only")
            try:
                self.journal.wait = wait
                self.journal.lock()
                self.refresh()
                self.writable, self._written = True, time.monotonic()
                yield
            finally:
                self.writable = False
                self.journal.unlock()

    @contextmanager
    def batch(self) -> Iterator[None]:
        with self.lock, self.journal.deferred() if self.journal else nullcontext():
            yield

    def close(self) -> None:
        with self.lock:
            if self.journal:
                self.journal.close()


def check_stop(ledger: Ledger, stop: Stop) -> None:
    """Refuse a stop that the target cannot meet."""
    ledger.deciding.finished(stop, 0)
    if stop.above is not None and ledger.deciding.decision(stop) is None:
        raise InputError(
            f"a study of the kind {ledger.design.aim.kind!r} makes no decision, "
            "so it takes no stop.above"
        )


def last_designed(events: Sequence[ev.Event]) -> ev.Designed | None:
    """The design in force. In format 2, its gate is that of the latest stop."""
    limited = None
    for event in reversed(events):
        if isinstance(event, ev.Limited):
            limited = limited or event
        elif isinstance(event, ev.Designed):
            if limited and limited.gate:
                design = event.design.model_copy(update={"gate": limited.gate})
                return event.model_copy(update={"design": design})
            return event
    return None
