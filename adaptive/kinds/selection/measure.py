"""Gives the next run to the candidate that most needs it, until the pick is sure."""

from dataclasses import replace

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.interval import Interval
from adaptive.core.pool import Pool
from adaptive.core.result import Decision, Estimate, Findings
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.kinds.selection.candidate import (
    LEAST_BLOCK,
    Candidate,
    Shared,
    block_ends,
    block_start,
)
from adaptive.kinds.selection.model import Standing, race_of, simultaneous_z
from adaptive.kinds.selection.settings import CANDIDATE, SelectionSettings
from adaptive.kinds.selection.summary import CandidateScore, SelectionSummary
from adaptive.kinds.simulated import SO_FAR, Guess, SimulatedSubject
from adaptive.pools.prior import prior_of
from adaptive.pools.state import RETRY, drawn
from adaptive.pools.subject import draw_subject
from adaptive.stats.arrays import Array
from adaptive.stats.pool import design_based, model_based, sampler
from adaptive.stats.race import Race

_ERRORS_TO_GIVE_UP = 20  # a few stray errors are outweighed by more runs
# Of a candidate's n model-based runs, this many times √n look for what the model would not expect.
_PROBES = 1.5


class SelectionMeasure(Measure):
    """Each candidate has a score study of its own on the pool engine.

    The n-th draws of all candidates use the same random numbers. So they mostly run the same items,
    which pairs them, and each one's chances are still those that it records.
    """

    def __init__(self, settings: SelectionSettings, pool: Pool, design: Design) -> None:
        names = [str(level) for level in design.axes[0].levels or ()]
        uses = np.array([item.max_uses or pool.max_uses for item in pool.items], float)
        prior = prior_of(settings.history, pool, predictors=settings.predictors)
        self._settings, self._seed, self._cost_aware = settings, design.seed, design.cost_aware
        self._sign = -1 if settings.better == "lower" else 1
        self._index = {item.id: number for number, item in enumerate(pool.items)}
        self._shared = Shared.of(prior, uses / len(names), by_model=settings.interval == "model")
        self._full_run = float(self._shared.runs[prior.weights > 0].sum())
        self._looks = block_ends(self._full_run)
        self._named = {name: Candidate(name, self._shared) for name in names}
        self._candidates = list(self._named.values())
        self._latest = self._candidates[0]  # of the last run that was drawn
        self._races: dict[bool, tuple[list[Standing], Race]] = {}

    def asked(self, trial: Trial) -> None:
        if trial.item:
            candidate = self._named[str(trial.context[CANDIDATE])]
            candidate.asked(trial, self._index[trial.item.id])
            self._latest = self._latest if RETRY in trial.private else candidate

    def told(self, trial: Trial, outcome: Outcome) -> None:
        if trial.item:
            candidate = self._named[str(trial.context[CANDIDATE])]
            candidate.told(trial, self._index[trial.item.id], outcome)

    def _standings(self, stop: Stop, *, whole: bool) -> list[Standing]:
        z = simultaneous_z(stop.confidence, len(self._candidates))
        return [each.standing(stop, z, whole=whole) for each in self._candidates]

    def _race(self, stop: Stop, *, whole: bool) -> Race:
        standings, kept = self._standings(stop, whole=whole), self._races.get(whole)
        if not kept or any(a is not b for a, b in zip(kept[0], standings, strict=True)):
            entered = standings if self._sign > 0 else [each.mirrored() for each in standings]
            margin, confidence = self._settings.margin, stop.confidence
            race = race_of(entered, self._looks, self._full_run, margin, confidence)
            self._races[whole] = standings, race
        return self._races[whole][1]

    def _full_costs(self) -> Array | None:
        """What each candidate's full run would cost. None until that is known of all."""
        costs = [each.costs.full_run(self._shared.runs) for each in self._candidates]
        return None if None in costs else np.array(costs, float)

    def _pick(self, race: Race, stop: Stop) -> int:
        costs = self._full_costs() if self._settings.prefer == "cheapest" else None
        return race.pick(stop.confidence, costs)

    def choose(self, request: Request) -> Choice | None:
        for each in self._candidates:
            if again := each.retry(request.available):
                first, item = again
                cost = each.costs.expected(item)
                return Choice({CANDIDATE: each.name}, item, cost, private={RETRY: first})
        # Where trials alone are limited, a cheap run saves nothing.
        stop = request.stop
        thrifty = self._cost_aware and (stop.max_trials is None or stop.max_cost is not None)
        candidate = self._next(stop, thrifty=thrifty)
        return self._draw(candidate, stop, thrifty=thrifty) if candidate else None

    def _next(self, stop: Stop, *, thrifty: bool) -> Candidate | None:
        started = np.array([each.state.started for each in self._candidates], float)
        if started.min() < min(LEAST_BLOCK, self._full_run):  # in turns, as a budget may end soon
            return self._candidates[int(started.argmin())]
        latest = self._latest.state.started
        if block_start(latest) < latest < self._full_run:
            return self._latest
        costs = self._full_costs() if thrifty else None
        if costs is not None:
            costs = costs + (costs.max() or 1) / 100  # a free run still takes time
        for whole in (False, True):
            race = self._race(stop, whole=whole)
            pick = self._pick(race, stop)
            if (rivals := race.rivals(pick, stop.confidence)).any():
                chosen = race.next(pick, rivals, started, costs)
                if started[chosen] < self._full_run:
                    return self._candidates[chosen]
        return None

    def _draw(self, candidate: Candidate, stop: Stop, *, thrifty: bool) -> Choice:
        outlook, weights = candidate.outlook(), self._shared.prior.weights
        costs, started = candidate.costs.relative if thrifty else None, candidate.state.started
        rng, record = np.random.default_rng([self._seed, started, 1]), None
        probes = np.floor(_PROBES * np.sqrt([started, started + 1]))
        if self._shared.calibration and probes[1] > probes[0]:
            # What would overturn the pick: its failing a likely pass, or a rival's unlikely pass.
            pick = self._candidates[self._pick(self._race(stop, whole=False), stop)]
            room = outlook.mean if (candidate is pick) == (self._sign > 0) else 1 - outlook.mean
            room = room * weights * outlook.left / outlook.runs
            item = int(np.argmax(room / rng.exponential(size=len(room))))
        elif self._shared.calibration:
            item = model_based.next_item(outlook, weights, costs, rng)
        else:
            draw = sampler.draw(outlook, weights, costs, rng)
            item, record = draw.item, drawn(draw, design_based.terms(outlook, weights, draw))
        cost = candidate.costs.expected(item)
        return Choice({CANDIDATE: candidate.name}, item, cost, private=record)

    def has_goal(self, stop: Stop) -> bool:
        return True

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        if stop.width is not None or stop.above is not None:
            raise InputError(
                "a selection stops when its pick is within the margin, so its stop takes no "
                f"{'above' if stop.width is None else 'width'}: set margin, or a budget"
            )
        return self._ending(stop, whole=False) and self._ending(stop, whole=True)

    def _ending(self, stop: Stop, *, whole: bool) -> StopReason | None:
        if blank := [each for each in self._candidates if not each.state.scored]:
            broken = any(each.errors >= _ERRORS_TO_GIVE_UP and each.hidden(stop) for each in blank)
            return "errors" if broken else None
        race = self._race(stop, whole=whole)
        pick = self._pick(race, stop)
        if not race.rivals(pick, stop.confidence).any():
            return "decided"
        # More runs do not close the gap that errors leave.
        lost = sum(len(each.lost(stop)) for each in self._candidates)
        if lost < _ERRORS_TO_GIVE_UP or race.safety[pick].min() >= 0:
            return None
        plain = replace(race, hidden=0.0)
        return None if plain.rivals(self._pick(plain, stop), stop.confidence).any() else "errors"

    def decision(self, stop: Stop) -> Decision | None:
        return None

    def extreme_score(self, trial: Trial, high: bool) -> float | None:
        """None: the worst case depends on the pick, so the race itself counts errors both ways."""
        return None

    def estimate(self, stop: Stop) -> Estimate:
        race = self._race(stop, whole=True)
        pick = self._pick(race, stop)
        value, low, high = self._standings(stop, whole=True)[pick].score
        return Estimate(
            value=value if race.runs[pick] else None, low=low, high=high, width=high - low
        )

    def subject(self, guess: Guess, rng: np.random.Generator) -> SimulatedSubject:
        if guess != Guess():
            raise InputError("a selection takes no guess: its candidates are drawn as known so far")
        prior, each = self._shared.prior, {}
        for name, candidate in self._named.items():
            if (costs := candidate.costs.draw(rng)) is None:
                costs = prior.known_costs()
            outlook = candidate.outlook()
            each[name] = draw_subject(self._index, outlook, prior.weights, costs, guess, rng)

        def cost(trial: Trial) -> float | None:
            own = each[str(trial.context[CANDIDATE])].cost
            return own(trial) if own else None

        return SimulatedSubject(
            lambda trial: each[str(trial.context[CANDIDATE])].score(trial),
            cost,
            self._sign * max(self._sign * (subject.value or 0.0) for subject in each.values()),
            like=SO_FAR,
        )

    def findings(self, stop: Stop) -> Findings:
        race, settings = self._race(stop, whole=True), self._settings
        standings, best = self._standings(stop, whole=True), self._pick(race, stop)
        z = simultaneous_z(stop.confidence, len(standings))
        chances, (first, last) = race.chances(stop.confidence), race.ranks(z)
        least = np.maximum(race.lead - z * race.error, -1)  # of each lead
        np.fill_diagonal(least, 0)
        least = least if self._sign > 0 else least.T  # of each difference in score
        gaps = [each.score.value - standings[best].score.value for each in standings]
        scores = [
            CandidateScore(
                **dict(zip(("value", "low", "high"), standings[k].score, strict=True)),
                name=each.name,
                gap=Interval(gaps[k], least[k, best], -least[best, k]),
                trials=len(each.state.scored),
                errors=each.errors,
                cost=each.spent,
                full_cost=each.costs.full_run(self._shared.runs),
                probability=chances[k] if race.runs[k] else 0.0,
                rank_low=first[k],
                rank_high=last[k],
            )
            for k, each in enumerate(self._candidates)
        ]
        pick = scores[best]
        scores.sort(key=lambda s: (not s.trials, -self._sign * s.value, s is not pick))
        sure = [s for s in scores if s.probability >= stop.confidence and s.full_cost is not None]
        notes, costs = list(settings.notes), self._full_costs()
        if settings.interval == "model" and not self._shared.calibration:
            notes.append(
                f"A model-based interval needs {model_based.LEAST_AGENTS} earlier agents with "
                "nearly full runs, so these intervals are design-based."
            )
        if settings.prefer == "cheapest" and race.runs.all() and costs is None:
            notes.append("Not every candidate has told a cost, so the pick is by score alone.")
        summary = SelectionSummary(
            best=pick.name if race.runs.any() else None,
            probability=pick.probability,
            cheapest=min(sure, key=lambda s: s.full_cost or 0.0).name if sure else None,
            margin=settings.margin,
            prefer=settings.prefer,
            better=settings.better,
            interval="model" if self._shared.calibration else "design",
            candidates=tuple(scores),
            full_trials=round(self._full_run) * len(scores),
            full_cost=None if costs is None else costs.sum(),
            notes=tuple(notes),
        )
        return Findings(estimand="the score of a full run of the picked candidate", summary=summary)
