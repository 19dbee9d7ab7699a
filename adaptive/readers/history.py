"""A study's tasks, and its history of earlier agents' runs, which may have several sources."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from adaptive.core.errors import InputError
from adaptive.core.pool import Pool
from adaptive.ledger.snapshot import Snapshot
from adaptive.readers.run_table import Runs
from adaptive.readers.runs import check_renames, load_runs, open_table
from adaptive.readers.sources import Source
from adaptive.readers.table import EmptyTable, SourceTable

Histories = Source | Runs | Snapshot | Sequence[Source | Runs | Snapshot]


def open_tables(
    tasks: Source | Pool,
    history: Histories | None,
    columns: Mapping[str, str] | None,
    journal: str | os.PathLike[str] | None,
    check: Callable[[Snapshot], object] | None = None,
) -> tuple[SourceTable | Pool, list[SourceTable | Runs]]:
    """The tasks, and each source of history that has rows. A list of dicts is one table.

    Each table gets those of the renames that it has a column for. `journal` is the study's own,
    and `check` may refuse an earlier study.
    """
    suite = tasks if isinstance(tasks, Pool) else open_table(tasks, columns)
    past: list[SourceTable | Runs] = []
    for source in _sources(history):
        if earlier := Snapshot.find(source):
            if journal and earlier.journal and earlier.journal.resolve() == Path(journal).resolve():
                raise InputError(
                    f"{journal} is this study's own journal, so it cannot be its history"
                )
            if check:
                check(earlier)
            past.append(load_runs(earlier, keep="scored"))
        else:
            with suppress(EmptyTable):
                past.append(source if isinstance(source, Runs) else open_table(source, columns))
    check_renames([table for table in (*past, suite) if isinstance(table, SourceTable)], columns)
    return suite, past


def _sources(history: Any) -> Sequence[Any]:
    if isinstance(history, list | tuple) and not any(isinstance(h, Mapping) for h in history):
        return history
    return [] if history is None else [history]


def distinct(name: str, taken: Collection[str]) -> str:
    """The name, or if another agent has it, one that marks the study."""
    candidates = [name, f"{name} (study)", *(f"{name} (study {n + 2})" for n in range(len(taken)))]
    return next(candidate for candidate in candidates if candidate not in taken)
