"""Whether a judge and its subject err on the same items.

A judge that is merely lenient errs more on wrong replies, and a wrong reply is a failure of the
subject's. So a reply's own truth cannot show shared errors. The comparison is made among replies
of the same truth, by a logistic regression with Firth's (1993) correction.
"""

import math

import numpy as np

from adaptive.core.interval import Interval, reported
from adaptive.core.result import Check
from adaptive.evidence.tables import yes_or_no
from adaptive.readers import SourceTable
from adaptive.readers.runs import encode, item_column
from adaptive.stats import rates
from adaptive.stats.arrays import Floats, Mask

_UNKNOWN = Interval(0.0, -math.inf, math.inf)


def shared_errors(
    table: SourceTable,
    right: Mask,
    wrong_verdict: Mask,
    places: Floats | None,
    subject_score: str | None,
    tail: float,
) -> Interval[float]:
    """The log odds ratio of a judge's error on items that the subject fails against the others.

    The subject's failure is read from `subject_score`, or else from the item's other replies.
    Both bounds are open if it never differs between replies of the same truth.
    """
    columns = filter(None, [table.find("question"), item_column(table, or_task=False)])
    groupings = [encode(table.text(name, optional=True))[0] for name in columns]
    # An id that is each reply's own groups nothing, and nor does one question for all.
    items = min(filter(np.any, groupings), key=np.max, default=np.arange(len(right)))
    if subject_score:
        used, failed = np.ones(len(right), bool), 1.0 - yes_or_no(table, subject_score)
    else:
        others = np.bincount(items)[items] - 1
        used = others > 0
        failed = (np.bincount(items, ~right)[items] - ~right) / np.maximum(others, 1)
    if not any(len(np.unique(failed[used & own])) > 1 for own in (right, ~right)):
        return _UNKNOWN
    matched = [right] if places is None else [right, places, right * (places - places.mean())]
    effects, covariance = rates.regress(
        np.column_stack([failed, *matched])[used], wrong_verdict[used], "logit", items[used]
    )
    return reported(rates.normal(effects[1], covariance[1, 1], tail))


def shared_errors_check(found: Interval[float]) -> Check:
    shared = found.low > 0
    message = (
        f"The judge errs {'more' if shared else 'no more, as far as these data show,'} on items "
        f"that the subject fails: among replies of the same truth, the log odds ratio is "
        f"{found:.2f}."
    )
    if found == _UNKNOWN:
        message = (
            "Whether the judge and the subject err on the same items was not checked. That takes "
            "several of the subject's replies to each question, or --subject-score from another "
            "attempt than the reply's own."
        )
    return Check(
        name="judge_shared_errors", ok=not shared, message=message, conclusive=found != _UNKNOWN
    )
