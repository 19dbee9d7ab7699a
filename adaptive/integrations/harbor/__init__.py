"""Runs a Harbor dataset as it is, with a study that chooses its tasks: `adaptive harbor`."""

import platform
import sys

from adaptive.core.errors import AdaptiveError, import_extra

if sys.version_info[:2] == (3, 11):
    raise AdaptiveError(
        f"Harbor needs Python 3.12 or later, and this is {platform.python_version()}. With a later "
        "Python, in a clone of the project, run: pip install '.[harbor]'"
    )
import_extra("harbor.job_plan", "harbor")
