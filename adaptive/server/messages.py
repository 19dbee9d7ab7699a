"""The bodies of the API's requests and answers."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from adaptive.core.frozen import NonNegative, Positive
from adaptive.core.limits import MAX_TRIALS_PER_REQUEST
from adaptive.core.redaction import redact
from adaptive.core.stop import StopReason
from adaptive.core.trial import Outcome, Trial

_DAY = 86_400.0

TrialId = Annotated[int, Field(ge=0, strict=True, description="The id that `ask` gave.")]
Seconds = Annotated[float, Field(gt=0, le=3650 * _DAY, allow_inf_nan=False)]
Label = Annotated[str, Field(min_length=1, max_length=200)]
Worker = Annotated[Label, AfterValidator(redact)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Request(_Body):
    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {k: v for k, v in fields.items() if v is not None or k not in cls.model_fields}


class Ask(_Request):
    count: int = Field(1, ge=1, le=MAX_TRIALS_PER_REQUEST, strict=True)
    lease: Seconds = Field(_DAY, description="Seconds until an untold trial is offered again.")
    ceiling: NonNegative | None = Field(None, description="The most that a trial can cost.")
    worker: Worker | None = Field(None, description="Who runs the trials, as the pages show it.")


class AskResponse(_Body):
    """With no trial and `done` false, ask again later: the study waits for a tell, or is paused."""

    trials: list[Trial]
    done: bool
    stop_reason: StopReason | None


class Tell(Outcome):
    """A `score` from 0 to 1, or an `error`. A web address in `data` becomes a link."""

    model_config = ConfigDict(defer_build=False)

    trial: TrialId
    worker: Worker | None = Field(None, description="Who ran it, as in `ask`.")


class TellResponse(_Body):
    """`counted` is false if another outcome counts: an earlier score, or any for an error."""

    trial: int
    counted: bool


class _Held(_Request):
    trial: TrialId
    worker: Worker | None = Field(None, description="Act only if this worker holds the trial.")


class Renew(_Held):
    lease: Seconds = Field(_DAY, description="Seconds from now until the lease ends.")


class RenewResponse(_Body):
    """`renewed` is false if the trial has been told, or has gone back or to another worker."""

    trial: int
    renewed: bool


class Release(_Held):
    lost: bool = Field(False, description="The trial may have run, and been billed.")


class ReleaseResponse(_Body):
    trial: int
    released: bool


class Paused(_Body):
    paused: bool


class Resumed(Paused):
    """`resumed` is false if there was no pause or halt to lift."""

    resumed: bool


class NewStop(_Body):
    """A field that is left out stays as it is, and null removes any limit but the last."""

    width: Positive | None = None
    max_cost: NonNegative | None = None
    max_trials: int | None = Field(None, ge=0, le=10**15)


class InFlight(_Body):
    """Times are seconds since the Unix epoch. A trial of `adaptive run` has no `until`."""

    trial: Trial
    worker: str | None
    since: float
    until: float | None


class TrialPage(_Body):
    """Rows as in an export, in the order told. `next` is the offset of the next page, if any."""

    trials: list[dict[str, Any]]
    total: int
    next: int | None


class Failure(_Body):
    error: str
