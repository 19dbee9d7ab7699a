"""From a table to components, coefficients and advice on what to buy next."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Frozen
from adaptive.core.interval import Interval, tail_probability
from adaptive.core.limits import MAX_FACETS
from adaptive.core.result import Check
from adaptive.evidence.base import Evidence
from adaptive.evidence.sources import read_source, unchecked_judge
from adaptive.evidence.tables import Where, both_ways, filled, hiding, pooled, scored
from adaptive.evidence.variance.components import DRAWS, anova, pivots, reml, with_unseen_item
from adaptive.evidence.variance.consistency import consistency_note, consistency_terms
from adaptive.evidence.variance.decision import Decision, checked_target, decide
from adaptive.evidence.variance.layout import RESIDUAL, SAMPLE, Codes, FacetLayout, crossed, lay_out
from adaptive.readers import Source, SourceTable
from adaptive.readers.run_table import encode
from adaptive.stats.arrays import Floats
from adaptive.stats.hull import hull
from adaptive.study.study import Study

# The usual mark for scores that are used to rank (Nunnally, 1978).
_DEPENDABLE = 0.8


class VarianceComponent(Frozen):
    """`variance` is `estimate`, or 0 where that is negative.

    A term that is `confounded_with` another has its variance counted there and shows 0 here.
    """

    variance: float
    low: float
    high: float
    share: float
    estimate: float | None
    levels: int
    confounded_with: str | None = None


class Purchase(Frozen):
    """More levels of a facet, or more samples of each cell.

    `gain` is the share of the error variance that one unit of money removes, at the margin.
    `chance_best` is the share of the interval's draws in which no purchase gains more.
    """

    buy: str
    gain: Interval[float]
    chance_best: float


class Variance(Evidence):
    """A generalizability study.

    The coefficients are those of the mean score of one level of the facet `of`. `standard_error`
    is that of the table's mean, or of one level's mean if `error_of` names a facet.
    `self_consistency` is the correlation of two scores of an item under other prompts and samples,
    and `resampling_consistency` that of two samples of one prompt. `decision` needs a target.
    """

    kind: Literal["variance"] = "variance"
    method: Literal["anova", "reml"]
    confidence: float
    rows: int
    mean: float
    components: dict[str, VarianceComponent]
    nested: dict[str, tuple[str, ...]]
    of: str
    generalizability: Interval[float] | None
    dependability: Interval[float] | None
    self_consistency: Interval[float] | None
    correlation_cap: Interval[float] | None
    error_of: str | None
    standard_error: Interval[float]
    prices: dict[str, float]
    purchases: tuple[Purchase, ...]
    resampling_consistency: Interval[float] | None = None
    decision: Decision | None = None


def split_variance(
    source: Source | Study,
    *,
    facets: Sequence[str] = ("item", "prompt"),
    score: str | None = None,
    of: str | None = None,
    prices: Mapping[str, float] | None = None,
    where: Where = None,
    confidence: float = 0.95,
    seed: int = 0,
    skip_incomplete: bool = False,
    target: Mapping[str, float] | None = None,
    ignore_errors: Sequence[str] = (),
) -> Variance:
    """Split the variance of the scores in a table or journal among `facets`, all taken as random.

    Nesting is found from the labels. Where they repeat, as item 1 does in each family, write
    "family/item". Rows that agree in every facet are samples. `of` names the facet whose levels
    are to be scored, such as the model; by default the coefficients are the first facet's, and
    the purchases serve the table's mean. `prices` are for a new level of a facet, and under
    "sample" for one trial, which is 1 by default. `target` gives a "standard_error",
    "generalizability" or "dependability", for which the cheapest design is found. Errors count
    both ways, as in `measure_attempts`.
    """
    tail = tail_probability(confidence)
    chains = _chains(facets)
    names = list(dict.fromkeys(name for chain in chains for name in chain))
    for name in [*([of] if of else []), *(prices or {})]:
        if name not in names and (name != SAMPLE or name == of):
            raise InputError(f"{name!r} is not a facet: {suggest(name, names)}")
    prices, goal = _prices(prices or {}), checked_target(target) if target else None
    run = Study.find(source)
    table, identities = read_source(
        run or source, expect=names, score=score, where=where, keep_errors=True
    )
    score = table.require(score) if score else table.score_column()
    columns = [table.require(name) for name in names]
    if len({*columns, score}) <= len(columns):
        raise InputError("the facets and the score must be different columns")
    every = hiding(scored(table, score, columns, skip_incomplete), score, ignore_errors)
    table = every.take(np.flatnonzero(~every.missing(score)))
    scores = table.numbers(score) if table.is_numeric(score) else table.scores(score)
    if np.abs(scores).max() > 1e100:
        raise InputError(f"column {score!r} has values too large to square: rescale it")
    layout = lay_out(_facet_codes(table, chains))

    method: Literal["anova", "reml"] = "anova" if layout.balanced else "reml"
    rng, binary = np.random.default_rng(seed), bool(np.isin(scores, (0, 1)).all())
    if np.ptp(scores) == 0:
        raw, draws = np.zeros(len(layout.terms)), np.zeros((DRAWS, len(layout.terms)))
    else:
        fit = (anova if method == "anova" else reml)(layout, scores)
        raw, draws = fit.components, pivots(layout, scores, fit, rng)
    best = np.maximum(raw, 0.0)
    cases = [draws, with_unseen_item(layout, scores.mean(), draws, rng)] if binary else [draws]

    def summary(function: Callable[[Floats], Floats]) -> Interval[float]:
        value = float(function(best))
        ends = np.quantile([function(each) for each in cases], [tail, 1 - tail], axis=1)
        return Interval(value=value, low=min(ends.min(), value), high=max(ends.max(), value))

    def ratio(signal: Floats, noise: Floats, power: float = 1.0) -> Interval[float] | None:
        if not noise.any() or signal[-1] or not best @ (signal + noise):
            return None
        return summary(lambda v: _share(v @ signal, v @ (signal + noise)) ** power)

    # With few levels a bound can pass what passes and fails can vary by: p (1 − p) ≤ 1/4.
    most = 0.25 if binary else math.inf
    components = {}
    for name, place in layout.homes.items():
        term, bounds = layout.terms[place], summary(lambda v, k=place: v[..., k])  # type: ignore[misc]
        own = term.name == name
        components[name] = VarianceComponent(
            variance=bounds.value if own else 0.0,
            low=bounds.low if own else 0.0,
            high=_capped(bounds, most).high,
            share=float(_share(best[place], best.sum())) if own else 0.0,
            estimate=raw[place] if own else None,
            levels=term.size,
            confounded_with=None if own else term.name,
        )
    ranked = layout.homes[of or names[0]]
    universe = layout.within[:, ranked].astype(float)
    absolute = _error_weights(layout, layout.terms[ranked].codes) * (1 - universe)
    relative = absolute * [(of or names[0]) in term.facets for term in layout.terms]
    error = absolute if of else _error_weights(layout, np.zeros(layout.rows, np.intp))
    unstable = np.array([bool({SAMPLE, RESIDUAL} & t.facets) for t in layout.terms], float)
    stable, varying = consistency_terms(layout, names, of)
    decision = None
    if goal and best.any():
        whole = goal[0] == "standard_error" and not of
        counted = error if whole else relative if goal[0] == "generalizability" else absolute
        held = frozenset[str]() if whole else layout.terms[ranked].facets
        decision = decide(layout, goal, held, counted > 0, prices, best, draws, confidence)
    study = Variance(
        identities=identities,
        method=method,
        confidence=confidence,
        rows=layout.rows,
        mean=scores.mean(),
        components=components,
        nested=_nesting(layout, names),
        of=of or names[0],
        generalizability=ratio(universe, relative),
        dependability=ratio(universe, absolute),
        self_consistency=ratio(stable, varying),
        correlation_cap=ratio(stable, varying, 0.5),
        resampling_consistency=ratio(1 - unstable, unstable),
        decision=decision,
        error_of=of,
        standard_error=_capped(summary(lambda v: np.sqrt(v @ error)), math.sqrt(most)),
        prices=prices,
        purchases=_purchases(_margins(layout, names, of, error, prices), error, draws, summary),
        notes=(*table.notes, *_notes(components, layout), *consistency_note(layout, names, of)),
    )
    errors = len(every) - len(table)
    for extreme in (min(scores.min(), 0), max(scores.max(), 1)) if errors else ():
        case = filled(every, score, extreme)
        other = split_variance(
            case, facets=facets, score=score, of=of, prices=prices, confidence=confidence, seed=seed
        )
        gains = {each.buy: each for each in other.purchases}  # a case may rank them otherwise
        purchases = tuple(gains.get(each.buy, each) for each in study.purchases)
        study = hull(study, other.model_copy(update={"purchases": purchases}))
    checks = _checks(study, names, layout, best * error)
    return study.model_copy(
        update={
            "checks": (
                *checks,
                *[both_ways(errors, len(every))] * bool(errors),
                *pooled(table, columns),
                *unchecked_judge(run.result() if run else None),
            )
        }
    )


def _capped(found: Interval[float], most: float) -> Interval[float]:
    return found.model_copy(update={"high": max(found.value, min(found.high, most))})


def _chains(facets: Sequence[str]) -> list[list[str]]:
    listed = facets.split(",") if isinstance(facets, str) else facets
    chains = [[name.strip() for name in facet.split("/")] for facet in listed]
    names = {name for chain in chains for name in chain}
    if not 0 < len(names) <= MAX_FACETS:
        raise InputError(f"give from 1 to {MAX_FACETS} facets, not {len(names)}")
    for name in names:
        if name in ("", RESIDUAL) or ":" in name:
            raise InputError(f"a facet cannot be called {name!r}: write them as item,prompt")
    return chains


def _prices(given: Mapping[str, float]) -> dict[str, float]:
    prices = {SAMPLE: 1.0, **given}
    for name, price in prices.items():
        if not 0 <= price < math.inf or (name == SAMPLE and price == 0):
            least = "above 0" if name == SAMPLE else "of 0 or more"
            raise InputError(f"the price of {name!r} must be a number {least}, not {price}")
    return prices


def _facet_codes(table: SourceTable, chains: list[list[str]]) -> dict[str, Codes]:
    found = {name: encode(table.text(name))[0] for chain in chains for name in chain}
    for chain in chains:
        for depth in range(1, len(chain)):
            found[chain[depth]] = crossed(found[chain[depth - 1]], found[chain[depth]])
    return found


def _share(part: Floats, whole: Floats) -> Floats:
    return part / np.maximum(whole, np.finfo(float).tiny)


def _nesting(layout: FacetLayout, names: list[str]) -> dict[str, tuple[str, ...]]:
    terms = {name: layout.terms[layout.homes[name]] for name in names}
    outer = {n: tuple(o for o in names if o != n and o in terms[n].facets) for n in names}
    return {name: others for name, others in outer.items() if others}


def _error_weights(layout: FacetLayout, owners: Codes) -> Floats:
    """(terms,) how much of each variance is left in the mean of an owner's rows, on average.

    It is Σ (rows of the owner in a group / rows of the owner)², or 1 / groups when balanced.
    """
    shares = 1 / np.bincount(owners)[owners] ** 2
    pairs = [crossed(owners, term.codes) for term in layout.terms]
    return np.array([np.bincount(pair)[pair] @ shares for pair in pairs]) / (owners.max() + 1)


def _margins(
    layout: FacetLayout,
    names: list[str],
    of: str | None,
    error: Floats,
    prices: Mapping[str, float],
) -> dict[str, Floats]:
    """For each purchase, (terms,) the fall in the error weights for one unit of money.

    Growing a facet by a share e cuts the weight of each term that holds it by e, and costs e of
    what was paid for the trials, for its levels and for the levels nested in them.
    """
    trials = prices[SAMPLE] * layout.rows
    terms = {name: layout.terms[layout.homes[name]] for name in names if name != SAMPLE}
    held = terms[of].facets if of in terms else frozenset()
    margins = {}
    for name in terms:
        if name not in held:
            cost = sum(prices.get(n, 0) * t.size for n, t in terms.items() if name in t.facets)
            margins[name] = error * [name in t.facets for t in layout.terms] / (trials + cost)
    repeated = [SAMPLE in term.facets or term.name == RESIDUAL for term in layout.terms]
    return margins | {SAMPLE: error * repeated / trials}


def _purchases(
    margins: Mapping[str, Floats],
    error: Floats,
    draws: Floats,
    summary: Callable[[Callable[[Floats], Floats]], Interval[float]],
) -> tuple[Purchase, ...]:
    if not (draws @ error).any():
        return ()
    gains = draws @ np.array(list(margins.values())).T  # (draws, purchases)
    wins = gains >= gains.max(axis=1, keepdims=True) * (1 - 1e-9)
    chances = (wins / wins.sum(axis=1, keepdims=True)).mean(axis=0)
    purchases = [
        Purchase(
            buy=name,
            gain=summary(lambda v, margin=margin: _share(v @ margin, v @ error)),  # type: ignore[misc]
            chance_best=chance,
        )
        for (name, margin), chance in zip(margins.items(), chances, strict=True)
    ]
    return tuple(sorted(purchases, key=lambda purchase: -purchase.gain.value))


def _notes(components: Mapping[str, VarianceComponent], layout: FacetLayout) -> list[str]:
    notes = [
        f"The estimate for {name} is negative ({part.estimate:.3g}), so it is shown as 0."
        for name, part in components.items()
        if part.estimate is not None and part.estimate < 0
    ]
    if merged := [name for name, part in components.items() if part.confounded_with == RESIDUAL]:
        notes.append(
            f"Each cell has one row, so {merged[0]} cannot be told from the residual and is "
            "counted there. Two samples a cell would part them; until then, the gain from more "
            "samples is the most that it can be."
        )
    if not any(part.high for part in components.values()):
        notes.append(f"All {layout.rows:,} scores are equal, so there is no variance to split.")
    return notes


def _checks(
    study: Variance, names: list[str], layout: FacetLayout, error: Floats
) -> tuple[Check, ...]:
    checks = []
    if coefficient := study.generalizability:
        ok = coefficient.value >= _DEPENDABLE
        message = f"The generalizability of each {study.of}'s mean score is {coefficient:.2f}."
        advice = "" if ok else " Another draw of the other facets would rank them differently."
        checks.append(Check(name="generalizability", ok=ok, message=message + advice))
    if study.purchases:
        largest = layout.terms[int(error.argmax())].name
        share = float(_share(error.max(), error.sum()))
        # An interval from more trials alone leaves out facets that every trial shares.
        shared = largest in names[1:] and largest not in study.nested.get(names[0], ())
        ok = not shared or bool(study.error_of)
        advice = "" if ok else f", which an interval on one {largest} leaves out"
        message = (
            f"The standard error of the mean is {study.standard_error:.2g}, and {share:.0%} of its "
            f"variance comes from {largest}{advice}. At these prices, the best buy is "
            f"{study.purchases[0].buy}."
        )
        checks.append(Check(name="error", ok=ok, message=message))
    return tuple(checks)
