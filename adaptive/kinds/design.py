"""Everything that a study is set up with, except its stop: its axes, pool and target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

from pydantic import (
    Field,
    JsonValue,
    NonNegativeInt,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, check_type, suggest
from adaptive.core.frozen import Context, Frozen, Probability, as_stored
from adaptive.core.gate import Gate
from adaptive.core.limits import MAX_AXES, MIN_LEVEL
from adaptive.core.pool import Item, Pool
from adaptive.core.prior import Prior
from adaptive.core.tagged import Tagged, read_tagged
from adaptive.kinds.abilities import TakesPrior
from adaptive.kinds.protocol import Measure

# These decide which trial comes next, not what is measured, so a resume may change them.
_STEERING = {"strategy", "strategy_options", "cost_aware", "prior", "gate"}


class Target(Tagged, ABC):
    """The quantity that a study estimates. `kind` names it in journals and specs.

    With `needs_axis`, a study without an axis is refused. With `needs_stop`, the command line
    refuses to run a study that nothing would end. With `any_level`, its trials are evidence at
    every level, so that a study may be read or resumed at another one. With `any_order`, its
    measure knows a trial's item by id alone, so that a resume may reorder the pool or drop an item.
    With `has_threshold`, its result is a place on an axis, with `threshold` and `level`.
    Without `takes_width`, it stops by a rule of its own, and no page offers a width.
    A `subject_axis` names the subject that a trial goes to, so a pool's items have no value on it.
    """

    needs_axis: ClassVar[bool] = False
    needs_stop: ClassVar[bool] = False
    any_level: ClassVar[bool] = False
    any_order: ClassVar[bool] = False
    has_threshold: ClassVar[bool] = False
    takes_width: ClassVar[bool] = True
    subject_axis: ClassVar[str | None] = None
    _part = "targets"
    _noun = "target"

    @abstractmethod
    def build(self, design: "Design") -> Measure:
        """The measure for this target. Raises InputError for a design that does not suit it."""

    @property
    def has_costs(self) -> bool:
        """Whether the target holds earlier runs that say what a trial costs."""
        return False

    @property
    def weighing(self) -> object:
        """How a pool's groups share the draws. Draws under another speak only for their group."""
        return None

    def definition(self) -> dict[str, Any]:
        """The fields that define the quantity. A resume may change the others."""
        return self.model_dump(mode="json")


def read_target(target: object) -> Any:
    """The target that a name or a mapping describes. Any other value is returned as it is."""
    return read_tagged(Target, {"kind": target} if isinstance(target, str) else target)  # type: ignore[type-abstract]


class Design(Frozen):
    """The arguments of `Study`, as the journal stores them. Code is never stored."""

    axes: tuple[Axis, ...] = Field(max_length=MAX_AXES)
    level: Probability = 0.5
    guess: float = Field(0.0, ge=0, lt=1)
    seed: NonNegativeInt = 0
    pool: Pool | None = None
    target: SerializeAsAny[Target] | None = None
    model: str | None = None
    constraints: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    strategy: str = "information"
    strategy_options: dict[str, JsonValue] = {}
    cost_aware: bool = True
    prior: Prior | None = None
    gate: Gate | None = None
    own_strategy: Any = Field(None, exclude=True)
    cost: Callable[[Context], float] | None = Field(None, exclude=True)

    @field_validator("target", mode="before")
    @classmethod
    def _read_target(cls, target: object) -> object:
        return read_target(target)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.axes and (self.target is None or self.target.needs_axis):
            raise ValueError("give at least one axis, or a target that needs none")
        if len({axis.name for axis in self.axes}) < len(self.axes):
            raise ValueError("two axes have the same name")
        if not MIN_LEVEL <= self.level <= 1 - MIN_LEVEL:
            raise ValueError(f"level ({self.level}) must lie from {MIN_LEVEL} to {1 - MIN_LEVEL}")
        if self.guess >= self.level:
            raise ValueError(f"level ({self.level:g}) must be above guess ({self.guess:g})")
        placed = not (self.target and self.target.subject_axis)
        for item in self.pool.items if self.pool and placed else ():
            try:
                self.checked(item.context)
            except InputError as error:
                raise ValueError(f"item {item.id!r}: {error}") from None
        return self

    def checked(self, context: Mapping[str, object]) -> Context:
        """`context` with a valid value for each axis. Other keys are left out."""
        check_type("a context", context, Mapping, "a dict with a value for each axis")
        for axis in self.axes:
            if axis.name not in context:
                names = [other.name for other in self.axes]
                stray = next((key for key in context if key not in names), None)
                hint = f"; for {stray!r}, {suggest(str(stray), names)}" if stray else ""
                raise InputError(f"the context has no value for axis {axis.name!r}{hint}")
        return {axis.name: axis.checked(context[axis.name]) for axis in self.axes}

    def declared_cost(self, context: Context, item: Item | None) -> float | None:
        """The item's own cost, else the one declared for its context, if any."""
        if item and item.cost is not None:
            return item.cost
        return self.cost(self.checked(context)) if self.cost else None

    @property
    def aim(self) -> Target:
        """The target: the one given, else the threshold of one axis or the contour of several."""
        return self.target or read_target("threshold" if len(self.axes) == 1 else "contour")

    @property
    def has_margin(self) -> bool:
        """Whether the study is a gate, which goes on until it has a verdict."""
        return self.gate is not None and self.gate.margin is not None

    def build(self) -> Measure:
        """A measure that has seen no trial."""
        measure = self.aim.build(self)
        if self.prior and not isinstance(measure, TakesPrior):
            raise InputError(
                "only the threshold of a single demand axis can use a prior: leave `prior` out"
            )
        return measure

    def arguments(self) -> dict[str, Any]:
        """The arguments of a `Study` with this design, and the strategy's usual options."""
        own = {k: v for k, v in self if k not in ("strategy_options", "own_strategy", "gate")}
        return own | {k: v for k, v in self.gate or () if k != "scale"}

    def at_level(self, level: float) -> "Design":
        """This design, for another level's answer from the same trials."""
        if level != self.level and not self.aim.any_level:
            raise InputError(f"a study of the kind {self.aim.kind!r} cannot change its level")
        return Design(**{**dict(self), "level": level})

    def definition(self) -> dict[str, Any]:
        """The fields that a resume must keep."""
        free = _STEERING | {"level"} if self.aim.any_level else _STEERING
        fields = as_stored(self, exclude=free | {"target"})
        return {**fields, "target": self.aim.definition()}
