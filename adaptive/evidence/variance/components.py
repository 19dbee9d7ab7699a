"""Estimates of variance components, and draws that carry their uncertainty.

A balanced design gets the ANOVA estimator, and any other gets iterated MINQUE (Rao 1971, Journal of
Multivariate Analysis 1, 257). Both end in the same form: independent mean squares with their
degrees of freedom, and a matrix that turns them into components.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse, special
from scipy.sparse.linalg import splu

from adaptive.core.errors import InputError
from adaptive.evidence.variance.layout import FacetLayout, Term
from adaptive.stats.arrays import Floats

# Central differences at this share of each component's scale are good to about 1e-5.
_STEP = 0.005
# Iteration ends when no component moves by more than this share of its standard error.
_TOLERANCE = 0.02
_MAX_ITERATIONS = 40
# The least residual variance used as a weight, as a share of the total: it keeps V invertible.
_FLOOR = 1e-6
# With this many draws, a 2.5% tail is placed to within 0.16 points.
DRAWS = 10_000
# With fewer clusters than this, the spread of their squares says little about the tails.
_MIN_CLUSTERS = 15


@dataclass(frozen=True)
class ComponentFit:
    squares: Floats  # (terms,) mean squares
    freedom: Floats  # (terms,)
    mixing: Floats  # (terms, terms)

    @property
    def components(self) -> Floats:
        """(terms,) the estimates, which may be negative."""
        return self.mixing @ self.squares


def _sweep(layout: FacetLayout, scores: Floats) -> list[Floats]:
    """For each term, (groups,) sums of squares after the coarser terms' means are taken out."""
    left, squares = scores - scores.mean(), []
    for term in layout.terms:
        effects = term.means(left)
        left = left - effects[term.codes]
        squares.append(term.counts * effects**2)
    return squares


def _freedom(layout: FacetLayout) -> Floats:
    sizes = np.array([term.size - 1.0 for term in layout.terms])
    return np.linalg.solve(layout.within.T.astype(float), sizes)


def anova(layout: FacetLayout, scores: Floats) -> ComponentFit:
    """Equate mean squares with their expectations, which is exact for a balanced design.

    E[MS_t] is the sum, over t and the terms within it, of variance × rows in a group.
    """
    freedom = _freedom(layout)
    if layout.balanced and freedom.min() < 0.5:
        raise _inseparable(layout.terms[int(freedom.argmin())])
    freedom = np.maximum(freedom, 1.0)
    expected = layout.within * np.array([layout.rows / term.size for term in layout.terms])
    sums = np.array([squares.sum() for squares in _sweep(layout, scores)])
    return ComponentFit(sums / freedom, freedom, np.linalg.inv(expected))


def _inseparable(term: Term) -> InputError:
    return InputError(
        f"this design cannot tell the variance of {term.name!r} from that of the other terms: "
        "add rows that cross the facets, or leave a facet out"
    )


