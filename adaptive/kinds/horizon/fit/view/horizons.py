"""Every agent's horizons, with their curves and what other choices would give."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
from scipy.special import expit

from adaptive.core.units import MINUTES, RATIO, money, share
from adaptive.kinds.horizon.fit.agents import AgentRuns, split
from adaptive.kinds.horizon.fit.limits import ASSUMPTION
from adaptive.kinds.horizon.fit.results import AgentFit, Horizon, HorizonFit, label
from adaptive.kinds.horizon.fit.view.limits import MOST_PANELS, P50, SCORE, limit_view
from adaptive.kinds.horizon.fit.view.trend import trend_view
from adaptive.readers import Runs
from adaptive.report.charts import (
    CHANCE,
    INK,
    NAME,
    RED,
    Chart,
    Guide,
    Line,
    Mark,
    Panel,
    Points,
    Row,
    Scale,
    forest,
)
from adaptive.report.view import Block, Fact, Figure, Note, Section, Table, View, merged
from adaptive.report.wording import clipped_name, count, sentences

_EXTRAPOLATED, _ESTIMATED = "*", "†"
_BIN = 2  # doublings of length that one dot sums up
_LENGTH = Scale("task length for a human", MINUTES, log=True)
_MEANING = (
    "p50 is the length of task, in a human's time, that an agent completes half of the time; "
    "p80, four times in five. The intervals are for tasks like these."
)


def ordered(fit: HorizonFit, by: str | None) -> HorizonFit:
    """The agents by "date" or by "horizon"; by default, by date if any has one."""

    def length(agent: AgentFit) -> float:
        return agent.p50.minutes or (math.inf if agent.p50.low else 0)

    agents = sorted(fit.agents, key=length, reverse=True)
    if by != "horizon" and any(agent.release_date for agent in agents):
        agents = sorted(agents, key=lambda agent: (agent.release_date or date.max, length(agent)))
    return fit.model_copy(update={"agents": tuple(agents)})


def horizons_view(fit: HorizonFit, fitted: Callable[[], Runs]) -> View:
    """`fitted` gives the runs with the scores that were fitted, after any limit."""
    best = max(fit.agents, key=lambda agent: agent.p50.minutes or 0)
    trend = trend_view(fit.trend, fit) if fit.trend else View()
    grave = _grave(fit, best)
    facts = [
        Fact("Agents", f"{len(fit.agents):,}"),
        Fact("Tasks", f"{max(agent.tasks for agent in fit.agents):,}"),
        Fact("Runs", f"{sum(agent.runs for agent in fit.agents):,}"),
    ]
    if fit.run_limit:
        facts.append(Fact("Run limit", money(fit.cost_unit).asked(fit.run_limit)))

    def details() -> Iterator[Section]:
        yield Section("Trend", trend.tables, folded=True)
        for measured, curves in (
            (P50, {a.agent: a.p50_by_limit for a in fit.agents if a.p50_by_limit}),
            (SCORE, {a.agent: a.score_by_limit for a in fit.agents if a.score_by_limit}),
        ):
            if curves:
                limits = limit_view(curves, measured, fit.cost_unit, fit.confidence)
                yield limits.as_section(limits.title, folded=True)
        yield Section("Curves", [_curves(fit, fitted)], folded=True)
        if any(agent.p50.sensitivity for agent in fit.agents):
            yield Section("Other weightings and curves", list(_sensitivity(fit)), folded=True)
        yield _method(fit)

    return View(
        title="Time horizons",
        sentence=sentences(_longest(best, fit.confidence), trend.sentence),
        facts=facts,
        warnings=[Note("\n".join(grave))] if grave else [],
        figure=trend.figure or _ranking(fit),
        tables=[_table(fit)],
        details=details,
        notes=[*trend.notes, *merged(_reasons(fit)), *(n for n in fit.notes if n not in grave)],
    )


def _grave(fit: HorizonFit, best: AgentFit) -> list[str]:
    """The notes about the whole table, the longest horizon, or a doubtful leader of the trend."""
    leaders = {point.agent for point in fit.trend.points if point.frontier} if fit.trend else set()
    unsure = [a for a in fit.agents if a.agent in leaders and (a.estimated or a.p50.extrapolated)]
    left_out = fit.trend.notes if fit.trend else ()
    return [
        note
        for note in fit.notes
        if note not in left_out
        and (
            any(agent.agent in note for agent in (best, *unsure))
            or not any(agent.agent in note for agent in fit.agents)
        )
    ]


def _longest(best: AgentFit, confidence: float) -> str:
    if not (p50 := best.p50).minutes:
        return "No agent has a p50."
    marks = ", extrapolated" * p50.extrapolated + ", estimated" * best.estimated
    interval = f"{share(confidence)} interval {MINUTES.span(p50.low, p50.high)}"
    return f"The longest p50 is that of {best.agent}: {MINUTES(p50.minutes)}{marks} ({interval})."


def _estimate(horizon: Horizon) -> str:
    return MINUTES(horizon.minutes) + _EXTRAPOLATED * bool(horizon.minutes and horizon.extrapolated)


def _table(fit: HorizonFit) -> Table:
    columns, lines = ["agent", "released", "runs"], [_MEANING]
    for level in fit.agents[0].horizons:
        columns += [label(level), f"{share(fit.confidence)} interval"]
    rows = [
        [a.agent + f" {_ESTIMATED}" * a.estimated, a.release_date and str(a.release_date), a.runs]
        + [
            text
            for h in a.horizons.values()
            for text in (_estimate(h), MINUTES.span(h.low, h.high))
        ]
        for a in fit.agents
    ]
    if fit.run_limit:
        limit = money(fit.cost_unit).asked(fit.run_limit)
        lines.append(f"The limit on a run is {limit}. {ASSUMPTION}")
    if any(h.extrapolated for agent in fit.agents for h in agent.horizons.values()):
        lines.append(
            f"{_EXTRAPOLATED} Extrapolated: outside the task lengths that the agent was tried on."
        )
    if any(agent.estimated for agent in fit.agents):
        lines.append(
            f"{_ESTIMATED} An estimate by a horizon study, which ran only part of the suite."
        )
    records = [_flat(record) for record in fit.records()]
    return Table(columns, rows, "\n".join(lines), "horizons", records).trimmed()


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """A row of the CSV: no curves or alternatives, and nothing for an open upper bound."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in record.items()
        if not name.endswith(("_by_limit", "_sensitivity"))
    }


