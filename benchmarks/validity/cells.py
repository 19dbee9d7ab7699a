"""A cell is a function from a seed to one run's figures."""

from collections.abc import Callable
from typing import Any

import numpy as np

from adaptive import Study, Trial

Cell = Callable[[int], dict[str, float]]


def table(**columns: Any) -> dict[str, list[Any]]:
    return {name: np.asarray(column).tolist() for name, column in columns.items()}


def drive(study: Study, subject: Callable[[Trial], bool]) -> Study:
    while (trial := study.ask()) is not None:
        study.tell(trial, subject(trial))
    return study
