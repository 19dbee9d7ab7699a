"""The other scores of the same runs, such as those of a task's further scorers.

The chances of the draws are known, so each score has a design-based estimate of its own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from adaptive.core.interval import Interval, reported
from adaptive.kinds.score.summary import OtherScore
from adaptive.pools.prior import ScorePrior
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.pool.sample import Outlook, fit

Scores = Mapping[str, float | None]


def other_scores(
    prior: ScorePrior,
    outlook: Outlook,
    told: Sequence[Scores | None],
    estimate: Callable[[Outlook, Mask, Array], Interval[float]],
) -> Iterator[OtherScore]:
    """Each score, for the groups whose graded runs all have it, and for their mean if all do.

    `told` has each run's scores, or None if it was not graded. `estimate` takes marks for the runs
    that are left out of a mean, and its weights.
    """
    sample, (groups, codes) = outlook.sample, prior.groups
    own, graded = codes[sample.item], np.array([each is not None for each in told], bool)
    for name in dict.fromkeys(name for each in told for name in each or ()):
        has = np.array([name in (each or ()) for each in told])
        values = np.array([(each or {}).get(name) for each in told], float)
        lacking = set(own[graded & ~has])
        score = np.where(has, values, sample.score)
        known = ~np.isnan(score)
        found = fit(prior.model, sample.item[known], score[known])
        rescored = replace(outlook, sample=sample._replace(score=score), fit=found)
        mean = partial(estimate, rescored, graded & ~known)
        each = {
            c: mean(prior.within * (codes == c)) for c in range(len(groups)) if c not in lacking
        }
        if not lacking:  # as for the study's own index, its value is the mean of the groups'
            value = np.bincount(codes, prior.weights) @ [it.value for it in each.values()]
            whole = mean(prior.weights).model_copy(update={"value": value})
            yield OtherScore(**vars(reported(whole)), name=name)
        for code in sorted(each.keys() & set(own[has])) if any(groups) else ():
            yield OtherScore(**vars(reported(each[code])), name=name, group=groups[code])
