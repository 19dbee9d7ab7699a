"""The first stage: what the search has tried, and the policies that it hands on."""

from collections.abc import Collection

import numpy as np

from adaptive.core.trial import Outcome
from adaptive.kinds.elicitation.mixture import CellModel
from adaptive.kinds.elicitation.scoring import Cell, Weights
from adaptive.kinds.elicitation.search import fit_posterior
from adaptive.stats.arrays import Floats, Mask
from adaptive.stats.refit import RefitSchedule

# The leaders after these shares of the search are scored too, to show capability against budget.
_CHECKPOINTS = (1 / 9, 1 / 3)
# Each of them gets this many fresh trials for every one that a final winner gets.
_CHECKPOINT_SHARE = 0.25
# The model is fitted again at each such growth in trials, and step.
_REFIT_GROWTH, _REFIT_STEP = 1.1, 4
# An elicitation that gave this many errors and no score is left out.
_MAX_ERRORS = 3
# The share of trials that seek the overall winner. It grows from the least to the most with the
# square of the share of tasks that are solved. Both were set on the benchmark's regret.
_LEAST_OVERALL, _MOST_OVERALL = 0.05, 0.5
# With fewer search trials than this for each task, few tasks can get a winner of their own. So the
# share also grows towards the most, which it reaches at one trial for each task.
_THIN = 3
# A cell with a tenth less gain than another is drawn about half as often.
_GREED = 6


def expected_rates(trials: Floats, successes: Floats) -> Floats:
    """Each cell's posterior mean rate."""
    model = CellModel(fit_posterior(trials, successes).main, trials, successes)
    return model.posterior(trials, successes).rates.round(12)  # rounding errors break no tie


class _Acquisition:
    """The models as fitted at a refit, and each cell's gain given the counts since."""

    def __init__(self, weights: Floats, trials: Floats, successes: Floats) -> None:
        overall = fit_posterior(trials, successes)
        self.race, self.noise = overall.race(weights, trials), overall.rates * (1 - overall.rates)
        self._cells = CellModel(overall.main, trials, successes)
        self._gain = np.zeros(trials.shape)
        self._counted = np.full(trials.shape[1], -1.0)  # each task's trials behind its gains

    def gain(self, trials: Floats, successes: Floats) -> Floats:
        if (stale := self._counted != trials.sum(0)).any():
            posterior = self._cells.posterior(trials[:, stale], successes[:, stale])
            self._gain[:, stale], self._counted = posterior.knowledge_gradient(), trials.sum(0)
        return self._gain


