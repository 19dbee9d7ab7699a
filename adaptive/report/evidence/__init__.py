"""The views of the validity tools that serve every kind, and what all evidence has in common."""

from collections.abc import Callable
from dataclasses import replace

from adaptive.evidence.base import Evidence
from adaptive.registry import load
from adaptive.report.evidence import attempts, detection, invariance, variance
from adaptive.report.view import Note, View

_SHARED: dict[str, Callable[..., View]] = {
    "attempts": attempts.view,
    "detection": detection.view,
    "invariance": invariance.view,
    "variance": variance.view,
}


def evidence_view(found: Evidence, title: str = "") -> View:
    """A tool's figure and tables. Its first check is its answer, and a later one may warn."""
    own = type(found).view or _SHARED.get(found.kind) or load("evidence_views", found.kind)
    said = [*found.checks[:1], *(check for check in found.checks[1:] if check.ok)]
    return replace(
        own(found) if own else View(),
        title=title,
        sentence="\n".join(check.message for check in said),
        warnings=[Note(check.message) for check in found.checks[1:] if not check.ok],
        notes=found.notes,
    )
