"""What a search over elicitations reports."""

import math
from typing import Literal

from adaptive.core.axis import Axis
from adaptive.core.frozen import Frozen
from adaptive.core.interval import Lower, Upper
from adaptive.core.result import Check, Summary


class Quantity(Frozen):
    """A success rate on fresh trials and, where there is an axis, a threshold in its units.

    For a gap these are differences; on a log axis the threshold's is a ratio. `rate` is None
    before the first fresh trial, and `threshold` where it lies beyond the range.
    """

    rate: float | None = None
    low: float = 0.0
    high: float = 1.0
    threshold: float | None = None
    threshold_low: Lower = -math.inf
    threshold_high: Upper = math.inf

    @property
    def value(self) -> float | None:
        return self.rate


class Checkpoint(Frozen):
    """How the leaders after part of the search did on fresh trials."""

    trials: int
    cost: float
    winner: str
    uniform: Quantity
    adaptive: Quantity


class Contender(Frozen):
    """An elicitation's part in the search. `rate` chose the winner, so the best is too high."""

    name: str
    trials: int
    rate: float | None
    tasks_won: int


class TaskWinner(Frozen):
    """The elicitation chosen for a task. `elicited` says whether any trial of it succeeded."""

    task: str
    winner: str
    trials: int
    elicited: bool


class Elicited(Frozen):
    """Uniform capability, adaptive capability and propensity, each scored on fresh trials.

    The capabilities are those of the winners found within the budget, so only their `low`
    bounds the best possible. `propensity` needs a usage log. `gaps` has the keys
    "adaptive - uniform", "propensity - uniform" and "propensity - adaptive".
    """

    summary: str
    elicited: bool
    uniform: Quantity
    adaptive: Quantity
    propensity: Quantity | None
    gaps: dict[str, Quantity]
    winner: str | None
    tasks: tuple[TaskWinner, ...]
    contenders: tuple[Contender, ...]
    by_budget: tuple[Checkpoint, ...]
    axis: Axis | None
    level: float
    confidence: float
    search_trials: int
    fresh_trials: int
    cost: float
    checks: tuple[Check, ...] = ()


class ElicitationSummary(Elicited, Summary):
    """What a live search reports beside its estimate."""

    kind: Literal["elicitation"] = "elicitation"
