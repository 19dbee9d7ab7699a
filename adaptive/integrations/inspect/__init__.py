"""Make an Inspect task adaptive: a study chooses each next sample, and ends the eval.

@task
def adaptive_sums():
    base = sums()
    pool = sample_pool(base.dataset, "digits")
    study = Study([Axis(name="digits", low=1, high=12)], Stop(width=1), pool=pool)
    return adapt(base, study)
"""

from adaptive.core.errors import import_extra

import_extra("inspect_ai", "inspect")

from adaptive.integrations.inspect.samples import sample_pool  # noqa: E402
from adaptive.integrations.inspect.task import adapt  # noqa: E402

__all__ = ["adapt", "sample_pool"]
