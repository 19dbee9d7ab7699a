"""Names the cause when another `strategies` is found before ours."""

from importlib.util import find_spec
from pathlib import Path

from adaptive.core.errors import AdaptiveError


class ShadowedError(AdaptiveError, ImportError):
    """`import strategies` would not give the package that comes with this one."""


def check_strategies() -> None:
    """Look at what `import strategies` would find, without running it."""
    found = find_spec("strategies")
    folders = (found and found.submodule_search_locations) or ()
    if found and not any(Path(folder, "quest_plus.py").exists() for folder in folders):
        raise ShadowedError(
            f"{found.origin or next(iter(folders))} hides the package `strategies` that adaptive "
            "needs. If it is yours, rename it, for example to my_strategies.py. If it is an "
            "unrelated package of that name, give adaptive an environment of its own."
        )
