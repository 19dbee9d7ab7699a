"""The base of every spec, outcome and result."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Finite = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Probability = Annotated[float, Field(gt=0, lt=1)]

Value = int | float | str
Context = dict[str, Value]


class Frozen(BaseModel):
    """Immutable, and refuses unknown keys. Infinite numbers become `null` in JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