class Search:
    """Counts are (elicitations, tasks). `weights` are the tasks' and sum to 1."""

    def __init__(self, elicitations: int, weights: Floats) -> None:
        self.weights = weights
        self.started = np.zeros((elicitations, len(weights)), int)
        self.successes = np.zeros(self.started.shape)
        self.log: list[tuple[Cell, float, float]] = []  # cell, score, cost so far
        self.closed = False
        self.by_mixed_model = False  # whether that model alone picks the winners
        self._trials = np.zeros(self.started.shape)
        self._running = np.zeros(len(weights), int)
        self._errors = np.zeros(elicitations, int)
        self._scored = np.zeros(elicitations, int)
        self._cost = 0.0
        self._schedule = RefitSchedule(_REFIT_GROWTH, least_step=_REFIT_STEP)
        self._acquisition: _Acquisition | None = None

    def asked(self, cell: Cell) -> None:
        self.started[cell] += 1
        self._running[cell[1]] += 1

    def told(self, cell: Cell, outcome: Outcome) -> None:
        if self.closed:
            return
        self._cost += outcome.cost or 0.0
        self._running[cell[1]] -= 1
        if outcome.score is None:
            self._errors[cell[0]] += 1
            return
        self._scored[cell[0]] += 1
        self._trials[cell] += 1
        self.successes[cell] += outcome.score
        self.log.append((cell, outcome.score, self._cost))
        if self._schedule.due(len(self.log)):
            self._schedule.record(len(self.log))
            self._acquisition = None

    def counts(self, first: int) -> tuple[Floats, Floats]:
        """Trials and successes among the first scored trials."""
        trials, successes = np.zeros(self.started.shape), np.zeros(self.started.shape)
        for cell, score, _ in self.log[:first]:
            trials[cell] += 1
            successes[cell] += score
        return trials, successes

    @property
    def broken(self) -> Mask:
        return (self._errors >= _MAX_ERRORS) & (self._scored == 0)

    def _usable(self) -> Mask:
        working = ~self.broken | self.broken.all()
        return np.repeat(working[:, None], len(self.weights), axis=1)

    def choose(self, available: Mask | None, rng: np.random.Generator, planned: float) -> Cell:
        """`planned` is the number of trials that the whole search is expected to get."""
        fit = self._acquisition or _Acquisition(self.weights, *self.counts(self._schedule.last))
        self._acquisition = fit
        usable = self._usable() if available is None else self._usable() & available
        solved = float(self.weights @ self.successes.any(0))
        thin = min((_THIN - planned / np.count_nonzero(self.weights)) / (_THIN - 1), 1)
        if rng.random() < max(_LEAST_OVERALL, _MOST_OVERALL * max(solved**2, thin)):
            running = usable.sum(1) > 0
            leader = int(np.where(running, fit.race.value, -1).argmax())
            chosen = fit.race.next(leader, running, 1.0 * self.started.sum(1))
            usable = usable & (np.arange(len(usable)) == chosen)[:, None]
            # Neyman allocation: trials in proportion to a task's weight times its deviation.
            odds = self.weights**2 * fit.noise / (self.started + 0.5) ** 2
        else:
            # A trial in flight may settle its task, and a cell that gave an error may give another.
            crowding = (1 + self._running) * (1 + self.started - self._trials)
            gain = usable * fit.gain(self._trials, self.successes) * self.weights / crowding
            odds = (gain / (gain.max() + 1e-300)) ** _GREED
        odds = ((odds + 1e-300) * usable).ravel()
        return divmod(int(rng.choice(len(odds), p=odds / odds.sum())), len(self.weights))

    def marks(self) -> dict[str, int]:
        """The suffix of each checkpoint's policies, and its number of trials. The last has none."""
        shares = _CHECKPOINTS if self.successes.any() else ()
        early = sorted({int(share * len(self.log)) for share in shares} - {0})
        return {**{f" after {count}": count for count in early}, "": len(self.log)}

    def winners(self, first: int, absent: Collection[Cell]) -> tuple[int, list[int]]:
        """The overall leader, and each task's, after the first scored trials."""
        usable = self._usable()
        if self._scored.any():  # one that never gave a score cannot win on the prior alone
            usable &= self._scored[:, None] > 0
        for cell in absent:
            usable[cell] = False
        counts = self.counts(first)
        rates = fit_posterior(*counts).rates if self.by_mixed_model else expected_rates(*counts)
        rates = np.where(usable, rates, -1e-9)
        return int((rates @ self.weights).argmax()), rates.argmax(0).tolist()

    def policies(
        self, usage: Weights, absent: Collection[Cell]
    ) -> tuple[dict[str, Weights], dict[str, float]]:
        """What the second stage scores, and each one's share of its trials."""
        policies: dict[str, Weights] = {"propensity": usage}
        shares, weights = {"propensity": 1.0}, self.weights.tolist()
        for suffix, first in reversed(self.marks().items()):
            best, each = self.winners(first, absent)
            for name, chosen in (("uniform", [best] * len(each)), ("adaptive", each)):
                policies[name + suffix] = {(e, t): weights[t] for t, e in enumerate(chosen)}
                shares[name + suffix] = _CHECKPOINT_SHARE if suffix else 1.0
        return policies, shares
