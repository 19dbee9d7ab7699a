"""Tools that say what a threshold means."""

from adaptive.validity.argument.steps import Argument, build_argument
from adaptive.validity.contrasts.comparison import Comparison, compare, run_comparison
from adaptive.validity.contrasts.elicitation import Elicitation, elicit, run_elicitation
from adaptive.validity.detection import Detection, measure_detection
from adaptive.validity.invariance.study import Invariance, check_invariance
from adaptive.validity.judges import JudgeCheck, check_judge
from adaptive.validity.reference import reference_study
from adaptive.validity.variance.study import Variance, split_variance

__all__ = [
    "Argument",
    "Comparison",
    "Detection",
    "Elicitation",
    "Invariance",
    "JudgeCheck",
    "Variance",
    "build_argument",
    "check_invariance",
    "check_judge",
    "compare",
    "elicit",
    "measure_detection",
    "reference_study",
    "run_comparison",
    "run_elicitation",
    "split_variance",
]
