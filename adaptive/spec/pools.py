"""Reads a pool from a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_POOL_ITEMS
from adaptive.core.pool import Item, Pool
from adaptive.readers import read_table
from adaptive.readers.contexts import optional_numbers, read_contexts
from adaptive.readers.files import check_limit
from adaptive.readers.roles import ABOUT, CHOSEN_BY, ROLES

if TYPE_CHECKING:
    from adaptive.spec.schema import PoolTable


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
