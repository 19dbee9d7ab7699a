"""Earlier horizon studies, read from their journals: as history, and as rows beside full runs."""

import os
from pathlib import Path

from adaptive.core.errors import InputError
from adaptive.kinds.horizon.measure import SuiteMeasure
from adaptive.ledger.snapshot import Snapshot

StudySource = str | os.PathLike[str] | Snapshot


def opened(source: StudySource) -> tuple[str, Snapshot, SuiteMeasure]:
    """The name of the study's agent, the study and its measure."""
    if (study := Snapshot.find(source)) is None:
        raise InputError(f"{source} is not the journal of a horizon study")
    place = study.journal or "the study"
    if not isinstance(study.measure, SuiteMeasure):
        raise InputError(f"{place} is a {study.design.aim.kind} study, not a horizon study")
    if not any(run.score >= 0 for run in study.measure.state.runs):
        raise InputError(f"{place} has no scored run yet")
    identity = study.result().identity
    name = identity.name or identity.subject.get("model") or (study.journal or Path("study")).stem
    return str(name), study, study.measure
