"""Entropy and mutual information of a pass-or-fail outcome, in nats."""

import numpy as np

from strategies.protocol import Array


def entropy(p: Array) -> Array:
    p = np.minimum(np.maximum(p, 1e-7), 1 - 1e-7)
    q = 1 - p
    return -(p * np.log(p) + q * np.log(q))


def mutual_information(joint: Array, mass: Array) -> Array:
    """I(y; z) = H(y) − E H(y | z), at each point.

    `joint` (points, values) is P(success, z) and `mass` (values,) is P(z), up to one factor.
    """
    mass = mass.astype(float) + 1e-30
    total = mass.sum()
    given = np.empty((len(joint), len(mass) + 1))  # P(success | z), and last P(success)
    np.divide(joint, mass, out=given[:, :-1])
    given[:, -1] = given[:, :-1] @ mass / total
    nats = entropy(given)
    return nats[:, -1] - nats[:, :-1] @ mass / total
