"""Tools that say what a threshold means."""

from adaptive.validity.detection import Detection, measure_detection
from adaptive.validity.invariance.study import Invariance, check_invariance
from adaptive.validity.judges import JudgeCheck, check_judge
from adaptive.validity.variance.study import Variance, split_variance

__all__ = [
    "Detection",
    "Invariance",
    "JudgeCheck",
    "Variance",
    "check_invariance",
    "check_judge",
    "measure_detection",
    "split_variance",
]
