"""What a score study's journal stores beside its pool."""

import base64
import zlib
from typing import Literal

import numpy as np
from pydantic import Field

from adaptive.core.errors import InputError
from adaptive.core.frozen import Finite, Frozen, Positive
from adaptive.stats.arrays import Array

IntervalKind = Literal["design", "model"]

_STEPS = 240  # a history's scores are rounded to this many steps, which fit a byte


class History(Frozen):
    """Earlier agents' runs on the pool's items, the latest agent last.

    `packed` is base64 of zlib of two (agents, items) arrays of bytes: the mean scores in 240ths,
    and the numbers of runs. `costs` are the items' typical costs, at the latest agent's level.
    """

    agents: tuple[str, ...] = ()
    packed: str = Field("", repr=False)
    costs: tuple[Positive, ...] | None = Field(None, repr=False)

    @classmethod
    def pack(cls, agents: list[str], scores: Array, runs: Array, costs: Array | None) -> "History":
        cells = np.stack([np.nan_to_num(scores) * _STEPS, np.minimum(runs, 255)]).round()
        packed = base64.b64encode(zlib.compress(cells.astype(np.uint8).tobytes(), 1)).decode()
        return cls(agents=agents, packed=packed, costs=None if costs is None else costs.tolist())

    def unpack(self, items: int) -> tuple[Array, Array]:
        """The mean scores, with NaN for a gap, and the numbers of runs."""
        size = 2 * len(self.agents) * items
        try:
            raw = zlib.decompressobj().decompress(base64.b64decode(self.packed), size + 1)
        except (ValueError, zlib.error):
            raise InputError("the stored history is damaged") from None
        if len(raw) != size or (self.costs and len(self.costs) != items):
            raise InputError("the stored history does not fit this pool")
        scores, runs = np.frombuffer(raw, np.uint8).reshape(2, -1, items).astype(float)
        return np.where(runs > 0, np.minimum(scores / _STEPS, 1), np.nan), runs


class Predictor(Frozen):
    """A number or a label for each of the pool's items, with None for a gap."""

    name: str
    values: tuple[Finite | str | None, ...] = Field(repr=False)


class Judged(Predictor):
    """A judge's verdicts, from 0 to 1. Up to `repeats` of the items are replies to one task.

    Replies that another study chose are drawn `even`ly, so that their labels can correct it.
    """

    repeats: int = 1
    even: bool = False


class ScoreSettings(Frozen):
    """`notes` say what was left out or assumed in the tables that these were read from."""

    interval: IntervalKind = "design"
    history: History = History()
    predictors: tuple[Predictor, ...] = ()
    notes: tuple[str, ...] = ()
