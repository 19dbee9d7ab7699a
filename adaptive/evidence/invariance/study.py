"""From a run table to the items and families that are not invariant."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Frozen
from adaptive.core.interval import Interval, reported, tail_probability
from adaptive.core.limits import MAX_INVARIANCE_PAIRS
from adaptive.core.result import Check
from adaptive.evidence.base import Evidence
from adaptive.evidence.invariance import conditional
from adaptive.evidence.invariance.conditional import Counts, Null
from adaptive.evidence.sources import read_source
from adaptive.evidence.tables import (
    Scale,
    Where,
    both_ways,
    filled,
    hiding,
    positions,
    scored,
    yes_or_no,
)
from adaptive.readers import Source, SourceTable
from adaptive.readers.run_table import encode
from adaptive.readers.runs import item_column
from adaptive.stats.arrays import Floats
from adaptive.stats.hull import hull

# Abilities are fitted again without the flagged items, at most this many times in all.
_ROUNDS = 4
# With fewer items than this, an item's own effect cannot be told from the subjects' abilities.
_MIN_ITEMS = 5


class Difference(Frozen):
    """An item or family. `effect` is the extra log odds of success of those not in the reference.

    `rate` is their success rate. `q` is the p-value adjusted by Benjamini and Hochberg's method.
    """

    name: str
    runs: int
    reference_runs: int
    rate: float
    reference_rate: float
    effect: Interval[float]
    p: float
    q: float
    flagged: bool


class Invariance(Evidence):
    """Items and families, the clearest differences first.

    `untested` counts items that say nothing: one group never ran them, or all runs agree.
    `powerless` counts tested items with too few runs to be flagged, however those had gone.
    `likeness` is the correlation of a subject's runs on an item, in each group.
    """

    kind: Literal["invariance"] = "invariance"
    confidence: float
    false_discovery_rate: float
    reference: tuple[str, ...]
    others: tuple[str, ...]
    axis: str | None
    likeness: dict[str, float]
    items: tuple[Difference, ...]
    families: tuple[Difference, ...]
    untested: int
    powerless: int


def check_invariance(
    source: Source,
    *,
    reference: str | Sequence[str] = (),
    subject: str | None = None,
    item: str | None = None,
    family: str | None = None,
    score: str | None = None,
    axis: str | None = None,
    scale: Scale = "linear",
    where: Where = None,
    false_discovery_rate: float = 0.05,
    confidence: float = 0.95,
    skip_incomplete: bool = False,
    ignore_errors: Sequence[str] = (),
) -> Invariance:
    """Compare the `reference` subjects with all the others, item by item and family by family.

    Each subject gets an ability, and with an `axis` also a slope along it, so that neither a
    stronger group nor a flatter curve counts as a difference. Columns are found by their usual
    names. With two subjects, the first is the reference by default. Errors count both ways, as in
    `measure_attempts`.
    """
    tail = tail_probability(confidence)
    if not 0 < false_discovery_rate < 1:
        raise InputError(f"the false discovery rate must be in (0, 1), not {false_discovery_rate}")
    table, _ = read_source(
        source, expect=[subject, item, family, axis], score=score, where=where, keep_errors=True
    )
    subject = table.require(subject or table.find("agent", "alias") or "subject")
    item = table.require(item or item_column(table) or "item")
    family = table.require(family) if family else table.role("family")
    score = table.require(score) if score else table.score_column()
    table = scored(table, score, [subject, item, family, axis], skip_incomplete)
    every = hiding(table, score, ignore_errors)
    table = every.take(np.flatnonzero(~every.missing(score)))
    names, ids = table.text(subject), table.text(item)
    (who, _), (what, _) = encode(names), encode(ids)
    subjects, items = list(dict.fromkeys(names)), list(dict.fromkeys(ids))
    focal = _focal(subjects, [reference] if isinstance(reference, str) else list(reference))
    if len(items) * len(subjects) ** 2 > MAX_INVARIANCE_PAIRS:
        raise InputError(
            f"{len(items):,} items × {len(subjects):,}² subjects is over the limit of "
            f"{MAX_INVARIANCE_PAIRS:,}: pool the subjects into fewer groups"
        )
    wins, trials = np.zeros((2, len(items), len(subjects)), np.intp)
    np.add.at(trials, (what, who), 1)
    np.add.at(wins, (what, who), yes_or_no(table, score))
    totals = wins.sum(axis=1)
    testable = trials[:, focal].any(axis=1) & trials[:, ~focal].any(axis=1)
    testable &= (totals > 0) & (totals < trials.sum(axis=1))
    if testable.sum() < _MIN_ITEMS:
        raise InputError(
            f"only {testable.sum()} items have runs of both groups and both outcomes; "
            f"matching abilities needs {_MIN_ITEMS} or more"
        )
    singles = {items[index]: [int(index)] for index in np.flatnonzero(testable)}
    groups = _families(table, family, what, testable) if family else {}
    features = _features(positions(table, axis, scale) if axis else None, what)

    anchors = np.ones(len(items), bool)
    for _round in range(_ROUNDS):
        nulls, rho = _nulls(wins, trials, features, anchors, focal, testable)
        tests = [_test(nulls, sets) for sets in (singles, groups)]
        clean = np.ones(len(items), bool)
        for sets, found in zip((singles, groups), tests, strict=True):
            for name, (_, _, q) in found.items():
                clean[sets[name]] &= q > false_discovery_rate
        if (clean == anchors).all() or (clean & testable).sum() < testable.sum() / 2:
            break
        anchors = clean

    def difference(name: str, rows: list[int], null: Null, p: float, q: float) -> Difference:
        runs, reference_runs = (int(trials[rows][:, side].sum()) for side in (focal, ~focal))
        return Difference(
            name=name,
            runs=runs,
            reference_runs=reference_runs,
            rate=wins[rows][:, focal].sum() / runs,
            reference_rate=wins[rows][:, ~focal].sum() / reference_runs,
            effect=reported(conditional.effect(null, tail)),
            p=p,
            q=q,
            flagged=q <= false_discovery_rate,
        )

    by_item, by_family = (
        tuple(difference(name, sets[name], *test) for name, test in found.items())
        for sets, found in zip((singles, groups), tests, strict=True)
    )
    powerless = sum(conditional.least_p(null) > false_discovery_rate for null in nulls.values())
    others = [name for name, other in zip(subjects, focal, strict=True) if other]
    compared = [name for name in subjects if name not in others]
    errors = len(every) - len(table)
    # An effect moves furthest when one group's errors pass and the other's fail.
    for side in (others, compared) if errors else ():
        case = check_invariance(
            filled(every, score, np.isin(every.text(subject), side)),
            reference=compared,
            subject=subject,
            item=item,
            family=family,
            score=score,
            axis=axis,
            scale=scale,
            false_discovery_rate=false_discovery_rate,
            confidence=confidence,
        )
        by_item, by_family = _in_both(by_item, case.items), _in_both(by_family, case.families)
    return Invariance(
        confidence=confidence,
        false_discovery_rate=false_discovery_rate,
        reference=tuple(compared),
        others=tuple(others),
        axis=axis,
        likeness=rho,
        items=by_item,
        families=by_family,
        untested=int((~testable).sum()),
        powerless=powerless,
        notes=tuple(table.notes),
        checks=(
            _check(by_item, by_family, false_discovery_rate, powerless),
            *[both_ways(errors, len(every))] * bool(errors),
        ),
    )


def _in_both(found: Sequence[Difference], case: Sequence[Difference]) -> tuple[Difference, ...]:
    """The differences, as far as they hold in an extreme case too."""
    theirs, both = {each.name: each for each in case}, []
    for own in found:
        other = theirs.get(own.name, own)
        agree = (own.effect.value > 0) == (other.effect.value > 0)
        p, q = (max(own.p, other.p), max(own.q, other.q)) if agree else (1.0, 1.0)
        flagged = own.flagged and other.flagged and agree
        both.append(hull(own, other).model_copy(update={"p": p, "q": q, "flagged": flagged}))
    return tuple(sorted(both, key=lambda each: each.p))


def _focal(subjects: list[str], reference: list[str]) -> NDArray[np.bool_]:
    if not reference and len(subjects) > 2:
        raise InputError(f"name the reference subject: {suggest('', subjects)}")
    for name in reference:
        if name not in subjects:
            raise InputError(f"the table has no subject {name!r}: {suggest(name, subjects)}")
    focal = ~np.isin(subjects, reference or subjects[:1])
    if not focal.any():
        raise InputError("every subject is in the reference group: there is none to compare with")
    return focal


def _features(places: Floats | None, what: Counts) -> Floats:
    """(items, 1 or 2) a constant, and each item's mean position in standard units."""
    ones = np.ones((what.max() + 1, 1))
    if places is None or np.ptp(places) == 0:
        return ones
    means = np.bincount(what, places) / np.bincount(what)
    return np.column_stack([ones, (means - places.mean()) / places.std()])


