"""What only the study of a judge reports."""

from typing import Literal

from adaptive.core.result import Summary


class JudgeSummary(Summary):
    """How many wrong replies the judge passed, and how many right ones it failed."""

    kind: Literal["judge"] = "judge"
    false_passes: float
    wrong_replies: int
    false_fails: float
    right_replies: int
