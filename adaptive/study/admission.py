"""Whether another trial may start, and which."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.stop import StopReason
from adaptive.core.trial import Trial
from adaptive.kinds.protocol import Request
from adaptive.study.gate import TOO_CLOSE
from adaptive.study.ledger import Ledger
from adaptive.study.sensitivity import why_undecided
from adaptive.study.spend import ROUNDING, Breach

Ceiling = Callable[[Trial], float | None]

# Under a budget, this many bills are needed for each trial in flight, so that concurrency grows by
# half with each round of trials. Chosen by hand: 16 are in flight after about ten rounds.
_BILLS_PER_RUNNING = 2
# That slow start is skipped where the budget could bear trials this many times as expensive as any
# seen. Chosen by hand, as the gap between a short reply and a long one with reasoning.
_COST_SURPRISE = 100
# A budget that is the only stop is given up after this many free trials in a row: at the start, and
# once something has been spent, when they may be a stretch of cached replies.
FREE_TRIALS, _FREE_TRIALS_LATER = 20, 1000
# A decision is given up only after this many errors since the last halt on errors, which is the
# default length of an outage. So a study that is resumed after one can outweigh it.
# That needs the two extreme cases to contradict each other. Where one of them stays undecided, as
# it can when trials are placed far from its threshold, the second number applies. Chosen by hand.
_ERRORS_TO_GIVE_UP, _MOST_ERRORS = 20, 200


class Offer(NamedTuple):
    """A trial that may start, and the cost to reserve for it (None when unknown)."""

    trial: Trial
    cost: float | None
    is_ceiling: bool = False


class Refusal(NamedTuple):
    """Why no trial may start. Trials in flight may lift the reason."""

    reason: StopReason
    message: str | None = None


@dataclass(frozen=True)
class Unverified:
    """A ceiling, or the lack of one, under which concurrency opens only as bills come in."""

    ceiling: Ceiling

    def __call__(self, trial: Trial) -> float | None:
        return self.ceiling(trial)


def allowance(ledger: Ledger) -> float:
    """The budget that is neither spent nor reserved."""
    budget = ledger.stop.max_cost
    return math.inf if budget is None else budget * (1 + ROUNDING) - ledger.committed


def next_offer(ledger: Ledger, seed: int) -> Offer | Refusal:
    """The next trial, before its cost is weighed."""
    stop, running = ledger.stop, len(ledger.running)
    # Unfinished trials come before the target: the slow ones are more often failures.
    if not ledger.waiting and (refusal := _finished(ledger)):
        return refusal
    if stop.max_trials is not None and ledger.scored + running >= stop.max_trials:
        return Refusal("max_trials")
    left = allowance(ledger)
    if stop.max_cost is not None and left <= 2 * ROUNDING * stop.max_cost:
        return Refusal("budget")
    if _endless(ledger):
        return Refusal(
            "errors",
            f"max_cost is the only stop, but {ledger.spend.free_streak} trials in a row had no "
            "cost, so it would never be reached. Give each outcome its cost, or set max_trials.",
        )
    if ledger.waiting:
        asked = ledger.waiting[min(ledger.waiting)]
        return Offer(ledger.trials[asked.trial], asked.reserve or None)
    fresh = _fresh_offer(ledger, seed, left)
    return fresh if isinstance(fresh, Offer) else Refusal(fresh)


def _finished(ledger: Ledger) -> Refusal | None:
    """The measure's own stop, except for a decision that errors could overturn."""
    stop, running = ledger.stop, len(ledger.running)
    reason = ledger.deciding.finished(stop, running)
    if reason == "decided" and ledger.withheld():
        if stop.width is not None:
            reason = ledger.measure.finished(stop.model_copy(update={"above": None}), running)
            return Refusal(reason) if reason and reason != "decided" else None
        low, high = ledger.sensitivity.claims(stop)
        contradict = low and high and not low & high
        if ledger.recent_errors >= (_ERRORS_TO_GIVE_UP if contradict else _MOST_ERRORS):
            advice = "If errors go on at this rate, more trials are unlikely to settle it."
            return Refusal(
                "errors", f"{why_undecided(ledger.errors, len(ledger.records))} {advice}"
            )
        return None
    if reason == "exhausted" and stop.gate:
        return Refusal(reason, TOO_CLOSE)
    return Refusal(reason) if reason else None