def _reasons(fit: HorizonFit) -> Iterator[str]:
    """Why a horizon or a bound is missing."""
    for agent in fit.agents:
        if agent.p50.reason:
            yield f"{agent.agent} has no horizon: {agent.p50.reason}."
        for level, horizon in agent.horizons.items():
            if horizon.open_reason:
                yield f"{agent.agent}, {label(level)}: {horizon.open_reason}."


def _ranking(fit: HorizonFit) -> Figure:
    rows = [Row(agent.agent, agent.p50) for agent in fit.agents[:MOST_PANELS]]
    ends = [end for a in fit.agents for end in (a.shortest, a.longest, a.p50.minutes) if end]
    scale = Scale("p50 time horizon", MINUTES, log=True, limits=(min(ends) / 2, max(ends) * 2))
    caption = "An interval that reaches the edge goes on beyond it."
    caption += f" These are the first {MOST_PANELS} agents." * (len(fit.agents) > MOST_PANELS)
    return Figure(Chart([forest(rows, scale)]), "Each agent's p50 and its interval", caption)


def _curves(fit: HorizonFit, fitted: Callable[[], Runs]) -> Figure | None:
    agents = [agent for agent in fit.agents if not agent.estimated and agent.success_rate >= 0]
    caption = (
        "A dot is the weighted success rate in one band of lengths; its area shows its weight."
    )
    caption += " Dashes are extrapolated."
    if len(agents) > MOST_PANELS:
        agents = sorted(agents, key=lambda agent: -agent.success_rate)[:MOST_PANELS]
        caption += f" These are the {MOST_PANELS} agents with the highest success rates."

    def chart() -> Chart:
        runs = {own.name: own for own in split(fitted())[0]}
        ends = (
            min(agent.shortest for agent in agents) / 2,
            max(agent.longest for agent in agents) * 2,
        )
        return Chart(
            [_panel(a, runs[a.agent], fit.weighting, ends) for a in agents if a.agent in runs], 3
        )

    alt = "Each agent's success against task length"
    return Figure(chart, alt, caption, "curves") if agents else None


