"""A reference set's verdicts, as given and with the missing ones at each extreme."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from adaptive.core.errors import InputError
from adaptive.evidence.tables import hiding, scored, yes_or_no
from adaptive.pools.settings import Judged
from adaptive.readers import SourceTable
from adaptive.readers.records import from_records
from adaptive.stats.arrays import Mask
from adaptive.study.study import Study


class Verdicts(NamedTuple):
    """For each row of `table`, whether the reply is `right` and whether the judge is `mistaken`."""

    table: SourceTable
    right: Mask
    mistaken: Mask


def read_verdicts(
    table: SourceTable, truth: str, verdict: str, ignore_errors: Sequence[str]
) -> list[Verdicts]:
    """The verdicts given and, if errors may hide others, the two extreme cases.

    Every such error is a fail in the first extreme case, and a pass in the second.
    """
    known = table.complete([table.require(truth)])
    every = hiding(scored(known, verdict, (), skip_incomplete=False), verdict, ignore_errors)
    given = ~every.missing(verdict)
    answered = every.take(np.flatnonzero(given))
    right, passed = yes_or_no(every, truth), np.zeros(len(every), bool)
    passed[given] = yes_or_no(answered, verdict)
    _check_both(right[given])
    extremes = () if given.all() else (passed, passed | ~given)
    return [
        Verdicts(answered, right[given], (right != passed)[given]),
        *(Verdicts(every, right, right != extreme) for extreme in extremes),
    ]


def judge_of(study: Study) -> Judged | None:
    """The verdicts, if the study's trials are true labels of judged replies."""
    return getattr(study.design.aim, "judge", None)


def labelled_verdicts(labels: Study, judge: Judged) -> list[Verdicts]:
    """The labels given and, if some rows are open, the cases in which those are at an extreme.

    They are then all right, all wrong, all as judged, or all the opposite.
    """
    if not judge.even:
        raise InputError(
            "these labels were drawn by their verdicts, so they give the true rate of their own "
            "replies and are no reference set. To correct a study, label its replies: "
            "adaptive judge JOURNAL --labels NEW.db"
        )
    assert labels.design.pool
    verdicts = dict(zip((item.id for item in labels.design.pool.items), judge.values, strict=True))
    scores = [(trial, None) for trial, _ in labels.unfinished] + [
        (trial, outcome.score) for trial, outcome, _ in labels.records
    ]
    rows: dict[str, dict[str, Any]] = {}
    for trial, score in scores:
        if (item := trial.item) and isinstance(item.data, dict) and verdicts[item.id] is not None:
            row = {**item.data, "question": item.data.get("prompt"), "verdict": verdicts[item.id]}
            if rows.get(place := f"item {item.id}", {}).get("truth") is None:
                rows[place] = row | {"truth": score}
    if all(row["truth"] is None for row in rows.values()):
        raise InputError(f"{labels.journal} has no label yet: see `adaptive ask --sheet`")
    every = from_records(str(labels.journal), rows.items())
    given, passed = ~every.missing("truth"), yes_or_no(every, "verdict")
    answered, right = every.take(np.flatnonzero(given)), np.zeros(len(every), bool)
    right[given] = yes_or_no(answered, "truth")
    _check_both(right[given])
    fills = () if given.all() else (True, False, passed, ~passed)
    extremes = [np.where(given, right, fill) for fill in fills]
    return [
        Verdicts(answered, right[given], (right != passed)[given]),
        *(Verdicts(every, extreme, extreme != passed) for extreme in extremes),
    ]


def _check_both(right: Mask) -> None:
    if right.all() or not right.any():
        raise InputError(
            f"the reference set has no {'wrong' if right.any() else 'right'} reply with a "
            "verdict, so one of the judge's two error rates cannot be measured: add some"
        )