class _MixedModel:
    """The model of the cell means, V = R + Z G Z′, through one sparse factorisation.

    A cell is a combination of all facets. Its own variance and the residual's are in the diagonal
    R, so the equations have a row only for each group of a coarser term. Fine terms come first,
    which keeps the factors sparse.
    """

    def __init__(self, layout: FacetLayout, scores: Floats) -> None:
        self.replicated = layout.replicated
        *self.outer, cell = layout.terms[:-1] if layout.replicated else layout.terms
        self.counts, self.means = cell.counts, cell.means(scores)
        self.spare = layout.rows - cell.size
        self.scatter = float(((scores - self.means[cell.codes]) ** 2).sum())
        self.parents = [cell.parents(term) for term in self.outer]
        self.z = sparse.hstack(
            [
                sparse.csr_array((np.ones(cell.size), (np.arange(cell.size), parents)))
                for parents in reversed(self.parents)
            ]
            or [sparse.csr_array((cell.size, 1))],
            format="csr",
        )
        self.zt = self.z.T.tocsr()

    def solve(self, variances: Floats) -> tuple[float, Floats]:
        """log|V| + log 1′V⁻¹1, and (cells,) Py, where P is V⁻¹ with the mean projected out."""
        outer = len(self.outer)
        residual = variances[-1] if self.replicated else 0.0
        weights = 1 / (variances[outer] + residual / self.counts)
        sizes = [term.size for term in self.outer]
        g = np.repeat(variances[:outer], sizes)[::-1] if outer else np.zeros(1)
        gram = self.zt @ (self.z * weights[:, None])
        factors = splu(
            (sparse.eye_array(len(g)) + gram * g).tocsc(),
            permc_spec="NATURAL",
            diag_pivot_thresh=0.0,
            options={"SymmetricMode": True},
        )
        both = weights[:, None] * np.column_stack([np.ones_like(weights), self.means])
        both -= weights[:, None] * (self.z @ (g[:, None] * factors.solve(self.zt @ both)))
        ones, scores = both.T
        log_det = np.log(np.abs(factors.U.diagonal())).sum() - np.log(weights).sum()
        log_det += np.log(ones.sum()) + (self.spare * np.log(residual) if self.spare else 0.0)
        return float(log_det), scores - ones * scores.sum() / ones.sum()

    def equations(self, variances: Floats, steps: Floats) -> tuple[Floats, Floats]:
        """F_ij = tr(P V_i P V_j) and y′P V_i P y − tr(P V_i), in units of `steps`.

        The traces are the first two derivatives of the log determinant.
        """
        centre, py = self.solve(variances)
        forms = [(np.bincount(parents, py) ** 2).sum() for parents in self.parents] + [py @ py]
        if self.replicated:
            forms.append(py @ (py / self.counts) + self.scatter / variances[-1] ** 2)

        def both_ways(move: Floats) -> Floats:
            return np.array([self.solve(variances + way * move)[0] - centre for way in (1, -1)])

        moves = np.diag(steps)
        up, down = np.array([both_ways(move) for move in moves]).T
        traces = np.diag(-up - down)
        for i, j in combinations(range(len(steps)), 2):
            joint = -both_ways(moves[i] + moves[j]).sum()
            traces[i, j] = traces[j, i] = (joint - traces[i, i] - traces[j, j]) / 2
        return traces, np.array(forms) * steps - (up - down) / 2


def reml(layout: FacetLayout, scores: Floats) -> ComponentFit:
    """Iterated MINQUE (Rao, 1971): REML, if no estimate is negative.

    Each round solves F σ = q, with the last round's estimates, cut at 0, as weights. The
    estimates' covariance 2F⁻¹ = L D L′ gives uncorrelated combinations L⁻¹σ, which in a balanced
    design are the mean squares, and their degrees of freedom 2 (L⁻¹σ)² / D.
    """
    spread = scores.var()
    scores = (scores - scores.mean()) / np.sqrt(spread)
    model = _MixedModel(layout, scores)
    sizes = np.array([term.size for term in layout.terms])
    # The part of each finer variance that is left in the mean of a term's largest group.
    largest = np.array([term.counts.max() for term in layout.terms])
    left = layout.within * np.minimum(layout.rows / sizes / largest[:, None], 1.0)
    np.fill_diagonal(left, 1.0)
    floor = np.append(np.zeros(len(sizes) - 1), _FLOOR)
    weights = np.maximum(anova(layout, scores).components, 0.01 / len(sizes))
    for iteration in range(_MAX_ITERATIONS):
        steps = _STEP * left @ weights
        traces, score = model.equations(weights, steps)
        covariance = 2 * _inverse(traces, layout) * np.outer(steps, steps)
        estimate = weights + covariance @ (score / steps) / 2
        move = np.maximum(estimate, floor) - weights
        if (np.abs(move) <= _TOLERANCE * np.sqrt(np.diag(covariance))).all():
            break
        # Half steps end the cycles that small tables can fall into.
        weights = weights + move * (1.0 if iteration < 6 else 0.5)
        weights[-1] = max(weights[-1], _FLOOR)
    root = np.linalg.cholesky(covariance[::-1, ::-1])[::-1, ::-1]
    errors = np.diag(root)
    mixing = root / errors
    freedom = np.clip(2 * (np.linalg.solve(mixing, weights) / errors) ** 2, 1.0, sizes - 1.0)
    return ComponentFit(np.linalg.solve(mixing, estimate) * spread, freedom, mixing)


def _inverse(traces: Floats, layout: FacetLayout) -> Floats:
    # One degree of freedom gives a trace of about _STEP², so far below that there is none.
    diagonal = np.diag(traces)
    if diagonal.min() < 1e-6 * _STEP**2:
        raise _inseparable(layout.terms[int(diagonal.argmin())])
    scale = np.sqrt(np.outer(diagonal, diagonal))
    values, vectors = np.linalg.eigh(traces / scale)
    if values[0] < 2 * _STEP**2:  # 0, to the accuracy of the differences
        raise _inseparable(layout.terms[int(np.abs(vectors[:, 0]).argmax())])
    return (vectors / values) @ vectors.T / scale


