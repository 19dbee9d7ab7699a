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
from adaptive.ledger.goal import Refusal, finished
from adaptive.ledger.ledger import Ledger
from adaptive.ledger.spend import ROUNDING, Breach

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


class Offer(NamedTuple):
    """A trial that may start, and the cost to reserve for it (None when unknown)."""

    trial: Trial
    cost: float | None
    is_ceiling: bool = False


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


def admit(ledger: Ledger, seconds: float, ceiling: Ceiling | None) -> Offer | Refusal:
    """The trial that may start now, `seconds` into the study."""
    if isinstance(offer := ledger.cached(_next_offer), Offer):
        offer = _within_budget(ledger, offer, ceiling)
    late = seconds >= (ledger.stop.max_seconds or math.inf)
    return Refusal("max_seconds") if late and isinstance(offer, Offer) else offer


def ending(ledger: Ledger, seconds: float) -> Refusal | None:
    """Why the study has stopped, whether or not that has been recorded yet."""
    if (stopped := ledger.stopped) and stopped.reason:
        return Refusal(stopped.reason, stopped.message)
    found = None if ledger.running else admit(ledger, seconds, None)
    return found if isinstance(found, Refusal) else None


def refusal(ledger: Ledger) -> Refusal | None:
    """A goal or a limit that is met, whichever trial would come next."""
    stop, running = ledger.stop, len(ledger.running)
    # Unfinished trials come before the target: the slow ones are more often failures.
    if not ledger.waiting and (met := finished(ledger)):
        return met
    if stop.max_trials is not None and ledger.scored + running >= stop.max_trials:
        return Refusal("max_trials")
    if stop.max_cost is not None and allowance(ledger) <= 2 * ROUNDING * stop.max_cost:
        return Refusal("budget")
    if _endless(ledger):
        return Refusal(
            "errors",
            f"max_cost is the only stop, but {ledger.spend.free_streak} trials in a row had no "
            "cost, so it would never be reached. Give each outcome its cost, or set max_trials.",
        )
    return None


def _next_offer(ledger: Ledger) -> Offer | Refusal:
    """The next trial, before its cost is weighed."""
    if met := ledger.cached(refusal):
        return met
    if ledger.waiting:
        asked = ledger.waiting[min(ledger.waiting)]
        return Offer(ledger.trials[asked.trial], asked.reserve or None)
    fresh = _fresh_offer(ledger, ledger.design.seed, allowance(ledger))
    return fresh if isinstance(fresh, Offer) else Refusal(fresh)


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


def _within_budget(ledger: Ledger, offer: Offer, ceiling: Ceiling | None) -> Offer | Refusal:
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
