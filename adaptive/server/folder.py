"""Finds the studies in a folder. A request can only pick one of these by its name."""

import threading
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from adaptive.core.errors import AdaptiveError, InputError, suggest
from adaptive.core.limits import MAX_SPEC_BYTES
from adaptive.readers.files import read_text
from adaptive.registry import provided
from adaptive.server.source import Source, cause, next_try
from adaptive.server.watcher import Watcher
from adaptive.server.writer import Writer
from adaptive.spec import load_spec, setups

_JOURNALS = (".db", ".sqlite", ".sqlite3")
_RESCAN_SECONDS = 1.0


class NotFound(AdaptiveError):
    """A request names something that is not there."""


class Served:
    """One study. Pages read a copy of their own, so that no figure keeps a worker waiting."""

    def __init__(self, source: Source) -> None:
        self.writer, self.watcher = Writer(source), Watcher(source)

    @property
    def source(self) -> Source:
        return self.writer.source


class Folder:
    """The specs and journals directly inside `path`, each under its file's stem.

    A spec with several subjects names a group, whose studies go by their journals' stems.
    """

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder: give the one that holds your specs")
        self.path = path.resolve()
        self.studies: dict[str, Served] = {}
        self.groups: dict[str, list[Served]] = {}
        self._names: dict[str, Served] = {}  # also the journals of specs, by their own stems
        self._specs: dict[Path, tuple[object, list[Source], float]] = {}
        self._scanned = 0.0
        self._lock = threading.Lock()

    def known(self, name: str) -> Served | None:
        """The study of this name, if the last look at the disk is recent and found it."""
        return self._names.get(name) if time.monotonic() < self._scanned + _RESCAN_SECONDS else None

    def find(self, name: str) -> Served:
        """The one study of this name."""
        if not self.known(name):
            self.scan()
        if served := self._names.get(name):
            return served
        if group := self.groups.get(name):
            names = ", ".join(each.source.name for each in group)
            raise InputError(f"{name} has several subjects: name one of {names}")
        hint = suggest(name, self.studies) if self.studies else "the folder has no spec or journal"
        raise NotFound(f"there is no study {name!r:.80}: {hint:.300}")

    def scan(self) -> dict[str, Served]:
        """Look at the disk again, and return every study. Only new or broken specs are read."""
        self._scanned = time.monotonic()
        with self._lock:
            studies: dict[str, Served] = {}
            groups: dict[str, list[Served]] = {}
            for source in self._sources():
                served = self.studies.get(source.name)
                if not served or served.source.journal != source.journal:
                    served = Served(source)
                served.writer.source = served.watcher.source = source
                studies.setdefault(source.name, served)
                if source.group:
                    groups.setdefault(source.group, []).append(served)
            stems = {
                each.source.journal.stem: each
                for each in studies.values()
                if each.source.journal.parent == self.path
                and each.source.journal.stem not in groups
            }
            self.studies, self.groups, self._names = studies, groups, stems | studies
            return studies

    def _sources(self) -> Iterator[Source]:
        # A link that leads out of the folder is not followed.
        files = [
            path
            for path in sorted(self.path.iterdir())
            if path.suffix.lower() in (".toml", *_JOURNALS)
            and path.name.isprintable()
            and not path.name.startswith(".")
            and self._inside(path)
        ]
        specs = [s for path in files if path.suffix.lower() == ".toml" for s in self._spec(path)]
        yield from specs
        journals = {source.journal for source in specs}
        names = {name for source in specs for name in (source.name, source.group)}
        for path in files:
            if path.suffix.lower() in _JOURNALS and path not in journals:
                name = path.name if path.stem in names else path.stem
                names.add(name)
                yield Source(name, path)

    def _inside(self, path: Path) -> bool:
        with suppress(OSError):
            linked = path.is_symlink()
            return path.is_file() and (not linked or path.resolve().is_relative_to(self.path))
        return False

    def _spec(self, path: Path) -> list[Source]:
        try:
            stat = path.stat()
        except OSError:
            return []
        version = stat.st_mtime_ns, stat.st_size
        known, sources, retry_at = self._specs.get(path, (None, [], 0.0))
        now = time.monotonic()
        if known != version or (any(each.problem for each in sources) and now >= retry_at):
            sources = _still_served(_read_spec(path, stat.st_mtime), sources)
            self._specs[path] = version, sources, next_try(now)
        return sources


def _still_served(found: list[Source], earlier: list[Source]) -> list[Source]:
    """A spec that is broken or half saved keeps its journals, since outcomes are still to come."""
    if found and not found[0].problem:
        return found
    problem = found[0].problem if found else "the spec describes no study"
    kept = [replace(each, setup=None, problem=problem) for each in earlier if each.journal.exists()]
    return kept or found


def _read_spec(path: Path, edited: float) -> list[Source]:
    with suppress(AdaptiveError, OSError, ValueError, RecursionError):
        # Other TOML files, such as prompts or pyproject.toml, have none of these keys.
        keys = {"axes", "target", "stop", "subject", "subjects", *provided("spec_tables")}
        if not keys & tomllib.loads(read_text(path, limit=MAX_SPEC_BYTES)).keys():
            return []
    try:
        spec = load_spec(path)
        group = path.stem if spec.has_several_studies else None
        return [
            Source(each.journal.stem if group else path.stem, each.journal, each, edited, group)
            for each in setups(spec)
        ]
    except (Exception, SystemExit) as error:  # a spec can import its owner's code
        return [Source(path.stem, path.with_suffix(".db"), problem=cause(error))]
