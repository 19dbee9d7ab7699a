"""Finds what each kind of measurement provides, without importing it until it is needed."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from adaptive.core.catalogue import Loader
from adaptive.core.errors import AdaptiveError

# The package whose folders are the built-in kinds, and the entry-point group of all others.
GROUP = "adaptive.kinds"


@dataclass(frozen=True, kw_only=True)
class Kind:
    """What a kind of measurement provides. Each entry maps a name to a path, "module:object".

    `targets`, `summaries` and `evidence` go by the `kind` in their JSON. By the same names, `views`
    show a summary, `evidence_views` show evidence, and `tools` read a summary's study as evidence.
    `commands` are added to the command line, and `spec_tables` to the keys of a spec. `benchmarks`
    set a study up for `adaptive eval` and `replay`, by the flag that asks for it; the one under ""
    needs no flag. `replays` are for the kinds whose replay is not that of one agent at a time.
    """

    targets: Mapping[str, str] = field(default_factory=dict)
    summaries: Mapping[str, str] = field(default_factory=dict)
    evidence: Mapping[str, str] = field(default_factory=dict)
    views: Mapping[str, str] = field(default_factory=dict)
    evidence_views: Mapping[str, str] = field(default_factory=dict)
    tools: Mapping[str, str] = field(default_factory=dict)
    commands: Mapping[str, str] = field(default_factory=dict)
    spec_tables: Mapping[str, str] = field(default_factory=dict)
    benchmarks: Mapping[str, str] = field(default_factory=dict)
    replays: Mapping[str, str] = field(default_factory=dict)


@cache
def _kinds() -> list[Kind]:
    folders = pkgutil.iter_modules(import_module(GROUP).__path__)
    kinds = [import_module(f"{GROUP}.{folder.name}").KIND for folder in folders if folder.ispkg]
    kinds.append(import_module("adaptive.tracking").KIND)
    for point in entry_points(group=GROUP):
        try:
            kinds.insert(0, point.load())  # first, so that a built-in name keeps its meaning
        except Exception as error:
            raise AdaptiveError(f"the plug-in {point.value} cannot be loaded: {error}") from error
    return kinds


def provided(part: str) -> dict[str, str]:
    """One field of `Kind`, merged over all kinds."""
    return {name: path for kind in _kinds() for name, path in getattr(kind, part).items()}


def loaders(part: str) -> dict[str, Loader]:
    """The same, with a function that imports each entry."""
    return {name: partial(pkgutil.resolve_name, path) for name, path in provided(part).items()}


def load(part: str, name: str) -> Any:
    """One entry, imported. None if no kind provides it."""
    return pkgutil.resolve_name(path) if (path := provided(part).get(name)) else None
