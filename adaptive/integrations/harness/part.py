"""One benchmark under one model, as a study sees it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from adaptive.core.errors import InputError, suggest
from adaptive.integrations.harness.history import LoggedHistory
from adaptive.integrations.harness.request import EvalRequest
from adaptive.integrations.harness.scale import Scale
from adaptive.pools.settings import Predictor
from adaptive.pools.tables import read_predictors
from adaptive.readers.logs.log import flatten
from adaptive.readers.records import from_records
from adaptive.readers.roles import ROLES

GROUP = "headline_group"  # the items' column, if the headline is the mean of groups' means


@dataclass(kw_only=True)
class Part:
    """The benchmark `title`, whose full run is `runs` trials of each item.

    `contents` has each item's hash by its id, and `metadata` is in the same order. `group` is the
    key of the metadata whose groups weigh equally, and `column` the score's name in a log.

    Among several parts, trials are routed to its `name`. In a suite its ids have a `prefix`.
    """

    title: str
    version: object = None
    contents: Mapping[str, str]
    metadata: Sequence[Mapping[str, Any]]
    runs: int
    group: str | None = None
    column: str | None
    rule: Scale
    request: EvalRequest
    name: str = ""
    prefix: str = ""

    @property
    def ids(self) -> list[str]:
        """The items' ids in the study."""
        return [f"{self.prefix}{name}" for name in self.contents]

    def history(self, own: Collection[object] = ()) -> LoggedHistory:
        """`own` holds the uuids of the study's runs."""
        cost = "generation_cost" if self.request.cost == "dollars" else "total_tokens"
        keys = list(self.contents.items())
        return LoggedHistory(self.title, self.column, cost, keys, own, self.request.reading)

    @cached_property
    def fields(self) -> dict[str, list[Any]]:
        """A column for each key of the metadata."""
        rows = list(map(flatten, self.metadata))
        keys = dict.fromkeys(key for row in rows for key in row)
        return {key: [row.get(key) for row in rows] for key in keys}

    @cached_property
    def items(self) -> dict[str, list[Any]]:
        items: dict[str, list[Any]] = {"task_id": list(self.contents)}
        items["runs"] = [self.runs] * len(self.contents)
        if self.group:
            items[GROUP] = [str(each.get(self.group)) for each in self.metadata]
        wanted = [self.request.family] if self.request.family else ROLES["family"]
        family = next((key for key in wanted if key in self.fields), None)
        if family and len(set(families := list(map(str, self.fields[family])))) > 1:
            items["task_family"] = families
        return items


def predictors_of(
    parts: Sequence[Part], keys: Sequence[str], notes: list[str]
) -> tuple[Predictor, ...]:
    """These keys of the metadata, in a table of their own, so that a key "cost" is no price."""
    known = dict.fromkeys(key for part in parts for key in part.fields)
    if unknown := next((key for key in keys if key not in known), None):
        hint = suggest(unknown, known) if known else "they have none"
        raise InputError(f"--predictors: the samples have no {unknown!r} in their metadata; {hint}")
    rows = (
        (f"sample {name}", {k: p.fields[k][n] for k in keys if k in p.fields} | {"task_id": name})
        for p in parts
        for n, name in enumerate(p.ids)
    )
    return read_predictors(from_records("the metadata", rows), keys, notes)
