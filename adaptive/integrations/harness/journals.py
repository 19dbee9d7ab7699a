"""Names a harness's journals after what they measure, so that the same command finds its own."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import combinations, islice
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from adaptive.core.errors import AdaptiveError, JournalError
from adaptive.integrations.harness.part import Part
from adaptive.integrations.harness.scale import detail
from adaptive.journal.store import Journal
from adaptive.readers.logs.settings import comparable
from adaptive.study.study import Study
from adaptive.tasks.code import digest

Settings = Callable[[Sequence[Any]], Mapping[str, Any]]  # the harness's, for a run of these parts
Subject = Callable[[Any], str]  # the name of a part's subject

_MOST_SUBSETS = 2000  # bounds the search for an earlier suite or selection


def paths(
    folder: Path, named: Subject, settings: Settings, parts: Sequence[Part], unit: str
) -> list[Path]:
    """The name that earlier releases gave each scorer's or weighing's journal, and that of all."""
    request, subject = parts[0].request, named(parts[0])
    options = {k: v for k, v in request.options.items() if (k, v) != ("focus", "each")}
    options.pop("prefer", None)
    if request.candidates:  # they share one benchmark
        options["candidates"], parts = [part.name for part in parts], parts[:1]
    harness = dict(settings(parts))
    weights, names = options.pop("group_weights", {}), {part.name for part in parts}
    if weights := {name: weight for name, weight in weights.items() if name in names}:
        options["group_weights"] = weights
    words = [*(part.title for part in parts), ", ".join(options.get("candidates", ())) or subject]
    stem = re.sub(r"[^\w.]+", "-", "_".join(words))[:100]

    def path(scoring: object) -> Path:
        own = {
            "study": [request.flag, request.key, request.seed or 0, request.family, unit],
            "score": [scoring, {**options, "level": None}],
        }
        plain = to_jsonable_python(own | harness, fallback=lambda each: type(each).__name__)
        return folder / f"{stem}_{digest(repr([subject, sorted(comparable(plain).items())]))}.db"

    by_scorer = path(request.scorer)
    harness.pop("formulas", None)
    options = {k: v for k, v in options.items() if k not in ("focus", "group_weights")}
    return [by_scorer, path([(part.runs, part.group) for part in parts])]


def subsets(parts: Sequence[Part]) -> Iterator[Sequence[Part]]:
    """The smaller suites or selections within one, the largest first."""
    sizes = range(len(parts) - 1, 1, -1)
    return islice((each for size in sizes for each in combinations(parts, size)), _MOST_SUBSETS)


def copy(source: Path, target: Path) -> None:
    with closing(Journal(source)) as old, closing(Journal(target)) as new:
        old.lock()  # this fails while its eval is running
        new.lock()
        with new.deferred():
            for event in old.read():
                new.append(event)


def check_unit(journal: Path, unit: str, note: Callable[[str], None]) -> None:
    """Refuse to pay again for a journal's trials, or to add to their cost, in another unit.

    A budget in a unit that the harness does not report is the exception: that study cannot go on.
    """
    try:
        study = Study.open(journal)
    except AdaptiveError:  # there is none yet, or opening it to write will name the fault
        return
    if (own := study.identity.cost_unit) in (None, unit):
        return
    result = study.result()
    if result.cost or (result.trials and study.stop.max_cost is None):
        raise JournalError(
            f"the journal {journal} holds {result.trials:,} trials of this measurement, with their "
            f"cost in {own}. To go on from them, give --cost {own}. To count {unit} and pay for "
            "them again, give --journal with a new name"
        )
    if result.trials:
        note(f"note: {journal} holds {result.trials:,} trials whose cost in {unit} was not kept")


def run_uuids(journal: Path) -> set[object]:
    """Those of the runs in a journal."""
    try:
        return {detail(told, "uuid") for _, told, _ in Study.open(journal).records}
    except AdaptiveError:  # there is none yet, or opening it to write will name the fault
        return set()
