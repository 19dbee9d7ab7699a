"""Columns of the items that predict their scores: their terms, and how much they help."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_HISTORY_CELLS
from adaptive.pools.settings import Predictor
from adaptive.stats.arrays import Array
from adaptive.stats.pool.features import Features, normal_scores
from adaptive.stats.pool.prior import Prior, members
from adaptive.stats.pool.sample import ItemSample, fit


def features_of(predictors: Iterable[Predictor]) -> Features | None:
    """None if no predictor tells any two items apart."""
    found: list[tuple[Array, bool]] = []
    for predictor in predictors:
        found += [each for each in _columns(predictor) if np.ptp(each[0])]
        if len(found) * len(predictor.values) > MAX_HISTORY_CELLS:
            raise InputError(
                f"the predictors hold over {MAX_HISTORY_CELLS:,} values, with a column for each "
                "label. Keep those most likely to help."
            )
    if not found:
        return None
    columns, verdicts = zip(*found, strict=True)
    return Features.of(np.column_stack(columns), np.array(verdicts))


def _columns(predictor: Predictor) -> Iterator[tuple[Array, bool]]:
    """Each column, and whether it is a verdict: a number from 0 to 1, as a score is."""
    gaps = np.array([value is None for value in predictor.values])
    yield normal_scores(1.0 * gaps), False
    if gaps.all():
        return
    if not any(isinstance(value, str) for value in predictor.values):
        numbers = np.array(predictor.values, float)
        yield normal_scores(numbers), bool(np.nanmin(numbers) >= 0 and np.nanmax(numbers) <= 1)
        return
    codes = np.unique([str(v) for v in predictor.values if v is not None], return_inverse=True)[1]
    labels = members(codes)
    for label in labels[: 1 if len(labels) == 2 else None]:
        numbers = np.full(len(gaps), np.nan)
        numbers[~gaps] = label
        yield normal_scores(numbers), False


def gains(
    prior: Prior, choices: Sequence[Features | None], sample: ItemSample, weights: Array
) -> list[float]:
    """The squared error of the predictions with no features, over that with each of the `choices`.

    Each item of the scored `sample` is predicted from the others, and stands for those not drawn.
    """
    items, codes = np.unique(sample.item, return_inverse=True)
    plain = prior.take(items)

    def error(features: Features | None) -> float:
        own = replace(plain, features=features and features.take(items))
        residuals = sample.score - fit(own, codes, sample.score).forecast.mean[codes]
        return float(weights[sample.item] / sample.chance @ residuals**2) + 1e-12

    without = error(None)
    return [without / error(each) for each in choices]
