"""Runs a row's studies, and keeps the finished ones so that a run can be continued."""

import json
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.audit.coverage import Coverage
from benchmarks.audit.rows import Judged, Row, all_rows

STANDARD_ERROR = 0.015
# A row that stopped as soon as its standard error was small would stop on a run of hits.
_LEAST_STUDIES, _STEP = 200, 50


@cache
def _rows() -> dict[str, Row]:
    return {row.name: row for row in all_rows()}


def _study(name: str, number: int) -> Judged:
    """Worker processes find a row by its name, since its function may be a closure."""
    return _rows()[name].run(number)


class Kept:
    """A row's finished studies, in a file with one line for each. `each` is a kind of `map`."""

    def __init__(self, row: Row, folder: Path, each: Callable = map) -> None:
        self._run = partial(each, partial(_study, row.name))
        self._path = folder / (re.sub(r"\W+", "-", row.name) + ".jsonl")
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        self.studies = [Judged(*json.loads(line)) for line in lines]

    def outdated(self) -> bool:
        """Whether the first study comes out differently now, as after a change of method."""
        again = list(self._run([0])) if self.studies else []
        return not np.allclose(again, self.studies[:1], rtol=1e-4, equal_nan=True)

    def clear(self) -> None:
        self.studies = []
        self._path.unlink(missing_ok=True)

    def extend(self, count: int) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        for study in self._run(range(len(self.studies), count)):
            self.studies.append(study)
            with self._path.open("a") as file:
                print(json.dumps(study), file=file)

    def complete(self) -> None:
        """Run enough studies for `STANDARD_ERROR`."""
        self.extend(_LEAST_STUDIES)
        while Coverage.of(self.studies).error > STANDARD_ERROR:
            self.extend(len(self.studies) + _STEP)
