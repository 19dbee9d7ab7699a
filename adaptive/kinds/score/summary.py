"""What only a score study reports."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal, Self

from adaptive.core.frozen import Frozen
from adaptive.core.gate import Baseline, Better
from adaptive.core.interval import Interval
from adaptive.core.result import Decision, ItemChange, Summary
from adaptive.pools.settings import IntervalKind
from adaptive.stats.pool.rare import rare_outcome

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


class PredictorGain(Frozen):
    """`gain` is the squared error of the predictions with no predictor, over that with this alone.

    Each run is predicted from the others. So many items have a value that is `known`.
    """

    name: str
    known: int
    gain: float | None


class OtherScore(Interval[float]):
    """Another score of the same runs: that of one `group`, or else of the whole."""

    name: str
    group: str | None = None


class JudgeRates(Frozen):
    """The mean `rate` of a judge's `verdicts`, and its errors among the replies that have one.

    `false_pass` is its rate where the true label is 0, and `false_fail` what its rate falls short
    of 1 where that is 1.
    """

    name: str
    verdicts: int
    rate: float
    false_pass: Interval[float | None]
    false_fail: Interval[float | None]


class ScoreSummary(Summary):
    """`interval` is the kind of interval given, and `score` the subject's own, less no baseline.

    `similar_items` is that score with the wider interval for other items like these, which
    also allows for the luck of a run. A full run has `full_trials` trials and is expected to cost
    `full_cost`. With a baseline, `families` and `changed_items` have the largest changes first.

    `predictor_gain` is that of the `predictors` together. `cases` are the items with a run that
    went the rare way or, if lower is `better`, that scored. The families with most come first.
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
    other_scores: tuple[OtherScore, ...] = ()
    baseline: str | None = None
    baseline_score: float | None = None
    change: Interval[float | None] | None = None
    changed_items: tuple[ItemChange, ...] = ()
    predictors: tuple[PredictorGain, ...] = ()
    judge: JudgeRates | None = None
    predictor_gain: float | None = None
    better: Better = "higher"
    cases: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def hoped(self) -> Decision:
        return "below" if self.better == "lower" else "above"

    def is_case(self, score: float | None) -> bool:
        outcome = 1.0 if self.better == "lower" else rare_outcome(self.score.value)
        return score is not None and outcome is not None and abs(score - outcome) <= 0.5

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
