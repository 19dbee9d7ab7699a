"""Sets up the study of one benchmark, a suite of them, or one under several models."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

from adaptive.core.errors import InputError, suggest
from adaptive.core.gate import BaselineSource, check_apart
from adaptive.core.identity import Identity
from adaptive.core.trial import Trial
from adaptive.integrations.harness import journals, suite
from adaptive.integrations.harness.changes import Checksums, check_scorers
from adaptive.integrations.harness.journals import Settings, Subject
from adaptive.integrations.harness.part import GROUP, Part, predictors_of
from adaptive.integrations.harness.units import CostUnit
from adaptive.journal.store import is_journal
from adaptive.kinds.benchmark import Benchmark
from adaptive.readers import Runs, Source
from adaptive.registry import load
from adaptive.report.gate import gate_notes
from adaptive.study.study import Study, with_journal

_Read = Callable[[Path, list[str]], Source | Runs | None]


class Plan:
    """The parts of one study. Candidates come named after their models; a suite's are named here.

    `note` is given what the user should know.
    """

    def __init__(self, parts: Sequence[Part], note: Callable[[str], None]) -> None:
        self._parts, self._request, self._note = parts, parts[0].request, note
        self.origin: Path | None = None  # the journal that this run's starts as a copy of
        # Candidates share their items.
        self._benchmarks = parts[:1] if self._request.candidates else parts
        self.full_run = sum(part.runs * len(part.contents) for part in parts)
        keys = dict.fromkeys(key for part in parts for key in part.fields)
        if (family := self._request.family) and family not in keys:
            raise InputError(f"--family: no such key of the metadata; {suggest(family, keys)}")
        if self._benchmarks[1:]:
            suite.name_parts(parts)

    def route(self, trial: Trial) -> str:
        """The name of the part that runs a trial."""
        if self._request.candidates:
            return str(trial.context["candidate"])
        return str(trial.item.group) if trial.item and self._benchmarks[1:] else ""

    def shown(self, result: dict[str, Any], name: str) -> dict[str, Any]:
        """The result, in JSON, as one part's log holds it: with that part's own score."""
        if not name:
            return result
        summary, models = result["summary"], len(self._request.candidates)
        (own,) = (e for e in summary["candidates" if models else "groups"] if e["name"] == name)
        score = {key: own[key] for key in ("value", "low", "high")}
        full_trials = summary["full_trials"] // models if models else own["full_trials"]
        return {
            **{key: result[key] for key in ("target", "confidence", "stop_reason")},
            **score,
            "value": score["value"] if own["trials"] else None,
            "trials": own["trials"],
            "summary": {"score": score, "full_trials": full_trials},
            "selection" if models else "suite": result,
        }

    def journal(self, folder: str | Path, subject: Subject, settings: Settings) -> Path:
        """The journal that was asked for, or else one that is the same for one measurement.

        Any stop, level, scorer or weights reuse it. A study with further benchmarks or candidates
        starts from a copy of the largest earlier one that it holds.
        """
        unit = self._request.cost
        if given := self._request.journal:
            journals.check_unit(given, unit, self._note)
            return given.absolute()
        paths = partial(journals.paths, Path(folder).absolute(), subject, settings)
        own = paths(self._parts, unit)
        if found := next(filter(Path.exists, own), None):
            return found
        for other in get_args(CostUnit):
            for path in filter(Path.exists, paths(self._parts, other)):
                journals.check_unit(path, unit, self._note)
        smaller = (path for parts in journals.subsets(self._parts) for path in paths(parts, unit))
        self.origin = next(filter(Path.exists, smaller), None)
        return own[-1]

    def open(self, journal: Path, checksums: Checksums) -> Study:
        """Start the study, or resume it."""
        check_apart(self._request.options.get("baseline"), journal)
        study = self._study(journals.run_uuids(self.origin or journal))
        if self.origin:
            self._note(f"note: going on from a copy of {self.origin}")
            journals.copy(self.origin, journal)
        study.revise(Identity(), checksums, None)
        journal.parent.mkdir(parents=True, exist_ok=True)
        if done := len(with_journal(study, journal).records):
            self._note(f"resuming {journal} after {done:,} samples")
        for text in gate_notes(study):
            self._note(f"note: {text}")
        return study

    def _study(self, own: Collection[object]) -> Study:
        request, notes, parts = self._request, list[str](), self._benchmarks
        options, gate, items = dict(request.options), dict(request.gate), parts[0].items
        read: _Read = parts[0].history(own).read
        if parts[1:]:
            items, read = suite.items_of(parts), partial(suite.earlier_runs, parts, own)
            options["by"] = suite.BY
            if suite.WEIGHT in items:
                options["weight"] = suite.WEIGHT
        elif GROUP in items:
            options["by"] = GROUP
        if request.predictors:
            options["predictors"] = predictors_of(parts, request.predictors, notes)
        if baseline := options.pop("baseline", None):
            if Path(baseline).is_file() and is_journal(baseline):
                check_scorers(Study.open(baseline), {part.name: part.rule for part in parts})
            source = _baseline(baseline, read, notes)
            gate["baseline"] = BaselineSource(source, request.agent, items=suite.contents(parts))
        history = request.history and read(request.history, notes)
        benchmark = Benchmark(
            name=parts[0].title,
            items=items,
            fields=parts[0].fields,
            key=request.key,
            history=history.scored() if isinstance(history, Runs) else history,
            stop=request.stop,
            seed=request.seed or 0,
            options=options,
            gate=gate,
        )
        for text in dict.fromkeys(notes):
            self._note(f"note: {text}")
        return load("benchmarks", request.flag)(benchmark)


def _baseline(name: str, read: _Read, notes: list[str]) -> Source | Runs:
    """The benchmark's earlier runs in a file or a folder. A journal or an agent's name is kept."""
    if not (path := Path(name)).exists() or (path.is_file() and is_journal(path)):
        return name
    if (found := read(path, notes)) is None:
        raise InputError(f"--baseline: {notes[-1]}")
    return found
