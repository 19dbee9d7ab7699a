"""What a fit of existing runs reports. Lengths are in minutes."""

from datetime import date
from typing import Any

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Frozen


def label(level: float) -> str:
    """A level's name, such as "p50"."""
    return f"p{100 * level:.10g}"


class Horizon(Frozen):
    """The task length at which success falls to `level`, and its interval for tasks like these.

    Where there is none, `minutes` is None and `reason` says why. An open bound is 0 or infinite.
    `extrapolated` marks a horizon outside the lengths that the agent was tried on. `sensitivity`
    holds the horizon under other weightings and curve shapes, if it was asked for. `open_reason`
    says why the draws leave a bound open.
    """

    level: float
    minutes: float | None
    low: float
    high: float
    extrapolated: bool = False
    reason: str | None = None
    sensitivity: dict[str, float | None] = {}
    open_reason: str | None = None

    @property
    def value(self) -> float | None:
        return self.minutes


class LimitPoint(Frozen):
    """A p50 or a score when no run may cost more than `limit`. `gain` is over half that limit."""

    limit: float
    value: float | None
    low: float
    high: float
    gain: float | None


class LimitCurve(Frozen):
    """A p50 or a score at limits that double, up to the highest that was run or asked for.

    `gain` is that of one doubling, as a mean over the last two: a factor for a p50, and a
    difference for a score. `levelled_off` is None where the gain's interval does not settle it.
    """

    points: tuple[LimitPoint, ...]
    gain: float | None
    gain_low: float
    gain_high: float
    levelled_off: bool | None


class AgentFit(Frozen):
    """One agent's curve, sigmoid(intercept + slope · log2(minutes)), and its horizons by level.

    `estimated` marks a horizon study's estimate of a full run. `run_limit` is the limit that the
    horizons hold for, which is never above the agent's costliest run.
    """

    agent: str
    horizons: dict[float, Horizon]
    intercept: float
    slope: float
    success_rate: float
    runs: int
    tasks: int
    families: int
    shortest: float
    longest: float
    release_date: date | None = None
    estimated: bool = False
    run_limit: float | None = None
    p50_by_limit: LimitCurve | None = None
    score_by_limit: LimitCurve | None = None

    @property
    def p50(self) -> Horizon:
        return self.horizons[0.5]

    @property
    def p80(self) -> Horizon:
        return self.horizons[0.8]


class TrendPoint(Frozen):
    """An agent's p50 at its release. The trend goes through those on the `frontier`."""

    agent: str
    release_date: date
    p50: float
    frontier: bool
    estimated: bool = False


class SlopeChange(Frozen):
    """The doubling times before `since` and from then on, and a test of whether they differ."""

    since: date
    earlier_days: float
    recent_days: float
    p_value: float
    differs: bool


class Trend(Frozen):
    """The days in which the leading p50 doubles, with an interval from `low` to `high`.

    The interval allows for the agents' scatter about the line and, given runs, for the choice of
    tasks too. `bootstrap_low` and `bootstrap_high` allow for the tasks alone, as METR's do.
    With `since`, the trend has only the agents released from that day on.
    """

    doubling_days: float
    low: float
    high: float
    bootstrap_low: float | None = None
    bootstrap_high: float | None = None
    confidence: float
    r_squared: float
    points: tuple[TrendPoint, ...]
    notes: tuple[str, ...] = ()
    since: date | None = None
    change: SlopeChange | None = None


class HorizonFit(Frozen):
    """Every agent's fit; `fit["name"]` is one. `notes` say what was left out or assumed."""

    agents: tuple[AgentFit, ...]
    trend: Trend | None
    weighting: str
    regularization: float
    confidence: float
    draws: int
    seed: int
    notes: tuple[str, ...]
    run_limit: float | None = None
    cost_unit: str = ""

    def __getitem__(self, agent: str) -> AgentFit:
        found = {fit.agent: fit for fit in self.agents}
        if agent not in found:
            raise InputError(f"no agent {agent!r}: {suggest(str(agent), found)}")
        return found[agent]

    def records(self) -> list[dict[str, Any]]:
        """A flat row for each agent, with p50, p50_low, p50_high and the same for other levels."""
        rows = []
        for fit in self.agents:
            row: dict[str, Any] = {"agent": fit.agent}
            for level, horizon in fit.horizons.items():
                fields = horizon.model_dump(exclude={"level", "minutes", "reason"})
                if not horizon.sensitivity:
                    del fields["sensitivity"]
                row[label(level)] = horizon.minutes
                row |= {f"{label(level)}_{name}": value for name, value in fields.items()}
            row["reason"] = next((h.reason for h in fit.horizons.values() if h.reason), None)
            rows.append(row | fit.model_dump(exclude={"agent", "horizons"}))
        return rows
