"""Reads the two arms of a comparison as runs, with one id for each item that they share."""

from collections.abc import Sequence

from adaptive.core.errors import InputError
from adaptive.core.result import Check
from adaptive.evidence.tables import item_ids
from adaptive.readers import Runs, SourceTable, align
from adaptive.readers.pairing import UnlikeItems
from adaptive.readers.runs import runs_of


def aligned_runs(
    tables: Sequence[SourceTable],
    item: str | None,
    score: str | None,
    *,
    intended: bool,
    allow: bool,
    fresh: bool,
) -> tuple[list[Runs], list[Check]]:
    """Unlike items are refused, unless that is `intended` by the question or the user `allow`s it.

    With `fresh`, as along an axis, the arms need not share their items. A row with no id is an
    item of its own.
    """
    first, second = (
        runs_of(
            table,
            item_ids(table, item) or [f"arm {arm}, row {row}" for row in range(len(table))],
            score or table.score_column(),
        )
        for arm, table in enumerate(tables)
    )
    try:
        return [first, align(second, first, by_id=intended, fresh=fresh)], []
    except UnlikeItems as error:
        if not allow:
            raise InputError(
                f"{error}. To compare them all the same, give --allow-different-frames (in Python, "
                "allow_different_frames=True)."
            ) from None
        check = Check(name="different_frames", ok=False, message=f"{error}.")
        return [first, align(second, first, by_id=True)], [check]
