"""Earlier results for a task's samples, from logs or a table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from inspect_ai.dataset import Sample

from adaptive.core.errors import InputError
from adaptive.core.reading import Reading
from adaptive.readers import Source
from adaptive.readers.logs import Log, from_logs
from adaptive.readers.logs.inspect import CHOSEN, question
from adaptive.readers.sources import read_logs


def numbers_by_question(samples: Sequence[Sample]) -> dict[int, str]:
    """Each sample's id by its question, where no other sample has the same."""
    questions = [question(sample.model_dump(include={"input"})) for sample in samples]
    counts = Counter(questions)
    pairs = zip(questions, samples, strict=True)
    return {text: str(sample.id) for text, sample in pairs if counts[text] == 1}


@dataclass(frozen=True)
class LoggedHistory:
    """How to read earlier results for one task.

    `score` names the scorer's column. `numbers` gives the samples' present ids, since a shuffled
    run may have had others. `own` holds the uuids of the study's samples, whose outcomes must not
    predict themselves when it resumes.
    """

    task: str
    score: str
    cost: str
    numbers: dict[int, str]
    own: Collection[object]
    reading: Reading

    def read(self, path: Path, notes: list[str]) -> Source | None:
        """A table of the runs, or None if the path is a folder that has none yet."""
        if (found := read_logs(path)) is None:
            return self.reading.of(path)
        name = self.task.rpartition("/")[2]
        logs = [log for log in found if log.task.rpartition("/")[2] == name]
        if found and not logs and path.is_file():
            raise InputError(f"{path} is a log of {found[0].task}, not of {self.task}")
        logs = [self._aligned(log) for log in logs if self._is_earlier(log)]
        if not logs:
            notes.append(f"{path} has no earlier log of {self.task} with the score {self.score!r}")
            return None
        table = from_logs(path, logs, self.score)
        return table if self.cost == "total_tokens" else table.renamed({"cost": self.cost})

    def _is_earlier(self, log: Log) -> bool:
        own = any(run.uuid in self.own for run in log.runs.values() if run.uuid)
        return self.score in log.score_names and not own

    def _aligned(self, log: Log) -> Log:
        runs = {
            place: replace(run, item=self.numbers.get(run.question, run.item), fields={})
            for place, run in log.runs.items()
        }
        notes = [note for note in log.notes if note != CHOSEN]  # no agent's mean is taken
        return replace(log, task=self.task, runs=runs, reported={}, notes=notes)
