"""Shows running studies on standard error: live on a terminal, else as plain lines."""

import math
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from adaptive.cli.common import note
from adaptive.cli.streams import printable
from adaptive.core.result import Result
from adaptive.core.stop import Stop
from adaptive.report.answer import spending, study_view
from adaptive.simulate.remains import Forecaster, Remaining
from adaptive.simulate.views import to_go
from adaptive.study.study import Study

_LIVE_SECONDS = 0.2
_PLAIN_SECONDS = (1.0, 30.0)  # plain lines start this often, and slow to this, to keep logs short
_FORECAST_AFTER = 10.0  # seconds; a shorter run needs no forecast
_TIME_SHARE = 0.05  # of the run's time, at most, goes to working out what to show


def lines(study: Study, result: Result, remaining: Remaining | None = None) -> list[str]:
    """The interval, then the spend and what is still to come."""
    view, target, interval = study_view(study, result), study.stop.width, []
    if (found := view.headline) and found.value is not None:
        interval.append(f"{found.amount} ({found.span})")
    if (unit := view.width_unit) and target is not None and math.isfinite(result.width):
        interval.append(f"width {unit.figure(result.width)}, aiming for {unit.asked(target)}")
    spend = "; ".join(filter(None, [spending(result), to_go(remaining, result)]))
    return [printable(", ".join(interval)) or "no estimate yet", spend]


def _advice(result: Result) -> str | None:
    """The warning that more trials will be of little use, while there is budget left to save."""
    found = (c.message for c in result.health if c.name == "along_level" and not c.ok)
    return None if result.stop_reason else next(found, None)


def share_done(result: Result, stop: Stop, remaining: Remaining | None = None) -> float:
    """How far along the study is towards whichever stop is nearest."""
    foreseen = result.trials + remaining.trials.median if remaining else None
    pairs = [
        (result.trials, stop.max_trials),
        (result.trials, foreseen),
        (result.cost + result.unconfirmed_cost, stop.max_cost),
        (result.seconds, stop.max_seconds),
    ]
    return min(1.0, max((used / limit for used, limit in pairs if limit), default=0.0))


class _Bars(Progress):
    """A bar for each study, with its lines beneath it."""

    def get_renderables(self) -> Iterator[RenderableType]:
        for task in self.tasks:
            yield self.make_tasks_table([task])
            yield from (Text(f"  {line}") for line in task.fields["lines"])


class _Display:
    def __init__(self, studies: Mapping[str, Study]) -> None:
        self._studies = studies
        self._seen: dict[str, tuple[int, int]] = {}
        self._forecasters = {name: Forecaster(_FORECAST_AFTER) for name in studies}
        self._advised: set[str] = set()
        console = Console(stderr=True)
        self.live = sys.stderr.isatty() and not console.is_dumb_terminal
        self.bars = _Bars(
            SpinnerColumn(),
            BarColumn(24),
            TimeElapsedColumn(),
            TextColumn("{task.description}", "bold", markup=False),
            console=console,
            transient=True,
        )
        self._rows = {
            name: self.bars.add_task(printable(name), total=1, lines=["starting"])
            for name in studies
        }

    def _refresh(self) -> None:
        for name, study in self._studies.items():
            state = len(study.records), len(study.pending) if self.live else 0
            if state == self._seen.get(name, (0, 0)):
                continue
            self._seen[name], result = state, study.result()
            remaining = self._forecasters[name].latest(study, result)
            parts = lines(study, result, remaining)
            if (advice := _advice(result)) and name not in self._advised:
                self._advised.add(name)
                note(f"{name}: {advice}")
            if self.live:
                done = 1.0 if result.stop_reason else share_done(result, study.stop, remaining)
                self.bars.update(self._rows[name], completed=done, lines=parts)
            else:
                note(f"{name}: {'; '.join(parts)}")

    def watch(self, ended: threading.Event) -> None:
        pause, longest = (_LIVE_SECONDS, _LIVE_SECONDS) if self.live else _PLAIN_SECONDS
        work = 0.0
        while not ended.wait(max(pause, work / _TIME_SHARE)):
            began = time.thread_time()
            try:
                self._refresh()
            except Exception:  # the run meets the same fault, such as a full disk, and reports it
                return
            work, pause = time.thread_time() - began, min(longest, 1.5 * pause)


@contextmanager
def watching(studies: Mapping[str, Study]) -> Iterator[None]:
    """Show the named studies' progress while the block drives them."""
    display, ended = _Display(studies), threading.Event()
    watcher = threading.Thread(target=display.watch, args=(ended,), daemon=True)
    with display.bars if display.live else nullcontext():
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
