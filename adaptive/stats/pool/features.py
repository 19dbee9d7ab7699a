"""Facts that are known of each item before it runs, as terms whose use is learned from the scores.

Each way to use them is a hypothesis of the predictor, so they are averaged by their evidence with
the hypothesis that none helps (Hoeting, Madigan, Raftery and Volinsky, 1999, "Bayesian model
averaging: a tutorial"). Either a few columns matter much, or all matter a little.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from adaptive.stats.arrays import Array, Indices, Mask

# Prior standard deviations in log odds: of one column's coefficient, where few matter, and of the
# sum over all the columns, where all do.
_FEW_SD, _ALL_SDS = 2.0, (1.1, 2.5)
# The coefficient to expect for what the verdicts agree on, and its standard deviation.
_VERDICT, _VERDICT_SD = 2.0, 1.0
_LEVEL_SD = 2.0  # of a further shift: beside good verdicts, the usual item is surer than the mean
# The prior probabilities that few matter, that all do, and that the verdicts can be believed.
_FEW, _ALL, _BELIEVED = 0.2, 0.35, 0.3
_MOST_FEW, _MOST_COMPONENTS = 3, 16  # these bound the time of a fit


class Use(NamedTuple):
    """With probability `prior`, the log odds gain `offset + terms @ u`, for a standard normal u."""

    prior: float
    offset: Array  # (items,)
    terms: Array  # (items, terms)


@dataclass(frozen=True)
class Features:
    """`columns` are (items, k) and centred. `together` are the uses that take all of them."""

    columns: Array
    together: tuple[Use, ...]

    @classmethod
    def of(cls, columns: Array, verdicts: Mask) -> "Features":
        """`verdicts` marks the columns that are meant to rise with the score."""
        components = _components(columns)
        uses = [
            Use(_ALL / len(_ALL_SDS), np.zeros(len(columns)), sd * components) for sd in _ALL_SDS
        ]
        if verdicts.any():
            agreed = _components(columns[:, verdicts])[:, 0]
            agreed = normal_scores(agreed * np.copysign(1, agreed @ columns @ verdicts))
            level = np.full(len(agreed), _LEVEL_SD)
            terms = np.column_stack([level, _VERDICT_SD * agreed, _ALL_SDS[0] * components])
            uses.append(Use(_BELIEVED, _VERDICT * agreed, terms))
        return cls(columns, tuple(uses))

    def take(self, items: Indices) -> "Features":
        uses = (Use(prior, offset[items], terms[items]) for prior, offset, terms in self.together)
        return replace(self, columns=self.columns[items], together=tuple(uses))

    def uses(self, items: Indices, scores: Array, known: Array) -> list[Use]:
        """The uses worth a fit to these scores, beside the (items,) log odds that are `known`.

        A set of a few columns has the prior that is left when all sets of its size share equally,
        so one that was picked from many needs strong evidence.
        """
        uses = list(self.together)
        for picked in _forward(self.columns[items], scores, known[items]):
            prior = _FEW / 2 ** len(picked) / math.comb(self.columns.shape[1], len(picked))
            uses.append(Use(prior, np.zeros(len(known)), _FEW_SD * self.columns[:, picked]))
        return uses


def normal_scores(values: Array) -> Array:
    """Centred normal quantiles of the mid-ranks, which no unit, skew or outlier affects.

    A gap, which is NaN, gets 0.
    """
    known, scores = ~np.isnan(values), np.zeros(len(values))
    _, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    quantiles = ndtri((np.cumsum(counts) - counts / 2) / known.sum())[codes]
    scores[known] = quantiles - quantiles.mean()
    return scores


def _components(columns: Array) -> Array:
    """The leading principal components, scaled so that their variances sum to 1.

    Each is weighed by its variance once more, since what many columns share is likelier to matter.
    """
    standard = columns / columns.std(axis=0)
    values, vectors = np.linalg.eigh(standard.T @ standard / len(columns))
    values, vectors = (each[..., ::-1][..., :_MOST_COMPONENTS] for each in (values, vectors))
    components: Array = standard @ (vectors * np.sqrt(np.abs(values)) / np.linalg.norm(values))
    return components


def _forward(columns: Array, scores: Array, known: Array) -> Iterator[Sequence[int]]:
    """Growing sets of columns, by forward selection in a linear regression on the scores."""
    picked: list[int] = []
    while len(picked) < min(_MOST_FEW, columns.shape[1], len(scores)):
        given = np.column_stack([np.ones(len(scores)), known, columns[:, picked]])
        rest = columns - given @ np.linalg.lstsq(given, columns)[0]
        gain = (scores @ rest) ** 2 / (np.sum(rest**2, axis=0) + 1)
        gain[picked] = -1
        yield (picked := [*picked, int(gain.argmax())])