def _endless(ledger: Ledger) -> bool:
    """Whether the only stop is a budget that the trials do not use."""
    stop, spend = ledger.stop, ledger.spend
    patience = _FREE_TRIALS_LATER if spend.largest else FREE_TRIALS
    return (
        stop.max_cost is not None
        and spend.free_streak >= patience
        and stop.max_trials is stop.max_seconds is None
        and not (ledger.exposure and ledger.exposure.finite)
        and not ledger.deciding.has_goal(stop)
    )


def _fresh_offer(ledger: Ledger, seed: int, left: float) -> Offer | StopReason:
    exposure, number = ledger.exposure, len(ledger.trials)
    if exposure:
        exposure.retire(date.today())
        if not exposure.available.any():
            return "exhausted"
    rng = np.random.default_rng([seed, number])
    own_seed = int(rng.integers(2**31))  # fits every server's and language's seed type
    pending = [ledger.trials[key] for key in sorted(ledger.running)]
    request = Request(rng, ledger.stop, pending, left, exposure.available if exposure else None)
    if (choice := ledger.deciding.choose(request)) is None:
        return "exhausted"
    trial = Trial(
        id=number,
        context=choice.context,
        seed=own_seed if choice.seed is None else choice.seed,
        item=exposure.items[choice.item] if exposure and choice.item is not None else None,
        private=choice.private or {},
    )
    return Offer(trial, choice.cost)


def within_budget(ledger: Ledger, offer: Offer, ceiling: Ceiling | None) -> Offer | Refusal:
    """The offer with the cost to reserve for it, if the budget can bear it now."""
    verified = not isinstance(ceiling, Unverified)
    if ceiling and (breach := ledger.spend.breach):
        most = _checked(ceiling(ledger.trials[breach.trial]))
        if most is not None and most * (1 + ROUNDING) < breach.cost:
            if breach != ledger.accepted_breach:
                return broken_ceiling(breach)
            ceiling, verified = None, False
    if ceiling and (most := _checked(ceiling(offer.trial))) is not None:
        offer = Offer(offer.trial, most, is_ceiling=True)
    fits = (offer.cost or 0.0) <= allowance(ledger)
    if fits and ledger.running and ledger.stop.max_cost is not None:
        declared = ledger.design.declared_cost(offer.trial.context, offer.trial.item)
        trusted = verified and (offer.is_ceiling or declared is not None)
        fits = (trusted or _warmed_up(ledger, offer)) and (
            offer.is_ceiling or _fits_at_worst(ledger, offer)
        )
    return offer if fits else Refusal("budget")


def broken_ceiling(breach: Breach) -> Refusal:
    """The halt after a trial has cost more than its ceiling."""
    advice = (
        "To go on, raise the ceiling; or change max_cost, which is then kept by forecasts alone."
    )
    return Refusal("errors", f"{breach} {advice}")


def _checked(most: float | None) -> float | None:
    """The most that a trial can cost, or None if there is no limit to it."""
    if most is not None and not most >= 0:
        raise InputError(f"a ceiling is a cost of 0 or more, not {most}")
    return None if most is None or math.isinf(most) else float(most)


def _warmed_up(ledger: Ledger, offer: Offer) -> bool:
    """A slow start: a few cheap bills do not show that the next trials are cheap."""
    count, spend = len(ledger.running) + 1, ledger.spend
    surprise = _COST_SURPRISE * count * (spend.largest or offer.cost or math.inf)
    return _BILLS_PER_RUNNING * count <= spend.bills or surprise <= allowance(ledger)


def _fits_at_worst(ledger: Ledger, offer: Offer) -> bool:
    """Whether the budget holds if every forecast in flight errs as badly as any has so far."""
    spend = ledger.spend

    def excess(forecast: float) -> float:
        worst = min(spend.largest, forecast * spend.worst_ratio) if forecast else spend.largest
        return max(worst - forecast, 0.0)

    forecasts = [asked.reserve for asked in ledger.running.values() if not asked.ceiling]
    own = offer.cost or 0.0
    return own + sum(map(excess, [*forecasts, own])) <= allowance(ledger)
