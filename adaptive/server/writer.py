"""Makes the changes that requests ask for, with one commit for all that are waiting.

This is a database's group commit: a request is answered once its events are on disk, and those
that arrive during one commit share the next. The journal's lock is held only for that time.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from adaptive.core.errors import InputError, JournalError
from adaptive.journal.locks import has_writer, taking_turn
from adaptive.server.source import Source, Unavailable, cause
from adaptive.study.shared import SharedStudy

T = TypeVar("T")
SpecUse = Literal["needed", "wanted", "unused"]

_TURN_SECONDS = 30.0  # to wait for `adaptive ask` and `adaptive tell` on this machine
BUSY = "another process is running this study, so only that process can change it"


@dataclass
class _Change:
    make: Callable[[SharedStudy], Any]
    spec: SpecUse
    answer: asyncio.Future[Any]
    value: Any = None
    error: Exception | None = None


class Writer:
    """The server's writing side of one journal. `refusal` says why its spec cannot be used."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.refusal: str | None = None
        self._study: SharedStudy | None = None
        self._started_by: Source | None = None
        self._queue: list[_Change] = []
        self._task: asyncio.Task[None] | None = None

    async def change(self, make: Callable[[SharedStudy], T], spec: SpecUse = "unused") -> T:
        """What `make` returns, once what it did is durable.

        Unless the `spec` is unused, its latest save is taken in first. If it is needed, the change
        is refused while it is broken or does not match the journal. An outcome uses the journal
        alone, so that no edit can lose one.
        """
        change = _Change(make, spec, asyncio.get_running_loop().create_future())
        self._queue.append(change)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return await change.answer

    async def _drain(self) -> None:
        while self._queue:
            changes, self._queue = self._queue, []
            await asyncio.to_thread(self._commit, changes)
            for change in changes:
                if change.answer.done():  # its request was cancelled
                    continue
                if change.error:
                    change.answer.set_exception(change.error)
                else:
                    change.answer.set_result(change.value)

    def _commit(self, changes: list[_Change]) -> None:
        try:
            with self._turn(any(change.spec != "unused" for change in changes)) as study:
                for change in changes:
                    self._make(change, study)
        except (Exception, SystemExit) as error:
            if not isinstance(error, Unavailable):
                self._study = None  # its state may be ahead of the journal
            message = cause(error)
            for change in changes:
                change.error = Unavailable(message)

    def _make(self, change: _Change, study: SharedStudy) -> None:
        try:
            if change.spec == "needed" and self.refusal:
                raise Unavailable(self.refusal)
            change.value = change.make(study)
        except (InputError, Unavailable) as error:
            change.error = error
        except (Exception, SystemExit) as error:
            change.error, self._study = Unavailable(cause(error)), None

    @contextmanager
    def _turn(self, with_spec: bool) -> Iterator[SharedStudy]:
        source = self.source
        with taking_turn(source.journal, _TURN_SECONDS), ExitStack() as held:
            try:
                study = held.enter_context(self._open(source, with_spec).writing())
            except JournalError:
                if has_writer(source.journal):
                    raise Unavailable(BUSY) from None
                self._study = None  # the file may have been replaced or removed
                study = held.enter_context(self._open(source, with_spec).writing())
            with study.batch():
                yield study

    def _open(self, source: Source, with_spec: bool) -> SharedStudy:
        if self._study and not (with_spec and source.setup and self._started_by is not source):
            self.refusal = self.refusal if source.setup else source.problem
            return self._study
        if has_writer(source.journal):
            raise Unavailable(BUSY)
        self.refusal, self._started_by = source.problem, None
        if source.setup:
            try:
                fresh = source.setup.study(journal=None)
                self._study = SharedStudy.started(fresh, source.journal, source.edited)
                self._started_by = source
            except (Exception, SystemExit) as error:
                self.refusal = cause(error)
        if self.refusal and not source.journal.exists():
            raise Unavailable(self.refusal)
        self._study = self._study or SharedStudy.open(source.journal)
        return self._study
