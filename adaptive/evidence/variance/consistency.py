"""Which terms two scores of one item share, when it is asked again in other words."""

from collections.abc import Sequence

import numpy as np

from adaptive.evidence.variance.layout import SAMPLE, FacetLayout
from adaptive.readers.roles import PROMPTS, ROLES
from adaptive.readers.table import key
from adaptive.stats.arrays import Floats

# Who is asked, and what: these facets stay the same. How it is asked, and all others, change.
_SAME = {key(name) for name in (*ROLES["task"], *ROLES["agent"], "question", "problem")}
_CHANGED = {key(name) for name in (*PROMPTS, "paraphrase", SAMPLE)}


def _held(layout: FacetLayout, names: Sequence[str], of: str | None) -> frozenset[str]:
    """The scored facet, items, agents, and the facets that these nest in."""
    first = next((name for name in (of, *names) if name and key(name) not in _CHANGED), names[0])
    held = [first, *(name for name in names if key(name) in _SAME)]
    return frozenset[str]().union(*(layout.terms[layout.homes[name]].facets for name in held))


def consistency_terms(
    layout: FacetLayout, names: Sequence[str], of: str | None
) -> tuple[Floats, Floats]:
    """(terms,) 1 for those that the two scores share, and for those that make them differ.

    A prompt's main effect is in neither, since it moves all items alike and so no correlation.
    """
    held = _held(layout, names, of)
    stable = np.array([term.facets <= held for term in layout.terms], float)
    return stable, np.array([bool(term.facets & held) for term in layout.terms]) - stable


def consistency_note(layout: FacetLayout, names: Sequence[str], of: str | None) -> list[str]:
    if not layout.replicated or {*names} - _held(layout, names, of) - {SAMPLE}:
        return []
    return [
        "No facet holds paraphrases, so self-consistency counts resampling alone. With other "
        "wordings of each item it would be lower, and so would the cap on correlations."
    ]
