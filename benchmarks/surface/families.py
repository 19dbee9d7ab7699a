"""Families of random subjects: each seed gives another member.

The method was tuned on seeds below `FIRST_SEED`.
"""

import numpy as np
from scipy.special import expit, ndtr

from benchmarks.surface.truths import TRUTHS, Truth, bump

FIRST_SEED = 1000


def _log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def _plane(rng):
    steep, (u, v), cross = _log_uniform(rng, 6, 24), rng.dirichlet([3, 3]), rng.uniform(-0.15, 0.5)
    middle = rng.uniform(0.35, 0.65) + cross / 4
    return Truth("dd", lambda a, b: expit(steep * (middle - u * a - v * b - cross * a * b)))


def _bent(rng):
    """A contour that bows in or out, on a probit with a floor and a ceiling."""
    steep, power = _log_uniform(rng, 4, 12), rng.choice([0.6, 2, 3, 5])
    (u, v), radius = rng.uniform(0.7, 1.2, 2), rng.uniform(0.45, 0.6) * 2 ** (1 / power)
    floor, lapse = rng.choice([0, 0, 0.05, 0.12], 2)

    def p(a, b):
        distance = ((u * a) ** power + (v * b) ** power) ** (1 / power)
        return floor + (1 - floor - lapse) * ndtr(steep * (radius - distance) / 2 ** (1 / power))

    return Truth("dd", p)


def _ridge(rng):
    """A demand, and an incentive that helps most in the middle."""
    steep, height = _log_uniform(rng, 5, 14), rng.uniform(0.3, 0.7)
    centre, spread, base = rng.uniform(0.3, 0.7), rng.uniform(0.12, 0.3), rng.uniform(0.05, 0.25)
    return Truth("di", lambda a, b: expit(steep * (base + height * bump(b, centre, spread) - a)))


def _tilted(rng):
    """A demand, and an incentive that acts in one direction or not at all."""
    steep, tilt, power = _log_uniform(rng, 6, 16), rng.choice([-0.6, 0, 0.6]), rng.uniform(1, 2)
    middle = rng.uniform(0.4, 0.6)
    return Truth("di", lambda a, b: expit(steep * (middle + tilt * (b**power - 0.4) - a)))


def _island(rng):
    (x, y), (u, v), top = (
        rng.uniform(0.3, 0.7, 2),
        rng.uniform(0.17, 0.33, 2),
        rng.uniform(0.8, 0.95),
    )
    return Truth("ii", lambda a, b: 0.03 + top * bump(a, x, u) * bump(b, y, v))


def _dome(rng):
    """Two incentives, in which the log odds are quadratic."""
    (x, y), (u, v), top = (
        rng.uniform(0.35, 0.65, 2),
        rng.uniform(0.18, 0.35, 2),
        rng.uniform(2, 3.5),
    )
    return Truth("ii", lambda a, b: expit(top * (1 - ((a - x) / u) ** 2 - ((b - y) / v) ** 2)))


def _hill(rng):
    centre, spread = rng.uniform(0.25, 0.75), _log_uniform(rng, 0.06, 0.22)
    floor, top = rng.uniform(0.01, 0.2), rng.uniform(0.65, 0.97)
    return Truth("i", lambda a: floor + (top - floor) * bump(a, centre, spread))


def _mesa(rng):
    """A rise, a plateau, and often a fall."""
    steep, floor = _log_uniform(rng, 12, 50), rng.uniform(0.01, 0.2)
    start, length, top = rng.uniform(0.2, 0.6), rng.uniform(0.3, 0.8), rng.uniform(0.7, 0.98)

    def p(a):
        return floor + (top - floor) * expit(steep * (a - start)) * expit(
            steep * (start + length - a)
        )

    return Truth("i", p)


def _spare(rng):
    """Three demands, of which the last has no effect."""
    p = (_plane if rng.random() < 0.5 else _bent)(rng).p
    return Truth("ddd", lambda a, b, c: p(a, b))


def _skewed(rng):
    """A Gumbel curve under a low ceiling, whose demands multiply."""
    steep, ceiling, middle = _log_uniform(rng, 2, 6), rng.uniform(0.8, 0.95), rng.uniform(0.4, 0.8)
    return Truth("dd", lambda a, b: ceiling * np.exp(-(((a + 0.2) * (b + 0.5) / middle) ** steep)))


def _waves(rng):
    """Up to two hills, and up to four crossings."""
    height, cycles, phase = rng.uniform(1.5, 3), rng.uniform(1, 2), rng.uniform(0, 2 * np.pi)
    return Truth("i", lambda a: expit(height * np.sin(2 * np.pi * cycles * a + phase) - 0.3))


FAMILIES = {
    family.__name__[1:]: family
    for family in (
        _plane,
        _bent,
        _ridge,
        _tilted,
        _island,
        _dome,
        _hill,
        _mesa,
        _spare,
        _skewed,
        _waves,
    )
}


def member(name, seed):
    """A family's member, or the fixed subject of this name."""
    return TRUTHS.get(name) or FAMILIES[name](np.random.default_rng([seed, 1]))
