"""The target of a horizon study, as the journal stores it."""

from typing import TYPE_CHECKING, Any, Literal

from adaptive.core.errors import InputError, suggest
from adaptive.core.limits import MAX_SUITE_RUNS, MAX_SUITE_TASKS
from adaptive.kinds.design import Target
from adaptive.kinds.horizon.acquisition import STRATEGIES
from adaptive.kinds.horizon.measure import SuiteMeasure
from adaptive.kinds.horizon.settings import SuiteSettings
from adaptive.kinds.protocol import Measure

if TYPE_CHECKING:
    from adaptive.kinds.design import Design


class Suite(SuiteSettings, Target):
    """The horizon that METR's fit would give once every item of the pool had had all its runs.

    An item has as many runs as its `max_uses`, else the pool's. `adaptive.horizon_study` sets
    this up from tables, and `notes` say what it left out or assumed in them.
    """

    kind: Literal["suite"] = "suite"

    needs_axis = any_level = any_order = has_threshold = True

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
        for agent in self.history or ():
            same = len(agent.tasks) == len(agent.scores) == len(agent.costs)
            if not same or max(agent.tasks) >= len(pool.items):
                raise InputError(f"the history of {agent.name!r} does not fit this pool")
        return SuiteMeasure(self, design, pool)

    def definition(self) -> dict[str, Any]:
        """History only guides the choice and predicts, so a resume may bring more of it."""
        return self.model_dump(mode="json", exclude={"history", "notes"})
