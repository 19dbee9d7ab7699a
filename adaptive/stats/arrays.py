"""The array types of the models, and a running sum by item."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


def earlier_sums(item: Indices, values: Array) -> Array:
    """For each run, the sum of `values` over the earlier runs of its item."""
    order = np.argsort(item, kind="stable")
    running = np.cumsum(values[order]) - values[order]
    sums = np.empty(len(item))
    sums[order] = running - running[np.searchsorted(item[order], item[order])]
    return sums
