"""Keeps the samples of a study that a score off its scale stopped, for one on the right scale.

A journal's scores cannot change, so the stopped journal is set aside. The new study takes a
sample's grade from it whenever it draws that sample.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

from adaptive.core.errors import AdaptiveError
from adaptive.core.frozen import as_stored
from adaptive.core.identity import Identity
from adaptive.core.trial import Outcome, Record, Trial
from adaptive.integrations.harness.scale import Scale, detail, is_off_scale
from adaptive.study.study import Study


def _aside(journal: Path) -> list[Path]:
    """The journals that were set aside for this one, the oldest first, and then a free name."""
    paths = [journal.with_name(f"{journal.name}.off-scale-1")]
    while paths[-1].exists():
        paths.append(journal.with_name(f"{journal.name}.off-scale-{len(paths) + 1}"))
    return paths


def _records(journal: Path) -> tuple[Record, ...]:
    try:
        return Study.open(journal).records
    except AdaptiveError:  # there is none yet, or opening it to write will name the fault
        return ()


def run_uuids(journal: Path) -> set[object]:
    """Those of the runs in a journal, and in any that were set aside for it."""
    paths = [journal, *_aside(journal)[:-1]]
    return {detail(told, "uuid") for path in paths for _, told, _ in _records(path)}


def set_aside(journal: Path, rule: Scale) -> None:
    """Move the journal away if it has scores off its scale, and they all fit the rule's."""
    stopped = [told for _, told, _ in _records(journal) if is_off_scale(told)]
    if stopped and not any(is_off_scale(rule.regraded(told)) for told in stopped):
        Study.open(journal, write=True).close()  # this fails if another eval is writing
        target = _aside(journal)[-1]
        for suffix in "", "-wal", "-shm":
            if (part := Path(f"{journal}{suffix}")).exists():
                part.rename(f"{target}{suffix}")


def _measured(identity: Identity) -> Any:
    scale = Scale.model_fields

    def without_scale(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: without_scale(each) for key, each in value.items() if key not in scale}

    return without_scale(as_stored(identity))


def _run(trial: Trial) -> object:
    """In a selection, the context names the model."""
    return trial.item and (trial.item.id, str(trial.item.checksums), *trial.context.values())


class PaidRuns:
    """The outcomes that were set aside, if they measure the same, and that the study lacks.

    `notes` are those of their journals.
    """

    def __init__(self, study: Study) -> None:
        self._left: dict[object, list[Outcome]] = defaultdict(list)
        self.notes: list[dict[str, Any]] = []
        seen = {detail(told, "uuid") for _, told, _ in study.records}
        for path in _aside(study.journal)[:-1] if study.journal else ():
            earlier = Study.open(path)
            if _measured(earlier.identity) != _measured(study.identity):
                continue
            self.notes += earlier.notes
            for trial, told, _ in earlier.records:
                paid = detail(told, "grade") is not None or told.flag == "unscored"
                if trial.item and paid and detail(told, "uuid") not in seen:
                    seen.add(detail(told, "uuid"))
                    self._left[_run(trial)].append(told)

    def take(self, trial: Trial) -> Outcome | None:
        left = self._left.get(_run(trial))
        return left.pop(0) if left else None
