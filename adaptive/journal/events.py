"""Every change to a study is one of these events. A journal is the list of them."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, TypeAdapter, ValidationError, model_validator

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context, Frozen
from adaptive.core.gate import Gate, gate_of_format_2, gate_of_format_2_score
from adaptive.core.identity import Identity
from adaptive.core.redaction import redact
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome
from adaptive.kinds.design import Design

PAUSED = "It was paused on request."
_PRIVATE_IN_FORMAT_2 = ("draw_chance", "draw_weight", "retry_of", "bet_", "elicitation_stage")


class _Timed(Frozen):
    at: float  # seconds since the Unix epoch
    elapsed: float  # seconds that the study has been open for writing, over all resumes


class Designed(_Timed):
    kind: Literal["designed"] = "designed"
    design: Design
    redacted: tuple[str, ...] | None = None  # the items whose data is stored without its keys
    moved: dict[str, str | None] | None = None  # each changed id of an item; None if it is gone

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, fields: Any) -> Any:
        """Format 2 keeps a score's baseline in its target, and takes that run as exact."""
        design = fields.get("design") if isinstance(fields, dict) else None
        target = design.get("target") if isinstance(design, dict) else None
        if not (isinstance(target, dict) and target.get("kind") == "score"):
            return fields
        if old := target.pop("baseline", None):
            ids = [item["id"] for item in fields["design"]["pool"]["items"]]
            fields["design"]["gate"] = gate_of_format_2_score(old, ids)
        return fields


class Limited(_Timed):
    kind: Literal["limited"] = "limited"
    stop: Stop
    gate: Gate | None = None  # only in format 2: see `last_designed`

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, fields: Any) -> Any:
        stop = fields.get("stop") if isinstance(fields, dict) else None
        if isinstance(stop, dict) and (old := stop.pop("gate", None)):
            fields["gate"] = gate_of_format_2(old)
        return fields


class Identified(_Timed):
    kind: Literal["identified"] = "identified"
    identity: Identity
    declared: str | None = None  # the change from the last identity, declared not to matter
    rescored: dict[int, Outcome] | None = None  # earlier trials, by another scorer or scale


class Asked(_Timed):
    """A trial is handed out, for the first time or again."""

    kind: Literal["asked"] = "asked"
    trial: int
    context: Context
    seed: int
    item: str | None = None
    reserve: float = 0.0
    ceiling: bool = False  # the reserve is the most it can cost, not a forecast
    lease_until: float | None = None
    declared: float | None = None  # what the study's cost function gave, since code is not stored
    worker: str | None = None
    request: str | None = None  # the key that makes a repeated request for trials harmless
    private: Context | None = None

    @model_validator(mode="after")
    def _migrate(self) -> Self:
        """Formats 1 and 2 have no `private`, and keep the measure's record in the context."""
        if self.private is None:
            kept = [key for key in self.context if key.startswith(_PRIVATE_IN_FORMAT_2)]
            object.__setattr__(self, "private", {key: self.context.pop(key) for key in kept})
        return self


class Renewed(_Timed):
    """A trial in flight has a new end to its lease."""

    kind: Literal["renewed"] = "renewed"
    trial: int
    lease_until: float


class Told(_Timed):
    """An outcome. A trial's first score counts; the outcome of another attempt adds its cost."""

    kind: Literal["told"] = "told"
    trial: int
    outcome: Outcome
    worker: str | None = None
    request: str | None = None  # the key that makes a repeated request harmless


class Added(_Timed):
    """A finished trial that the study did not ask for."""

    kind: Literal["added"] = "added"
    trial: int
    context: Context
    item: str | None = None
    outcome: Outcome


class Charged(_Timed):
    """An attempt gave no outcome. Its cost is None when no bill came.

    A `partial` cost is of an attempt that goes on, and is part of the cost that it ends with.
    """

    kind: Literal["charged"] = "charged"
    trial: int
    cost: float | None = None
    partial: bool = False


class Released(_Timed):
    """A trial goes back to be offered again. If `lost`, it may have run and been billed."""

    kind: Literal["released"] = "released"
    trial: int
    lost: bool = False


class Noted(_Timed):
    """What a driver must remember between its calls, such as the rows that it has read."""

    kind: Literal["noted"] = "noted"
    data: dict[str, JsonValue]


class Stopped(_Timed):
    """The study stopped, or goes on again when `reason` is None."""

    kind: Literal["stopped"] = "stopped"
    reason: StopReason | None = None
    message: Annotated[str, AfterValidator(redact)] | None = None
    by: Literal["rule", "halt", "pause"] | None = None

    @model_validator(mode="after")
    def _migrate(self) -> Self:
        """Formats 1 and 2 have no `by`, and know a pause by its message."""
        if self.reason and not self.by:
            by = "halt" if self.reason in ("interrupted", "errors") else "rule"
            object.__setattr__(self, "by", "pause" if self.message == PAUSED else by)
        return self


Event = (
    Designed
    | Limited
    | Identified
    | Asked
    | Renewed
    | Told
    | Added
    | Charged
    | Released
    | Noted
    | Stopped
)
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def encode(event: Event) -> tuple[Event, str]:
    """An event that can be read back, and its JSON. One unreadable event would spoil a journal.

    An outcome has been paid for, so it is kept, with a note in place of data that JSON refuses.
    """
    try:
        body = event.model_dump_json(exclude_none=True)
        EVENT.validate_json(body)
    except ValueError as error:
        if isinstance(event, Told | Added):
            for part in ("data", "prompt"):
                if isinstance(getattr(event.outcome, part), int | list | dict):
                    outcome = event.outcome.model_copy(update={part: "left out: JSON refuses it"})
                    return encode(event.model_copy(update={"outcome": outcome}))
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise InputError(f"a journal cannot store what was {event.kind}: {cause}") from None
    return event, body
