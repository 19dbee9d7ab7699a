"""The target of a selection, as the journal stores it."""

from typing import Any, Literal

from adaptive.core.errors import InputError
from adaptive.kinds.design import Design, Target
from adaptive.kinds.protocol import Measure
from adaptive.kinds.selection.measure import SelectionMeasure
from adaptive.kinds.selection.settings import CANDIDATE, SelectionSettings


class Selection(SelectionSettings, Target):
    """A candidate whose full run would score within the margin of the best one's.

    The candidates are the levels of the one axis, and they share each item's `max_uses` equally.
    `adaptive.selection_study` sets this up from tables.
    """

    kind: Literal["selection"] = "selection"

    any_order = True
    takes_width = False
    subject_axis = CANDIDATE

    def build(self, design: Design) -> Measure:
        pool, axes = design.pool, design.axes
        count = len(axes[0].levels or ()) if [axis.name for axis in axes] == [CANDIDATE] else 0
        uses = [item.max_uses or pool.max_uses for item in pool.items] if pool else []
        if not pool or count < 2 or any(not each or each % count for each in uses):
            raise InputError(
                "a selection needs candidates and a pool: set it up with adaptive.selection_study"
            )
        if any(item.retire_on for item in pool.items):
            raise InputError("a score is of a fixed set of items, so none can have retire_on")
        if {item.group for item in pool.items} != {i.group for i in pool.items if i.weight}:
            raise InputError("every item of the pool, or of one of its groups, has a weight of 0")
        return SelectionMeasure(self, pool, design)

    @property
    def has_costs(self) -> bool:
        return self.history.costs is not None

    def definition(self) -> dict[str, Any]:
        """A resume may bring more history, or ask another question of the same runs."""
        free = {"history", "predictors", "notes", "margin", "prefer", "better"}
        return self.model_dump(mode="json", exclude=free)
