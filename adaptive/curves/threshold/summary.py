"""What only a threshold study reports."""

from typing import Literal

from adaptive.core.result import Summary


class ThresholdSummary(Summary):
    """`effective_trials` is the number of independent trials that the study's are worth.

    The correlations are those between repeats of an item and between items of a family. Each is
    None where the study has no such trials. `prior` names the earlier study that was the prior.
    """

    kind: Literal["threshold"] = "threshold"
    effective_trials: float
    item_correlation: float | None = None
    family_correlation: float | None = None
    prior: str | None = None
