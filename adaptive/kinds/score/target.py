"""The target of a score study, as the journal stores it."""

from typing import Any, Literal

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Positive
from adaptive.core.gate import Better
from adaptive.kinds.design import Design, Target
from adaptive.kinds.protocol import Measure
from adaptive.kinds.score.measure import Focus, ScoreMeasure
from adaptive.pools.settings import Judged, ScoreSettings


class Score(ScoreSettings, Target):
    """The weighted mean of the items' mean scores, once all have had all their runs.

    An item has as many runs as its `max_uses`, else the pool's.
    `adaptive.score_study` sets this up from tables.
    """

    kind: Literal["score"] = "score"
    focus: Focus = "all"
    group_weights: dict[str, Positive] = {}
    score_name: str | None = None  # in the log that listed the items, and so in a batch's
    better: Better = "higher"
    judge: Judged | None = None

    any_order = True

    def build(self, design: Design) -> Measure:
        pool = design.pool
        if pool is None or not all(item.max_uses or pool.max_uses for item in pool.items):
            raise InputError("a score needs a pool with max_uses: see adaptive.score_study")
        if design.axes:
            raise InputError("a score study has no axis")
        if any(item.retire_on for item in pool.items):
            raise InputError("a score is of a fixed set of items, so none can have retire_on")
        named = {item.group for item in pool.items}
        if empty := named - {item.group for item in pool.items if item.weight}:
            group = empty.pop()
            raise InputError(f"every item{f' of {group!r}' * bool(group)} has a weight of 0")
        if None in named and len(named) > 1:
            raise InputError("either every item has a group, or none has")
        if None in named and (self.group_weights or self.focus != "all"):
            raise InputError("focus and group_weights are for groups: name their column with `by`")
        for name in self.group_weights.keys() - named:
            hint = suggest(name, sorted(map(str, named)))
            raise InputError(f"a weight is given for {name!r}, which is no group: {hint}")
        return ScoreMeasure(
            self, pool, design.cost_aware, self.focus, self.group_weights, self.better, self.judge
        )

    @property
    def has_costs(self) -> bool:
        return self.history.costs is not None

    @property
    def weighing(self) -> object:
        return self.focus == "index", self.group_weights

    def definition(self) -> dict[str, Any]:
        """A resume may change the history and predictors, which only guide, or the goal."""
        free = {"history", "predictors", "judge", "better", "notes", "score_name", "focus"}
        return self.model_dump(mode="json", exclude=free)
