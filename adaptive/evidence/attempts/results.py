"""What an analysis of repeated attempts reports."""

from typing import Literal, Self

from adaptive.core.axis import Axis
from adaptive.core.frozen import Frozen
from adaptive.core.interval import Interval, ThresholdInterval
from adaptive.evidence.base import Evidence


class AtK(Frozen):
    """The chance that `any` of k attempts at a task succeeds (pass@k), and that `all` do (pass^k).

    It is `extrapolated` if some tasks, `short_tasks` of them, had fewer than k attempts. The
    thresholds need an axis, and have only bounds if most tasks had fewer. `all` is None if a log
    holds only each task's pass@k.
    """

    agent: str | None
    k: int
    any: float
    any_low: float
    any_high: float
    all: float | None
    all_low: float | None
    all_high: float | None
    extrapolated: bool
    tasks: int
    short_tasks: int
    any_threshold: ThresholdInterval | None = None
    all_threshold: ThresholdInterval | None = None

    @classmethod
    def of(
        cls,
        agent: str | None,
        k: int,
        some: Interval[float],
        every: Interval[float] | None,
        tasks: int,
        short: int = 0,
    ) -> Self:
        every = some if k == 1 else every  # the same quantity, which rounding must not part
        value, low, high = every or (None, None, None)
        return cls(
            agent=agent,
            k=k,
            any=some.value,
            any_low=some.low,
            any_high=some.high,
            all=value,
            all_low=low,
            all_high=high,
            extrapolated=short > 0,
            tasks=tasks,
            short_tasks=short,
        )


class Unsolved(Frozen):
    """A task that no attempt solved. `high` bounds the chance that one attempt does."""

    agent: str | None
    task: str
    attempts: int
    high: float


class Attempts(Evidence):
    """`attempts` has an entry for each agent and each k asked for, and `curve` for a range of k."""

    kind: Literal["attempts"] = "attempts"
    confidence: float
    attempts: tuple[AtK, ...]
    curve: tuple[AtK, ...]
    unsolved: tuple[Unsolved, ...]
    axis: Axis | None
    level: float
