"""The target of a horizon study, as the journal stores it."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Finite, Frozen, NonNegative, Positive
from adaptive.core.limits import MAX_SUITE_RUNS, MAX_SUITE_TASKS
from adaptive.measures.base import Measure, Target
from adaptive.measures.suite.measure import SuiteMeasure
from adaptive.measures.suite.steering import STRATEGIES
from adaptive.models.horizon_fit import REGULARIZATION, Weighting

if TYPE_CHECKING:
    from adaptive.measures.design import Design


class History(Frozen):
    """Earlier agents' runs, digested by `models.suite.history`. Tuples follow the pool's order.

    `tasks` counts the suite's tasks that some earlier agent ran.
    """

    agents: tuple[str, ...]
    tasks: int
    trend: tuple[Finite, ...] = Field((), repr=False)
    oddity: tuple[Finite, ...] = Field((), repr=False)
    noise: tuple[Positive, ...] = Field((), repr=False)
    effort: tuple[Finite, ...] = Field((), repr=False)
    expense: tuple[Finite, ...] = Field((), repr=False)
    log_costs: tuple[tuple[Finite, ...], tuple[Finite, ...]] | None = Field(None, repr=False)

    @property
    def guide(self) -> tuple[tuple[float, ...], ...]:
        """The columns of a `Guide`."""
        return self.trend, self.oddity, self.noise, self.effort, self.expense


class Suite(Target):
    """The horizon that METR's fit would give once every item of the pool had had all its runs.

    An item has as many runs as its `max_uses`, else the pool's. `adaptive.horizon_study` sets
    this up from tables.
    """

    kind: Literal["suite"] = "suite"
    weighting: Weighting = "invsqrt"
    regularization: NonNegative = REGULARIZATION
    history: History | None = None

    def build(self, design: "Design") -> Measure:
        pool, axis = design.pool, design.axes[0]
        if pool is None or not all(item.max_uses or pool.max_uses for item in pool.items):
            raise InputError("a suite needs a pool with max_uses: see adaptive.horizon_study")
        if axis.scale != "log" or any(len(item.context) > 1 for item in pool.items):
            raise InputError("a suite needs one axis, on a log scale, and no other context")
        runs = sum(item.max_uses or pool.max_uses or 0 for item in pool.items)
        if len(pool.items) > MAX_SUITE_TASKS or runs > MAX_SUITE_RUNS:
            raise InputError(
                f"the suite has {len(pool.items):,} tasks and {runs:,} runs; a horizon study takes "
                f"at most {MAX_SUITE_TASKS:,} and {MAX_SUITE_RUNS:,}"
            )
        if len({item.context[axis.name] for item in pool.items}) < 2:
            raise InputError("a horizon needs tasks of at least two different lengths")
        if design.strategy not in STRATEGIES:
            hint = suggest(design.strategy, STRATEGIES)
            raise InputError(f"a horizon study has no strategy {design.strategy!r}: {hint}")
        if (past := self.history) and past.tasks:
            columns = (*past.guide, *(past.log_costs or ()))
            if any(len(column) != len(pool.items) for column in columns):
                raise InputError("the history was digested for another pool")
        return SuiteMeasure(self, design, pool)

    def definition(self) -> dict[str, Any]:
        """History only steers and predicts, so a resume may bring more of it."""
        return self.model_dump(mode="json", exclude={"history"})
