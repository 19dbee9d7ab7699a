"""What only a score study reports."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal, Self

from adaptive.core.frozen import Frozen
from adaptive.core.gate import Baseline
from adaptive.core.interval import Interval
from adaptive.core.result import ItemChange, Summary
from adaptive.pools.settings import IntervalKind

_LISTED_ITEMS = 20


class FamilyScore(Frozen):
    """A family's own score. `baseline` and `change` are those on the items that both sides ran."""

    family: str
    items: int
    trials: int
    score: Interval[float]
    baseline: float | None = None
    change: float | None = None


class GroupScore(Interval[float]):
    """The score of one of the groups whose mean by `weight` is the study's score.

    Its trials had this `cost`. A full run has `full_trials`, and is expected to cost `full_cost`.
    `change` is from the `baseline`'s score on the group.
    """

    name: str
    weight: float
    items: int
    trials: int
    full_trials: int
    cost: float
    full_cost: float | None
    baseline: float | None = None
    change: Interval[float | None] | None = None


class ScoreSummary(Summary):
    """`interval` is the kind of interval given, and `score` the subject's own, less no baseline.

    `similar_items` is that score with the wider interval for other items like these, which
    also allows for the luck of a run. A full run has `full_trials` trials and is expected to cost
    `full_cost`. With a baseline, `families` and `changed_items` have the largest changes first.
    """

    kind: Literal["score"] = "score"
    interval: IntervalKind
    score: Interval[float]
    similar_items: Interval[float]
    items: int
    items_run: int
    full_trials: int
    full_cost: float | None
    earlier_agents: int
    families: tuple[FamilyScore, ...]
    groups: tuple[GroupScore, ...] = ()
    baseline: str | None = None
    baseline_score: float | None = None
    change: Interval[float | None] | None = None
    changed_items: tuple[ItemChange, ...] = ()
    notes: tuple[str, ...] = ()

    def compared(
        self,
        baseline: Baseline,
        items: Sequence[ItemChange],
        change: Interval[float | None],
        groups: Mapping[str, Interval[float | None]],
    ) -> Self:
        members, families = defaultdict(list), []
        for item in items:
            members[item.family].append(item)
        for family in self.families:
            if own := members[family.family]:
                before, after = fmean(i.baseline for i in own), fmean(i.score for i in own)
                family = family.model_copy(update={"baseline": before, "change": after - before})
            families.append(family)
        families.sort(key=lambda family: -abs(family.change or 0) * len(members[family.family]))
        changed = tuple(item for item in items[:_LISTED_ITEMS] if item.score != item.baseline)
        names = {"baseline": baseline.name, "baseline_score": baseline.value, "change": change}
        old = {name: score.value for name, score in baseline.groups.items()}
        names["groups"] = tuple(
            each.model_copy(
                update={"baseline": old.get(each.name), "change": groups.get(each.name)}
            )
            for each in self.groups
        )
        return self.model_copy(
            update=names | {"families": tuple(families), "changed_items": changed}
        )
