"""What only a score study reports."""

from typing import Literal

from adaptive.core.frozen import Frozen
from adaptive.core.result import Summary
from adaptive.kinds.score.settings import IntervalKind
from adaptive.stats.interval import ReportedInterval


class FamilyScore(Frozen):
    """A family's own score. `baseline` is the baseline's on it, and `change` the difference."""

    family: str
    items: int
    trials: int
    score: ReportedInterval
    baseline: float | None = None
    change: float | None = None


class GroupScore(ReportedInterval):
    """The score of one of the groups whose mean is the study's score."""

    name: str
    items: int
    trials: int


class ItemChange(Frozen):
    """An item whose mean score so far differs from the baseline's."""

    item: str
    family: str | None
    score: float
    baseline: float


class ScoreSummary(Summary):
    """`interval` is the kind of interval given, and `score` the subject's own, less no baseline.

    `similar_items` is the result's value with the wider interval for other items like these, which
    also allows for the luck of a run. A full run has `full_trials` trials and is expected to cost
    `full_cost`. With a baseline, `families` and `changed_items` have the largest changes first.
    """

    kind: Literal["score"] = "score"
    interval: IntervalKind
    score: ReportedInterval
    similar_items: ReportedInterval
    items: int
    items_run: int
    full_trials: int
    full_cost: float | None
    earlier_agents: int
    families: tuple[FamilyScore, ...]
    groups: tuple[GroupScore, ...] = ()
    baseline: str | None = None
    baseline_score: float | None = None
    changed_items: tuple[ItemChange, ...] = ()
    notes: tuple[str, ...] = ()

    report = "adaptive.kinds.score.report"
