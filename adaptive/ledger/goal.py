"""Whether a study has its answer, once its errors count both ways, or never will."""

from typing import NamedTuple

from adaptive.core.stop import Stop, StopReason
from adaptive.ledger.gate import OUT_OF_REACH
from adaptive.ledger.ledger import Ledger
from adaptive.ledger.sensitivity import REMEDY, how_many, why_undecided

# A goal is given up only after this many errors since the last outage, so that a few stray ones
# are outweighed. For a decision, the two extreme cases must also contradict each other. Where one
# stays undecided, as it can when trials lie far from its threshold, the second number applies. So
# many in a row end any study.
_ERRORS_TO_GIVE_UP, _MOST_ERRORS = 20, 200
# More trials do not close the gap that errors leave. Where it takes this share of the width, the
# rest would need nine times the trials of a study without errors.
_HOPELESS_GAP = 2 / 3


class Refusal(NamedTuple):
    """Why no trial may start. Trials in flight may lift the reason."""

    reason: StopReason
    message: str | None = None


def finished(ledger: Ledger) -> Refusal | None:
    """The measure's own stop, if it holds however the errors would have gone."""
    stop, running = ledger.stop, len(ledger.running)
    reason = ledger.deciding.finished(stop, running)
    if reason == "exhausted" and ledger.design.gate and ledger.deciding.decision(stop):
        return Refusal(reason, OUT_OF_REACH)
    if not ledger.sensitivity.hidden:
        return Refusal(reason) if reason else None
    undecided = reason == "decided" and ledger.withheld()
    if undecided and (stop.width is None or ledger.design.gate):
        return _undecidable(ledger)
    stop = stop.model_copy(update={"above": None}) if undecided else stop
    match ledger.measure.finished(stop, running) if undecided else reason:
        case "precision" if stop.width:
            return _narrow_enough(ledger, stop, stop.width)
        case "out_of_range" if any(
            c.finished(stop, running) != "out_of_range" for c in ledger.extremes
        ):
            return _too_wide(ledger) if ledger.recent_errors >= _ERRORS_TO_GIVE_UP else None
        case "decided" if undecided:
            return None
        case None:
            stuck = ledger.error_streak >= _MOST_ERRORS  # with no score, the same trial is chosen
            return _too_wide(ledger) if stuck or _surely_too_wide(ledger) else None
        case reason:
            return Refusal(reason)


def _undecidable(ledger: Ledger) -> Refusal | None:
    low, high = (case.claims(ledger.stop) for case in ledger.extremes)
    contradict = low and high and not low & high
    if ledger.recent_errors < (_ERRORS_TO_GIVE_UP if contradict else _MOST_ERRORS):
        return None
    return Refusal("errors", why_undecided(len(ledger.sensitivity.hidden), len(ledger.records)))


def _narrow_enough(ledger: Ledger, stop: Stop, width: float) -> Refusal | None:
    """The measure's own interval is narrow enough. It must also leave room for the errors."""
    measure, spread = ledger.measure, ledger.sensitivity.spread(ledger.measure, stop)
    added = max(spread.width - measure.estimate(stop).width, 0.0)

    def reaches(own: float) -> bool:
        narrower = stop.model_copy(update={"width": own, "above": None})
        return own > 0 and measure.finished(narrower, len(ledger.running)) == "precision"

    if spread.width <= width or reaches(width - added):
        return Refusal("precision")
    lasting = min(spread.gap, added) >= _HOPELESS_GAP * width
    if lasting and ledger.recent_errors >= _ERRORS_TO_GIVE_UP:
        return _too_wide(ledger)
    overspent = added >= _HOPELESS_GAP * width and reaches((1 - _HOPELESS_GAP) * width)
    return _too_wide(ledger) if overspent else None


def _surely_too_wide(ledger: Ledger) -> bool:
    """Whether the cases lie too far apart, though the measure goes on. It looks now and then."""
    stop, sensitivity = ledger.stop, ledger.sensitivity
    look = ledger.recent_errors // _ERRORS_TO_GIVE_UP
    if not (look and ledger.scored and stop.width) or ledger.deciding.decision(stop):
        return False
    if (key := (look, stop.width, stop.confidence)) not in sensitivity.verdicts:
        spread = sensitivity.spread(ledger.measure, stop)
        settled = all(c.measure.estimate(stop).width <= stop.width for c in sensitivity.cases)
        lasting = settled and spread.gap >= _HOPELESS_GAP * stop.width
        sensitivity.verdicts[key] = lasting or spread.sure_gap >= stop.width
    return sensitivity.verdicts[key]


def _too_wide(ledger: Ledger) -> Refusal:
    errors = how_many(len(ledger.sensitivity.hidden), len(ledger.records))
    return Refusal("errors", f"{errors}. More trials would not make up for them. {REMEDY}")
