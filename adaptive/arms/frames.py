"""Finds what two results differ in, besides the subject and its prompt."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from adaptive.core.errors import InputError
from adaptive.core.identity import Identity, differences
from adaptive.core.result import Check
from adaptive.kinds.design import Design

_SHOWN = 4
# These questions are about a change to the task, so asking one declares that the tasks differ.
_ABOUT_THE_TASK = ("ablation", "contamination", "reactivity")


def frame(identity: Identity, design: Design | None = None) -> dict[str, dict[str, Any]]:
    """The task frame and the metric. An axis's range is neither: it only bounds the search."""
    task: dict[str, Any] = {"task": identity.task}
    metric: dict[str, Any] = {"scorer": identity.scorer}
    if design:
        task["axes"] = [axis.model_dump(include={"name", "unit", "role"}) for axis in design.axes]
        task["pool"] = design.pool and {
            item.id: (item.context, item.data) for item in design.pool.items
        }
        aim = design.aim.definition()
        kept = {key: aim.get(key) for key in ("kind", "at", "weighting", "regularization")}
        metric |= {"level": design.level, "guess": design.guess, "target": kept}
    return {"task": task, "metric": metric}


def same_frames(
    frames: Sequence[dict[str, dict[str, Any]]], *, question: str = "", allow: bool
) -> list[Check]:
    """Refuse frames or metrics that differ, unless allowed. What was allowed stays on record."""
    found = {
        part: [
            text.replace(" was ", " is ", 1).replace(" and is now ", " in one and ", 1)
            + " in another"
            for other in frames[1:]
            for text in islice(differences(frames[0][part], other[part]), _SHOWN)
        ][:_SHOWN]
        for part in ("task", "metric")
    }
    intended = found["task"] if question in _ABOUT_THE_TASK else []
    unintended = "; ".join(found["metric"] + ([] if intended else found["task"]))
    if unintended and not allow:
        raise InputError(
            f"the task frames or metrics differ: {unintended}. To compare them all the same, "
            "give --allow-different-frames (in Python, allow_different_frames=True)."
        )
    checks = []
    if intended:
        message = f"The tasks differ, as this question has it: {'; '.join(intended)}."
        checks.append(Check(name="changed_task", ok=True, message=message))
    if unintended:
        message = f"The task frames or metrics differ, and may explain any gap: {unintended}."
        checks.append(Check(name="different_frames", ok=False, message=message))
    return checks
