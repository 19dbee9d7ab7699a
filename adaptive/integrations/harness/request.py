"""What a command asks of a harness, and what it gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN, Reading
from adaptive.core.stop import Stop
from adaptive.integrations.harness.units import CostUnit
from adaptive.journal.store import is_journal
from adaptive.readers.sources import read_logs
from adaptive.study.study import Study


class UsageError(InputError):
    """The harness does not accept the arguments."""


@dataclass(frozen=True, kw_only=True)
class EvalRequest:
    """What to measure. `flag` picks one of the registry's `benchmarks`, and `key` is its value.

    The option "baseline", or its `agent`, is compared with under the study's arguments in `gate`.
    """

    models: Sequence[str]
    flag: str
    key: str
    stop: Stop
    seed: int | None
    options: Mapping[str, Any]
    history: Path | None
    reading: Reading
    family: str | None
    predictors: Sequence[str]
    scorer: str | None
    metric: str | None
    cost: CostUnit
    journal: Path | None
    gate: Mapping[str, Any]
    agent: str | None
    accept_changes: bool

    @property
    def candidates(self) -> Sequence[str]:
        return self.options.get("candidates", ())

    @property
    def live_reading(self) -> Reading:
        """Beside a table, which may have a scale of its own, only --score-range is live too."""
        given = (Path(each) for each in (self.history, self.options.get("baseline")) if each)
        tables = [path for path in given if path.is_file() and not is_journal(path)]
        if self.reading.score_range or all(read_logs(path) for path in tables):
            return self.reading
        return PLAIN

    def check_count(self, count: int, noun: str) -> None:
        """Refuse what cannot be asked of this many benchmarks. `noun` is the harness's for one."""
        if count > 1 and self.candidates:
            raise UsageError(f"give several {noun}s or several models, not both")
        if count > 1 and self.flag:
            raise UsageError(f"--{self.flag} is for one {noun}, and a suite is of scores")
        if count == 1 and {"focus", "group_weights"} & set(self.options):
            raise UsageError(f"--focus and --weight are for a suite: give several {noun}s")


@dataclass(frozen=True)
class Evaluation:
    """A harness's finished run. `full_run` counts a full run's trials; `error` is why it failed."""

    study: Study
    logs: list[str]
    full_run: int
    error: str | None = None
