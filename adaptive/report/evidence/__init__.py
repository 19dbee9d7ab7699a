"""The views of the validity tools that serve every kind, and what all evidence has in common."""

from dataclasses import replace

from adaptive.report.view import Note, View, viewer
from adaptive.validity.evidence import Evidence


def evidence_view(found: Evidence, title: str = "") -> View:
    """A tool's figure and tables. Its first check is its answer, and a later one may warn."""
    own = viewer(found)
    said = [*found.checks[:1], *(check for check in found.checks[1:] if check.ok)]
    return replace(
        own(found) if own else View(),
        title=title,
        sentence="\n".join(check.message for check in said),
        warnings=[Note(check.message) for check in found.checks[1:] if not check.ok],
        notes=found.notes,
    )