def _families(
    table: SourceTable, column: str, what: Counts, testable: NDArray[np.bool_]
) -> dict[str, list[int]]:
    homes: dict[int, str] = {}
    for row, (index, name) in enumerate(zip(what.tolist(), table.text(column), strict=True)):
        if homes.setdefault(index, name) != name:
            raise table.error(row, column, f"this item is also in the family {homes[index]!r}")
    families: dict[str, list[int]] = {}
    for index, name in homes.items():
        if testable[index]:
            families.setdefault(name, []).append(index)
    return families


def _nulls(
    wins: Counts,
    trials: Counts,
    features: Floats,
    anchors: NDArray[np.bool_],
    focal: NDArray[np.bool_],
    testable: NDArray[np.bool_],
) -> tuple[dict[int, Null], dict[str, float]]:
    eta = conditional.abilities(wins, trials, features, anchors)
    likeness = {
        name: conditional.likeness(wins[:, side], trials[:, side], eta[:, side])
        for name, side in (("reference", ~focal), ("others", focal))
    }
    runs = conditional.worth(trials, np.where(focal, likeness["others"], likeness["reference"]))
    won = wins * runs / np.maximum(trials, 1)
    p = conditional.expected(won, runs, eta)
    return {
        int(index): conditional.item_null(won[index], runs[index], p[index], focal)
        for index in np.flatnonzero(testable)
    }, likeness


