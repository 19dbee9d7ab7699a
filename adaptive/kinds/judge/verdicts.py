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

REPLY_ID = "labelled_reply"  # the column of a labelled row's id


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
    right, (given, passed) = yes_or_no(every, truth), _given(every, verdict)
    return _cases(every, given, [(right, passed), (right, passed | ~given)])


def judge_of(study: Study) -> Judged | None:
    """The verdicts, if the study's trials are true labels of judged replies."""
    return getattr(study.design.aim, "judge", None)


def verdicts_by_id(labels: Study) -> dict[str, float | str]:
    """Of the replies that have one."""
    judge, pool = judge_of(labels), labels.design.pool
    pairs = zip(pool.items, judge.values, strict=True) if judge and pool else ()
    return {item.id: verdict for item, verdict in pairs if verdict is not None}


def labelled_verdicts(labels: Study, judge: Judged) -> list[Verdicts]:
    """The labels given and, if some rows are open, the cases in which those are at an extreme.

    They are then all wrong, all right, all as judged, or all the opposite. Rows that were drawn
    after the last labelled one are left out.
    """
    if not judge.even:
        raise InputError(
            "these labels were drawn by their verdicts, so they give the true rate of their own "
            "replies and are no reference set. To correct a study, label its replies: "
            "adaptive judge JOURNAL --labels NEW.db"
        )
    verdicts = verdicts_by_id(labels)
    scores = [(trial, outcome.score) for trial, outcome, _ in labels.records]
    last = max((trial.id for trial, _ in scores), default=-1)
    scores += [(trial, None) for trial, _ in labels.unfinished if trial.id < last]
    rows: dict[str, dict[str, Any]] = {}
    for trial, score in scores:
        if (item := trial.item) and isinstance(item.data, dict) and item.id in verdicts:
            row = {**item.data, "question": item.data.get("prompt"), "verdict": verdicts[item.id]}
            if rows.get(place := f"item {item.id}", {}).get("truth") is None:
                rows[place] = row | {"truth": score, REPLY_ID: item.id}
    if all(row["truth"] is None for row in rows.values()):
        raise InputError(f"{labels.journal} has no label yet: see `adaptive ask --sheet`")
    every = from_records(str(labels.journal), rows.items())
    passed, (given, right) = yes_or_no(every, "verdict"), _given(every, "truth")
    fills = False, True, passed, ~passed
    return _cases(every, given, [(np.where(given, right, fill), passed) for fill in fills])


def _given(table: SourceTable, name: str) -> tuple[Mask, Mask]:
    """Which rows have a value in this column, and which say yes."""
    given, yes = ~table.missing(name), np.zeros(len(table), bool)
    yes[given] = yes_or_no(table.take(np.flatnonzero(given)), name)
    return given, yes


def _cases(
    table: SourceTable, given: Mask, extremes: Sequence[tuple[Mask, Mask]]
) -> list[Verdicts]:
    """The `given` rows, and then any `extremes`: which of all rows are right, and which passed."""
    filled = [Verdicts(table, right, right != passed) for right, passed in extremes]
    right, mistaken = filled[0].right[given], filled[0].mistaken[given]
    if right.all() or not right.any():
        raise InputError(
            f"the reference set has no {'wrong' if right.any() else 'right'} reply with a "
            "verdict, so one of the judge's two error rates cannot be measured: add some"
        )
    answered = Verdicts(table.take(np.flatnonzero(given)), right, mistaken)
    return [answered] if given.all() else [answered, *filled]
