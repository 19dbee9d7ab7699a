"""What a study keeps of an earlier one."""

from typing import NamedTuple

from adaptive.core.axis import Axis
from adaptive.core.frozen import Frozen


class Block(NamedTuple):
    """Trials at about one value: their effective number, mean score and mean cost, if known."""

    value: float
    trials: float
    score: float
    cost: float | None


class Prior(Frozen):
    """An earlier study's trials, pooled in blocks. `source` is the name of its journal.

    They tell a study where to look and what costs to expect. They are no evidence about the new
    subject.
    """

    source: str
    axis: Axis
    blocks: tuple[Block, ...]
