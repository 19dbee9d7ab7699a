"""The true score of a judged study, from labels of a random sample of its own replies.

If the judge passes a share q, the true score is q a + (1 − q) b, where a and b are the shares of
its passes and of its fails that are right (Tenenbein, 1970, "A double sampling scheme for
estimating from binomial data with misclassifications"). A study favours some items, so each label
counts by the part of the score that its reply stands for.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from adaptive.core.interval import Interval, ThresholdInterval
from adaptive.kinds.abilities import PoolMeasure
from adaptive.kinds.judge.verdicts import REPLY_ID, Verdicts, verdicts_by_id
from adaptive.stats.arrays import Floats, Mask
from adaptive.stats.rates import rate, weighted_sum
from adaptive.study.study import Study


def reply_weights(labels: Study, study: Study) -> dict[str, float]:
    """Each judged reply's weight, scaled so that they sum to their effective number (Kish, 1965).

    It is empty unless the replies are those of the study's random draws, up to some point.
    """
    weights = study.measure.run_weights() if isinstance(study.measure, PoolMeasure) else {}
    verdicts = verdicts_by_id(labels)
    tasks = {id: id if id in weights else id.rpartition("#")[0] for id in verdicts}
    runs = [(t.item, o.score) for t, o, _ in study.records if t.item and o.score is not None]
    first = runs[: len(verdicts)]
    if (
        not weights
        or Counter((item.id, score) for item, score in first)
        != Counter((tasks[id], verdict) for id, verdict in verdicts.items())
        or {item.group for item, _ in first} != {item.group for item, _ in runs}
    ):
        return {}
    own = np.array([weights.get(task, 0.0) for task in tasks.values()])
    return dict(zip(tasks, own * own.sum() / (own @ own), strict=True))


def double_sampled(
    judged: ThresholdInterval, case: Verdicts, weights: Mapping[str, float], tail: float
) -> ThresholdInterval:
    worth = np.array([weights[id] for id in case.table.values(REPLY_ID)])
    passed, (q, low, high) = case.right != case.mistaken, judged
    a, b = (_share(case.right[rows], worth[rows], tail) for rows in (passed, ~passed))
    parts = [(q, a), (1 - q, b), (a.value - b.value, Interval(0.0, low - q, high - q))]
    return ThresholdInterval(*np.clip([*weighted_sum(parts)], 0, 1).tolist())


def _share(right: Mask, worth: Floats, tail: float) -> Interval[float]:
    if not worth.any():
        return Interval(0.5, 0.0, 1.0)
    worth = worth * min(worth.sum() / (worth @ worth), 1)  # no more than their effective number
    return rate(float(np.sum(worth * right)), float(worth.sum()), tail)
