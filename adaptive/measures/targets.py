"""Finds a target's class from the `kind` that a journal or a spec gives."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from adaptive.core.errors import InputError, suggest
from adaptive.measures.base import Target

TARGETS = {
    "contour": "adaptive.measures.surface.targets:Contour",
    "peak": "adaptive.measures.surface.targets:Peak",
    "surface": "adaptive.measures.surface.targets:Surface",
    "contrast": "adaptive.measures.contrast.target:Contrast",
    "elicitation": "adaptive.measures.elicitation.target:Elicit",
    "judge": "adaptive.measures.judge:JudgeErrors",
    "threshold": "adaptive.measures.threshold.target:Threshold",
    "suite": "adaptive.measures.suite.target:Suite",
}


def read_target(fields: Mapping[str, Any]) -> Target:
    """The target that `fields` describes."""
    kind = str(fields.get("kind"))
    if kind not in TARGETS:
        raise InputError(f"unknown target {kind!r}: {suggest(kind, TARGETS)}")
    return resolve_name(TARGETS[kind]).model_validate(fields)
