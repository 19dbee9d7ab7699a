"""Fixed items with declared context values."""

from collections import Counter
from datetime import date
from typing import Annotated, Self

from pydantic import ConfigDict, Field, JsonValue, PositiveInt, model_validator
from pydantic.dataclasses import dataclass

from adaptive.core.frozen import Declared, Frozen, NonNegative
from adaptive.core.limits import MAX_POOL_ITEMS


# Slots keep a pool of 100,000 items to a third of the memory that a BaseModel takes.
@dataclass(frozen=True, slots=True, config=ConfigDict(extra="forbid", coerce_numbers_to_str=True))
class Item:
    """One task. Items of a `family` are expected to be alike. `data` is for the subject.

    `cost` is the expected cost of one trial. The item retires after `max_uses` scored trials,
    which overrides the pool's limit, and is not asked on or after `retire_on`.
    `checksums` stand for the parts of an item that a harness holds, such as its input. A score is
    the mean over each `group` of its items' mean by `weight`.
    """

    id: Annotated[str, Field(min_length=1)]
    context: dict[str, Declared]
    family: str | None = None
    cost: NonNegative | None = None
    max_uses: PositiveInt | None = None
    retire_on: date | None = None
    data: JsonValue = None
    checksums: dict[str, str] | None = None
    weight: NonNegative = 1.0
    group: str | None = None


class Pool(Frozen):
    """The items that a study may ask. `max_uses` limits the exposure of each."""

    items: tuple[Item, ...] = Field(min_length=1, max_length=MAX_POOL_ITEMS, repr=False)
    max_uses: PositiveInt | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        name, count = Counter(item.id for item in self.items).most_common(1)[0]
        if count > 1:
            raise ValueError(f"the pool has {count} items with the id {name!r}")
        return self