def _test(
    nulls: Mapping[int, Null], sets: Mapping[str, list[int]]
) -> dict[str, tuple[Null, float, float]]:
    """For each set of items its null distribution, p and q, in order of p."""
    from scipy import stats  # half a second that the other tools need not pay

    joint = [conditional.pooled([nulls[index] for index in rows]) for rows in sets.values()]
    p = [conditional.p_value(null) for null in joint]
    q = stats.false_discovery_control(p).tolist() if len(p) > 1 else p
    found = zip(sets, zip(joint, p, q, strict=True), strict=True)
    return dict(sorted(found, key=lambda entry: entry[1][1]))


def _check(
    items: Sequence[Difference], families: Sequence[Difference], rate: float, powerless: int
) -> Check:
    counts = [
        f"{sum(entry.flagged for entry in entries)} of {len(entries)} {noun}"
        for entries, noun in ((items, "items"), (families, "families"))
        if entries
    ]
    return Check(
        name="invariance",
        ok=not any(entry.flagged for entry in (*items, *families)),
        message=f"At matched ability, {' and '.join(counts)} differ between the groups, at a false "
        f"discovery rate of {rate * 100:g}%."
        + (
            f" {powerless:,} of the items have too few runs to show any difference."
            if powerless
            else ""
        ),
    )
