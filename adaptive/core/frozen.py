"""The base of every spec, outcome and result."""

import json
from numbers import Integral
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Finite = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Probability = Annotated[float, Field(gt=0, lt=1)]

Value = int | float | str
Context = dict[str, Value]
# A value from a user. Left alone, pydantic would make a float of a numpy integer.
Declared = Annotated[
    int | Finite | str, BeforeValidator(lambda v: int(v) if isinstance(v, Integral) else v)
]


class Frozen(BaseModel):
    """Immutable, and refuses unknown keys. Infinite numbers become `null` in JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def as_stored(record: BaseModel, exclude: set[str] | None = None) -> dict[str, Any]:
    """The fields as they come back from a journal, where NaN and infinity are None."""
    return json.loads(record.model_dump_json(exclude=exclude))


def level_name(value: Value) -> str:
    """A context value as text, in which 2 and 2.0 are the same."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
