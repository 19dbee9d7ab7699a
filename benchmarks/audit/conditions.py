"""The hard conditions that every kind is run under, wherever they apply."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from adaptive import Outcome, Stop, Study
from adaptive.core.trial import as_outcome
from adaptive.simulate.runner import Answer, drive

_SLOWER = 5  # a failure takes this many times as long as a pass, so passes are told first


class Condition(NamedTuple):
    """`crashes` is the share of the failures that end in an error in place of a score.

    Under a `priced` condition, the kind's subject charges unequal costs and the budget is a cost.
    """

    name: str
    on_width: bool = False
    in_flight: int = 1
    crashes: float = 0.0
    priced: bool = False

    def stop(self, width: float, budget: float, most: int | None = None) -> Stop:
        """A stop at `width` or else after `most` trials; or one at the `budget`."""
        if self.on_width:
            return Stop(width=width, max_trials=most)
        if self.priced:
            return Stop(max_cost=budget, max_trials=most)
        return Stop(max_trials=round(budget))

    def run(self, study: Study, answer: Answer) -> Study:
        """Run the study to its stop, as `adaptive.simulate.play` does."""
        rng, crashed = np.random.default_rng([study.design.seed, 99]), defaultdict(list)

        def crashing(trial):
            """A pool's run that crashed is still a failure when it is tried again."""
            again = crashed[trial.item.id, *trial.context.values()] if trial.item else []
            outcome = again.pop() if again else as_outcome(answer(trial))
            if outcome.score == 0 and rng.random() < self.crashes:
                again.append(outcome)
                return Outcome(error="the agent crashed", cost=outcome.cost)
            return outcome

        def duration(outcome):
            return rng.uniform(0.5, 1.5) * (_SLOWER - (_SLOWER - 1) * (outcome.score or 0))

        drive(study, crashing, in_flight=self.in_flight, duration=duration)
        return study


WIDTH = Condition("stop on width", on_width=True)
BUDGET = Condition("stop on budget")
IN_FLIGHT = Condition("16 in flight", on_width=True, in_flight=16)
ERRORS = Condition("errors hide failures", crashes=0.15)
COSTS = Condition("unequal costs", priced=True)
DECISION = Condition("stop on a decision")
DECISION_IN_FLIGHT = Condition("decision, 16 in flight", in_flight=16)
TABLE = Condition("a recorded table")
TABLE_ERRORS = Condition("a table whose errors hide failures", crashes=0.15)
