"""Where to look for a class that is not yet imported. Core knows no kind, so it is told."""

from collections.abc import Callable, Mapping

Loader = Callable[[], type]

# Each is given the name of a family of records, such as "summaries", and lists its classes.
sources: list[Callable[[str], Mapping[str, Loader]]] = []


def listed(family: str) -> dict[str, Loader]:
    return {name: load for source in sources for name, load in source(family).items()}
