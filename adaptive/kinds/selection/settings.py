"""What a selection's journal stores beside its pool and its candidates."""

from typing import Annotated, Literal

from pydantic import Field

from adaptive.core.gate import Better
from adaptive.pools.settings import ScoreSettings

CANDIDATE = "candidate"  # the axis whose levels are the candidates
MARGIN = 0.02

Preference = Literal["best", "cheapest"]


class SelectionSettings(ScoreSettings):
    """A pick is right if its full run would score at most `margin` worse than the best one."""

    margin: Annotated[float, Field(ge=0, lt=1)] = MARGIN
    prefer: Preference = "best"
    better: Better = "higher"
