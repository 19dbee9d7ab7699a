"""A horizon study's result as a row among the fits of full runs."""

import math
from collections.abc import Sequence

import numpy as np

from adaptive.core.errors import InputError
from adaptive.kinds.horizon import findings
from adaptive.kinds.horizon.fit.agents import minutes
from adaptive.kinds.horizon.fit.bootstrap import FitMethod
from adaptive.kinds.horizon.fit.results import AgentFit, Horizon
from adaptive.kinds.horizon.journals import StudySource, opened
from adaptive.kinds.horizon.model.bounds import interval, spread_for
from adaptive.kinds.horizon.model.logistic import Floats
from adaptive.readers import Runs
from adaptive.readers.history import distinct

_LEAST_OVERLAP = 0.5  # of the study's tasks that the table must have, for it to be the same suite


def estimated_fit(
    source: StudySource,
    table: Runs,
    taken: Sequence[str],
    method: FitMethod,
    notes: list[str],
) -> tuple[AgentFit, Floats]:
    """The row, with intervals for tasks like these as the others have, and draws of log2 p50."""
    name, study, measure = opened(source)
    state, name = measure.state, distinct(name, taken)
    theirs = state.target.weighting, state.target.regularization
    if theirs != (method.weighting, method.regularization):
        raise InputError(
            f"the study of {name} has the weighting {theirs[0]!r} and a penalty of {theirs[1]:g}. "
            "To put it beside the full runs, give them the same --weighting and --regularization"
        )
    own, others = set(state.index), set(table.task)
    if len(own & others) < _LEAST_OVERLAP * len(own):
        raise InputError(
            f"the study of {name} is of another suite: the table has only {len(own & others):,} "
            f"of its {len(own):,} tasks"
        )
    if own != others:
        notes.append(f"the study of {name} has {len(own):,} tasks, and the table {len(others):,}")
    forecast, x = state.forecast(), state.layout.x
    similar = findings.similar_tasks(state, forecast, study.design.seed)
    families, horizons = len(np.unique(state.layout.family)), {}
    for level in method.levels:
        narrow_low, middle, narrow_high = measure.interval(method.confidence, level)
        draws = spread_for(families, similar.at(level), method.confidence)
        low, high, open_reason = interval(draws, x, method.confidence)
        found = 0 < minutes(middle) < math.inf
        horizons[level] = Horizon(
            level=level,
            minutes=minutes(middle) if found else None,
            low=minutes(min(low, narrow_low)),
            high=minutes(max(high, narrow_high)),
            extrapolated=found and not x.min() <= middle <= x.max(),
            reason=None if found else "its success does not fall as tasks get longer",
            open_reason=open_reason if found else None,
        )
    seen, full = state.observed(), forecast.full
    fit = AgentFit(
        agent=name,
        horizons=horizons,
        intercept=float(forecast.curve.intercept),
        slope=float(forecast.curve.slope),
        success_rate=float(full.weight @ forecast.outlook.expected),
        runs=len(seen.task),
        tasks=len(np.unique(seen.task)),
        families=len(np.unique(state.layout.family[seen.task])),
        shortest=minutes(x.min()),
        longest=minutes(x.max()),
        estimated=bool(forecast.left.any()),
    )
    return fit, spread_for(families, similar.at(0.5), method.confidence)
