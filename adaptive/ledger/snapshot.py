"""All that can be read from a study."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from adaptive.core.axis import Axis
from adaptive.core.frozen import Context
from adaptive.core.identity import Identity
from adaptive.core.pool import Pool
from adaptive.core.redaction import redacted
from adaptive.core.result import Estimate, Prediction, Result
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Record, Trial
from adaptive.journal import events as ev
from adaptive.journal.store import Journal, is_journal
from adaptive.kinds.abilities import prediction
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Measure
from adaptive.ledger import resuming
from adaptive.ledger.ledger import Ledger
from adaptive.ledger.recorder import Recorder
from adaptive.ledger.sensitivity import ExtremeCase
from adaptive.ledger.summary import Progress, retrace, summarise

_T = TypeVar("_T")


class Recorded(NamedTuple):
    """Trials that ran elsewhere, each with its context, its outcome and perhaps an item's id."""

    axes: Sequence[Axis]
    pool: Pool | None
    identity: Identity
    trials: Sequence[tuple[Context, Outcome, str | None]]


class Snapshot:
    """A study that is only read, as a baseline or a history is. `Study` adds asking and telling."""

    _recorder: Recorder

    @classmethod
    def find(cls, source: object) -> Self | None:
        """The study that a source is, or holds as a journal. None for a table."""
        if isinstance(source, str | os.PathLike) and is_journal(source):
            return cls._of(resuming.from_journal(Journal(source), write=False, level=None))
        return source if isinstance(source, cls) else None

    @classmethod
    def of(cls, recorded: Recorded, stop: Stop | None = None, **fields: Any) -> Self:
        """A study that has been told these trials. `fields` are the others of its design."""
        design = Design(axes=recorded.axes, pool=recorded.pool, **fields)
        recorder = Recorder(Ledger(design), None)
        resuming.identify(recorder, recorded.identity)
        recorder.limit(stop or Stop())
        for number, (context, outcome, item) in enumerate(recorded.trials):
            point, told = design.checked(context), redacted(outcome)
            recorder.write(ev.Added, trial=number, context=point, item=item, outcome=told)
        return cls._of(recorder)

    @classmethod
    def _of(cls, recorder: Recorder) -> Self:
        study = cls.__new__(cls)
        study._recorder = recorder
        return study

    @property
    def _ledger(self) -> Ledger:
        return self._recorder.ledger

    @property
    def _lock(self) -> AbstractContextManager[Any]:
        return self._recorder.lock

    def refresh(self) -> int:
        """Take in what others have written to the journal. Returns the number of new events.

        Only those are read, so the cost does not depend on the journal's length.
        """
        with self._lock:
            return self._recorder.refresh()

    def result(self) -> Result:
        """The answer so far."""
        with self._lock:
            result = summarise(self._ledger, self._recorder.elapsed())
            if result.stop_reason and self._recorder.writable and not self._ledger.running:
                self.close()
            return result

    def own_estimate(self, confidence: float) -> Estimate:
        """The subject's own value at any confidence, with no baseline taken off."""
        return self.bounded(lambda each: each.estimate(Stop(confidence=confidence)))

    def predict(self, context: Mapping[str, Any]) -> Prediction:
        """The probability of success at a context, with an interval at the stop's confidence."""
        point = self.design.checked(context)
        return self.bounded(lambda measure: prediction(measure, point, self.stop.confidence))

    def bounded(self, read: Callable[[Measure], _T]) -> _T:
        """What `read` gets from the measure, with each interval in it allowing for the errors."""
        with self._lock:
            return self._ledger.sensitivity.bounded(self.measure, read)

    @property
    def extreme_cases(self) -> Sequence[ExtremeCase]:
        """The analyses with errors at their lowest and highest. Empty if none counts both ways."""
        with self._lock:
            return self._ledger.sensitivity.cases

    @property
    def hidden(self) -> frozenset[int]:
        """The ids of the trials whose error may hide a failure or a pass."""
        with self._lock:
            return frozenset(self._ledger.sensitivity.hidden)

    def track(self, points: int = 40) -> list[Progress]:
        """How the estimate moved as trials came in, at up to `points` moments."""
        with self._lock:
            records, hidden = self.records, self.hidden
        return retrace(self.design, self.stop, records, hidden, points)

    @property
    def design(self) -> Design:
        """The axes, level, pool, target and other settings."""
        return self._ledger.design

    @property
    def measure(self) -> Measure:
        """The estimator behind the target, for the answers that only its kind has."""
        with self._lock:
            return self._ledger.measure

    @property
    def stop(self) -> Stop:
        """The stop now in force."""
        return self._ledger.stop

    @property
    def identity(self) -> Identity:
        """What is measured, as far as it has been recorded."""
        return self._ledger.identity

    @property
    def journal(self) -> Path | None:
        """The journal's path, if there is one."""
        return self._recorder.journal.path if self._recorder.journal else None

    @property
    def records(self) -> tuple[Record, ...]:
        """Every finished trial, errors too, in the order told."""
        with self._lock:
            return tuple(self._ledger.records)

    @property
    def pending(self) -> tuple[Trial, ...]:
        """The trials in flight."""
        with self._lock:
            return tuple(self._ledger.trials[number] for number in self._ledger.running)

    @property
    def unfinished(self) -> tuple[tuple[Trial, float], ...]:
        """The trials in flight or waiting to be offered again, each with when it was last asked."""
        with self._lock:
            asks = (self._ledger.running | self._ledger.waiting).values()
            return tuple((self._ledger.trials[asked.trial], asked.at) for asked in asks)

    @property
    def notes(self) -> tuple[dict[str, Any], ...]:
        """What drivers have noted, the oldest first."""
        return tuple(self._ledger.notes)

    def close(self) -> None:
        """Let another writer have the journal. A study that is done does this itself."""
        self._recorder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        names, trials = [axis.name for axis in self.design.axes], self._ledger.scored
        return f"{type(self).__name__}(axes={names}, trials={trials}, journal={self.journal})"
