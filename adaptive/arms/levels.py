"""What the targets share that treat the levels of one axis as arms: contrast and elicitation."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Protocol

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context, Value
from adaptive.core.pool import Item
from adaptive.core.trial import Outcome, Trial
from adaptive.curves.threshold.measure import ThresholdMeasure
from adaptive.kinds.design import Design


class ByArm(Protocol):
    """A target whose arms are the levels of axis `by`."""

    @property
    def by(self) -> str: ...


class Arms:
    """The levels of axis `name`, and the other axes.

    `line` is the one numeric demand axis among those, if there is just one.
    """

    def __init__(self, design: Design, name: str) -> None:
        axes = {axis.name: axis for axis in design.axes}
        if name not in axes:
            raise InputError(f"the target names no axis {name!r}: {suggest(name, axes)}")
        if not (levels := axes.pop(name).levels):
            raise InputError(f"axis {name!r} needs levels, one for each thing to compare")
        if design.constraints or design.forbidden or design.model:
            raise InputError(f"a {design.aim.kind} takes no constraints, forbidden or model")
        self.name, self.levels, self.others = name, levels, tuple(axes.values())
        self.names = [str(level) for level in levels]
        lines = [axis for axis in self.others if axis.numeric and axis.role == "demand"]
        self.line = lines[0] if len(lines) == 1 else None
        self._design = design
        self._spent: dict[Value, float] = defaultdict(float)
        self._billed: Counter[Value] = Counter()

    def of(self, trial: Trial) -> int:
        return self.levels.index(trial.context[self.name])

    def bill(self, trial: Trial, outcome: Outcome) -> None:
        if outcome.cost is not None:
            self._spent[trial.context[self.name]] += outcome.cost
            self._billed[trial.context[self.name]] += 1

    def cost(self, context: Context, item: Item | None) -> float | None:
        """The declared cost, else the arm's mean so far, else that of the costliest arm."""
        if (declared := self._design.declared_cost(context, item)) is not None:
            return declared
        means = {arm: self._spent[arm] / count for arm, count in self._billed.items()}
        return means.get(context[self.name], max(means.values(), default=None))


def along(
    design: Design, axis: Axis, trials: Iterable[tuple[Trial, Outcome]] = ()
) -> ThresholdMeasure:
    """An ordinary threshold measure on one axis of a design, which has seen `trials`."""
    update = {"axes": (axis,), "target": None, "cost": None}
    measure = ThresholdMeasure(design.model_copy(update=update))
    for trial, outcome in trials:
        measure.added(trial, outcome)
    return measure
