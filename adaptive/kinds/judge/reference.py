"""Has a judge score a reference set, as a study with a budget, a stop and a journal."""

import os
from collections.abc import Sequence

from adaptive.core.errors import InputError
from adaptive.core.pool import Item, Pool
from adaptive.core.stop import Stop
from adaptive.evidence.tables import yes_or_no
from adaptive.kinds.judge.measure import TRUTH
from adaptive.kinds.judge.target import JudgeErrors
from adaptive.readers import Source, read_table
from adaptive.study.study import Study
from adaptive.subjects.base import Subject
from adaptive.subjects.judge import Judge


def reference_study(
    reference: Source,
    judge: Judge,
    *,
    truth: str = "truth",
    keep: Sequence[str] = (),
    stop: Stop | None = None,
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
) -> tuple[Study, Subject]:
    """The study and the subject to `run`. Give the finished study to `check_judge`.

    `reference` has the columns question, reply and `truth`, and optionally answer. Those of `keep`
    that it has, such as the axis, are carried along. Each reply is judged at most once, and
    `stop.width` is that of the mean of the two error rates.
    """
    table = read_table(reference, expect=("question", "reply", truth))
    right = yes_or_no(table, truth)
    if right.all() or not right.any():
        raise InputError(f"{table.name}: a reference set needs both right and wrong replies")
    columns: dict[str, Sequence[str | None]] = {
        name: [text or None for text in table.text(name, optional=True, verbatim=True)]
        for name in ("answer", *keep)
        if table.find(name)
    }
    columns["question"] = table.text("question", verbatim=True)
    columns["reply"] = table.text("reply", optional=True, verbatim=True)
    items = [
        Item(
            id=str(row + 1),
            context={TRUTH.name: int(right[row])},
            data={name: column[row] for name, column in columns.items()},
        )
        for row in range(len(table))
    ]
    pool = Pool(items=items, max_uses=1)
    study = Study([TRUTH], stop, seed=seed, journal=journal, pool=pool, target=JudgeErrors())
    return study, judge._grader()
