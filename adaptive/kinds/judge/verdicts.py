"""A reference set's verdicts, as given and with the judge's failed calls at each extreme."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adaptive.core.errors import InputError
from adaptive.evidence.tables import hiding, scored, yes_or_no
from adaptive.readers import SourceTable
from adaptive.stats.arrays import Mask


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
    if right[given].all() or not right[given].any():
        raise InputError(
            f"the reference set has no {'wrong' if right[given].any() else 'right'} reply with a "
            "verdict, so one of the judge's two error rates cannot be measured: add some"
        )
    extremes = () if given.all() else (passed, passed | ~given)
    return [
        Verdicts(answered, right[given], (right != passed)[given]),
        *(Verdicts(every, right, right != extreme) for extreme in extremes),
    ]
