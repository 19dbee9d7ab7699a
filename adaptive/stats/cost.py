"""Learns what a trial costs: Bayesian ridge regression of log cost, with lognormal noise."""

import math

import numpy as np

from adaptive.stats.arrays import Array, Floats

# The prior on each coefficient is worth this much data. Coordinates span 0 to 1, so two trials
# a tenth of the range apart already outweigh it.
_RIDGE = 0.002
# The mean of a log-normal is exp(variance / 2) times its median; a few wild costs must not
# inflate every forecast through it.
_MAX_VARIANCE = 2.0


def regress(gram: Array, moment: Array, ridge: float) -> tuple[Floats, Floats]:
    """The coefficients' posterior mean and covariance from XᵀX and Xᵀy, for noise of variance 1.

    Each coefficient has a normal prior with mean 0 and precision `ridge`.
    """
    covariance = np.linalg.inv(gram + ridge * np.eye(len(moment))).astype(np.float64)
    return covariance @ moment, covariance


class CostModel:
    """Regresses log cost on coordinates from 0 to 1, from running sums (Welford's update)."""

    def __init__(self, dimensions: int) -> None:
        self._told = self._paid = 0
        self._mean = np.zeros(dimensions + 1)  # of the coordinates, then the log cost
        self._scatter = np.zeros((dimensions + 1, dimensions + 1))
        self._least, self._most = math.inf, -math.inf

    def update(self, coordinates: Array, cost: float) -> None:
        self._told += 1
        if cost > 0:
            self._paid += 1
            row = np.array([*coordinates, math.log(cost)])
            step = row - self._mean
            self._mean += step / self._paid
            self._scatter += step[:, None] * (row - self._mean)
            self._least, self._most = min(self._least, cost), max(self._most, cost)

    def expected(self, coordinates: Array) -> Array | None:
        """The mean cost at each row of `coordinates`. None until a cost has been told."""
        if not self._told:
            return None
        share = self._paid / self._told
        if self._least >= self._most:
            return np.full(len(coordinates), share * max(self._most, 0.0))
        spread, cross = self._scatter[:-1, :-1], self._scatter[:-1, -1]
        slopes = regress(spread, cross, _RIDGE)[0]
        variance = max(self._scatter[-1, -1] - slopes @ cross, 0.0) / self._paid
        log_cost = self._mean[-1] + (coordinates - self._mean[:-1]) @ slopes
        return share * np.exp(np.minimum(log_cost, 600) + min(variance, _MAX_VARIANCE) / 2)
