"""What `adaptive eval` gives a kind to set a study up from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from adaptive.core.errors import InputError, suggest
from adaptive.core.stop import Stop
from adaptive.readers import Runs, Source, SourceTable
from adaptive.readers.records import from_records


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """Another harness's task, and what its user asked about it.

    `items` has the columns task_id and runs, and perhaps task_family. `fields` has a column for
    each key of the items' metadata. `key` is the value of the flag that chose the kind.
    `options` holds the other flags that were given, by name, and `gate` the study's arguments for
    a baseline.
    """

    name: str
    items: Mapping[str, list[Any]]
    fields: Mapping[str, list[Any]]
    key: str
    history: Source | Runs | None
    stop: Stop
    seed: int
    options: Mapping[str, Any] = field(default_factory=dict)
    gate: Mapping[str, Any] = field(default_factory=dict)

    def stop_or(self, width: float) -> Stop:
        """The stop that was asked for, or else this width."""
        return self.stop.model_copy(update={"width": width}) if self.stop.is_empty else self.stop

    def accepted(self, quantity: str, *names: str) -> Mapping[str, Any]:
        """The options, which must be among `names`."""
        if others := [name for name in self.options if name not in names]:
            raise InputError(f"--{others[0]} does not apply to {quantity}")
        return self.options

    def table(self, key: str) -> SourceTable:
        """The items, with one key of their metadata as a further column."""
        if key not in self.fields:
            hint = suggest(key, self.fields) if self.fields else "they have none"
            raise InputError(
                f"the samples of {self.name} have no {key!r} in their metadata: {hint}"
            )
        columns = {**self.items, key: self.fields[key]}
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return from_records(self.name, ((f"sample {row['task_id']}", row) for row in rows))
