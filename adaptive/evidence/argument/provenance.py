"""Whether evidence is about a study's subject, and whether that subject is pinned down."""

import hashlib
import os
import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, TypeAdapter, ValidationError

from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen
from adaptive.core.limits import MAX_EVIDENCE_BYTES
from adaptive.core.result import Result
from adaptive.core.tagged import read_tagged
from adaptive.evidence.attempts.results import Attempts
from adaptive.evidence.base import Evidence
from adaptive.evidence.detection import Detection
from adaptive.evidence.invariance.study import Invariance
from adaptive.evidence.variance.study import Variance
from adaptive.readers.files import read_text
from adaptive.study.study import Study

# Importing the shared tools' evidence registers it. Each kind of measurement declares its own.
_SHARED = (Attempts, Detection, Invariance, Variance)
AnyEvidence = Annotated[SerializeAsAny[Evidence], BeforeValidator(partial(read_tagged, Evidence))]

# A provider names a fixed snapshot by its date, and a registry by its digest.
_PINNED = re.compile(r"(?<!\d)20\d\d-?[01]\d-?[0-3]\d(?!\d)|sha256[:-][0-9a-f]{12}")


class Weights(Frozen):
    """The file that the user says the subject was served from."""

    file: str
    sha256: str


def hash_weights(path: str | os.PathLike[str]) -> Weights:
    if not Path(path).is_file():
        raise InputError(f"there is no weights file at {path}")
    with Path(path).open("rb") as file:
        return Weights(file=Path(path).name, sha256=hashlib.file_digest(file, "sha256").hexdigest())


def aliases(study: Study, result: Result) -> list[str]:
    """The models for which neither the name nor the server's answers name one fixed snapshot."""
    subject: Any = result.identity.subject
    arms = subject["arms"] if isinstance(subject.get("arms"), dict) else {None: subject}
    by, found = getattr(study.design.aim, "by", ""), []
    for arm, own in arms.items():
        if isinstance(model := own.get("model"), str) and not _PINNED.search(model):
            records = (r for r in study.records if arm is None or r.trial.context.get(by) == arm)
            served = {record.outcome.model for record in records} - {None}
            if len(served) != 1 or not _PINNED.search(str(served.pop())):
                found.append(model)
    return list(dict.fromkeys(found))


def read_evidence(path: str | os.PathLike[str]) -> Evidence:
    """What a validity command printed with --json."""
    try:
        text = read_text(Path(path), limit=MAX_EVIDENCE_BYTES)
        return TypeAdapter(AnyEvidence).validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"{part}: " for part in first["loc"])
        raise InputError(
            f"{path} is not the --json output of a validity command ({place}{first['msg']:.120})"
        ) from None
