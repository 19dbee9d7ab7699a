"""pass@k from runs whose rows are not plain attempts: a study chose them, or a log summed them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.interval import Interval, tail_probability
from adaptive.evidence.attempts.estimate import bounded_mean
from adaptive.evidence.attempts.results import AtK
from adaptive.readers import Runs
from adaptive.readers.run_table import encode

_PASS_AT = re.compile(r"pass(?:@|_at_)(\d+)(?:\..+)?")  # lm-eval's metric, and its filter


def from_summaries(
    runs: Runs, wanted: Sequence[int], confidence: float
) -> tuple[tuple[AtK, ...], str] | None:
    """The figures and a note on where they come from. None if the rows are plain attempts."""
    logged = _logged(runs)
    if not logged and not runs.is_selective:
        return None
    if not logged:
        if max(wanted, default=1) > 1:
            raise InputError(
                f"a study chose the runs of {runs.name}, so their only rate is the study's own "
                "estimate, which is for one attempt. For more, give a full run's repeats"
            )
        points = [_estimated(runs.of(agent), confidence) for agent in runs.agents]
        return tuple(points), "Where a study chose the runs, the rate is that study's estimate."
    held = f"holds pass@k for each document, at k = {', '.join(map(str, logged))}, and not attempts"
    if absent := [k for k in wanted if k not in logged]:
        raise InputError(f"{runs.name} {held}, so it cannot give k = {absent[0]}")
    assert runs.table is not None
    points = []
    for agent in runs.agents:
        for k in wanted or logged:
            scores = runs.table.scores(logged[k], optional=True)
            if len(own := replace(runs, score=scores, table=None).of(agent).scored()):
                points.append(_mean(own, k, confidence))
    return tuple(points), f"The log {held}. These are its means, and pass^k is not known."


def _logged(runs: Runs) -> dict[int, str]:
    """The columns of pass@k by k, if a log is read for one, and it is no single attempt's score."""
    read = {own.get("task", {}).get("score") or "" for own in runs.settings}
    if not runs.table or not all(map(_PASS_AT.fullmatch, read)):
        return {}
    found = {int(m[1]): m[0] for m in map(_PASS_AT.fullmatch, reversed(runs.table.names)) if m}
    summed = max(found, default=1) > 1 or np.any(runs.score % 1 > 0)
    return dict(sorted(found.items())) if summed else {}


def _mean(runs: Runs, k: int, confidence: float) -> AtK:
    items = runs.items()
    clusters, tail = encode(items.cluster)[0], tail_probability(confidence)
    return _point(runs, k, bounded_mean(items.score, clusters, tail, items.weight))


def _estimated(runs: Runs, confidence: float) -> AtK:
    study = runs.estimate() if runs.is_selective else None
    return _point(runs, 1, study.of_subject(confidence)) if study else _mean(runs, 1, confidence)


def _point(runs: Runs, k: int, some: Interval[float]) -> AtK:
    return AtK.of(runs.agent[0] or None, k, some, None, len(set(runs.task)))
