"""Time horizons of existing runs, by METR's method."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_BOOTSTRAP_DRAWS
from adaptive.evidence.attempts.runs import over_attempts
from adaptive.kinds.horizon.fit import limits
from adaptive.kinds.horizon.fit.agents import minutes
from adaptive.kinds.horizon.fit.bootstrap import FitMethod, bootstrapped
from adaptive.kinds.horizon.fit.results import AgentFit, Horizon, HorizonFit, Trend
from adaptive.kinds.horizon.fit.table import check_unchosen, fit_table
from adaptive.kinds.horizon.fit.trend import NoTrendError, check_share, trend_through
from adaptive.kinds.horizon.model.logistic import REGULARIZATION, Floats, log_horizons
from adaptive.readers import Runs, Source, read_release_dates, read_runs

if TYPE_CHECKING:
    from adaptive.kinds.horizon.journals import StudySource

LEVELS = (0.5, 0.8)
# A p50 has levelled off if a doubling of the limit adds under 10%.
_P50 = limits.LimitScale(minutes, math.log2(1.1))
# A curve against the limit repeats the bootstrap nine times, so a large table gets fewer draws.
_CURVE_CELLS, _FEWEST_CURVE_DRAWS = 1_500_000, 200  # runs × draws


def fit_horizons(
    runs: Source | Runs,
    *,
    tasks: Source | None = None,
    release_dates: Source | None = None,
    columns: Mapping[str, str] | None = None,
    skip_incomplete: bool = False,
    levels: Iterable[float] = (),
    weighting: str = "invsqrt",
    regularization: float = REGULARIZATION,
    confidence: float = 0.95,
    draws: int = 1000,
    seed: int = 0,
    sensitivity: bool = False,
    any_of: int | None = None,
    all_of: int | None = None,
    run_limit: float | None = None,
    by_limit: bool = False,
    since: date | None = None,
    studies: Iterable["StudySource"] = (),
) -> HorizonFit:
    """Fit each agent's p50, p80 and other `levels`, with intervals from `draws` bootstrap draws.

    `runs` is a file, a folder of logs, a list of dicts or a data frame. `tasks` is a table of
    lengths to join to it, and `columns` maps our column names to theirs. With release dates, here
    or in a column, the result has a trend, which `since` limits to the agents released from that
    day on. `sensitivity` adds fits under other assumptions. With `any_of` or `all_of`, a success
    is that any, or all, of so many attempts succeed.

    With `run_limit`, a run that cost more counts as a failure. `by_limit` adds each agent's p50 and
    score against that limit. `studies` are horizon studies or their journals, whose estimates join
    the table and the trend.
    """
    levels = list(dict.fromkeys([*LEVELS, *levels]))
    method = FitMethod(levels, weighting, regularization, confidence, draws, seed)
    studies = list(studies)
    _check(method)
    costs = by_limit or run_limit is not None
    table = read_runs(
        runs, tasks=tasks, columns=columns, skip_incomplete=skip_incomplete, costs=costs
    )
    check_unchosen(table)
    released = table.released | ({} if release_dates is None else read_release_dates(release_dates))
    rescore = partial(over_attempts, any_of=any_of, all_of=all_of)
    single = (any_of, all_of) == (None, None)
    if studies and not (single and run_limit is None):
        raise InputError("a study estimates single attempts under its own run limit, and no other")
    notes = list((rescored := rescore(table)).notes)
    if run_limit is None:
        found = list(fit_table(rescored, method, notes, sensitivity=sensitivity))
    else:
        limits.check_limit(table, run_limit)
        found = list(_fit_under(table, run_limit, rescore, method, notes, sensitivity=sensitivity))
    by_limit &= single and (table.cost > 0).any().item()
    if by_limit or run_limit is not None:
        notes += limits.limit_notes(table, run_limit)
    if by_limit:
        found = [(_with_curves(fit, table, run_limit, method), logs) for fit, logs in found]
    for study in studies:
        from adaptive.kinds.horizon.fit.estimates import estimated_fit  # loads the study's model

        fit, logs = estimated_fit(study, table, [fit.agent for fit, _ in found], method, notes)
        found.append((fit, np.resize(logs, draws)))
    fits = [fit.model_copy(update={"release_date": released.get(fit.agent)}) for fit, _ in found]
    trend = None
    if released or release_dates is not None or since:
        p50_draws = {fit.agent: logs for fit, logs in found if draws}
        trend = _trend(fits, released, p50_draws, since, confidence, notes)
    return HorizonFit(
        agents=tuple(fits),
        trend=trend,
        weighting=weighting,
        regularization=regularization,
        confidence=confidence,
        draws=draws,
        seed=seed,
        notes=tuple(notes),
        run_limit=run_limit,
        cost_unit=table.cost_unit,
    )


def _check(method: FitMethod) -> None:
    for level in method.levels:
        check_share("level", level)
    if not 0 <= method.regularization < math.inf:
        raise InputError(f"regularization must be 0 or more, and is {method.regularization}")
    check_bootstrap(method.confidence, method.draws, method.seed)


def check_bootstrap(confidence: float, draws: int, seed: int) -> None:
    check_share("confidence", confidence)
    if not 0 <= draws <= MAX_BOOTSTRAP_DRAWS:
        raise InputError(f"draws must be from 0 to {MAX_BOOTSTRAP_DRAWS:,}, and is {draws}")
    if seed < 0:
        raise InputError(f"seed must be 0 or more, and is {seed}")


def _fit_under(
    table: Runs,
    limit: float,
    rescore: Callable[[Runs], Runs],
    method: FitMethod,
    notes: list[str],
    *,
    sensitivity: bool,
) -> Iterator[tuple[AgentFit, Floats]]:
    """The fits under a limit. Passes of unknown cost count only towards the upper bounds."""
    highest = {agent: limits.highest_limit(table.of(agent), limit) for agent in table.agents}
    priced = np.array([highest[agent] is not None for agent in table.agent])
    table = replace(table, score=table.score * priced)
    found = hopeful = list(
        fit_table(rescore(limits.under(table, limit)), method, notes, sensitivity=sensitivity)
    )
    if limits.unpriced(table).any():
        hopeful = list(fit_table(rescore(limits.under(table, limit, hopeful=True)), method, []))
    for (fit, logs), (hoped, _) in zip(found, hopeful, strict=True):
        update: dict[str, object] = {"run_limit": highest[fit.agent]}
        if highest[fit.agent] is None:
            reason = "the costs of its runs are unknown"
            update |= dict.fromkeys(("intercept", "slope", "success_rate"), math.nan)
            update["horizons"] = {
                level: Horizon(level=level, minutes=None, low=0, high=math.inf, reason=reason)
                for level in fit.horizons
            }
        else:
            update["horizons"] = {
                level: own.model_copy(update={"high": max(own.high, hoped.horizons[level].high)})
                for level, own in fit.horizons.items()
            }
        yield fit.model_copy(update=update), logs


def _with_curves(fit: AgentFit, table: Runs, limit: float | None, method: FitMethod) -> AgentFit:
    own = table.of(fit.agent)
    draws = min(method.draws, max(_FEWEST_CURVE_DRAWS, _CURVE_CELLS // len(table)))

    def log_p50(runs: Runs) -> Floats:
        (found,) = bootstrapped(runs, method._replace(levels=[0.5], draws=draws))
        return np.r_[log_horizons(found.curve, found.rate, 0.5), found.draws[0]]

    p50 = limits.limit_curve(
        own, limit, log_p50, _P50._replace(lengths=np.log2(own.minutes)), method.confidence
    )
    score = limits.score_curve(own, limit, method.confidence, draws, method.seed)
    return fit.model_copy(update={"p50_by_limit": p50, "score_by_limit": score})


def _trend(
    fits: list[AgentFit],
    released: Mapping[str, date],
    draws: Mapping[str, Floats],
    since: date | None,
    confidence: float,
    notes: list[str],
) -> Trend | None:
    p50 = {fit.agent: fit.p50.minutes for fit in fits}
    estimated = {fit.agent for fit in fits if fit.estimated}
    try:
        trend = trend_through(p50, released, confidence, draws, since=since, estimated=estimated)
    except NoTrendError as error:
        notes.append(str(error))
        return None
    leaders = {point.agent for point in trend.points if point.frontier}
    notes += trend.notes
    if unsure := [
        f"{fit.agent} ({'extrapolated' if fit.p50.extrapolated else 'estimated'})"
        for fit in fits
        if fit.agent in leaders and (fit.p50.extrapolated or fit.estimated)
    ]:
        notes.append(f"the trend rests in part on the p50 of {', '.join(unsure)}")
    return trend
