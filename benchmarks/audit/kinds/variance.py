"""Variance components of items, prompts, their interaction and resampling, judged together."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

from adaptive.validity import split_variance
from benchmarks.audit.conditions import TABLE, TABLE_ERRORS
from benchmarks.audit.recorded import table
from benchmarks.audit.rows import Claim, Row, claim, judged

SPREADS = 2.0, 0.5, 1.0  # of the effects on the log odds: items, prompts and their interaction


@cache
def exact_components(log_odds):
    """Those of pass-or-fail scores, by quadrature."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    weights /= weights.sum()
    p = expit(log_odds + sum(np.ix_(*(spread * nodes for spread in SPREADS))))
    cells, grand = p @ weights, weights @ (p @ weights) @ weights
    item, prompt = (weights @ (side - grand) ** 2 for side in (cells @ weights, weights @ cells))
    between = weights @ ((p - grand) ** 2 @ weights) @ weights
    return [item, prompt, between - item - prompt, grand * (1 - grand) - between]


def _component(found, truth):
    return Claim((found.variance, found.low, found.high), truth)


def crossed(items, prompts, log_odds, condition, seed, kept=1.0):
    """Two samples of each item with each prompt, of which a share is kept."""
    rng = np.random.default_rng(seed)
    item, prompt, _ = np.indices((items, prompts, 2)).reshape(3, -1)
    shapes = (items, 1), (1, prompts), (items, prompts)
    effects = sum(map(partial(rng.normal, 0), SPREADS, shapes))
    scores = rng.random(len(item)) < expit(log_odds + effects[item, prompt])
    keep = rng.random(len(item)) < kept
    rows = table(scores[keep], condition, rng, item=item[keep], prompt=prompt[keep])
    found, truth = split_variance(rows), exact_components(log_odds)
    claims = [
        *map(_component, found.components.values(), truth),
        claim(found.resampling_consistency, 1 - truth[3] / sum(truth)),
        claim(found.self_consistency, truth[0] / (sum(truth) - truth[1])),
    ]
    return judged(claims, int(keep.sum()))


def nested(condition, seed):
    """Twelve families of unequal sizes, with one to four graded runs of each item."""
    rng = np.random.default_rng(seed)
    family = np.repeat(np.arange(12), rng.integers(1, 12, 12))
    item = np.repeat(np.arange(len(family)), rng.integers(1, 5, len(family)))
    spreads = {"item": 1.0, "family": 0.7, "residual": 0.8}
    scores = rng.normal(0, spreads["residual"], len(item))
    scores += rng.normal(0, spreads["item"], len(family))[item]
    scores += rng.normal(0, spreads["family"], 12)[family[item]]
    rows = table(scores, condition, rng, family=family[item], item=item)
    found = split_variance(rows, facets=["item", "family"]).components
    return judged([_component(found[name], sd**2) for name, sd in spreads.items()], len(item))


ROWS = [
    Row("100 items, 4 prompts", TABLE, partial(crossed, 100, 4, 0)),
    Row("100 items, 4 prompts", TABLE_ERRORS, partial(crossed, 100, 4, 0)),
    Row("100 items, 4 prompts, 40% missing", TABLE, partial(crossed, 100, 4, 0, kept=0.6)),
    Row("15 items, 3 prompts", TABLE, partial(crossed, 15, 3, 0)),
    Row("a rate near 88%", TABLE, partial(crossed, 100, 4, 3.2), quick=100),
    Row("a rate near 3%", TABLE, partial(crossed, 100, 4, -5.5)),
    Row("graded scores in nested families", TABLE, nested, quick=200),
]
