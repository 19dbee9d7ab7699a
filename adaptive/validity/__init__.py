"""Tools that say what a threshold means."""

from typing import TYPE_CHECKING

from adaptive.exports import lazy_exports

if TYPE_CHECKING:
    from adaptive.kinds.contrast.compare import compare as compare
    from adaptive.kinds.contrast.compare import run_comparison as run_comparison
    from adaptive.kinds.elicitation.elicit import elicit as elicit
    from adaptive.kinds.elicitation.elicit import run_elicitation as run_elicitation
    from adaptive.kinds.judge.check import check_judge as check_judge
    from adaptive.kinds.judge.reference import reference_study as reference_study
    from adaptive.validity.argument.steps import build_argument as build_argument
    from adaptive.validity.attempts.study import measure_attempts as measure_attempts
    from adaptive.validity.detection import measure_detection as measure_detection
    from adaptive.validity.invariance.study import check_invariance as check_invariance
    from adaptive.validity.variance.study import split_variance as split_variance

_HOMES = {
    "build_argument": "validity.argument.steps",
    "check_invariance": "validity.invariance.study",
    "check_judge": "kinds.judge.check",
    "compare": "kinds.contrast.compare",
    "elicit": "kinds.elicitation.elicit",
    "measure_attempts": "validity.attempts.study",
    "measure_detection": "validity.detection",
    "reference_study": "kinds.judge.reference",
    "run_comparison": "kinds.contrast.compare",
    "run_elicitation": "kinds.elicitation.elicit",
    "split_variance": "validity.variance.study",
}
__all__ = sorted(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
