"""What an elicitation search has tried, and the policies that it scores."""

import math

import numpy as np

from adaptive.arms.levels import Arms
from adaptive.core.errors import InputError, suggest
from adaptive.core.limits import MAX_ELICITATION_CELLS
from adaptive.core.trial import Trial
from adaptive.kinds.design import Design
from adaptive.kinds.elicitation.holdout import HoldoutStage
from adaptive.kinds.elicitation.scoring import Cell
from adaptive.kinds.elicitation.settings import ElicitSettings
from adaptive.kinds.elicitation.stage import Search
from adaptive.kinds.elicitation.tasks import TaskSet


class ElicitationState:
    def __init__(self, design: Design, target: ElicitSettings) -> None:
        self.design, self._target = design, target
        self.arms = Arms(design, target.by)
        self.tasks = TaskSet(self.arms.others, design.pool, target.bands)
        shape = len(self.arms.levels), self.tasks.count
        if math.prod(shape) > MAX_ELICITATION_CELLS:
            raise InputError(
                f"{shape[0]:,} elicitations on {shape[1]:,} tasks make more than "
                f"{MAX_ELICITATION_CELLS:,} pairs: use fewer, or group the tasks"
            )
        self.usage = self._usage()
        weights = np.full(shape[1], 1 / shape[1])
        if target.task_weights == "usage":
            if not self.usage:
                raise InputError('task_weights = "usage" needs a usage log')
            weights = np.bincount([t for _, t in self.usage], list(self.usage.values()), shape[1])
        self.search = Search(shape[0], weights)
        self.holdout: HoldoutStage | None = None
        self.cost = 0.0
        self.errors = 0
        self.absent: set[Cell] = set()  # cells that recorded data cannot score

    def _usage(self) -> dict[Cell, float]:
        arms = {name: index for index, name in enumerate(self.arms.names)}
        uses, usage = self._target.usage, dict[Cell, float]()
        tasks = {self.tasks.name(task): task for task in range(self.tasks.count if uses else 0)}
        total = sum(use.count for use in uses)
        for use in uses:
            for name, known in ((use.elicitation, arms), (use.task, tasks)):
                if name not in known:
                    raise InputError(f"the usage log names {name!r}: {suggest(name, known)}")
            cell = arms[use.elicitation], tasks[use.task]
            usage[cell] = usage.get(cell, 0.0) + use.count / total
        return usage

    def _cell(self, trial: Trial) -> Cell:
        return self.arms.of(trial), self.tasks.of(trial)

    def scoring(self) -> HoldoutStage:
        """The second stage, as it is or as it would begin now."""
        if self.holdout:
            return self.holdout
        return HoldoutStage(
            *self.search.policies(self.usage, self.absent), self.design.seed, self.absent
        )
