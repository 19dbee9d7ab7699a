"""Entropy and mutual information of a pass-or-fail outcome, in nats."""

import numpy as np

from strategies.protocol import Array


def entropy(p: Array) -> Array:
    p = np.clip(p, 1e-7, 1 - 1e-7)
    return -(p * np.log(p) + (1 - p) * np.log1p(-p))


def mutual_information(joint: Array, mass: Array) -> Array:
    """I(y; z) = H(y) − E H(y | z), at each point.

    `joint` (points, values) is P(success, z) and `mass` (values,) is P(z).
    """
    joint, mass = joint.astype(float), mass.astype(float) + 1e-30
    total = mass.sum()
    return entropy(joint.sum(axis=1) / total) - entropy(joint / mass) @ mass / total
