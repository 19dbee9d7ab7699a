"""Detects a fall in the mean of scores whose earlier mean is only known roughly.

This is the Shiryaev-Roberts procedure: the evidence is the sum, over every trial at which a change
could have begun, of the likelihood ratio of that change against none. It is mixed over the size of
the change, as in Shin, Ramdas and Rinaldo, "E-detectors: a nonparametric framework for sequential
change detection" (arXiv:2203.03532).

The error of the baseline is a nuisance parameter, integrated out of both likelihoods. So scores
from before a change sharpen the baseline. With no change, and on average over that error, the
evidence after n trials is a submartingale with mean n. By Doob's inequality it has reached A by
then with probability at most n / A, and the mean time to a false alarm is at least A.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import betaincinv, log_expit, logit, ndtri, softmax

from adaptive.core.interval import Interval
from adaptive.stats.arrays import Array

# The falls in log odds that are mixed: from 50% to 44%, 38%, 27%, 12% and 2%. The weights were
# chosen by hand for the middle sizes, and cost a fall of any of them at most log(10) in evidence.
_FALLS = (0.25, 0.5, 1.0, 2.0, 4.0)
_WEIGHTS = np.array([0.1, 0.25, 0.3, 0.25, 0.1])
# The baseline's error in standard deviations, finely enough to be small beside the least fall.
_ERRORS = np.linspace(-6.0, 6.0, 121)
# The width of a band in log odds. A slope that is a quarter off errs across it by half
# the least fall.
_BAND = 0.5
_LOOK_BACK = 20_000  # trials before an alarm in which the start of the change is looked for
_EARLIEST = 0.05  # the chance that the change began before the earliest trial that is named
_TAIL = 0.025
_Z = -float(ndtri(_TAIL))
_LARGEST = 1e150  # keeps the state within floats, far beyond any level of alarm
_SUREST = 1e-4  # a rate is kept this far from 0 and 1


def expected_from(total: float, count: float) -> Interval[float]:
    """The mean score if nothing changes, with Jeffreys' 95% interval, from earlier scores.

    It is conservative where the trials differ in difficulty.
    """
    return Interval(*betaincinv(total + 0.5, count - total + 0.5, [0.5, _TAIL, 1 - _TAIL]).tolist())


@lru_cache(256)
def _log_chances(expected: Interval[float]) -> tuple[Array, Array]:
    """Of a success and of a failure. A row is a fall, after one for none; a column is an error."""
    middle, low, high = logit(np.clip(tuple(expected), _SUREST, 1 - _SUREST))
    odds = middle + _ERRORS * np.where(_ERRORS < 0, middle - low, high - middle) / _Z
    fallen = odds - np.array([0.0, *_FALLS])[:, None]
    return log_expit(fallen), log_expit(-fallen)


def _log_likelihood(score: float | Array, expected: Interval[float]) -> Array:
    """A score between 0 and 1 enters as in a Bernoulli likelihood.

    A likelihood ratio is convex in the score, so its mean stays at most 1.
    """
    success, failure = _log_chances(expected)
    return failure + score * (success - failure)


class Detector:
    """With a `shape`, it runs that many streams side by side, and takes an array of scores."""

    def __init__(self, shape: tuple[int, ...] = ()) -> None:
        # The first row is the posterior of the error with no change. Each other row is that, times
        # the sum of the likelihood ratios of one fall.
        self._state = np.zeros((*shape, 1 + len(_FALLS), len(_ERRORS)))
        self._state[..., 0, :] = softmax(-(_ERRORS**2) / 2)

    def update(self, score: float | Array, expected: Interval[float]) -> Array:
        """Take the next score. Returns the evidence."""
        state = self._state
        state[..., 1:, :] += state[..., :1, :]
        state *= np.exp(_log_likelihood(np.asarray(score)[..., None, None], expected))
        state /= state[..., :1, :].sum(-1, keepdims=True)
        np.clip(state, 1 / _LARGEST, _LARGEST, out=state)
        return state[..., 1:, :].sum(-1) @ _WEIGHTS

    def change_times(self, latest: Sequence[tuple[float, Interval[float]]]) -> Array:
        """For each of the latest scores of one stream, the chance that the change began with it."""
        terms, log_chances = np.log(self._state[0] * _WEIGHTS[:, None]), []
        for score, expected in reversed(latest):
            likelihood = _log_likelihood(score, expected)
            terms = terms + likelihood[1:] - likelihood[0]
            log_chances.append((top := terms.max()) + math.log(np.exp(terms - top).sum()))
        return softmax(log_chances[::-1])


class StratifiedDetector:
    """A detector for each band of expected scores, with the sum of their evidence.

    A baseline can be too high on hard trials and too low on easy ones. With one error for all, a
    move to harder trials would then look like a fall. Each band's evidence has the mean of its own
    number of trials, so the sum keeps the rate of false alarms.
    """

    def __init__(self) -> None:
        self._detectors: defaultdict[int, Detector] = defaultdict(Detector)
        self._seen: defaultdict[int, list[tuple[int, float, Interval[float]]]] = defaultdict(list)
        self._evidence: dict[int, float] = {}

    @property
    def evidence(self) -> float:
        return sum(self._evidence.values())

    def update(self, trial: int, score: float, expected: Interval[float]) -> None:
        chance = min(max(expected.value, _SUREST), 1 - _SUREST)
        band = round(math.log(chance / (1 - chance)) / _BAND)
        self._seen[band].append((trial, score, expected))
        self._evidence[band] = float(self._detectors[band].update(score, expected))

    def start(self) -> tuple[int, int]:
        """The trial with which a change most likely began, and the earliest that is plausible.

        They come from the band with the most evidence.
        """
        band = max(self._evidence, key=self._evidence.__getitem__)
        latest = self._seen[band][-_LOOK_BACK:]
        chances = self._detectors[band].change_times([entry[1:] for entry in latest])
        likeliest = int(chances.argmax())
        earliest = min(int(np.searchsorted(chances.cumsum(), _EARLIEST)), likeliest)
        return latest[likeliest][0], latest[earliest][0]
