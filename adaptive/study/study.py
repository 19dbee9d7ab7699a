"""Ask, tell, result."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, JournalError
from adaptive.core.frozen import Context, as_stored
from adaptive.core.identity import Identity, differences, measured
from adaptive.core.pool import Pool
from adaptive.core.prior import Prior
from adaptive.core.redaction import redacted
from adaptive.core.result import Prediction, Result
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Record, Trial, as_outcome
from adaptive.journal import events as ev
from adaptive.journal.signals import uninterrupted
from adaptive.journal.store import Journal
from adaptive.kinds.design import Design, Target
from adaptive.kinds.protocol import Measure
from adaptive.kinds.strategy import strategy_fields
from adaptive.study.admission import (
    Ceiling,
    Offer,
    Refusal,
    allowance,
    broken_ceiling,
    next_offer,
    within_budget,
)
from adaptive.study.ledger import Ledger
from adaptive.study.repool import Moved, follow, reconcile, with_items
from adaptive.study.summary import Progress, retrace, summarise
from adaptive.study.withholding import without_keys


class Study:
    """One measurement. It knows no network and no event loop, and threads may share it.

    `level` is the probability of success that defines the threshold, and `guess` the rate that
    guessing alone gives. `strategy` is a name or an object from `strategies`. `cost` declares the
    expected cost at a context; it counts where none is told. Without it, costs are learned. An
    existing `journal` is resumed: the stop, the strategy and the level may differ, and a pool
    may be in another order or have lost a few items.

    With a `pool`, trials are its items. `target` is by default the threshold of one axis or the
    contour of several; `model`, `constraints` and `forbidden` are as in a spec. `identity` says
    what is measured, so that a resume can refuse a change.

    `prior` is the journal of an earlier study of the same axis. It tells a threshold study where to
    look, and what shape and costs to expect. The new journal keeps what it needs of it.
    """

    def __init__(
        self,
        axes: Sequence[Axis],
        stop: Stop | None = None,
        level: float = 0.5,
        strategy: Any = "information",
        seed: int = 0,
        journal: str | os.PathLike[str] | None = None,
        *,
        guess: float = 0.0,
        pool: Pool | None = None,
        target: Target | Mapping[str, Any] | str | None = None,
        model: str | None = None,
        constraints: Sequence[str] = (),
        forbidden: Sequence[str] = (),
        cost: Callable[[Context], float] | None = None,
        cost_aware: bool = True,
        identity: Identity | None = None,
        prior: str | os.PathLike[str] | Prior | None = None,
    ) -> None:
        design = Design(
            axes=axes,
            level=level,
            guess=guess,
            seed=seed,
            pool=pool,
            target=target,
            model=model,
            constraints=constraints,
            forbidden=forbidden,
            cost=cost,
            cost_aware=cost_aware,
            prior=_prior(prior, journal),
            **strategy_fields(strategy),
        )
        stop = Stop.model_validate(stop or {})
        self._start(design, design.build(), stop, journal, identity)

    def _start(
        self,
        design: Design,
        measure: Measure,
        stop: Stop,
        journal: str | os.PathLike[str] | None,
        identity: Identity | None,
    ) -> None:
        self._begin(Ledger(design, measure), None if journal is None else Journal(journal))
        self._check_stop(stop)
        try:
            past = []
            if self._journal:
                self._journal.lock()
                past = self._journal.read()
            self._adopt(past, identity)
            self._take_over(stop)
        except BaseException:
            self.close()
            raise

    @classmethod
    def open(
        cls,
        journal: str | os.PathLike[str],
        *,
        write: bool = False,
        wait: float = 0.0,
        stop: Stop | None = None,
        level: float | None = None,
    ) -> Self:
        """Open a journal with the settings that it holds.

        By default this is a read-only snapshot, which works while a run is writing. With `write`,
        wait up to `wait` seconds for another writer, and optionally set a new `stop`. With `level`,
        the answer is for that level, from the same trials, and a writer goes on at it.
        """
        store = Journal(journal, wait=wait)
        if not store.path.exists():
            raise JournalError(f"there is no journal at {store.path}")
        if stop and not write:
            raise InputError("a new stop needs write=True")
        try:
            if write:
                store.lock()
            past = store.read()
            if (design := _last_design(past)) is None:
                raise JournalError(f"the journal {store.path} holds no study yet")
            study = cls.__new__(cls)
            wanted = design if level is None else design.at_level(level)
            study._begin(Ledger(wanted), store, writable=write)
            for event in follow(past):
                study._ledger.apply(event)
                if isinstance(event, ev.Designed):
                    study._redacted = frozenset(event.redacted or ())
            if wanted.level != design.level:
                study._change_level()
            if write:
                study._take_over(stop or study.stop)
        except BaseException:
            store.close()
            raise
        return study

    @property
    def _design(self) -> Design:
        return self._ledger.design

    def _begin(self, ledger: Ledger, journal: Journal | None, *, writable: bool = True) -> None:
        self._ledger = ledger
        self._stop_unsaved = False  # a reader has noticed a stop that the journal does not hold
        self._journal = journal
        self._writable = writable
        self._redacted: frozenset[str] = frozenset()  # items whose real data this study lacks
        self._lock = threading.RLock()
        self._offer: Offer | Refusal | None = None
        self._zero: float | None = None  # the monotonic clock's reading at 0 seconds elapsed

    def refresh(self) -> int:
        """Take in what others have written to the journal. Returns the number of new events.

        Only those are read, so the cost does not depend on the journal's length.
        """
        with self._lock:
            if not self._journal or not (new := self._journal.read(self._journal.cursor)):
                return 0
            if self._stop_unsaved:
                self._ledger.stopped, self._stop_unsaved = None, False
            events = new
            if design := _last_design(new):  # a resume has changed the strategy or the history
                past, unstored = self._journal.read(), dict[str, Any](cost=self._design.cost)
                if as_stored(without_keys(self._design)[0])["pool"] == as_stored(design)["pool"]:
                    unstored["pool"] = self._design.pool  # its data has the keys
                else:
                    last = next(e for e in reversed(new) if isinstance(e, ev.Designed))
                    self._redacted = frozenset(last.redacted or ())
                self._ledger, events = Ledger(design.model_copy(update=unstored)), follow(past)
            for event in events:
                self._ledger.apply(event)
            self._offer = None
            if self._zero is not None:
                self._zero = time.monotonic() - self._ledger.elapsed
            return len(new)

    @contextmanager
    def writing(self, *, wait: float = 0.0, stop: Stop | None = None) -> Iterator[Self]:
        """Make a read-only study the journal's writer inside a `with` block.

        It acts as `Study.open(..., write=True)` does, but reads only the events that are new.
        Other threads' calls on the study wait until the block ends.
        """
        with self._lock:
            if self._writable or not self._journal:
                raise InputError("writing() is for a study that was opened read-only")
            try:
                self._journal.wait = wait
                self._journal.lock()
                self.refresh()
                if self._stop_unsaved:
                    self._ledger.stopped, self._stop_unsaved = None, False
                self._writable = True
                self._take_over(stop or self.stop)
                yield self
            finally:
                self._writable, self._zero = False, None
                self._journal.unlock()

    def _adopt(self, past: Sequence[ev.Event], identity: Identity | None) -> None:
        old, moved = _last_design(past), Moved()
        if old:
            design, moved, changes = reconcile(old, self._design)
            self._refuse_changes(changes)
            self._ledger = Ledger(design, self._ledger.measure)
        for event in follow(past, moved):
            self._ledger.apply(event)
        if identity:
            self._check_identity(identity)
        if not old or as_stored(old) != as_stored(self._design):
            self._record_design(old, moved)
        if identity:
            self.identify(identity)

    def _record_design(self, old: Design | None = None, moved: Moved | None = None) -> None:
        design, items = without_keys(self._design) if self._journal else (self._design, frozenset())
        if not (items and old and as_stored(old) == as_stored(design)):
            withheld = sorted(items | self._redacted) or None
            self._write(ev.Designed, design=design, redacted=withheld, moved=moved or None)

    def _change_level(self) -> None:
        """Record the level, or in a snapshot forget a stop that was about the journal's level."""
        stopped = self._ledger.stopped
        if self._writable:
            self._record_design()
        elif stopped and stopped.reason in ("precision", "decided", "out_of_range", "exhausted"):
            self._ledger.stopped = None

    def _check_stop(self, stop: Stop) -> None:
        """Refuse a stop that the target cannot meet."""
        self.measure.finished(stop, 0)
        if stop.above is not None and self.measure.decision(stop) is None:
            raise InputError(
                f"a study of the kind {self._design.aim.kind!r} makes no decision, "
                "so it takes no stop.above"
            )

    def _take_over(self, stop: Stop) -> None:
        """Go on from where the last writer left off."""
        self._zero = time.monotonic() - self._ledger.elapsed
        if stop != self.stop:
            self._check_stop(stop)
            self._write(ev.Limited, stop=stop)
        self.resume()
        self._release_unleased()

    def _release_unleased(self) -> None:
        for asked in list(self._ledger.running.values()):
            if asked.lease_until is None:
                self._write(ev.Released, trial=asked.trial, lost=True)

    def _refuse_changes(self, changes: Iterable[str]) -> None:
        if named := list(islice(changes, 5)):
            where = f"the journal {self._journal.path}" if self._journal else "this study"
            raise JournalError(
                f"{where} holds a different measurement: {'; '.join(named)}. "
                "Undo the change, or start a new journal."
            )

    def _check_identity(self, identity: Identity) -> Identity:
        """Both identities in one. A part that is blank in either is taken from the other."""
        old, new = as_stored(self._ledger.identity), as_stored(identity)
        merged = {part: new[part] or old[part] for part in old}
        if self._ledger.scored:
            kept = {part: old[part] for part in measured(identity) if old[part]}
            self._refuse_changes(differences(merged | kept, merged))
        return Identity(**merged)

    def _elapsed(self) -> float:
        if self._zero is None or (self._ledger.stopped and not self._ledger.running):
            return self._ledger.elapsed
        return time.monotonic() - self._zero

    def _write(self, kind: Callable[..., ev.Event], **fields: Any) -> None:
        if not self._writable:
            raise JournalError("this study is a read-only snapshot: open it with write=True")
        event = kind(at=time.time(), elapsed=self._elapsed(), **fields)
        with uninterrupted() if self._journal else nullcontext():
            if self._journal:
                event = self._journal.append(event)
            self._ledger.apply(event)
            self._offer = None

    def _number(self, trial: Trial | int) -> int:
        number, known = trial.id if isinstance(trial, Trial) else trial, self._ledger.trials
        if not isinstance(number, Integral) or not 0 <= number < len(known):
            raise InputError(f"trial {number!r:.80} was never asked by this study")
        if isinstance(trial, Trial) and trial.seed != known[number].seed:
            raise InputError(f"trial {number} comes from another study")
        return int(number)

    def _admit(self, ceiling: Ceiling | None) -> Offer | None:
        """The trial that may start now. Notices the stop."""
        ledger, now = self._ledger, time.time()
        for asked in list(ledger.running.values()) if self._writable else ():
            if asked.lease_until is not None and asked.lease_until <= now:
                self._write(ev.Released, trial=asked.trial, lost=True)
        if ledger.stopped:
            return None
        offer = self._offer = self._offer or next_offer(ledger, self._design.seed)
        if isinstance(offer, Offer):
            late = self._elapsed() >= (self.stop.max_seconds or float("inf"))
            offer = Refusal("max_seconds") if late else within_budget(ledger, offer, ceiling)
        if isinstance(offer, Offer):
            return offer
        if not ledger.running:
            self._stop(*offer)
        return None

    def _stop(self, reason: StopReason, message: str | None) -> None:
        if self._writable:
            self._write(ev.Stopped, reason=reason, message=message)
            if not self._ledger.running:
                self.close()
        else:
            self._ledger.stopped = ev.Stopped(at=0, elapsed=0, reason=reason, message=message)
            self._stop_unsaved = True

    def ask(
        self, *, ceiling: Callable[[Trial], float | None] | None = None, lease: float | None = None
    ) -> Trial | None:
        """The next trial. None if the study is done, or must wait for a pending trial.

        `ceiling` gives the most that a trial can cost. While it is true the budget is never passed,
        and a trial that costs more halts the study. A trial with a `lease` stays out for that many
        seconds, across resumes, and is then offered again. One without is offered again on the
        next resume.
        """
        return self._ask(ceiling, lease)

    def _ask(self, ceiling: Ceiling | None, lease: float | None, **by: str | None) -> Trial | None:
        if lease is not None and not 0 < lease < float("inf"):
            raise InputError(f"a lease is a number of seconds above 0, not {lease}")
        with self._lock:
            if (admitted := self._admit(ceiling)) is None:
                return None
            trial, cost, hard = admitted
            if trial.item and trial.item.id in self._redacted:
                raise InputError(
                    f"the data of item {trial.item.id!r} holds a key, which a journal does not "
                    "store. Go on from the spec, or from the code that made the study."
                )
            declared = self._design.cost and self._design.declared_cost(trial.context, trial.item)
            self._write(
                ev.Asked,
                trial=trial.id,
                context=trial.context,
                seed=trial.seed,
                item=trial.item.id if trial.item else None,
                reserve=cost or 0.0,
                ceiling=hard,
                lease_until=None if lease is None else time.time() + lease,
                declared=declared,
                private=trial.private,
                **by,
            )
            return trial

    def tell(
        self, trial: Trial | int, outcome: bool | float | Outcome, cost: float | None = None
    ) -> bool:
        """Record a trial's outcome. Returns False if it was told before: one score counts.

        If the trial was handed out twice, a second and different outcome adds its cost.
        """
        told = redacted(as_outcome(outcome, cost))
        with self._lock:
            number = self._number(trial)
            first = self._ledger.outcomes.get(number)
            told = self._priced(number, told)
            if first is None and not self._ledger.running:
                self.resume()  # a late outcome may change the reason for the stop
            if first != told and told not in self._ledger.spend.told[number]:
                self._bill(ev.Told, trial=number, outcome=told)
            return first is None

    def _priced(self, number: int, told: Outcome) -> Outcome:
        """A score told with no cost, and asked with no ceiling, costs what was declared for it."""
        attempts, item = self._ledger.spend.asked[number], self._ledger.trials[number].item
        if told.cost is not None or told.score is None or not attempts or attempts[-1].ceiling:
            return told
        if (declared := attempts[-1].declared) is None:
            declared = self._design.declared_cost(attempts[-1].context, item)
        return as_outcome(told, declared)

    def _bill(self, kind: Callable[..., ev.Event], **fields: Any) -> None:
        """Write an event that has a cost, and halt if it breaks a ceiling."""
        before = self._ledger.spend.breach
        self._write(kind, **fields)
        if (breach := self._ledger.spend.breach) and breach != before:
            self._stop(*broken_ceiling(breach))

    def add(
        self,
        context: Mapping[str, Any],
        outcome: bool | float | Outcome,
        cost: float | None = None,
        *,
        item: str | None = None,
    ) -> None:
        """Count a trial that ran elsewhere. `item` is the id of one in the pool."""
        point, told = self._design.checked(context), redacted(as_outcome(outcome, cost))
        with self._lock:
            if item is not None:
                if not self._ledger.exposure:
                    raise InputError(f"item {item!r} was given, but the study has no pool")
                self._ledger.exposure.item(item)
            self.resume()
            number = len(self._ledger.trials)
            self._write(ev.Added, trial=number, context=point, item=item, outcome=told)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Make the asks and tells inside durable together, on leaving, with one wait for the disk.

        Start none of the trials before then.
        """
        with self._lock, self._journal.deferred() if self._journal else nullcontext():
            yield

    def charge(self, trial: Trial | int, cost: float | None) -> bool:
        """Count a pending trial's failed attempt. Returns whether the budget allows another.

        With `cost=None` no bill came, and the trial's ceiling counts as unconfirmed cost.
        """
        cost = as_outcome(0, cost).cost
        with self._lock:
            number = self._number(trial)
            if number not in self._ledger.running:
                raise InputError(f"trial {number} is not in flight")
            if cost != 0:
                self._bill(ev.Charged, trial=number, cost=cost)
            return not self._ledger.stopped and allowance(self._ledger) >= 0

    def meter(self, trial: Trial | int, cost: float) -> None:
        """Count a bill of a trial that is still running. Its outcome's cost must include it."""
        with self._lock:
            if cost and (number := self._number(trial)) in self._ledger.running:
                self._write(ev.Charged, trial=number, cost=as_outcome(0, cost).cost, partial=True)

    def release(self, trial: Trial | int) -> None:
        """Give back a trial that did not run, to be offered again."""
        with self._lock:
            if (number := self._number(trial)) in self._ledger.running:
                self._write(ev.Released, trial=number)

    def halt(self, reason: Literal["interrupted", "errors"], message: str | None = None) -> None:
        """Start no more trials until `resume`, or until the journal is opened again."""
        with self._lock:
            if not self._ledger.stopped:
                self._stop(reason, message and Outcome(error=message).error)

    def resume(self) -> None:
        """Lift a halt. A study whose stop is still met stops again."""
        with self._lock:
            if self._ledger.stopped:
                self._write(ev.Stopped)
                self._zero = time.monotonic() - self._ledger.elapsed

    def identify(self, identity: Identity) -> None:
        """Record what is measured. Once a trial is scored, a change is refused by name."""
        with self._lock:
            if (merged := self._check_identity(identity)) != self._ledger.identity:
                self._write(ev.Identified, identity=merged)

    def revise(
        self, identity: Identity, checksums: Mapping[str, dict[str, str]], declared: str | None
    ) -> None:
        """Record what is measured, for a driver that has itself compared it with the journal's.

        `checksums` are the items', by id. `declared` names changes that are said not to matter.
        """
        with self._lock:
            if declared or identity != self._ledger.identity:
                self._write(ev.Identified, identity=identity, declared=declared)
            items = self._design.pool.items if self._design.pool and checksums else ()
            if any(item.checksums != checksums[item.id] for item in items):
                revised = [replace(item, checksums=checksums[item.id]) for item in items]
                self._ledger.design = with_items(self._design, revised)
                self._record_design()

    @property
    def done(self) -> bool:
        """Whether the study has stopped and no trial is in flight."""
        with self._lock:
            if not self._ledger.running:
                self._admit(None)
            return self._ledger.stopped is not None and not self._ledger.running

    def result(self) -> Result:
        """The answer so far."""
        with self._lock:
            _ = self.done  # notices a stop that the last tell brought about
            return summarise(self._design, self._ledger, self._elapsed())

    def predict(self, context: Mapping[str, Any]) -> Prediction:
        """The probability of success at a context, with an interval at the stop's confidence."""
        with self._lock:
            return self._ledger.measure.predict(self._design.checked(context), self.stop.confidence)

    def track(self, points: int = 40) -> list[Progress]:
        """How the estimate moved as trials came in, at up to `points` moments."""
        return retrace(self._design, self.stop, self.records, points)

    @property
    def design(self) -> Design:
        """The axes, level, pool, target and other settings."""
        return self._design

    @property
    def measure(self) -> Measure:
        """The estimator behind the target, for the answers that only its kind has."""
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
        return self._journal.path if self._journal else None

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

    def close(self) -> None:
        """Let another writer have the journal. A study that is done does this itself."""
        with self._lock:
            if self._journal:
                self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        names = [axis.name for axis in self._design.axes]
        return f"Study(axes={names}, trials={self._ledger.scored}, journal={self.journal})"


