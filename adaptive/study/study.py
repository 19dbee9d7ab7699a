"""Ask, tell, result."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, Self

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, check_type
from adaptive.core.frozen import Context
from adaptive.core.gate import Better, check_apart
from adaptive.core.identity import Identity, check_identity
from adaptive.core.pool import Pool
from adaptive.core.prior import Prior
from adaptive.core.redaction import redacted
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial, as_outcome
from adaptive.journal import events as ev
from adaptive.journal.store import Journal
from adaptive.kinds.abilities import TakesPrior
from adaptive.kinds.design import Design, Target
from adaptive.kinds.strategy import strategy_fields
from adaptive.ledger import leases, resuming
from adaptive.ledger.admission import allowance, broken_ceiling, ending, refusal
from adaptive.ledger.recorder import Recorder, last_designed
from adaptive.ledger.repool import with_items
from adaptive.ledger.rescoring import grading
from adaptive.ledger.snapshot import Snapshot
from adaptive.ledger.states import Cause, Phase, Status
from adaptive.study.gating import check_better, read_gate


class Study(Snapshot):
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

    `baseline` is an earlier subject's journal, study, log or table, or a dict with a published
    `value`, `low` and `high`. The result then has the `change` from it. With a `margin`, the study
    is a gate: it runs until its `verdict` is "pass" or "regression", or neither is within reach.
    `better` is "higher" or "lower", and by default follows from the axis. The change allows for
    the luck of both runs, unless a second run would give the same scores: `deterministic`.
    """

    _is_driving = False  # whether this object has handed out a trial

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
        baseline: Any = None,
        margin: float | None = None,
        better: Better | None = None,
        deterministic: bool = False,
    ) -> None:
        if isinstance(axes, Axis):
            raise InputError("axes must be a list, even of one: write Study([axis])")
        check_type("journal", journal, str | os.PathLike | None, "a path")
        check_identity(identity or Identity())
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
        measure = design.build()
        check_better(better, measure, stop, margin)
        if baseline is not None:
            check_apart(baseline, journal)
            gate = read_gate(
                design, measure, stop, identity, baseline, margin, better, deterministic
            )
            design = design.model_copy(update={"gate": gate})
        elif margin is not None:
            raise InputError("a margin needs a baseline to be measured from")
        self._recorder = resuming.from_design(design, measure, stop, journal, identity)
        with resuming.closed_on_error(self._recorder):
            self._take_over(stop)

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
        check_type("journal", journal, str | os.PathLike, "a path")
        if stop and not write:
            raise InputError("a new stop needs write=True")
        study = cls._of(
            resuming.from_journal(Journal(journal, wait=wait), write=write, level=level)
        )
        if write:
            with resuming.closed_on_error(study._recorder):
                study._take_over(stop)
        return study

    @contextmanager
    def writing(self, *, wait: float = 0.0, stop: Stop | None = None) -> Iterator[Self]:
        """Make a read-only study the journal's writer inside a `with` block.

        It acts as `Study.open(..., write=True)` does, but reads only the events that are new.
        Other threads' calls on the study wait until the block ends.
        """
        with self._recorder.turn(wait):
            self._take_over(stop)
            yield self

    def _take_over(self, stop: Stop | None) -> None:
        """Go on from where the last writer left off."""
        self._recorder.limit(Stop.model_validate(stop or self.stop))
        self._recorder.change(Cause.RESUME)
        leases.release_unleased(self._recorder)

    def _number(self, trial: Trial | int) -> int:
        number, known = trial.id if isinstance(trial, Trial) else trial, self._ledger.trials
        if not isinstance(number, Integral) or not 0 <= number < len(known):
            raise InputError(f"trial {number!r:.80} was never asked by this study")
        if isinstance(trial, Trial) and trial.seed != known[number].seed:
            raise InputError(f"trial {number} comes from another study")
        return int(number)

    def ask(
        self, *, ceiling: Callable[[Trial], float | None] | None = None, lease: float | None = None
    ) -> Trial | None:
        """The next trial. None if the study is done, or must wait for a pending trial.

        `ceiling` gives the most that a trial can cost. While it is true the budget is never passed,
        and a trial that costs more halts the study. A trial with a `lease` stays out for that many
        seconds, across resumes, and is then offered again. One without is offered again on the
        next resume.
        """
        check_type("ceiling", ceiling, Callable | None, "a function of the trial")
        check_type("lease", lease, Real | None, "a number of seconds")
        with self._lock:
            trial = leases.hand_out(self._recorder, ceiling, lease)
            self._is_driving |= trial is not None
            return trial

    def tell(
        self, trial: Trial | int, outcome: bool | float | Outcome, cost: float | None = None
    ) -> bool:
        """Record a trial's outcome. Returns whether it is the one that counts.

        That is the first score, or with no score the first error. If the trial was handed out
        twice, a second outcome adds its cost.
        """
        with self._lock:
            counted = self._tell(trial, as_outcome(outcome, cost))
            if self._is_driving:  # its next ask would look for the stop anyway
                self._record_stop()
            return counted

    def _tell(self, trial: Trial | int, outcome: Outcome, **teller: str | None) -> bool:
        ledger, number = self._ledger, self._number(trial)
        before, outcome = ledger.statuses[number], self._priced(number, redacted(outcome))
        told = self._recorder.event(ev.Told, trial=number, outcome=outcome, **teller)
        if not ledger.spend.asked[number] or ledger.spend.is_repeat(told):
            return False
        if ledger.stopped and not ledger.running and before is not Status.SCORED:
            self._recorder.change(Cause.NEWS)
        self._bill(told)
        return ledger.statuses[number] is not before

    def _record_stop(self) -> None:
        """Record the stop that the last outcome brings about, which frees the journal."""
        ledger = self._ledger
        if not (ledger.stopped or ledger.running) and (found := ledger.cached(refusal)):
            self._recorder.change(Cause.RULE, *found)

    def _priced(self, number: int, told: Outcome) -> Outcome:
        """A score told with no cost, and asked with no ceiling, costs what was declared for it."""
        attempts, item = self._ledger.spend.asked[number], self._ledger.trials[number].item
        if told.cost is not None or told.score is None or not attempts or attempts[-1].ceiling:
            return told
        if (declared := attempts[-1].declared) is None:
            declared = self.design.declared_cost(attempts[-1].context, item)
        return as_outcome(told, declared)

    def _bill(self, event: ev.Event) -> None:
        """Write an event that has a cost, and halt if it breaks a ceiling."""
        before = self._ledger.spend.breach
        self._recorder.append(event)
        if (breach := self._ledger.spend.breach) and breach != before:
            self._recorder.change(Cause.HALT, *broken_ceiling(breach))

    def add(
        self,
        context: Mapping[str, Any],
        outcome: bool | float | Outcome,
        cost: float | None = None,
        *,
        item: str | None = None,
    ) -> None:
        """Count a trial that ran elsewhere. `item` is the id of one in the pool."""
        point, told = self.design.checked(context), redacted(as_outcome(outcome, cost))
        with self._lock:
            if item is not None:
                if not self._ledger.exposure:
                    raise InputError(f"item {item!r} was given, but the study has no pool")
                self._ledger.exposure.item(item)
            self._recorder.change(Cause.NEWS)
            number = len(self._ledger.trials)
            self._recorder.write(ev.Added, trial=number, context=point, item=item, outcome=told)

    def batch(self) -> AbstractContextManager[None]:
        """Make the asks and tells inside durable together, on leaving, with one wait for the disk.

        Start none of the trials before then.
        """
        return self._recorder.batch()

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
                self._bill(self._recorder.event(ev.Charged, trial=number, cost=cost))
            return not self._ledger.stopped and allowance(self._ledger) >= 0

    def meter(self, trial: Trial | int, cost: float) -> None:
        """Count a bill of a trial that is still running. Its outcome's cost must include it."""
        with self._lock:
            if cost and (number := self._number(trial)) in self._ledger.running:
                self._recorder.write(
                    ev.Charged, trial=number, cost=as_outcome(0, cost).cost, partial=True
                )

    def release(self, trial: Trial | int, *, lost: bool = False) -> bool:
        """Give back a trial, to be offered again. False if it was not out.

        If `lost`, it was cut short and may yet be billed, which counts as unconfirmed cost.
        """
        with self._lock:
            if out := (number := self._number(trial)) in self._ledger.running:
                self._recorder.write(ev.Released, trial=number, lost=lost)
            return out

    def halt(self, reason: Literal["interrupted", "errors"], message: str | None = None) -> None:
        """Start no more trials until `resume`, or until the journal is opened again."""
        with self._lock:
            self._recorder.change(Cause.HALT, reason, message and Outcome(error=message).error)

    def resume(self) -> bool:
        """Lift a halt or a pause, and say if there was one. A stop that is met stays so."""
        with self._lock:
            held = self._ledger.phase in (Phase.HALTED, Phase.PAUSED)
            self._recorder.change(Cause.RESUME)
            return held

    def identify(self, identity: Identity) -> None:
        """Record what is measured. Once a trial is scored, a change is refused by name."""
        check_identity(identity)
        with self._lock:
            resuming.identify(self._recorder, identity)

    def revise(
        self,
        identity: Identity,
        checksums: Mapping[str, dict[str, str]],
        declared: str | None,
        rescored: Mapping[int, Outcome] | None = None,
    ) -> None:
        """Record what is measured, for a driver that has itself compared it with the journal's.

        `checksums` are the items', by id. `declared` names changes that are said not to matter.
        `rescored` has the journal's trials that the identity's scorer grades otherwise.
        """
        with self._lock:
            if rescored:
                grades = {trial: grading(outcome) for trial, outcome in rescored.items()}
                self._recorder.write(
                    ev.Identified, identity=identity, declared=declared, rescored=grades
                )
                self._recorder.reread(self.design)
            elif declared or identity != self._ledger.identity:
                self._recorder.write(ev.Identified, identity=identity, declared=declared)
            items = self.design.pool.items if self.design.pool and checksums else ()
            if any(item.checksums != checksums[item.id] for item in items):
                revised = [replace(item, checksums=checksums[item.id]) for item in items]
                self._ledger.design = with_items(self.design, revised)
                self._recorder.record_design()

    @property
    def done(self) -> bool:
        """Whether the study has stopped and no trial is in flight."""
        with self._lock:
            done = not self._ledger.running and bool(ending(self._ledger, self._recorder.elapsed()))
            if done and self._recorder.writable:
                self.close()
            return done

    def asked_at(self, trial: Trial | int) -> float:
        """When a trial was first handed out, or added, in seconds since the Unix epoch."""
        with self._lock:
            ledger, number = self._ledger, self._number(trial)
            asks = ledger.spend.asked[number]
            return asks[0].at if asks else ledger.records[ledger.places[number]].at

    def note(self, data: dict[str, Any]) -> None:
        """Keep a driver's own record in the journal. It has no part in the result."""
        with self._lock:
            self._recorder.write(ev.Noted, data=data)