def _panel(fit: AgentFit, runs: AgentRuns, weighting: str, ends: tuple[float, float]) -> Panel:
    weights = runs.weights(weighting)
    _, bins = np.unique(runs.x // _BIN, return_inverse=True)
    total = np.bincount(bins, weights)
    x, rate = (np.bincount(bins, weights * values) / total for values in (runs.x, runs.mean))
    marks: list[Mark] = [
        Points(2**x, rate, size=8 + 160 * total, colour=INK, label="runs, by length")
    ]
    if math.isfinite(fit.intercept):
        lengths = np.geomspace(*ends, 200)
        chance = expit(fit.intercept + fit.slope * np.log2(lengths))
        beyond = ((lengths < fit.shortest) | (lengths > fit.longest)).tolist()
        marks.append(Line(lengths, chance, extrapolated=beyond, label="fitted curve"))
    title = "no horizon"
    if (p50 := fit.p50).minutes:
        title = f"p50 {MINUTES(p50.minutes)}{', extrapolated' * p50.extrapolated}"
        marks.append(Guide(x=p50.minutes, colour=RED, label="p50 and its interval"))
        if p50.low or math.isfinite(p50.high):
            marks.append(Guide(x=p50.low, to=p50.high, colour=RED))
    title = f"{clipped_name(fit.agent, NAME)}\n{title}"
    return Panel(replace(_LENGTH, limits=ends), replace(CHANCE, label="success"), marks, title, 2.2)


def _sensitivity(fit: HorizonFit) -> Iterator[Block]:
    yield (
        "Each column changes one choice, and gives the horizon as a multiple of the main one. "
        "Probit, Weibull and Cauchy are other curves. Ceiling is a logistic that may level off "
        "below 100%. Isotonic assumes only that success falls with length. A dash means that the "
        "curve does not cross the level. The intervals above do not include this spread."
    )
    for level in fit.agents[0].horizons:
        found = {a.agent: a.horizons[level] for a in fit.agents if a.horizons[level].sensitivity}
        if not found:
            continue
        choices = list(next(iter(found.values())).sensitivity)
        cut = choices.index("probit")  # one table is too wide, so the shapes get their own
        tables = [
            Table(
                ["agent", label(level), *own],
                [[agent, _estimate(h), *(_ratio(h, c) for c in own)] for agent, h in found.items()],
                name=f"{label(level)}-{name}",
            )
            for name, own in (("weightings", choices[:cut]), ("shapes", choices[cut:]))
        ]
        yield Section(f"How {label(level)} moves under other choices", tables)


def _ratio(horizon: Horizon, choice: str) -> str:
    other = horizon.sensitivity[choice]
    return RATIO(other / horizon.minutes if other and horizon.minutes else None)


def _method(fit: HorizonFit) -> Section:
    return Section(
        "Method",
        [
            f"METR's method: logistic regression of success on log2(minutes), with the weighting "
            f"{fit.weighting!r} and a penalty of {fit.regularization:g} on the slope. Intervals "
            f"come from {count(fit.draws, 'bootstrap draw')} of families, then tasks, then runs, "
            f"with seed {fit.seed}.",
            "The curve has no lapse rate. A lapse on an easy task flattens it, which can raise an "
            "extrapolated horizon.",
        ],
        folded=True,
    )