def with_journal(study: Study, journal: str | os.PathLike[str] | None) -> Study:
    """Start or resume a journal with a study that has had no trial, without a second set-up."""
    identity = study._ledger.identity if study._ledger.identity != Identity() else None
    study._start(study.design, study.measure, study.stop, journal, identity)
    return study


def _prior(
    earlier: str | os.PathLike[str] | Prior | None, journal: str | os.PathLike[str] | None
) -> Prior | None:
    """The prior that the journal already holds, else what the earlier study offers."""
    if journal is not None and Path(journal).is_file():
        with closing(Journal(journal)) as store:
            if (design := _last_design(store.read())) and design.prior:
                return design.prior
    if earlier is None or isinstance(earlier, Prior):
        return earlier
    if not isinstance(earlier, str | os.PathLike):
        raise InputError(f"prior is the path of an earlier study's journal, not {earlier!r:.80}")
    if journal is not None and Path(earlier).resolve() == Path(journal).resolve():
        raise InputError(f"the prior {earlier} is this study's own journal: give an earlier one")
    with Study.open(earlier) as study:
        prior = study.measure.as_prior(Path(earlier).name)
    if prior is None:
        raise InputError(f"the prior {earlier} is not the threshold of a single demand axis")
    if not prior.blocks:
        raise InputError(f"the prior {earlier} holds no scored trial")
    return prior


def _last_design(events: Sequence[ev.Event]) -> Design | None:
    return next((e.design for e in reversed(events) if isinstance(e, ev.Designed)), None)
