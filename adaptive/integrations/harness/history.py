"""Earlier results for a task's samples, from logs or a table."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from adaptive.core.errors import InputError
from adaptive.core.reading import Reading
from adaptive.readers import EmptyTable, Source, SourceTable
from adaptive.readers.logs import Log, from_logs, of_benchmark
from adaptive.readers.logs.harbor import with_reward
from adaptive.readers.logs.inspect import CHOSEN
from adaptive.readers.pairing import Key, match_items
from adaptive.readers.sources import read_logs


@dataclass(frozen=True)
class LoggedHistory:
    """How to read earlier results for one task.

    `score` names the score's column, by default the log's headline. `samples` has each one's id and
    content. `own` holds the uuids of the study's runs, which must not predict themselves. With
    `any_title`, a log of another task counts too if it has some of these samples' contents.
    """

    task: str
    score: str | None
    cost: str
    samples: Sequence[Key]
    own: Collection[object]
    reading: Reading
    any_title: bool = field(default=False, kw_only=True)

    def read(self, path: Path, notes: list[str]) -> Source | None:
        """A table of the runs, or None if the path is a folder that has none yet."""
        if (found := read_logs(path)) is None:
            return self.reading.of(path)
        contents = {content for _, content in self.samples} if self.any_title else set()
        found = [
            replace(log, task=self.task)
            if any(run.content in contents for run in log.runs.values())
            else log
            for log in found
        ]
        try:
            found = with_reward(of_benchmark(path, found, self.task), self.score)
        except EmptyTable as error:
            if path.is_file():
                raise InputError(str(error)) from None
            found = []
        if not (logs := [self._renumbered(log) for log in found if self._is_earlier(log)]):
            scored = f"the score {self.score!r}" if self.score else "a score"
            names = dict.fromkeys(name for log in found for name in log.score_names)
            if self.score and names and self.score not in names:
                scored += f", only with {', '.join(map(repr, names))}"
            notes.append(f"{path} has no earlier log of {self.task} with {scored}")
            return None
        return self._table(path, logs)

    def _table(self, path: Path, logs: Sequence[Log]) -> Source:
        return self.reading.of(self._priced(from_logs(path, logs, self.score, keep="errors")))

    def _priced(self, table: SourceTable) -> SourceTable:
        return table.renamed({} if self.cost == "total_tokens" else {"cost": self.cost})

    def present_ids(self, logged: Iterable[Key]) -> dict[Key, str]:
        """The ids that logged samples have here, since a shuffled run may have had others."""
        return {old: new[0] for old, new in match_items(self.samples, logged).same.items()}

    def _is_earlier(self, log: Log) -> bool:
        own = any(run.uuid in self.own for run in log.runs.values() if run.uuid)
        return not own and any(self.score in (None, name) for name in log.score_names)

    def _renumbered(self, log: Log) -> Log:
        """A run that matches no sample keeps its id, unless another run has taken it."""
        keys = {place: (str(run.item), run.content) for place, run in log.runs.items()}
        ids = self.present_ids(keys.values())
        taken = set(ids.values())
        runs = {
            place: replace(log.runs[place], item=ids.get(key, key[0]), fields={})
            for place, key in keys.items()
            if key in ids or key[0] not in taken
        }
        notes = [note for note in log.notes if note != CHOSEN]  # no agent's mean is taken
        return replace(log, runs=runs, reported={}, notes=notes)