def _largest_facet(layout: FacetLayout) -> Term:
    mains = [term for term in layout.terms[:-1] if ":" not in term.name]
    return max(mains, key=lambda term: term.size, default=layout.terms[-1])


def _tails(layout: FacetLayout, scores: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Degrees of freedom and correlations of the mean squares, without assuming normal scores.

    A sum of squares adds up over the levels of the largest facet, so its variance can be read
    from theirs. Pass-or-fail scores often give it fewer degrees of freedom than normal ones.
    """
    freedom, correlation = freedom.copy(), np.eye(len(freedom))
    cluster = _largest_facet(layout)
    if cluster.size < _MIN_CLUSTERS:
        return freedom, correlation
    places, deviations = [], []
    for place, (term, squares) in enumerate(zip(layout.terms, _sweep(layout, scores), strict=True)):
        if cluster.facets <= term.facets and squares.sum() > 1e-12 * scores.var():
            shares = np.bincount(term.parents(cluster), squares) / squares.sum()
            deviation = shares - shares.mean()
            if (variance := deviation @ deviation) > 1e-12:
                freedom[place] = min(freedom[place], 2 / variance)
                places.append(place)
                deviations.append(deviation)
    if len(places) > 1:
        correlation[np.ix_(places, places)] = np.corrcoef(deviations)
    return freedom, correlation


def pivots(
    layout: FacetLayout, scores: Floats, fit: ComponentFit, rng: np.random.Generator
) -> Floats:
    """(draws, terms) generalized pivots (Weerahandi, 1993): each MS becomes MS · df / χ²(df)."""
    freedom, correlation = _tails(layout, scores, fit.freedom)
    normal = rng.multivariate_normal(np.zeros(len(freedom)), correlation, DRAWS, method="eigh")
    knots = np.linspace(-5, 5, 101)  # log χ² is smooth in the normal score
    logs = np.log(special.chdtri(freedom[:, None], special.ndtr(knots)))
    chi = np.exp([np.interp(z, knots, row) for z, row in zip(normal.T, logs, strict=True)]).T
    # In an unbalanced design a mean square near 0 can come out below it. It must not change sign.
    squares = np.abs(fit.squares) * freedom / chi + 2 * np.minimum(fit.squares, 0)
    draws = np.maximum(squares @ fit.mixing.T, 0.0)
    return (
        _with_unknown_rate(layout, scores.mean(), draws, rng)
        if np.isin(scores, (0, 1)).all()
        else draws
    )


def _with_unknown_rate(
    layout: FacetLayout, rate: float, draws: Floats, rng: np.random.Generator
) -> Floats:
    """Widen the draws for pass-or-fail scores, whose variances scale with p (1 − p).

    All items share a few prompts, so the rate in the table can be off by more than items show.
    An effect on the log odds moves a rate by p (1 − p), so its variance scales with the square.
    """
    cluster = _largest_facet(layout)
    own = np.array([cluster.facets <= term.facets for term in layout.terms])
    shared = np.sqrt(draws @ (~own / [term.size for term in layout.terms]))
    spread = rate * (1 - rate)
    p = special.expit(special.logit(rate) + rng.normal(0, shared) / spread)
    powers = own * np.append(np.full(len(own) - 1, 2), 1)  # the last term holds the coin's noise
    return draws * (p * (1 - p) / spread)[:, None] ** powers


def with_unseen_item(
    layout: FacetLayout, rate: float, draws: Floats, rng: np.random.Generator
) -> Floats:
    """The draws for pass-or-fail scores, with one more item, whose rate may be anything.

    Where passes are rare, much of the variance lies in a few items that a sample can lack. The
    new item has the weight that the Bayesian bootstrap (Rubin 1981) gives one of n + 1. What it
    varies by beyond a usual item is divided at random among the terms that hold the items.
    """
    cluster, count = _largest_facet(layout), len(draws)
    own = np.array([cluster.facets <= term.facets for term in layout.terms])
    # Its mean of (score − rate)², less rate × (1 − rate)
    excess = np.maximum((rng.random(count) - rate) * (1 - 2 * rate), 0)
    added = np.zeros_like(draws)
    added[:, own] = rng.dirichlet(np.ones(own.sum()), count)
    return draws + added * (excess * rng.beta(1, cluster.size, count))[:, None]
