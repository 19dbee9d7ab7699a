"""Reads a pool, and the values of axes, from a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import to_jsonable_python

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context, Value
from adaptive.core.limits import MAX_POOL_ITEMS
from adaptive.core.pool import Item, Pool
from adaptive.readers import SourceTable, read_table
from adaptive.readers.files import check_limit
from adaptive.readers.roles import ABOUT, CHOSEN_BY, ROLES

if TYPE_CHECKING:
    from adaptive.spec.schema import PoolTable


def _values(table: SourceTable, axis: Axis) -> list[Value]:
    if axis.numeric:
        numbers = table.numbers(axis.name, positive=axis.scale == "log", levels=True)
        low, high = axis.bounds
        for row in np.flatnonzero((numbers < low) | (numbers > high)).tolist():
            cause = f"{numbers[row]:g} is outside the axis's range of {low:g} to {high:g}"
            raise table.error(row, axis.name, cause)
        return [int(n) if n.is_integer() else n for n in numbers.tolist()]
    levels, texts = {str(level): level for level in axis.levels or ()}, table.text(axis.name)
    for row, text in enumerate(texts):
        if text not in levels:
            raise table.error(row, axis.name, f"{text!r} is not a level: {suggest(text, levels)}")
    return [levels[text] for text in texts]


def read_contexts(table: SourceTable, axes: Sequence[Axis]) -> list[Context]:
    """Each row's context, from the columns that are named like the axes."""
    names, columns = [axis.name for axis in axes], [_values(table, axis) for axis in axes]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def optional_numbers(table: SourceTable, name: str | None, **limits: bool) -> list[float | None]:
    """A column's numbers, with None for an empty cell. With no column, all are None."""
    if name is None:
        return [None] * len(table)
    numbers = table.numbers(name, optional=True, **limits).tolist()
    return [None if np.isnan(number) else number for number in numbers]


def read_pool(path: Path, settings: "PoolTable", axes: Sequence[Axis]) -> Pool:
    """An item for each row. Columns that mean nothing to the pool become the item's `data`."""
    names = [axis.name for axis in axes]
    table = read_table(
        settings.reading.of(path), columns=settings.columns, expect=(*ROLES["task"], *names)
    )
    check_limit(path, len(table), MAX_POOL_ITEMS, "items")
    label = table.require("id", *ROLES["task"])
    family, cost = table.role("family", "family"), table.find("cost")
    uses, retire = table.find("max_uses"), table.find("retire_on")
    ids, seen = table.text(label), set()
    for row, name in enumerate(ids):
        if name in seen:
            raise table.error(row, label, f"an earlier row has the id {name!r} too")
        seen.add(name)
    limits = optional_numbers(table, uses, positive=True)
    if uses and (odd := [row for row, limit in enumerate(limits) if limit and limit % 1]):
        raise table.error(odd[0], uses, "must be a whole number")
    blank: list[Any] = [None] * len(table)
    fields: dict[str, Sequence[Any]] = {
        "id": ids,
        "context": read_contexts(table, axes),
        "family": [text or None for text in table.text(family, optional=True)] if family else blank,
        "cost": optional_numbers(table, cost, nonnegative=True),
        "max_uses": limits,
        "retire_on": table.dates(retire, optional=True) if retire else blank,
    }
    taken = {label, family, cost, uses, retire, *map(table.find, names)}
    if table.find("eval_settings"):  # these say what a logged run was, and not what to ask
        taken |= {names[0] for field, names in ABOUT.items() if field != "run"} | {*CHOSEN_BY}
        taken |= set() if table.find("epoch") else {"run_id"}
    rest = {name: table.values(name) for name in table.names if name not in taken}
    if not ids:
        raise InputError(f"{path}: the pool has no rows")
    items = [
        Item(
            **{field: column[row] for field, column in fields.items()},
            data=to_jsonable_python(
                {name: column[row] for name, column in rest.items()} or None,
                inf_nan_mode="null",
                fallback=str,
            ),
        )
        for row in range(len(table))
    ]
    table.log_notes()
    return Pool(items=items, max_uses=settings.max_uses)
