"""A selection in a sentence, with its leaderboard."""

import math
from collections.abc import Iterator

from adaptive.core.result import Result
from adaptive.core.units import PERCENT, share
from adaptive.kinds.selection.summary import CandidateScore, SelectionSummary
from adaptive.report.answer import GROUPS, cost_unit, headline_of, saving
from adaptive.report.charts import (
    BLUE,
    GREY,
    NAME,
    Chart,
    Names,
    Panel,
    Row,
    Scale,
    forest,
    intervals,
)
from adaptive.report.view import Fact, Figure, Section, Table, View
from adaptive.report.wording import clipped_name, count, sentences
from adaptive.study.study import Study

_PLOTTED = 12  # candidates; the table has them all
_SCORE = Scale("score", PERCENT)
_METHODS = {
    "design": "Items were drawn at random with known chances, so the intervals hold even if the "
    "history misleads.",
    "model": "The most informative items were run, and the rest are predicted. The intervals hold "
    "for candidates that are like the earlier agents.",
}


def study_view(study: Study, result: Result) -> View:
    summary, found = result.summary, headline_of(result, PERCENT, "The pick's score")
    assert isinstance(summary, SelectionSummary)
    best = "the best" if summary.better == "higher" else "the lowest"
    within = f"within {summary.margin * 100:g} points of {best}" if summary.margin else best
    chance = _at_least(summary.probability)
    text = f"{_pick_is(summary, result.confidence)} {summary.best}"
    if summary.probability >= 0.01:
        text += f": it is {within} with a probability of at least {chance}"
    interval = f" ({share(result.confidence)} interval {found.span})" if result.width else ""
    score = (
        f"Its score is {found.amount}{interval}. The study took {result.trials:,} of the full "
        f"runs' {count(summary.full_trials, 'trial')}."
    )
    if broken := [each.name for each in summary.candidates if each.errors and not each.trials]:
        score += f" Every trial of {', '.join(broken)} ended in an error."
    cheaper = summary.cheapest not in (None, summary.best)
    return View(
        sentence=sentences(
            f"{text}.",
            score,
            f"{summary.cheapest} costs less, and is also {within}." if cheaper else "",
        ),
        headline=found,
        whose=clipped_name(summary.best or "", NAME),
        facts=[
            Fact("Pick", clipped_name(summary.best or "", NAME), f"at least {chance} sure"),
            *saving(result, summary.full_trials, summary.full_cost),
        ],
        figure=_scores(summary),
        tables=[_leaderboard(summary, result)],
        details=lambda: _against_cost(summary, result),
        notes=[
            _METHODS[summary.interval],
            "The intervals hold for all the candidates at once, so the pick's allows for its "
            "having been picked. A candidate that fell behind early has few trials and a wide one.",
            "The scores are those that these runs would have if they were finished. Another run "
            "of a candidate, or other items, would give a somewhat different score.",
            *summary.notes,
        ],
    )


def _pick_is(summary: SelectionSummary, confidence: float) -> str:
    by_cost = summary.prefer == "cheapest" and summary.full_cost is not None
    if summary.probability >= confidence:
        return "The cheapest that will do is" if by_cost else "The pick is"
    return f"No pick is sure yet. The {'cheapest that may do' if by_cost else 'likeliest'} is"


def _at_least(probability: float) -> str:
    return f"{math.floor(probability * 100 + 1e-9)}%"


def _ranks(each: CandidateScore) -> str:
    same = each.rank_low == each.rank_high
    return str(each.rank_low) if same else f"{each.rank_low} to {each.rank_high}"


def _leaderboard(summary: SelectionSummary, result: Result) -> Table:
    money = cost_unit(result)
    rows = [
        (
            each.name,
            PERCENT.of(each) if each.trials else "no score" if each.errors else "not run",
            PERCENT.change.of(each.gap) if each.trials and each.name != summary.best else None,
            _ranks(each),
            _at_least(each.probability),
            each.trials,
            each.errors or None,
            money(each.full_cost, 2) if each.full_cost else None,
        )
        for each in summary.candidates
    ]
    columns = [
        "candidate",
        "score (interval)",
        "against the pick",
        "rank",
        "within margin",
        "trials",
        "errors",
        "full run",
    ]
    caption = (
        "A difference from the pick is in points, and paired on shared items. "
        '"Within margin" is the least probability that it is within the margin of the best.'
    )
    records = [
        each.model_dump() | dict(zip(("gap", "gap_low", "gap_high"), each.gap, strict=True))
        for each in summary.candidates
    ]
    return Table(columns, rows, caption, GROUPS, records).trimmed()


def _shown(summary: SelectionSummary) -> list[CandidateScore]:
    run = [each for each in summary.candidates if each.trials]
    return [each for n, each in enumerate(run) if n < _PLOTTED or each.name == summary.best]


def _scores(summary: SelectionSummary) -> Figure:
    shown = _shown(summary)
    rows = [Row(each.name, each, BLUE if each.name == summary.best else GREY) for each in shown]
    caption = "The pick is in blue."
    if len(shown) < len(summary.candidates):
        caption += f" {len(shown)} of the {len(summary.candidates)} candidates are shown."
    alt = "Each candidate's score, with its interval."
    return Figure(Chart([forest(rows, _SCORE)]), alt, caption, "leaderboard")


def _against_cost(summary: SelectionSummary, result: Result) -> Iterator[Section]:
    priced = [each for each in _shown(summary) if each.full_cost]
    costs = [each.full_cost for each in priced]
    if len(set(costs)) < 2:
        return
    points = [
        intervals([each.full_cost], [each], colour=BLUE if each.name == summary.best else GREY)
        for each in priced
    ]
    names = Names(costs, [e.value for e in priced], [clipped_name(e.name, NAME) for e in priced])
    across = Scale("expected cost of a full run", cost_unit(result), log=True)
    chart = Chart([Panel(across, _SCORE, [*points, names])])
    alt = "Each candidate's score and interval, against the cost of its full run."
    yield Section("Score against cost", [Figure(chart, alt, "The pick is in blue.", "cost")])
