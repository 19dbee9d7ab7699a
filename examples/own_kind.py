"""A kind of measurement of your own: the success rate on fresh problems, with no axis."""

import random
from typing import Literal

from scipy.stats import binomtest

import adaptive
from adaptive import Stop, Study
from adaptive.kinds import (
    Choice,
    Estimate,
    Findings,
    Measure,
    Summary,
    Table,
    Target,
    View,
    check_kind,
)


class Rate(Target):
    """Defining a target registers it under its `kind`. Its fields are stored in the journal."""

    kind: Literal["rate"] = "rate"
    pass_mark: float = 1.0
    needs_stop = True  # `adaptive run` refuses a spec with no [stop], which would never end

    def build(self, design):
        return RateMeasure(self.pass_mark)


class RateSummary(Summary):
    kind: Literal["rate"] = "rate"
    passes: int
    failures: int

    @staticmethod
    def view(study, result):
        """The kind's part of the report and of the live page."""
        counts = [(result.summary.passes, result.summary.failures)]
        return View(
            tables=[Table(["Passes", "Failures"], counts, "Outcomes of the scored trials.")]
        )


class RateMeasure(Measure):
    """Its state follows from `told` alone, so a resume rebuilds it from the journal."""

    def __init__(self, pass_mark):
        self.pass_mark, self.passes, self.trials = pass_mark, 0, 0

    def told(self, trial, outcome):
        if outcome.score is not None:  # an error is not a failure
            self.passes += outcome.score >= self.pass_mark
            self.trials += 1

    def choose(self, request):
        return Choice(context={})  # each trial's seed makes a fresh problem

    def finished(self, stop, pending):
        return "precision" if stop.width and self.estimate(stop).width <= stop.width else None

    def estimate(self, stop):
        """The Clopper-Pearson interval."""
        if not self.trials:
            return Estimate(value=None, low=0, high=1, width=1)
        low, high = binomtest(self.passes, self.trials).proportion_ci(stop.confidence)
        return Estimate(value=self.passes / self.trials, low=low, high=high, width=high - low)

    def findings(self, stop):
        summary = RateSummary(passes=self.passes, failures=self.trials - self.passes)
        return Findings(estimand="the success rate", summary=summary)


def subject(trial):
    return random.Random(trial.seed).random() < 0.7


if __name__ == "__main__":
    check_kind(lambda **options: Study([], target=Rate(), **options))
    for width in (0.3, 0.2):  # the second study resumes the first
        study = Study([], Stop(width=width), target=Rate(), journal="rate.db")
        result = adaptive.run_blocking(study, subject)
        print(f"{result.trials} trials: {result.value:.2f} ({result.low:.2f} to {result.high:.2f})")
