"""Which sources of variance a table's design can tell apart."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from adaptive.core.errors import InputError
from adaptive.stats.arrays import Floats

Codes = NDArray[np.intp]

RESIDUAL = "residual"
SAMPLE = "sample"


@dataclass(frozen=True)
class Term:
    """A grouping of the rows. `facets` are all those that are constant within each group."""

    name: str
    facets: frozenset[str]
    codes: Codes  # (rows,) each row's group
    counts: Codes  # (groups,) each group's rows

    @property
    def size(self) -> int:
        return len(self.counts)

    def means(self, values: Floats) -> Floats:
        """(groups,) the mean of `values` in each group."""
        return np.bincount(self.codes, values) / self.counts

    def parents(self, coarser: "Term") -> Codes:
        """(groups,) the group of `coarser` that holds each of this term's groups."""
        parents = np.empty(self.size, np.intp)
        parents[self.codes] = coarser.codes
        return parents


@dataclass(frozen=True)
class FacetLayout:
    """The terms from coarse to fine, ending in the residual, whose groups are single rows.

    `homes` maps each facet and interaction to the term that carries its variance. That is another
    term when both group the rows alike, as `family:item` and `item` do if items nest in families.
    """

    terms: tuple[Term, ...]
    homes: Mapping[str, int]

    @property
    def rows(self) -> int:
        return self.terms[-1].size

    @property
    def within(self) -> NDArray[np.bool_]:
        """(terms, terms) whether the column's groups lie within the row's."""
        return np.array([[a.facets <= b.facets for b in self.terms] for a in self.terms])

    @property
    def replicated(self) -> bool:
        """Whether some rows agree in every facet."""
        return RESIDUAL in self.terms[-1].facets

    @property
    def balanced(self) -> bool:
        """Whether each term's groups are equal in size and each two terms cross fully."""
        if any(np.ptp(term.counts) for term in self.terms):
            return False
        sizes = {frozenset[str](): 1} | {term.facets: term.size for term in self.terms}
        return all(
            min(size for facets, size in sizes.items() if facets >= a.facets | b.facets)
            * sizes[a.facets & b.facets]
            == a.size * b.size
            for a, b in combinations(self.terms, 2)
        )


def crossed(first: Codes, second: Codes) -> Codes:
    """(rows,) a code for each pair of codes that occurs."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def lay_out(facets: Mapping[str, Codes]) -> FacetLayout:
    """Find the terms. Nesting is read from the data: a facet nests in any that it determines."""
    for name, codes in facets.items():
        if not codes.any():
            raise InputError(f"facet {name!r} has one level, so it has no variance: leave it out")
    rows = len(next(iter(facets.values())))
    groupings: dict[tuple[str, ...], Codes] = {(): np.zeros(rows, np.intp)}
    terms: dict[frozenset[str], Term] = {}
    fixes: dict[str, frozenset[str]] = {}
    for order in range(1, len(facets) + 1):
        for names in combinations(facets, order):
            codes = groupings[names] = crossed(groupings[names[:-1]], facets[names[-1]])
            counts, label = np.bincount(codes), ":".join(names)
            member = np.empty(len(counts), np.intp)
            member[codes] = np.arange(rows)
            fixes[label] = fixed = frozenset(
                name for name, other in facets.items() if (other[member[codes]] == other).all()
            )
            name = label if len(counts) < rows else RESIDUAL
            terms.setdefault(fixed, Term(name, fixed, codes, counts))
    ordered = sorted(terms.values(), key=lambda term: term.size)
    if ordered[-1].size < rows:
        everything = frozenset([*facets, RESIDUAL])
        ordered.append(Term(RESIDUAL, everything, np.arange(rows), np.ones(rows, np.intp)))
    places = {term.facets: place for place, term in enumerate(ordered)}
    homes = {label: places[fixed] for label, fixed in fixes.items()}
    return FacetLayout(tuple(ordered), homes | {RESIDUAL: len(ordered) - 1})
