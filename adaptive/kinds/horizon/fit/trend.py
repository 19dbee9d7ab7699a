"""The trend of the leading horizon over release dates, and its doubling time."""

import math
from collections.abc import Collection, Mapping, Sequence
from datetime import date

import numpy as np
from scipy.special import stdtr, stdtrit

from adaptive.core.errors import InputError, suggest
from adaptive.kinds.horizon.fit.results import SlopeChange, Trend, TrendPoint
from adaptive.kinds.horizon.model.logistic import Floats
from adaptive.readers import Source, read_release_dates, read_table
from adaptive.readers.roles import ROLES
from adaptive.readers.runs import check_agreement, column
from adaptive.stats.resampling import percentiles

_FAR = 1e3  # doublings that stand for an unbounded draw, whose slope then lands in the right tail
_ROUNDING = 1e-12  # the least residual sum of squares, so that one exact line shows no change


class NoTrendError(InputError):
    """Too few agents have both a horizon and a date."""


def check_share(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1, such as 0.9, and is {value}")


def fit_trend(
    horizons: Source,
    *,
    release_dates: Source | None = None,
    columns: Mapping[str, str] | None = None,
    confidence: float = 0.95,
    since: date | None = None,
) -> Trend:
    """The trend through a table of horizons, such as a published one.

    The table has the columns agent (or alias), p50 in minutes, and release_date unless
    `release_dates` gives them. `columns` maps these names to the table's own. `since` keeps
    the agents released from that day on.
    """
    check_share("confidence", confidence)
    table = read_table(horizons, columns=columns, expect=(*ROLES["agent"], "p50", "release_date"))
    agents = table.text(column(table, "agent"))
    check_agreement(table, "p50", agents, p50 := table.numbers("p50", positive=True, optional=True))
    released = read_release_dates(table if release_dates is None else release_dates)
    known = {a: None if np.isnan(h) else float(h) for a, h in zip(agents, p50, strict=True)}
    trend = trend_through(known, released, confidence, since=since)
    return trend.model_copy(update={"notes": (*table.notes, *trend.notes)})


def trend_through(
    horizons: Mapping[str, float | None],
    released: Mapping[str, date],
    confidence: float,
    draws: Mapping[str, Floats] | None = None,
    *,
    since: date | None = None,
    estimated: Collection[str] = (),
) -> Trend:
    """Least squares of log2(p50) on the date, through the agents that led at their release.

    `draws` holds each agent's log2 p50 in the same bootstrap draws.
    """
    every = _points(horizons, released, estimated)
    points = [point for point in every if point.release_date >= (since or date.min)]
    notes = _left_out(horizons, released)
    leaders = [point for point in points if point.frontier]
    if len({point.p50 for point in leaders}) < 2:
        cause = "no trend: it needs two agents that each led at their release, on different dates"
        cause += f" from {since} on" if since else ""
        raise NoTrendError("; ".join([cause, *notes]))
    contrast, slope, squares, spread = _line(leaders)
    margin = math.inf
    if (freedom := len(leaders) - 2) > 0:
        error = math.sqrt(squares / freedom * (contrast @ contrast))
        margin = stdtrit(freedom, (1 + confidence) / 2) * error
    slowest, fastest = slope - margin, slope + margin
    bootstrap_low = bootstrap_high = None
    if draws:
        drawn = np.array([draws[point.agent] for point in leaders])
        slopes = contrast @ drawn.clip(-_FAR, _FAR)
        slopes[np.isinf(drawn).any(axis=0) & (slopes > 0)] = np.inf
        slow, fast = percentiles(slopes, confidence)
        slowest, fastest = min(slowest, slow), max(fastest, fast)
        bootstrap_low, bootstrap_high = _days(fast), _days(slow)
    return Trend(
        doubling_days=_days(slope),
        low=_days(fastest),
        high=_days(slowest),
        bootstrap_low=bootstrap_low,
        bootstrap_high=bootstrap_high,
        confidence=confidence,
        r_squared=1 - squares / spread,
        points=tuple(points),
        notes=tuple(notes),
        since=since,
        change=_change([point for point in every if point.frontier], since, confidence, draws),
    )


def _line(points: Sequence[TrendPoint]) -> tuple[Floats, float, float, float]:
    """The slope's contrast on log2 p50, the slope, and the residual and total sums of squares."""
    days = np.array([point.release_date.toordinal() for point in points], float)
    days -= days.mean()
    y = np.log2([point.p50 for point in points])
    y -= y.mean()
    contrast = days / (days @ days)
    slope = float(contrast @ y)
    return contrast, slope, float(np.sum((y - slope * days) ** 2)), float(y @ y)


def _change(
    leaders: Sequence[TrendPoint],
    since: date | None,
    confidence: float,
    draws: Mapping[str, Floats] | None,
) -> SlopeChange | None:
    """Student's test of equal slopes in two lines. With no date, each has half of the leaders.

    Given draws, the p-value is the larger of that test's and the bootstrap's.
    """
    since = since or leaders[len(leaders) // 2].release_date
    parts = [[p for p in leaders if (p.release_date >= since) == late] for late in (False, True)]
    freedom = len(leaders) - 4
    if freedom < 1 or any(len({point.release_date for point in part}) < 2 for part in parts):
        return None
    (first, earlier, squares, _), (second, recent, more, _) = map(_line, parts)
    contrast = np.r_[-first, second]
    error = math.sqrt(max(squares + more, _ROUNDING) / freedom * (contrast @ contrast))
    p_value = 2 * stdtr(freedom, -abs(recent - earlier) / error)
    if draws:
        gaps = contrast @ np.array([draws[point.agent] for point in leaders]).clip(-_FAR, _FAR)
        contrary = np.sum(gaps * (recent - earlier) <= 0)
        p_value = max(p_value, 2 * (contrary + 1) / (np.sum(~np.isnan(gaps)) + 1))
    return SlopeChange(
        since=since,
        earlier_days=_days(earlier),
        recent_days=_days(recent),
        p_value=min(p_value, 1.0),
        differs=p_value < 1 - confidence,
    )


def _days(slope: float) -> float:
    return 1 / slope if slope > 0 else math.inf


def _points(
    horizons: Mapping[str, float | None], released: Mapping[str, date], estimated: Collection[str]
) -> list[TrendPoint]:
    """An agent leads if none released by the end of the same day has a longer horizon."""
    dated = [(released[a], -p50, a) for a, p50 in horizons.items() if p50 and a in released]
    best, points = 0.0, []
    for day, negated, agent in sorted(dated):
        best = max(best, -negated)
        points.append(
            TrendPoint(
                agent=agent,
                release_date=day,
                p50=-negated,
                frontier=-negated == best,
                estimated=agent in estimated,
            )
        )
    return points


def _left_out(horizons: Mapping[str, float | None], released: Mapping[str, date]) -> list[str]:
    unused = [agent for agent in released if agent not in horizons]
    notes = []
    for agent, p50 in horizons.items():
        if agent not in released:
            hint = suggest(agent, unused)
            near = f" ({hint})" if hint.startswith("did") else ""
            notes.append(f"the trend leaves out {agent}, which has no release date{near}")
        elif not p50:
            notes.append(f"the trend leaves out {agent}, which has no p50")
    return notes
