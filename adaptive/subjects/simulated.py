"""A subject whose true curve is known."""

import asyncio
import math
from random import Random
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context, Finite, NonNegative, Positive, level_name
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.design import Design
from adaptive.subjects.base import Subject
from adaptive.tasks.base import corners


class Simulated(Subject):
    """Succeeds by a logistic curve from `guess` to 1 − `lapse`, which is 50% at `threshold`.

    `slope` is the change of the logistic's argument for each unit, or each doubling on a log
    `scale`. `effects` add to that argument for other axes: so much for each unit, or by level.
    Each trial costs `cost` and takes `seconds`. A task and a prompt have no effect.
    """

    kind: Literal["simulated"] = "simulated"
    threshold: Finite
    slope: Positive = 1.0
    scale: Literal["linear", "log"] = "linear"
    direction: Literal["falling", "rising"] = "falling"
    axis: str | None = None
    guess: float = Field(0.0, ge=0, lt=0.5)
    lapse: float = Field(0.0, ge=0, lt=0.5)
    effects: dict[str, Finite | dict[str, Finite]] = {}
    cost: NonNegative = 1.0
    seconds: NonNegative = 0.0

    _NOT_IN_IDENTITY: ClassVar[set[str]] = Subject._NOT_IN_IDENTITY | {"cost", "seconds"}

    @model_validator(mode="after")
    def _on_scale(self) -> Self:
        if self.scale == "log" and self.threshold <= 0:
            raise ValueError("a log scale needs a threshold above 0")
        return self

    def probability(self, context: Context) -> float:
        """The true probability of success."""
        axis = self.axis or next((name for name in context if name not in self.effects), "")
        value = _number(context, axis)
        if self.scale == "log" and value <= 0:
            raise InputError(f"a log scale needs {axis} above 0, not {value:g}")
        past = math.log2(value / self.threshold) if self.scale == "log" else value - self.threshold
        logit = math.log((0.5 - self.guess) / (0.5 - self.lapse))
        logit += self.slope * (past if self.direction == "rising" else -past)
        for name, effect in self.effects.items():
            if isinstance(effect, dict):
                logit += effect.get(level_name(context[_known(context, name)]), 0.0)
            else:
                logit += effect * _number(context, name)
        return self.guess + (1 - self.guess - self.lapse) * (1 + math.tanh(logit / 2)) / 2

    def check(self, design: Design, stop: Stop) -> None:
        for context in corners(design.axes):
            self.probability(context)

    def ceiling(self, trial: Trial) -> float:
        return self.cost

    async def __call__(self, trial: Trial) -> Outcome:
        await asyncio.sleep(self.seconds)
        # Matched trials share a seed, and must not share their luck.
        luck = Random(f"{trial.seed} {trial.id}").random()
        return Outcome(score=luck < self.probability(trial.context), cost=self.cost)


def _known(context: Context, name: str) -> str:
    if name not in context:
        raise InputError(f"the simulated subject finds no axis {name!r}; {suggest(name, context)}")
    return name


def _number(context: Context, name: str) -> float:
    if isinstance(value := context[_known(context, name)], str):
        raise InputError(f"the axis {name!r} has text levels: give effects by level for it")
    return value
