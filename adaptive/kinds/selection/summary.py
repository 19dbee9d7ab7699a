"""What only a selection reports."""

from typing import Literal

from adaptive.core.gate import Better
from adaptive.core.interval import Interval
from adaptive.core.result import Summary
from adaptive.kinds.selection.settings import Preference
from adaptive.pools.settings import IntervalKind


class CandidateScore(Interval[float]):
    """The score of a candidate's full run. All the candidates' intervals hold at once.

    `gap` is its score less the pick's, paired on the items that both ran. `probability` is the
    confidence that it is within the margin of the best. Its rank is from `rank_low` to `rank_high`,
    where 1 is the best. It has spent `cost`, and its full run is expected to cost `full_cost`.
    """

    name: str
    gap: Interval[float]
    trials: int
    errors: int = 0
    cost: float
    full_cost: float | None
    probability: float
    rank_low: int
    rank_high: int


class SelectionSummary(Summary):
    """`best` names the pick, which is within `margin` of the best with at least this `probability`.

    `cheapest` names the cheapest candidate that is sure to be within the margin, if any is and
    costs are known. `candidates` has the best score first. Full runs of all take `full_trials`,
    and are expected to cost `full_cost`.
    """

    kind: Literal["selection"] = "selection"
    best: str | None
    probability: float
    cheapest: str | None
    margin: float
    prefer: Preference
    better: Better = "higher"
    interval: IntervalKind
    candidates: tuple[CandidateScore, ...]
    full_trials: int
    full_cost: float | None
    notes: tuple[str, ...] = ()

    has_own_target = True  # a sure pick
