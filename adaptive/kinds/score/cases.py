"""A rare outcome as its reader meets it: "1 in 300", and the cases that were found."""

from collections import Counter
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_UP, Context

from adaptive.kinds.score.summary import ScoreSummary
from adaptive.report.trials import trial_columns
from adaptive.report.view import Section, Table
from adaptive.report.wording import count
from adaptive.stats.pool.rare import rare_outcome
from adaptive.study.study import Study

_LISTED = 200  # cases; an export has them all


def _one_in(rate: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """To two figures. A bound is rounded outwards, so that it claims no more than is known."""
    return f"1 in {float(Context(2, rounding).create_decimal(f'{1 / rate:.9g}')):,.10g}"


def odds_sentence(summary: ScoreSummary) -> str:
    """A small rate of passes or of failures in natural frequencies, or else nothing."""
    if (outcome := rare_outcome(summary.score.value)) is None:
        return ""
    value, *ends = (abs(1 - outcome - each) for each in summary.score)
    low, high = sorted(ends)
    start = "That is" if outcome else "It fails" if summary.better == "higher" else "It scores 0 on"
    if not high or high > 0.5:
        return ""
    if not summary.cases or not value or not low:
        return f"{start} at most {_one_in(high, ROUND_DOWN)}."
    span = f" (from {_one_in(low, ROUND_UP)} to {_one_in(high, ROUND_DOWN)})"
    return f"{start} {_one_in(value)}{span * (low < high)}."


def cases_section(study: Study, summary: ScoreSummary) -> Section:
    """The families with the most cases come first."""
    wanted = set(summary.cases)
    found = [
        (record.trial.item.family, record)
        for record in study.records
        if record.trial.item and record.trial.item.id in wanted
        if summary.is_case(record.outcome.score)
    ]
    if not found:
        return Section("")
    sizes = Counter(family for family, _ in found)
    found.sort(key=lambda case: (-sizes[case[0]], case[0] or ""))
    families, records = zip(*found[:_LISTED], strict=True)
    titles, cells = zip(("Family", families), *trial_columns(study, records), strict=True)
    caption = (
        f"{count(len(found), 'case')}. Items at risk are drawn more often, so their share of the "
        "trials is not the rate."
    )
    if len(found) > _LISTED:
        caption += f" The first {_LISTED} are shown, and an export has them all."
    table = Table(titles, list(zip(*cells, strict=True)), caption, "cases")
    return Section("Cases found", [table.trimmed()])
