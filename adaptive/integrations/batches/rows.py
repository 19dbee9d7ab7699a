"""Which rows of a plain table are new. Such a row has no identity but its item and its outcome."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from adaptive.core.errors import InputError


class Row(NamedTuple):
    """`key` is a hash of the item and the outcome, so that other cells may be edited."""

    key: str
    item: str
    score: float | None


class Ambiguous(InputError):
    """The message says why this batch's rows cannot be told from others."""


class NewRows(NamedTuple):
    """Row numbers: `fresh` came after the ask, and `late` between the last tell and the ask."""

    fresh: list[int]
    late: Sequence[int] = ()
    in_order: bool = True  # of writing, which a table that is kept sorted has lost


def unseen(keys: Sequence[str], seen: Collection[str]) -> list[int]:
    """The places of the keys that are left when each one seen has taken the first of its kind."""
    left, found = Counter(seen), []
    for place, key in enumerate(keys):
        left[key] -= 1
        found += [place] * (left[key] < 0)
    return found


def new_rows(
    rows: Sequence[Row],
    seen: Sequence[Row],
    wanted: Sequence[str],
    asked: Collection[str],
    *,
    earlier: int | None,
    absent: bool,
    measured: bool,
) -> NewRows:
    """The new rows of a table that has been written to since the ask.

    `seen` are its rows at the last tell. `wanted` has the item of each pending trial, in the order
    asked, and `asked` that of every trial. `earlier` is the number of rows at the ask, if the table
    is known to have been appended to; `absent` says that it did not exist then, and `measured`
    that `earlier` would be known if it had only grown at its end.
    """
    keys, old = [row.key for row in rows], [row.key for row in seen]
    new = unseen(keys, old)
    if earlier is not None:
        late = [n for n in new if n < earlier and seen and keys[: len(old)] == old]
        ours = all(rows[n].item in asked for n in late)
        return NewRows([n for n in new if n >= earlier], late if ours else ())
    gone = [seen[n] for n in unseen(old, keys)]
    if gone and not Counter(row.item for row in rows) - Counter(wanted):
        return NewRows(list(range(len(rows))))  # each batch overwrites the last
    edited = {row.item for row in gone if row.score is not None} & {rows[n].item for n in new}
    if both := edited.intersection(wanted):
        raise Ambiguous(f"an earlier row of {min(both)!r} has changed, and may pass for a new one")
    new = [n for n in new if rows[n].item not in edited]
    items = [rows[n].item for n in new]
    surplus = (Counter(items) - Counter(wanted)).keys() & set(wanted)
    foreign = any(item not in asked for item in items)
    if not set(items) & set(wanted):
        return NewRows([] if foreign else new)
    grouped = len(list(groupby(row.item for row in rows))) == len({row.item for row in rows})
    in_order = keys[: len(old)] == old and not grouped
    if not (surplus or foreign) or (absent and not surplus):
        return NewRows(new, in_order=in_order)
    if (absent or seen) and not foreign:  # the batch was run again
        for item in () if in_order else surplus:
            if len({rows[n].score for n in new if rows[n].item == item}) > 1:
                raise Ambiguous(f"it is sorted, and has more new rows of {item!r} than trials")
        return NewRows(new, in_order=in_order)
    if measured:
        raise Ambiguous("it has rows that this study did not ask for, and has been rewritten")
    last = items[-len(wanted) :]
    if in_order and (last == list(wanted) or (foreign and Counter(last) == Counter(wanted))):
        return NewRows(new[-len(wanted) :])
    raise Ambiguous("it has rows that this study did not ask for, and does not end with the batch")