def require_study(study: object) -> None:
    """Refuse a journal's path, or anything else, in place of a study."""
    check_type("study", study, Study, "an adaptive.Study, such as Study.open(JOURNAL)")


def with_journal(study: Study, journal: str | os.PathLike[str] | None) -> Study:
    """Start or resume a journal with a study that has had no trial, without a second set-up."""
    stop = study.stop
    study._recorder = reattached(study, journal)
    with resuming.closed_on_error(study._recorder):
        study._take_over(stop)
    return study


def reattached(study: Study, journal: str | os.PathLike[str] | None) -> Recorder:
    """The state of `journal`, kept by the design and the measure of a study with no trial."""
    identity = study.identity if study.identity != Identity() else None
    return resuming.from_design(study.design, study.measure, study.stop, journal, identity)


def _prior(
    earlier: str | os.PathLike[str] | Prior | None, journal: str | os.PathLike[str] | None
) -> Prior | None:
    """The prior that the journal already holds, else what the earlier study offers."""
    if journal is not None and Path(journal).is_file():
        with closing(Journal(journal)) as store:
            if (designed := last_designed(store.read())) and designed.design.prior:
                return designed.design.prior
    if earlier is None or isinstance(earlier, Prior):
        return earlier
    check_type("prior", earlier, str | os.PathLike, "the path of an earlier study's journal")
    if journal is not None and Path(earlier).resolve() == Path(journal).resolve():
        raise InputError(f"the prior {earlier} is this study's own journal: give an earlier one")
    with Study.open(earlier) as study:
        if not isinstance(study.measure, TakesPrior):
            raise InputError(f"the prior {earlier} is not the threshold of a single demand axis")
        prior = study.measure.as_prior(Path(earlier).name)
    if not prior.blocks:
        raise InputError(f"the prior {earlier} holds no scored trial")
    return prior
