"""The simulated subjects that need nothing of a kind, and what their trials cost."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from adaptive.core.gate import Gate
from adaptive.core.pool import Pool
from adaptive.core.trial import Record, Trial
from adaptive.kinds.abilities import prediction
from adaptive.kinds.design import Design
from adaptive.kinds.simulated import Cost, SimulatedSubject, graded
from adaptive.stats.arrays import Array
from adaptive.stats.cost import CostModel
from adaptive.study.study import Study

# The share of its items on which an equal checkpoint differs from the baseline, if runs are
# deterministic and if they are not.
_CHANGED = {True: 0.06, False: 0.17}


def logistic(
    design: Design, threshold: float, slope: float, rng: np.random.Generator
) -> SimulatedSubject:
    """A logistic curve on the design's one axis, which has this slope at its threshold."""
    axis = design.axes[0]
    inner = (design.level - design.guess) / (1 - design.guess)
    fall = slope * design.level / inner * (1 if axis.direction == "falling" else -1)

    def score(trial: Trial) -> float:
        past = axis.position(trial.context[axis.name]) - axis.position(threshold)
        chance = design.guess + (1 - design.guess) * expit(logit(inner) - fall * past)
        return float(rng.random() < chance)

    return SimulatedSubject(score, value=threshold, slope=slope)


def predicted(study: Study, rng: np.random.Generator) -> SimulatedSubject:
    """A subject that answers each trial as the study, which goes on learning, then predicts.

    That is the same as drawing one subject from the posterior: see Fong, Holmes and Walker (2023),
    "Martingale posterior distributions".
    """
    scores = np.array([r.outcome.score for r in study.records if r.outcome.score is not None])
    # Two imagined runs, a pass and a failure, keep a few graded scores from seeming exact.
    mean = (scores.sum() + 1) / (len(scores) + 2)
    dispersion = max(1 - scores @ (1 - scores) / (len(scores) + 2) / (mean * (1 - mean)), 0)

    def score(trial: Trial) -> float:
        chance = prediction(study.measure, trial.context, study.stop.confidence).p
        return graded(bool(rng.random() < chance), chance, dispersion)

    return SimulatedSubject(score)


def equal_of(gate: Gate, pool: Pool, rng: np.random.Generator) -> SimulatedSubject:
    """The baseline's scores, with as many moved between items as a second run would change."""
    baseline = gate.baseline
    runs = zip(baseline.items, baseline.scores, strict=True)
    known = {name: score for name, score in runs if score is not None}
    ids = [item.id for item in pool.items]
    scores = np.array([known.get(name, np.nan) for name in ids])
    unknown = np.isnan(scores)
    scores[unknown] = rng.choice(list(known.values()), unknown.sum())
    differ = 2 * scores.var()  # the share of the items that shuffling would change
    moved = np.flatnonzero(rng.random(len(ids)) * differ < _CHANGED[gate.deterministic])
    scores[moved] = rng.permutation(scores[moved])
    own = dict(zip(ids, scores.tolist(), strict=True))

    def score(trial: Trial) -> float:
        assert trial.item is not None
        return own[trial.item.id]

    return SimulatedSubject(score, value=baseline.value, like=f"an equal of {baseline.name}")


def known_costs(design: Design, records: Sequence[Record], rng: np.random.Generator) -> Cost:
    """The declared costs, else a regression on the axes of a bootstrap sample of the told ones.

    Each cost strays from the regression by as much as one of those did.
    """
    ends = {a.name: [a.position(end) for end in a.bounds] for a in design.axes if a.numeric}

    def coordinates(trial: Trial) -> Array:
        """From 0 to 1 along a numeric axis, and an indicator for each level of the others."""
        row: list[float] = []
        for axis in design.axes:
            value = trial.context[axis.name]
            if axis.numeric:
                low, high = ends[axis.name]
                row.append((axis.position(value) - low) / (high - low or 1))
            else:
                row += [value == level for level in axis.levels or ()]
        return np.array(row, float)

    told = [(t, o.cost) for t, o, _ in records if o.cost is not None and o.score is not None]
    sample = [told[row] for row in rng.choice(len(told), len(told))]
    places, bills = np.array([coordinates(t) for t, _ in sample]), [bill for _, bill in sample]
    learned = CostModel(places.shape[-1])
    for place, bill in zip(places, bills, strict=True):
        learned.update(place, bill)
    usual = learned.expected(places)
    strays = bills / usual if usual is not None and usual.all() else np.ones(1)

    def cost(trial: Trial) -> float | None:
        if (declared := design.declared_cost(trial.context, trial.item)) is not None:
            return declared
        expected = learned.expected(coordinates(trial)[None])
        return None if expected is None else float(expected[0] * rng.choice(strays))

    return cost
