"""What only a horizon study reports."""

from typing import Literal

from adaptive.core.interval import Upper
from adaptive.core.result import Summary


class HorizonSummary(Summary):
    """The wider interval for other tasks like these, in minutes, and how much of the suite ran.

    `full_cost` is what was spent plus the forecast for the runs that are left.
    `history_weight` is the weight of the predictions that use history. `set_aside` lists the
    tasks that gave too many errors.
    """

    kind: Literal["horizon"] = "horizon"
    similar_tasks_low: float
    similar_tasks_high: Upper
    tasks: int
    tasks_run: int
    runs_left: int
    full_cost: float | None
    history_weight: float | None
    set_aside: list[str]
