"""Follows one journal for the pages, at a cost that does not grow with its length."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count

from adaptive.core.errors import JournalError
from adaptive.core.result import Estimate, Result
from adaptive.core.stop import Stop
from adaptive.journal.locks import is_being_run
from adaptive.ledger.summary import Progress
from adaptive.report.answer import study_view
from adaptive.report.view import Status, View
from adaptive.server.agreement import Agreement
from adaptive.server.selection import Selections
from adaptive.server.source import Source, Unavailable, cause, next_try
from adaptive.simulate.remains import Forecaster
from adaptive.study.shared import Lease, SharedStudy

# Figures take a pass over all trials, so they are redrawn once the trials have grown by this
# share: after every trial up to 200, and at a constant cost for each trial after that. So few
# trials move an estimate by about √0.005, or 7%, of its standard error.
_GROWTH = 0.005
# A result's findings take such a pass too, but a quick one. Past this many trials, which is more
# than most benchmarks have items, they are redone only with the figures.
_EXACT_UP_TO = 2000
# In a rush, which is this many trials in this many seconds, both are redone only at the longer
# period. A redraw takes as long as serving about 60 trials, and workers would wait for it.
_RUSH_TRIALS, _RUSH_SECONDS, _RUSH_PERIOD = 100, 2.0, 10.0
# The interval's history is extended as the page watches, and retraced after a longer gap than this
# ratio of trials, which is about the spacing of a report's points. Closer points are merged.
_TRACK_GAP, _TRACK_STEP = 1.25, 1.02
_READERS = ThreadPoolExecutor(4, "adaptive-read")
_VERSIONS = count()


@dataclass(frozen=True)
class Snapshot:
    """A study at one moment. `version` changes when its figures are due to be drawn again.

    The view's figures and details read the study, so they are made only while it is `held`.
    `source` is the spec that it was held against, which has either a `fault` or a `spec_stop`.
    """

    study: SharedStudy
    result: Result
    view: View
    leases: Sequence[Lease]
    version: int
    forecaster: Forecaster
    run_elsewhere: bool
    source: Source
    fault: Status | None
    spec_stop: Stop | None


class Watcher:
    """The server's reading side of one journal. `failure` says why there is no `snapshot`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.snapshot: Snapshot | None = None
        self.failure: str | None = None
        self.selections = Selections()
        self._study: SharedStudy | None = None
        self._opened: object = None  # the state of the files when they were last opened
        self._retry_at = 0.0
        self._agreement = Agreement(source)
        self._previewed = False  # the study has the spec's stop, which the journal has yet to take
        self._fitted: tuple[object, int, float] = (None, 0, 0.0)  # the stop, the trials, the time
        self._exact: Result | None = None
        self._track: list[Progress] = []
        self._lock, self._starting = threading.RLock(), threading.Lock()
        self._update: Future[None] | None = None

    def update(self) -> Future[None]:
        """Start to bring `snapshot` up to date, unless that is under way."""
        with self._starting:
            if self._update is None or self._update.done():
                self._update = _READERS.submit(self._look)
            return self._update

    def current(self) -> Snapshot:
        """The snapshot with every event so far, however long that takes."""
        with self._lock:
            self._look()
            with self.held() as now:
                return now

    @contextmanager
    def exact(self) -> Iterator[tuple[SharedStudy, Result]]:
        """The study with every event so far, and its whole result."""
        with self._lock:
            study = self.current().study
            self._exact = self._exact or study.result()
            yield study, self._exact

    @contextmanager
    def held(self) -> Iterator[Snapshot]:
        """The snapshot, whose study takes in no event until the block ends."""
        with self._lock:
            if not self.snapshot:
                raise Unavailable(self.failure)
            yield self.snapshot

    def track(self, now: Snapshot) -> list[Progress]:
        """The interval's history up to the snapshot that is `held`."""
        result, track = now.result, self._track
        if not track or result.trials > _TRACK_GAP * track[-1].trials:
            track = self._track = now.study.track()
        elif result.trials > track[-1].trials:
            if len(track) > 1 and track[-1].trials < _TRACK_STEP * track[-2].trials:
                track.pop()
            ends = Estimate(
                value=result.value, low=result.low, high=result.high, width=result.width
            )
            if result.change:  # the track is of the subject's own estimate
                ends = now.study.own_estimate(result.confidence)
            track.append(Progress(result.trials, result.cost, ends))
        return track

    def _look(self) -> None:
        with self._lock:
            began = time.monotonic()
            try:
                if (changed := self._follow()) is not None:
                    self.snapshot, self.failure = self._take(changed), None
            except (Exception, SystemExit) as error:
                self.failure, self.snapshot, self._study = cause(error), None, None
                self._retry_at = next_try(began)

    def _files(self) -> object:
        try:
            stat = self.source.journal.stat()
        except OSError:
            return self.source
        return self.source, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_mode

    def _follow(self) -> bool | None:
        """Whether the study has changed. None if it failed before, and its files are the same."""
        source = self.source
        if self._previewed and self._study:
            same = self._agreement.source is source and not is_being_run(source.journal)
            with suppress(JournalError):
                if same and not self._study.refresh():
                    return False
        elif self._study and self._study.journal:
            with suppress(JournalError):  # a file that was replaced or removed is opened again
                return bool(self._study.refresh())
        elif self._opened == self._files():
            if self._study:
                return False
            if source.journal.exists() or time.monotonic() < self._retry_at:
                return None
        self._opened, self.snapshot = self._files(), None
        self._track, self.selections, self._previewed = [], Selections(), False
        if source.problem and not source.journal.exists():
            raise Unavailable(source.problem)
        if source.setup and not source.journal.exists():
            described = source.setup.study(journal=None)
            self._study = SharedStudy.started(described, None)
            self._agreement = Agreement(source, described)
        else:
            self._study = SharedStudy.open(source.journal)
        return True

    def _agree(self, study: SharedStudy, elsewhere: bool) -> Agreement:
        """Hold the spec against the study, and show the stop that the next request will meet."""
        if not self._previewed and self._agreement.source is not self.source:
            self._agreement = Agreement(self.source)
        spec = self._agreement
        spec.check(study)
        if spec.stop and not elsewhere and study.preview(spec.stop, spec.source.edited):
            self._previewed = True
        return spec

    def _take(self, changed: bool) -> Snapshot:
        study, last = self._study, self.snapshot
        assert study is not None
        elsewhere = is_being_run(self.source.journal)
        spec = self._agree(study, elsewhere)
        beside = elsewhere, spec.source, spec.fault, spec.stop
        forecaster = last.forecaster if last else Forecaster()
        ending = study.stop, study.done, study.stopped and study.stopped.reason, id(study.measure)
        told, (ended, fitted, at) = len(study.finished), self._fitted
        put_off = _in_a_rush(study) and time.monotonic() < at + _RUSH_PERIOD
        # A late score takes the place of its error, so the trials are no more than they were.
        mended = last and told == fitted and study.scored > last.result.trials
        if not last or ending != ended or mended or (told > fitted * (1 + _GROWTH) and not put_off):
            result = self._exact = study.result()
            version, self._fitted = next(_VERSIONS), (ending, told, time.monotonic())
        elif not changed:
            result, version = last.result, last.version
        else:
            self._exact = None if put_off or told > _EXACT_UP_TO else study.result()
            result, version = self._exact or study.updated(last.result), last.version
        view = last.view if last and result is last.result else study_view(study, result)
        return Snapshot(study, result, view, study.leases, version, forecaster, *beside)


def _in_a_rush(study: SharedStudy) -> bool:
    told = study.finished
    return len(told) >= _RUSH_TRIALS and time.time() - told[-_RUSH_TRIALS].at < _RUSH_SECONDS
