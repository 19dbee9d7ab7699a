"""Compares two sets of runs by their harness's headline: its weights and its clusters."""

from collections.abc import Sequence
from dataclasses import replace

from adaptive.core.errors import InputError
from adaptive.core.interval import Interval
from adaptive.kinds.contrast import rates
from adaptive.kinds.contrast.by_rate import rate_arm
from adaptive.kinds.contrast.summary import Arm, Found
from adaptive.readers import Runs, pair
from adaptive.readers.run_table import ItemScores
from adaptive.stats.arrays import Array
from adaptive.stats.clusters import families_differ
from adaptive.stats.paired import effective_size
from adaptive.stats.rates import weighted_sum


def by_headline(
    names: Sequence[str], first: Runs, second: Runs, confidence: float, sequential: bool
) -> Found:
    """On the shared items, if they are most of the smaller side's. The ids are aligned already."""
    alpha, alone = 1 - confidence, (first.items(), second.items())
    if not (first.is_selective or second.is_selective):
        both = pair(replace(first, table=None), replace(second, table=None), by_id=True)
        shared = [runs.items() for runs in both]
        if 2 * (count := len(shared[0].id)) > min(len(own.id) for own in alone):
            arms = [_arm(name, own, confidence) for name, own in zip(names, shared, strict=True)]
            strata = list(dict(zip(both[0].task, both[0].stratum, strict=True)).values())
            return Found(_paired(shared[0], shared[1], strata, alpha, sequential), count, arms)
    if sequential:
        raise InputError(
            f"{names[0]} and {names[1]} did not meet the same items, so a gap in rate has no "
            "interval that holds at every look"
        )
    arms = [
        _estimated(name, runs, confidence) if runs.is_selective else _arm(name, own, confidence)
        for name, runs, own in zip(names, (first, second), alone, strict=True)
    ]
    if any(runs.is_selective or any(runs.stratum) for runs in (first, second)):
        parts = (Interval(arm.value or 0.0, arm.low, arm.high) for arm in arms)
        return Found(weighted_sum(zip((1, -1), parts, strict=True)), 0, arms)
    one, two = (own.score.tolist() for own in alone)
    clustering = [_dependence(own, own.score) for own in alone]
    return Found(rates.unmatched(one, two, alpha, clustering), 0, arms)


def _dependence(items: ItemScores, values: Array) -> rates.Dependence:
    if not families_differ(items.cluster):
        return rates.INDEPENDENT
    return rates.dependence(values.tolist(), items.cluster.tolist())


def _arm(name: str, items: ItemScores, confidence: float) -> Arm:
    count, total = len(items.id), float(items.weight @ items.score)
    inflation = _dependence(items, items.score).inflation * count / effective_size(items.weight)
    return rate_arm(name, min(total, count), count, confidence, inflation)


def _estimated(name: str, runs: Runs, confidence: float) -> Arm:
    study = runs.estimate()
    assert study is not None
    value, low, high = study.of_subject(confidence)
    return Arm(name=name, trials=len(runs), value=value, low=low, high=high)


def _paired(
    one: ItemScores, two: ItemScores, strata: Sequence[str], alpha: float, sequential: bool
) -> Interval[float | None]:
    gaps, heaviest = one.score - two.score, float(one.weight.max())
    if any(strata) and not sequential:
        clusters = one.cluster if families_differ(one.cluster) else one.id
        return rates.stratified(gaps, one.weight, strata, clusters.tolist(), alpha)
    # A weighted score over the largest weight is a score from 0 to 1 too.
    first, second = ((own.score * one.weight / heaviest).tolist() for own in (one, two))
    value, low, high = rates.paired(first, second, alpha, _dependence(one, gaps), sequential)[1]
    return Interval((value or 0.0) * heaviest, max(low * heaviest, -1.0), min(high * heaviest, 1.0))
