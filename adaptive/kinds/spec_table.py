"""The base of a kind's own table in a spec, such as [horizon]."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from adaptive.core.frozen import Frozen
from adaptive.core.reading import PLAIN, Reading, beside
from adaptive.study.study import Study


class SpecTable(Frozen, ABC):
    """Sets a study up in place of [[axes]], [pool] and [target]. Its fields are the table's keys.

    `files` names the fields that hold paths, which start at the spec's folder. `reading` says
    how to read `history`, and gives the other files their encoding. With a `subject_axis`,
    [[subjects]] share one study, which is given their names as `subjects`.
    """

    files: ClassVar[tuple[str, ...]] = ()
    subject_axis: ClassVar[str | None] = None

    reading: Reading = PLAIN

    def arguments(self, locate: Callable[[str], Path]) -> dict[str, Any]:
        """The keys that were given, with their paths located."""
        given = self.model_dump(exclude_none=True, exclude={"reading"})
        for key in given.keys() & self.files:
            reading = self.reading if key == "history" else beside(self.reading)
            paths = [reading.of(locate(name)) for name in self._paths(key)]
            given[key] = paths if isinstance(given[key], list) else paths[0]
        return given

    def _paths(self, key: str) -> list[str]:
        value = getattr(self, key)
        return [] if value is None else value if isinstance(value, list) else [value]

    @property
    def paths(self) -> list[str]:
        """Every path that the table names."""
        return [name for key in self.files for name in self._paths(key)]

    @abstractmethod
    def study(self, **arguments: Any) -> Study:
        """The study, from `arguments` and a spec's stop, level, seed, strategy and journal."""
