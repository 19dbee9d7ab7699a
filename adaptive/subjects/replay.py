"""Answers trials from a table of recorded ones."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal

from pydantic import JsonValue, PrivateAttr, field_validator

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context, Value, level_name
from adaptive.core.reading import PLAIN, Reading
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.design import Design
from adaptive.readers import SourceTable, as_trials, read_table
from adaptive.readers.rows import labels, rows_where
from adaptive.subjects.base import RuntimeState, Subject
from adaptive.tasks.code import digest

RECORDINGS = Path(__file__).with_name("recordings")


class Replay(Subject):
    """Draws a row at the trial's context, or of its pool item, with replacement.

    `table` is a file, or "addition_360m" or "lookup_135m", which ship with the package. Each axis
    is the column of its name. `where` keeps the rows with the given values. A trial's cost is the
    sum of the `cost` columns, or 1. `reading` says how to read the table. A task and a prompt
    have no effect.
    """

    kind: Literal["replay"] = "replay"
    table: str | Path
    where: dict[str, Value] = {}
    score: str | None = None
    cost: tuple[str, ...] = ()
    reading: Reading = PLAIN

    _NOT_IN_IDENTITY: ClassVar[set[str]] = Subject._NOT_IN_IDENTITY | {"table", "reading"}
    _loaded: RuntimeState = PrivateAttr(default_factory=RuntimeState)

    @field_validator("cost", mode="before")
    @classmethod
    def _one_or_many(cls, cost: object) -> object:
        return (cost,) if isinstance(cost, str) else cost

    @property
    def label(self) -> str:
        return self.name or f"replay of {Path(self.table).stem}"

    @property
    def _recording(self) -> "_Recording":
        key = str(self.table), tuple(self.where.items()), self.score, self.cost, self.reading
        if key not in self._loaded:
            self._loaded[key] = _Recording(self._rows(), self.score, self.cost)
        return self._loaded[key]

    def _rows(self) -> SourceTable:
        shipped = {path.stem: path for path in RECORDINGS.glob("*.csv")}
        path = shipped.get(str(self.table), self._folder / self.table)
        if not path.exists() and not path.suffix:
            raise InputError(f"there is no table {path}; {suggest(str(self.table), shipped)}")
        used = [*self.where, *self.cost]
        table = read_table(self.reading.of(path), expect=[*used, *filter(None, [self.score])])
        # The axes are not known yet, and `n` is a usual name for one.
        table = as_trials(table, self.score, [*used, "n"])
        table.log_notes()
        return rows_where(table, self.where)

    def _describe(self) -> dict[str, JsonValue]:
        source = {"table": Path(self.table).name, "scores": self._recording.digest}
        return super()._describe() | source

    def check(self, design: Design, stop: Stop) -> None:
        for item in design.pool.items if design.pool else ():
            self._recording.rows(item.context, item.id)
        if not (design.pool or design.constraints or design.forbidden):
            names = [axis.name for axis in design.axes]
            for values in product(*(self._levels(axis) for axis in design.axes)):
                self._recording.rows(dict(zip(names, values, strict=True)), None)

    def _levels(self, axis: Axis) -> Sequence[Value]:
        if axis.levels:
            return axis.levels
        low, high = axis.bounds
        if not axis.integer and low < high:
            raise InputError(f"a replay needs levels, or integer = true, on the axis {axis.name!r}")
        # One more level than the table has rows is enough to find one that it lacks.
        return [low + step for step in range(min(int(high - low), len(self._recording.table)) + 1)]

    def _row(self, trial: Trial) -> int:
        rows = self._recording.rows(trial.context, trial.item.id if trial.item else None)
        return Random(trial.seed).choice(rows)

    def ceiling(self, trial: Trial) -> float:
        return self._recording.costs[self._row(trial)]

    async def __call__(self, trial: Trial) -> Outcome:
        recording, row = self._recording, self._row(trial)
        return Outcome(
            score=recording.scores[row],
            cost=recording.costs[row],
            **{field: texts[row] for field, texts in recording.texts.items()},
        )


class _Recording:
    """A table's scores and costs, and its rows by context or by item."""

    def __init__(self, table: SourceTable, score: str | None, cost: Sequence[str]) -> None:
        self.table = table
        self.scores: list[float] = table.scores(score or table.score_column()).tolist()
        parts = [table.numbers(column, nonnegative=True).tolist() for column in cost]
        self.costs = [sum(row) for row in zip(*parts, strict=True)] or [1.0] * len(table)
        self.digest = digest(repr(self.scores))
        found = {"prompt": table.find("prompt", "item"), "reply": table.find("reply")}
        self.texts: dict[str, Any] = {
            field: table.text(column, optional=True, verbatim=True)
            for field, column in found.items()
            if column
        }
        self._item_column = table.role("task", "task_id")
        self._indexes: dict[tuple[str, ...], dict[tuple[str, ...], list[int]]] = {}

    def rows(self, context: Context, item: str | None) -> list[int]:
        by_item = item is not None and self._item_column is not None
        wanted = {str(self._item_column): str(item)} if by_item else context
        columns = tuple(wanted)
        if columns not in self._indexes:
            index = self._indexes[columns] = defaultdict(list)
            cells = [self.table.text(c) if by_item else labels(self.table, c) for c in columns]
            for row, key in enumerate(zip(*cells, strict=True)):
                index[key].append(row)
        if rows := self._indexes[columns].get(tuple(map(level_name, wanted.values()))):
            return rows
        place = ", ".join(f"{name} = {level_name(value)}" for name, value in wanted.items())
        raise InputError(f"{self.table.name} has no row with {place}")
