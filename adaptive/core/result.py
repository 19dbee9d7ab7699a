"""What a study reports."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, SerializeAsAny, model_validator

from adaptive.core.frozen import Frozen
from adaptive.core.gate import Baseline, Verdict
from adaptive.core.identity import Identity
from adaptive.core.interval import Interval, Upper
from adaptive.core.stop import StopReason
from adaptive.core.tagged import Reported, read_tagged

Decision = Literal["above", "below", "undecided"]
Basis = Literal["proved", "model"]

FINE = "No sign of it."  # the message of a health check that passes


class Prediction(Interval[float]):
    """The probability of success at one context. `p` is its `value`."""

    extrapolated: bool = False

    @property
    def p(self) -> float:
        return self.value


class Check(Frozen):
    """A named health check. When `ok` is false, `message` says what was seen and what to do.

    A check that raised no alarm, but had too little data to see the fault, is `ok` and not
    `conclusive`.
    """

    name: str
    ok: bool
    message: str
    conclusive: bool = True

    @property
    def state(self) -> Literal["clear", "cannot tell", "warning"]:
        return "warning" if not self.ok else "clear" if self.conclusive else "cannot tell"


class Estimate(Interval[float | None]):
    """What a measure estimates, in the units of the quantity.

    Beyond an axis's range `value` is None and the open bound is infinite, or 0 at the bottom of a
    log axis. `width` is the figure that `Stop.width` is compared with.
    """

    width: Upper


class ItemChange(Frozen):
    """An item's mean score so far, and the baseline's."""

    item: str
    family: str | None
    score: float
    baseline: float


class Summary(Reported):
    """What only one kind of measurement reports. Each kind has a subclass with its own fields."""

    kind: str = "plain"

    _part = "summaries"
    _noun = "summary"
    has_own_target: ClassVar[bool] = False  # whether the study falls short if a limit ends it

    @property
    def hoped(self) -> Decision:
        """The answer to `Stop.above` that is good news."""
        return "above"

    def compared(
        self,
        baseline: Baseline,
        items: Sequence[ItemChange],
        change: Interval[float | None],
        groups: Mapping[str, Interval[float | None]],
    ) -> Self:
        """This summary in a study with a baseline.

        `items` has the largest changes first. `change` is the study's, and `groups` has each one's.
        """
        return self


class Findings(Frozen):
    """What a measure says beside its estimate.

    `estimand` names the quantity. `slope` is the change of the log odds for each unit or
    doubling, at the threshold. `summary` holds what only one kind of measurement has, in a class
    of that kind. `change` is that from a baseline, and `verdict` the answer of a gate.
    """

    estimand: str
    axis: str | None = None
    unit: str = ""
    slope: float | None = None
    extrapolated: bool = False
    decision: Decision | None = None
    verdict: Verdict | None = None
    change: Interval[float | None] | None = None
    reversal_mean: float | None = None
    health: tuple[Check, ...] = ()
    summary: Annotated[SerializeAsAny[Summary], BeforeValidator(partial(read_tagged, Summary))] = (
        Summary()
    )


class Result(Findings, Estimate):
    """A study's answer so far.

    `trials` counts scored trials. `flags` counts unparseable, timed-out, cut-off and refused
    replies. `cost` is what was told, or else declared. `unconfirmed_cost` is the most that attempts
    with no bill can have cost; it counts against the budget too. `overshoot` is the cost past
    `max_cost`.

    `decision_basis` says whether a decision's error rate is "proved" or rests on the "model".
    `decision_reason` says so when errors stand in the way of a decision.
    """

    target: str
    confidence: float
    trials: int
    errors: int
    pending: int
    flags: dict[str, int]
    cost: float
    unconfirmed_cost: float
    seconds: float
    stop_reason: StopReason | None
    stop_message: str | None
    identity: Identity
    overshoot: float = 0.0
    decision_basis: Basis | None = None
    decision_reason: str | None = None

    def __iter__(self) -> Any:
        return iter(vars(self).items())  # so that `dict(result)` gives its fields

    @model_validator(mode="wrap")
    @classmethod
    def _own_class(cls, fields: Any, validate: Callable[[Any], "Result"]) -> "Result":
        if cls is Result and isinstance(fields, Mapping) and "level" in fields:
            return ThresholdResult.model_validate(fields)
        return validate(fields)

    if TYPE_CHECKING:  # a caller knows its study's kind, and a type checker does not

        @property
        def threshold(self) -> float | None: ...
        @property
        def level(self) -> float: ...


class ThresholdResult(Result):
    """The result of a threshold, a horizon or a surface: `threshold` is its `value`, at `level`."""

    threshold: float | None = None
    level: float = 0.5
