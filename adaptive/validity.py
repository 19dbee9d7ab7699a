"""Tools that say what a result means, and how far it carries."""

from adaptive.evidence.argument.steps import build_argument
from adaptive.evidence.attempts.study import measure_attempts
from adaptive.evidence.detection import measure_detection
from adaptive.evidence.invariance.study import check_invariance
from adaptive.evidence.variance.study import split_variance
from adaptive.kinds.contrast.compare import compare, run_comparison
from adaptive.kinds.elicitation.elicit import elicit, run_elicitation
from adaptive.kinds.judge.check import check_judge
from adaptive.kinds.judge.reference import reference_study

__all__ = [
    "build_argument",
    "check_invariance",
    "check_judge",
    "compare",
    "elicit",
    "measure_attempts",
    "measure_detection",
    "reference_study",
    "run_comparison",
    "run_elicitation",
    "split_variance",
]
