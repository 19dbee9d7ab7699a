"""What a study reports."""

from typing import Any, Literal

from adaptive.core.frozen import Frozen
from adaptive.core.identity import Identity
from adaptive.core.stop import StopReason

FINE = "No sign of it."  # the message of a health check that passes


class Prediction(Frozen):
    """The probability of success at one context, with its interval."""

    p: float
    low: float
    high: float
    extrapolated: bool = False


class Check(Frozen):
    """A named health check. When `ok` is false, `message` says what was seen and what to do."""

    name: str
    ok: bool
    message: str


class Estimate(Frozen):
    """A threshold and its interval, in the axis's units.

    Beyond the range `threshold` is None and the open bound is infinite, or 0 at the bottom of a
    log axis. `width` is the figure that `Stop.width` is compared with.
    """

    threshold: float | None
    low: float
    high: float
    width: float


class Findings(Frozen):
    """What a measure says beside its estimate.

    `estimand` names the quantity. `slope` is the change of the log odds for each unit or
    doubling, at the threshold. `details` holds what only one kind of target has, as JSON values.
    """

    estimand: str
    axis: str | None = None
    unit: str = ""
    slope: float | None = None
    extrapolated: bool = False
    decision: Literal["above", "below", "undecided"] | None = None
    reversal_mean: float | None = None
    health: tuple[Check, ...] = ()
    details: dict[str, Any] = {}


class Result(Findings, Estimate):
    """A study's answer so far.

    `trials` counts scored trials. `flags` counts unparseable, timed-out, cut-off and refused
    replies. `cost` is what was told, or else declared. `unconfirmed_cost` is the most that attempts
    with no bill can have cost; it counts against the budget too. `trials_to_go` and `cost_to_go`
    forecast what the width asked for still needs.
    """

    target: str
    level: float
    confidence: float
    trials: int
    errors: int
    pending: int
    flags: dict[str, int]
    cost: float
    unconfirmed_cost: float
    seconds: float
    trials_to_go: int | None
    cost_to_go: float | None
    stop_reason: StopReason | None
    stop_message: str | None
    identity: Identity
