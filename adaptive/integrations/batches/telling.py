"""Tells a study the runs in a harness's log or table. A run counts once, for the trial it answers.

Each tell leaves a receipt with the study, of the rows that it saw and the settings that they had.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.identity import differences
from adaptive.core.reading import Reading
from adaptive.core.trial import Outcome, Trial
from adaptive.integrations.batches import snapshot
from adaptive.integrations.batches.rows import Ambiguous, NewRows, Row, new_rows, unseen
from adaptive.readers import EmptyTable, Runs, load_runs
from adaptive.readers.about import content_hash
from adaptive.readers.contexts import optional_numbers
from adaptive.readers.pairing import match_items
from adaptive.readers.roles import RUN_COSTS
from adaptive.report.wording import count

_TICK = 0.01  # seconds by which a file's time can lag the clock; 2 more where it has no fraction


@dataclass(frozen=True)
class Asks:
    """What a study has handed out and been told.

    `pending` has each trial with the time of its first ask, and `told` each item's latest finished
    trial. `data` holds the outcomes' data and the study's notes, the oldest first. `score_name`
    is the score in the log that listed the items.
    """

    pending: Sequence[tuple[Trial, float]]
    told: Mapping[str, tuple[int, float]]
    data: Sequence[dict[str, Any]]
    score_name: str | None = None


class Delivery(NamedTuple):
    """The outcomes to tell, by trial. Those of `repeats` bring only their cost."""

    answers: list[tuple[int, Outcome]]
    repeats: list[tuple[int, Outcome]]
    receipt: dict[str, Any]
    notes: list[str]


def deliver(
    asks: Asks, path: Path, score: str | None, reading: Reading, *, earlier: bool
) -> Delivery:
    """Match the runs at `path` with trials. With `earlier`, runs from before the ask may answer."""

    def read(source: Path) -> Runs:
        runs = load_runs(reading.of(source), score=score, keep="all")
        # A task that runs apart from its group may have another headline than the group's.
        names = {own["task"].get("score") for own in runs.settings if own}
        if score is None and asks.score_name and names - {asks.score_name}:
            return load_runs(reading.of(source), score=asks.score_name, keep="all")
        return runs

    return _Batch(asks, path, read).deliver(earlier)


class _Batch:
    def __init__(self, asks: Asks, path: Path, read: Callable[[Path], Runs]) -> None:
        self._asks, self._path, self._read = asks, path, read
        self._runs = runs = read(path)
        assert runs.table is not None
        self._table, self._is_log = runs.table, any(runs.settings)
        self._pending = [(t, t.item.id, at) for t, at in asks.pending if t.item]
        self._file = "logs" if self._is_log else snapshot.name_of(path)
        self._notes = [note for note in runs.notes if "no agent or alias" not in note]
        # Unlike a history's, these costs may be 0, and keep one unit from batch to batch.
        self._costs = optional_numbers(self._table, self._table.find(*RUN_COSTS), nonnegative=True)

    @cached_property
    def _rows(self) -> list[Row]:
        runs, rows = self._runs, []
        for n, (item, score) in enumerate(zip(runs.task, runs.score.tolist(), strict=True)):
            if self._is_log:
                key: Any = runs.run[n] or [snapshot.name_of(self._source(n)), item]
            else:
                key = [item, score, self._costs[n], runs.run[n]]
            rows.append(Row(content_hash(key)[:12], item, None if math.isnan(score) else score))
        return rows

    def _source(self, row: int) -> Path:
        """The file that holds a row, or the folder of its one attempt."""
        path = self._path
        for part in self._table.place(row).split(", ") if path.is_dir() else ():
            path = path / part if path.is_dir() and (path / part).exists() else path
        return path

    def _written(self, row: int) -> float:
        """The latest time at which the row may have been written."""
        changed = self._source(row).stat().st_mtime
        return changed + _TICK + 2 * changed.is_integer()

    def _place(self, row: int) -> str:
        place = self._table.place(row)
        if not self._path.is_dir():
            return f"{self._path.name}, {place}"
        file, _, rest = place.partition(", ")
        return f"{Path(file).name}, {rest}"

    @cached_property
    def _files(self) -> dict[str, list[Row]]:
        """The rows that each table had when it was last told from. All logs count as one."""
        files: dict[str, list[Row]] = defaultdict(list)
        for data in self._asks.data:
            if "seen" in data:
                kept = files[data["file"]][: data["kept"]]
                files[data["file"]] = kept + [Row(*row) for row in data["seen"]]
        return files

    @cached_property
    def _seen(self) -> list[Row]:
        """What is known of this table, which may be a longer copy of one under another name."""
        if known := self._files.get(self._file):
            return known
        keys, wanted = [row.key for row in self._rows], [item for _, item, _ in self._pending]
        if not self._is_log and unseen([row.item for row in self._rows], wanted):
            for rows in reversed(self._files.values()):
                if not unseen([row.key for row in rows], keys):
                    return rows
        # Formats 1 and 2 know a row by its place.
        used = {(d["log_row"], d.get("item")) for d in self._asks.data if "log_row" in d}
        return [row for n, row in enumerate(self._rows) if (self._place(n), row.item) in used]

    def _new_in_logs(self) -> NewRows:
        new = unseen([row.key for row in self._rows], [row.key for row in self._seen])
        return NewRows(sorted(new, key=self._written))

    def _new_in_table(self) -> NewRows:
        since = min((at for *_, at in self._pending), default=math.inf)
        taken = [d for d in self._asks.data if "tables" in d and d["at"] <= since]
        tables, earlier = taken[-1]["tables"] if taken and self._pending else {}, None
        if self._pending and self._written(0) < since:
            earlier = len(self._rows)
        elif (before := snapshot.earlier_bytes(tables, self._path)) is not None:
            earlier = self._count(before)
        wanted = [item for _, item, _ in self._pending]
        seen, absent = self._seen, snapshot.was_absent(tables, self._path)
        after = self._asks.data[self._asks.data.index(taken[-1]) :] if taken else ()
        if not any(data.get("file") == self._file for data in after):
            # The table may have been emptied or deleted between the last tell and the ask.
            if earlier is not None:
                seen = seen[:earlier]
            elif absent and not unseen([row.item for row in self._rows], wanted):
                seen = []
        asked = {*wanted, *self._asks.told}
        measured = snapshot.was_measured(tables, self._path)
        found = new_rows(
            self._rows, seen, wanted, asked, earlier=earlier, absent=absent, measured=measured
        )
        if not found.in_order:  # else an item's first trial would get its lowest score
            random.Random(len(self._asks.told)).shuffle(found.fresh)
        return found

    def _count(self, before: bytes) -> int:
        """The number of rows in the start of the table."""
        if len(before.strip().splitlines()) < 2 and not before.lstrip().startswith((b"{", b"[")):
            return 0
        with TemporaryDirectory() as folder:
            (start := Path(folder, self._path.name)).write_bytes(before)
            try:
                return len(self._read(start))
            except EmptyTable:
                return 0
            except InputError:
                raise Ambiguous("its rows from before the ask cannot be read alone") from None

    @cached_property
    def _names(self) -> list[str]:
        """A name for each row, in which equal rows differ."""
        numbers: dict[str, int] = defaultdict(int)
        names = []
        for row in self._rows:
            numbers[row.key] += 1
            names.append(f"{row.key}#{numbers[row.key]}@{self._file}")
        return names

    def deliver(self, earlier: bool) -> Delivery:
        answers, repeats = (self._match_earlier(), []) if earlier else self._match_new()
        if self._asks.pending and not self._pending:
            raise InputError("the study has no items, so no row can be matched with a trial")
        if self._pending and not answers:
            raise InputError(
                f"{self._path} has no new row for the item of any pending trial, such as "
                f"{self._pending[0][1]!r}{self._about_older()}"
            )
        self._check_items(answers)
        receipt = self._receipt([row for _, row in answers])
        if repeats:
            self._notes.append(
                f"{self._path} has {count(len(repeats), 'further run')} of trials that have their "
                "outcome. The cost counts, and the first score"
            )
        told, billed = ([(t, self._outcome(n)) for t, n in each] for each in (answers, repeats))
        return Delivery(told, billed, receipt, self._notes)

    def _untold(self) -> list[int]:
        used = {data.get("row") for data in self._asks.data}
        return [n for n, name in enumerate(self._names) if name not in used]

    def _about_older(self) -> str:
        """Earlier rows are offered only if they may all be one subject's."""
        wanted = {item for _, item, _ in self._pending}
        if not (rows := [n for n in self._untold() if self._rows[n].item in wanted]):
            return ""
        older = ". Its rows for them are from before the ask, or were seen already"
        if len(self._runs.agents) > 1:
            return older
        whose = f" ({self._runs.agent[rows[0]]})" * bool(self._setup(rows[0]))
        return f"{older}. Only if they are all this subject's own runs{whose}, give --earlier-rows"

    def _match_earlier(self) -> list[tuple[int, int]]:
        answers = self._match(self._untold(), lambda _: math.inf)[0]
        whose = ", ".join(dict.fromkeys(self._runs.agent[row] for _, row in answers))
        self._notes.append(f"took runs of {whose} from before the ask, in {self._path}")
        return answers

    def _match_new(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        try:
            fresh, late, _ = self._new_in_logs() if self._is_log else self._new_in_table()
        except Ambiguous as error:
            raise InputError(
                f"the batch's rows in {self._path} cannot be told from others: {error}. Nothing "
                "was recorded. Give this batch's rows in a file of their own"
            ) from None
        answers, spare = self._match(fresh, self._written)
        # An item's further runs belong to its latest trial, if they were written after its ask.
        asked_at = {trial.id: at for trial, _, at in self._pending}
        now = {self._rows[row].item: (trial, asked_at[trial]) for trial, row in answers}
        own = list({self._runs.benchmark[row]: row for _, row in answers}.values())
        repeats = []
        for row, latest in [*((n, {}) for n in late), *((n, now) for n in spare)]:
            owners = filter(
                None, (each.get(self._rows[row].item) for each in (latest, self._asks.told))
            )
            trial = next((trial for trial, at in owners if self._written(row) >= at), None)
            # Another model's runs, in a folder that it shares, are not this study's to pay for.
            if trial is not None and not self._conflicts([*own, row]):
                repeats.append((trial, row))
        return answers, repeats

    def _match(
        self, rows: Sequence[int], written: Callable[[int], float]
    ) -> tuple[list[tuple[int, int]], list[int]]:
        """Each pending trial with the first row of its item since its ask, and the other rows."""
        free = defaultdict(list)
        for row in rows:
            free[self._rows[row].item].append(row)
        answers = []
        for trial, item, at in self._pending:
            if later := [n for n in free[item] if written(n) >= at]:
                free[item].remove(later[0])
                answers.append((trial.id, later[0]))
        taken = {row for _, row in answers}
        rest = [row for row in rows if row not in taken]
        answered = {self._rows[row].item: row for row in taken}
        since = {item: at for _, item, at in self._pending}
        for row in rest:
            first = answered.get(item := self._rows[row].item, row)
            if self._runs.agent[row] != self._runs.agent[first] and written(row) >= since[item]:
                agents = " and ".join(self._runs.agent[[first, row]])
                raise InputError(f"{self._path} has new runs of both {agents}; give one's")
        return answers, rest

    def _setup(self, row: int) -> dict[str, Any]:
        """What ran. A plain table can only name its agent."""
        runs = self._runs
        if not self._is_log:
            return {"model": {"name": runs.agent[row]}} if self._table.role("agent") else {}
        # "run" only stands in for settings that are unknown.
        task = {k: v for k, v in runs.settings[row]["task"].items() if k not in ("run", "commit")}
        return {"model": runs.settings[row]["model"], f"task {runs.benchmark[row]}": task}

    @cached_property
    def _known(self) -> dict[str, Any]:
        return {k: v for data in self._asks.data for k, v in (data.get("setup") or {}).items()}

    def _conflicts(self, rows: Sequence[int]) -> list[str]:
        """How the rows' settings differ from each other's, or from those of earlier batches."""
        known = dict(self._known)
        for row in {(self._runs.agent[n], self._runs.benchmark[n]): n for n in rows}.values():
            own = self._setup(row)
            shared = {name: known[name] for name in own if name in known}
            if changes := list(islice(differences(own | shared, own), 5)):
                return changes
            known |= own
        return []

    def _check_items(self, answers: Sequence[tuple[int, int]]) -> None:
        if changes := self._conflicts([row for _, row in answers]):
            raise InputError(
                f"{self._path} is of a different measurement than the study's other batches: "
                f"{'; '.join(changes)}. Nothing was recorded"
            )
        known = {data["item"]: data.get("item_hash") for data in self._asks.data if "item" in data}
        for trial, item, _ in self._pending:
            if trial.item and isinstance(trial.item.data, dict) and "item_hash" in trial.item.data:
                known[item] = trial.item.data["item_hash"]
        for _, row in answers:
            item, content = self._rows[row].item, self._runs.content[row]
            if match_items([(item, known.get(item) or "")], [(item, content)]).changed:
                raise InputError(
                    f"{self._path}, {self._table.place(row)}: {item!r} is another question than "
                    "the study's item of that id, as after a shuffle. Nothing was recorded"
                )

    def _receipt(self, answers: Sequence[int]) -> dict[str, Any]:
        before, rows = self._files.get(self._file, []), self._rows
        if self._is_log:
            known = {row.key for row in before}
            ours = {*self._asks.told, *(item for _, item, _ in self._pending)}
            rows = before + [row for row in rows if row.key not in known and row.item in ours]
        same = [old == new for old, new in zip(before, rows, strict=False)]
        kept = int(np.argmin([*same, False]))
        setup = {
            k: v for row in answers for k, v in self._setup(row).items() if k not in self._known
        }
        if rows == before and not answers:
            return {}
        seen = [list(row) for row in rows[kept:]]
        return {"file": self._file, "kept": kept, "seen": seen, "setup": setup}

    def _outcome(self, row: int) -> Outcome:
        runs, (_, item, score) = self._runs, self._rows[row]
        data = {"row": self._names[row], "item": item, "place": self._place(row)}
        return Outcome(
            score=score,
            error=None if score is not None else runs.error[row] or f"no score at {data['place']}",
            ignorable=True if score is None and runs.ignorable[row] else None,
            cost=self._costs[row],
            data=data | ({"item_hash": runs.content[row]} if runs.content[row] else {}),
        )
