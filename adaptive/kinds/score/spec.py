"""The [score] table of a spec."""

from typing import Any, Literal

from pydantic import PositiveInt

from adaptive.core.errors import InputError
from adaptive.core.frozen import Positive
from adaptive.kinds.spec_table import SpecTable
from adaptive.pools.settings import IntervalKind
from adaptive.study.study import Study


class ScoreTable(SpecTable):
    """The arguments of `score_study`. One that is left out keeps that function's default."""

    items: str
    history: str | list[str] | None = None
    interval: IntervalKind | None = None
    predictors: tuple[str, ...] | None = None
    judge: str | None = None
    weight: str | None = None
    by: str | None = None
    group_weights: dict[str, Positive] | None = None
    focus: Literal["all", "index", "each"] | None = None
    runs: PositiveInt | None = None
    cost_aware: bool | None = None
    columns: dict[str, str] | None = None

    files = ("items", "history")

    def study(self, **arguments: Any) -> Study:
        from adaptive.kinds.score.study import score_study  # other specs need not load it

        for key, default in (("level", 0.5), ("strategy", "information")):
            if arguments.pop(key, default) != default:
                raise InputError(f"{key} cannot be given with [score]")
        return score_study(**arguments)
