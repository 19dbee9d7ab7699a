"""Whether a study's spec still describes its journal."""

import time

from adaptive.core.errors import JournalError
from adaptive.core.stop import Stop
from adaptive.report.view import Status
from adaptive.server.source import Source, cause, next_try
from adaptive.study.shared import SharedStudy
from adaptive.study.study import Study

_SHOWN = "The results shown are the journal's, and not of the spec as it stands."


class Agreement:
    """One version of a spec, held against a journal. `fault` says why it cannot go on with it."""

    def __init__(self, source: Source, described: Study | None = None) -> None:
        self.source = source
        self.fault = _broken(source.problem) if source.problem else None
        self._described = described
        self._checked: object = None
        self._retry_at = 0.0

    @property
    def stop(self) -> Stop | None:
        """The spec's stop, if the spec can be used."""
        return self._described.stop if self._described and not self.fault else None

    def check(self, study: SharedStudy) -> None:
        """Bring `fault` up to date. The work is done again only if its answer may differ."""
        began = time.monotonic()
        if self.source.setup and not self._described and began >= self._retry_at:
            try:
                self._described = self.source.setup.study(journal=None)
            except (Exception, SystemExit) as error:  # a spec can import its owner's code
                self.fault, self._retry_at = _broken(cause(error)), next_try(began)
        held = study.design, study.identity, study.scored > 0
        if not self._described or held == self._checked:
            return
        self._checked, self.fault = held, None
        try:
            study.check(self._described)
        except JournalError as error:
            detail = cause(error).replace(f"the journal {study.journal}", "The journal")
            self.fault = Status("Spec changed", "bad", f"{detail} {_SHOWN}")
        except Exception as error:
            self.fault = _broken(cause(error))


def _broken(problem: str) -> Status:
    return Status("Spec broken", "bad", f"{problem.rstrip('.')}. {_SHOWN}")
