"""A score study's summary and health checks."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

import numpy as np

from adaptive.core.gate import Better
from adaptive.core.interval import Interval, reported
from adaptive.core.pool import Pool
from adaptive.core.result import FINE, Check, Decision, Findings
from adaptive.kinds.score.judged import judge_rates
from adaptive.kinds.score.summary import (
    FamilyScore,
    GroupScore,
    OtherScore,
    PredictorGain,
    ScoreSummary,
)
from adaptive.pools.prior import ScorePrior
from adaptive.pools.settings import Judged, ScoreSettings
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.pool.model_based import LEAST_AGENTS
from adaptive.stats.pool.sample import ItemSample, Outlook

Estimator = Callable[[Array], Interval[float]]  # of the sum with these weights

_UNLIKE = 0.85  # the misfit past which a subject is said to be unlike the earlier agents
_IMAGINED = 3.0  # squared errors added to the items' own, for a benchmark on which all agree
_LISTED_FAMILIES = 200


def report_findings(
    settings: ScoreSettings,
    pool: Pool,
    prior: ScorePrior,
    outlook: Outlook,
    estimate: Estimator,
    *,
    groups: tuple[GroupScore, ...],
    others: tuple[OtherScore, ...],
    judge: Judged | None,
    of_sum: Estimator,
    score: Interval[float],
    z: float,
    by_model: bool,
    decision: Decision | None,
    surplus: int,
    full_cost: float | None,
    gains: Sequence[float],
    better: Better,
    scored: ItemSample,
) -> Findings:
    # A task's replies may be as alike as copies, which multiplies the variance by their number.
    similar = _similar_items(prior, outlook, score, z * math.sqrt(judge.repeats if judge else 1))
    summary = ScoreSummary(
        interval="model" if by_model else "design",
        score=reported(score),
        similar_items=reported(similar),
        items=len(pool.items),
        items_run=int(np.count_nonzero(outlook.scored[0])),
        full_trials=int(outlook.runs[prior.weights > 0].sum()),
        full_cost=full_cost,
        earlier_agents=len(settings.history.agents),
        families=_families(prior, outlook, estimate),
        groups=groups,
        other_scores=others,
        judge=judge and judge_rates(judge, prior.weights, of_sum),
        predictors=[
            PredictorGain(name=it.name, known=len(it.values) - it.values.count(None), gain=gain)
            for it, gain in zip_longest(settings.predictors, gains[1:])
        ],
        predictor_gain=next(iter(gains), None),
        better=better,
        notes=settings.notes,
    )
    runs = zip(scored.item.tolist(), scored.score.tolist(), strict=True)
    cases = {pool.items[n].id: pool.items[n].family for n, own in runs if summary.is_case(own)}
    found = Counter(cases.values())
    families = tuple(sorted(summary.families, key=lambda each: -found[each.family]))
    summary = summary.model_copy(update={"cases": tuple(cases), "families": families})
    estimand = f"the score of a full run of {len(pool.items):,} items"
    if judge:
        estimand = f"the true rate of {len(pool.items):,} judged replies"
    if any(item.weight != 1 for item in pool.items):
        estimand += ", each by its weight"
    if summary.groups:
        mean = "weighted mean" if np.ptp([group.weight for group in groups]) > 1e-9 else "mean"
        estimand += f", as the {mean} of {len(summary.groups):,} groups' scores"
    health = _health(settings, outlook, by_model, decision, surplus, judge)
    return Findings(estimand=estimand, decision=decision, health=tuple(health), summary=summary)


def _similar_items(
    prior: ScorePrior, outlook: Outlook, score: Interval[float], z: float
) -> Interval[float]:
    """Widen `score` by the sampling error of the items, as if drawn afresh in each group."""
    weights, codes = prior.weights, prior.groups.codes
    values = outlook.expected
    means = np.bincount(codes, weights * values) / np.bincount(codes, weights)
    squares = (values - means[codes]) ** 2 + outlook.noise + _IMAGINED / len(values)
    reach = z * math.sqrt(weights**2 @ squares)
    low = score.value - math.hypot(score.value - score.low, reach)
    high = score.value + math.hypot(score.high - score.value, reach)
    return Interval(score.value, max(low, 0.0), min(high, 1.0))


def _within(prior: ScorePrior, members: Mask) -> Array:
    """The weights of the score on these items alone."""
    return prior.weights * members / (prior.weights @ members)


def _families(prior: ScorePrior, outlook: Outlook, estimate: Estimator) -> tuple[FamilyScore, ...]:
    """The weightiest families, by name.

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
        found.append(
            FamilyScore(
                family=names[code],
                items=members.sum(),
                trials=outlook.scored[0] @ members,
                score=reported(estimate(weights).model_copy(update={"value": value})),
            )
        )
    return tuple(found)


def _health(
    settings: ScoreSettings,
    outlook: Outlook,
    by_model: bool,
    decision: Decision | None,
    surplus: int,
    judge: Judged | None,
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
    if judge and judge.even:
        message = (
            "A study chose these replies, so their rate is not its answer. Correct that with: "
            "adaptive judge LABELS --study JOURNAL"
        )
        yield Check(name="chosen_replies", ok=False, message=message)
    if surplus:
        message = (
            f"The estimate leaves out {surplus:,} of the added trials, which name no item or one "
            "that has had all its runs."
        )
        yield Check(name="surplus_trials", ok=False, message=message)
