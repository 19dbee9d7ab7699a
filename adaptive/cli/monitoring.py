"""One call of a monitor: by probes or from logs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from adaptive.cli.common import Exit, note
from adaptive.cli.running import run_with_progress
from adaptive.core.errors import InputError
from adaptive.journal.store import is_journal
from adaptive.ledger.snapshot import Snapshot
from adaptive.readers import EmptyTable
from adaptive.spec import Setup
from adaptive.study.baseline import Earlier, StrPath, read_baseline
from adaptive.tracking.monitor import logs
from adaptive.tracking.monitor.evidence import Monitoring, monitoring
from adaptive.tracking.monitor.measure import Monitor
from adaptive.tracking.monitor.study import digest, open_monitor, probes_of, usual_watch


class MonitorRunner:
    """`settings` are fields of the `Monitor`. One that is None keeps its usual value."""

    def __init__(
        self,
        setup: Setup,
        baseline: StrPath,
        agent: str | None,
        journal: Path,
        settings: Mapping[str, Any],
        ignore_errors: Sequence[str] = (),
    ) -> None:
        self._ignored = (*setup.spec.stop.ignore_errors, *ignore_errors)
        self._setup, self._source, self._agent, self._journal = setup, baseline, agent, journal
        self._like = setup.study(journal=None, baseline=None, margin=None)
        self._design = self._like.design
        self._settings = {
            "baseline": agent or Path(baseline).name,
            "watch": usual_watch(self._design),
            **{key: value for key, value in settings.items() if value is not None},
        }

    @cached_property
    def _baseline(self) -> Earlier:
        found = read_baseline(self._source, self._like.design, self._like.identity, self._agent)
        for text in found.notes:
            note(f"note: {text}")
        return found

    @property
    def _earlier(self) -> Snapshot:
        return self._baseline.study

    def _digest(self) -> str:
        return digest(record.outcome.score for record in self._earlier.records)

    def probe(self, trials: int, max_cost: float | None, *, reset: bool) -> tuple[Monitoring, Exit]:
        spec, subject = self._setup.spec, self._setup.subject
        if subject is None:
            raise InputError(f"{spec.path} has no [subject] to probe. Add one, or give --logs.")
        budget = spec.stop.max_cost if max_cost is None else max_cost
        subject.check(self._design, spec.stop.model_copy(update={"max_cost": budget}))
        target = Monitor(
            **self._settings,
            **probes_of(self._earlier, self._design, self._settings["watch"]),
            digest=self._digest(),
        )
        with open_monitor(
            self._journal,
            self._design,
            target,
            trials=trials,
            max_cost=budget,
            reset=reset,
            ignore_errors=self._ignored,
        ) as study:
            before = study.result().trials
            result = run_with_progress(study, subject, **dict(spec.run))
        new, reason = result.trials - before, result.stop_reason
        failed = reason == "errors" or not (new or reason in ("decided", "interrupted"))
        causes = {"budget": "the budget allows no trial", "exhausted": "every item gives errors"}
        notes = [f"The probes failed: {result.stop_message or causes.get(reason or '')}"] * failed
        notes += ["Nothing was called."] * (reason == "decided" and not new)
        found = monitoring(study, baseline=self._earlier.identity, new=new, notes=notes)
        short = found.undecided or reason == "interrupted"
        otherwise = Exit.ERROR if failed else Exit.SHORT if short else Exit.OK
        return found, Exit.BELOW if found.alarm else otherwise

    def read(
        self, source: StrPath, *, reset: bool, may_wait: bool
    ) -> tuple[Monitoring | None, Exit]:
        """With `may_wait`, logs that have no rows, as after a rotation, give nothing."""
        try:
            table = logs.read_rows(source, self._design)
        except EmptyTable:
            if may_wait:
                return None, Exit.OK
            raise
        path, own, identity = Path(self._source), None, None
        by_curve = logs.has_axes(table, self._design) or (self._agent and self._design.axes)
        if by_curve or (path.is_file() and is_journal(path)):
            expected, identity = logs.overall(self._earlier), self._earlier.identity
            own = logs.predictions(table, self._earlier) if self._design.axes else None
            known = self._digest()
        else:
            before = logs.as_runs(logs.read_rows(self._source, self._design), self._agent)
            expected = logs.mean_of(before, self._ignored)
            known = digest(before.scored().score.tolist())
        target = Monitor(**self._settings, source="logs", expected=tuple(expected), digest=known)
        with open_monitor(
            self._journal, self._design, target, reset=reset, ignore_errors=self._ignored
        ) as study:
            new = logs.take_in(study, table, self._design, own)
            found = monitoring(study, baseline=identity, new=new, notes=table.notes)
        return found, Exit.BELOW if found.alarm else Exit.SHORT if found.undecided else Exit.OK
