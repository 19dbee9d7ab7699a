"""A score study's summary and health checks."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from adaptive.core.pool import Pool
from adaptive.core.result import FINE, Check, Decision, Findings
from adaptive.kinds.score.prior import ScorePrior
from adaptive.kinds.score.settings import ScoreSettings
from adaptive.kinds.score.summary import FamilyScore, GroupScore, ItemChange, ScoreSummary
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.interval import Interval, reported
from adaptive.stats.pool.model_based import LEAST_AGENTS
from adaptive.stats.pool.sample import Outlook

Estimator = Callable[[Array], Interval[float]]  # of the sum with these weights

_UNLIKE = 0.75  # the misfit past which a subject is said to be unlike the earlier agents
_IMAGINED = 3.0  # squared errors added to the items' own, for a benchmark on which all agree
_LISTED_FAMILIES, _LISTED_ITEMS = 200, 20


def report_findings(
    settings: ScoreSettings,
    pool: Pool,
    prior: ScorePrior,
    outlook: Outlook,
    estimate: Estimator,
    *,
    score: Interval[float],
    value: Interval[float],
    z: float,
    by_model: bool,
    decision: Decision | None,
    surplus: int,
    full_cost: float | None,
) -> Findings:
    baseline = np.array(settings.baseline.scores, float) if settings.baseline else None
    filled = None if baseline is None else np.nan_to_num(baseline, nan=0.5)
    summary = ScoreSummary(
        interval="model" if by_model else "design",
        score=reported(score),
        similar_items=reported(_similar_items(prior, outlook, value, filled, z)),
        items=len(pool.items),
        items_run=int(np.count_nonzero(outlook.scored[0])),
        full_trials=int(outlook.runs[prior.weights > 0].sum()),
        full_cost=full_cost,
        earlier_agents=len(settings.history.agents),
        families=_families(prior, outlook, estimate, filled),
        groups=_groups(prior, outlook, estimate),
        baseline=settings.baseline and settings.baseline.name,
        baseline_score=None if filled is None else float(prior.weights @ filled),
        changed_items=() if baseline is None else _changed_items(pool, outlook, baseline),
        notes=settings.notes,
    )
    estimand = f"the score of a full run of {len(pool.items):,} items"
    if any(item.weight != 1 for item in pool.items):
        estimand += ", each by its weight"
    if summary.groups:
        estimand += f", as the mean of {len(summary.groups):,} groups' scores"
    if settings.baseline:
        estimand += f", less the recorded score of {settings.baseline.name}"
    health = _health(settings, outlook, by_model, decision, surplus)
    return Findings(estimand=estimand, decision=decision, health=tuple(health), summary=summary)


def _similar_items(
    prior: ScorePrior, outlook: Outlook, score: Interval[float], baseline: Array | None, z: float
) -> Interval[float]:
    """Widen `score` by the sampling error of the items, as if drawn afresh in each group."""
    weights, codes = prior.weights, prior.groups.codes
    values = outlook.expected if baseline is None else outlook.expected - baseline
    means = np.bincount(codes, weights * values) / np.bincount(codes, weights)
    squares = (values - means[codes]) ** 2 + outlook.noise + _IMAGINED / len(values)
    reach = z * math.sqrt(weights**2 @ squares)
    low = score.value - math.hypot(score.value - score.low, reach)
    high = score.value + math.hypot(score.high - score.value, reach)
    return Interval(score.value, max(low, 0.0 if baseline is None else -1.0), min(high, 1.0))


def _within(prior: ScorePrior, members: Mask) -> Array:
    """The weights of the score on these items alone."""
    return prior.weights * members / (prior.weights @ members)


def _groups(prior: ScorePrior, outlook: Outlook, estimate: Estimator) -> tuple[GroupScore, ...]:
    found = []
    for code, name in enumerate(prior.groups.names if any(prior.groups.names) else ()):
        members = prior.groups.codes == code
        score = reported(estimate(_within(prior, members))).model_dump()
        trials = outlook.scored[0] @ members
        found.append(GroupScore(name=name, items=members.sum(), trials=trials, **score))
    return tuple(found)


def _families(
    prior: ScorePrior, outlook: Outlook, estimate: Estimator, baseline: Array | None
) -> tuple[FamilyScore, ...]:
    """The weightiest families, by name or else by their part in the change.

    A family has few runs, so its value is the prediction, which errs less than an unbiased one.
    """
    names, codes = prior.families
    if not 1 < len(names) < len(codes):
        return ()
    masses, found = np.bincount(codes, prior.weights), []
    listed = np.argsort(-masses, kind="stable")[: min(_LISTED_FAMILIES, np.count_nonzero(masses))]
    for code in np.sort(listed):
        weights = _within(prior, members := codes == code)
        value = float(weights @ outlook.expected)
        before = None if baseline is None else float(weights @ baseline)
        found.append(
            FamilyScore(
                family=names[code],
                items=members.sum(),
                trials=outlook.scored[0] @ members,
                score=reported(estimate(weights)._replace(value=value)),
                baseline=before,
                change=None if before is None else value - before,
            )
        )
    return tuple(sorted(found, key=lambda family: -abs(family.change or 0) * family.items))


def _changed_items(pool: Pool, outlook: Outlook, baseline: Array) -> tuple[ItemChange, ...]:
    counts, sums = outlook.scored
    ran = np.flatnonzero((counts > 0) & ~np.isnan(baseline))
    scores = sums[ran] / counts[ran]
    change = scores - baseline[ran]
    return tuple(
        ItemChange(
            item=pool.items[ran[row]].id,
            family=pool.items[ran[row]].family,
            score=scores[row],
            baseline=baseline[ran[row]],
        )
        for row in np.lexsort((change, -np.abs(change)))[:_LISTED_ITEMS]
        if abs(change[row]) > 1e-9
    )


def _health(
    settings: ScoreSettings,
    outlook: Outlook,
    by_model: bool,
    decision: Decision | None,
    surplus: int,
) -> Iterator[Check]:
    def check(name: str, wrong: object, message: str) -> Check:
        return Check(name=name, ok=not wrong, message=message if wrong else FINE)

    sample = outlook.sample
    failed = int(np.sum(np.isnan(sample.score) & ~sample.pending))
    yield check(
        "unscored_runs",
        failed,
        f"Errors left {failed:,} of the runs without a score. The lower bound counts them as "
        "failures and the upper bound as passes. Mend the cause, or score them.",
    )
    if settings.history.agents:
        effect = (
            'The interval allows for that, and may still miss. Use interval="design".'
            if by_model
            else "The interval still holds, but the history saves less."
        )
        yield check(
            "unlike_history",
            outlook.fit.forecast.misfit > _UNLIKE,
            "The subject passes or fails items that earlier agents' results make unlikely, as when "
            f"it has seen some answers or its harness is broken. {effect}",
        )
    if settings.interval == "model" and decision is None:
        yield check(
            "short_history",
            not by_model,
            f"A model-based interval is calibrated on at least {LEAST_AGENTS} earlier agents that "
            "ran nearly every item. This history has too few agents or items, so the study gives "
            "the wider, design-based interval.",
        )
    if settings.baseline:
        lacking = settings.baseline.scores.count(None)
        yield check(
            "incomplete_baseline",
            lacking,
            f"The baseline has no score for {lacking:,} of the items. The interval and the "
            "decision allow for any score on them. Run the baseline on them to narrow it.",
        )
    if surplus:
        message = (
            f"The estimate leaves out {surplus:,} of the added trials, which name no item or one "
            "that has had all its runs."
        )
        yield Check(name="surplus_trials", ok=False, message=message)
