"""Every kind passes the conformance suite, and the suite catches kinds that break its rules."""

from functools import partial
from typing import Literal

import pytest

from adaptive import (
    AdaptiveError,
    Axis,
    Item,
    Pool,
    Stop,
    Study,
    horizon_study,
    score_study,
    selection_study,
)
from adaptive.kinds import Choice, Estimate, Findings, Measure, Target, check_kind
from adaptive.registry import provided

X, Y = (Axis(name=name, low=0, high=10) for name in "xy")
ARM = Axis(name="arm", levels=["a", "b"])
TRUTH = Axis(name="truth", levels=(0, 1))
REPLIES = Pool(items=[Item(str(n), {"truth": n % 2}) for n in range(40)], max_uses=1)
TASKS = Pool(items=[Item(str(n), {"x": 1.15**n}, family=str(n % 6)) for n in range(40)])
ITEMS = Pool(items=[Item(str(n), {"x": n % 11}, family=str(n % 4)) for n in range(40)])
HISTORY = [
    {"agent": f"a{a}", "task_id": str(n), "score": int((n * 7 + a * 3) % 11 + n < 14 + 2 * a)}
    for a in range(12)
    for n in range(40)
]
CONTRAST = {"kind": "contrast", "by": "arm"}
PROBES = [{"context": {"x": x}} for x in (4, 5, 6)]
MONITOR = {"kind": "monitor", "baseline": "old", "expected": (0.5, 0.4, 0.6), "probes": PROBES}

CASES = {
    "threshold": partial(Study, [X]),
    "threshold of a pool": partial(Study, [X], pool=ITEMS),
    "threshold on a surface": partial(Study, [X, Y], target="threshold"),
    "contour": partial(Study, [X, Y]),
    "surface": partial(Study, [X, ARM], target="surface"),
    "peak": partial(Study, [Axis(name="x", low=0, high=10, role="incentive")], target="peak"),
    "forecast": partial(Study, [X], pool=ITEMS, target={"kind": "forecast", "at": {"x": 14}}),
    "horizon": partial(horizon_study, TASKS),
    "score": partial(score_study, TASKS, HISTORY, baseline="a11", runs=2),
    "score by a model": partial(score_study, TASKS, HISTORY, interval="model"),
    "selection": partial(selection_study, TASKS, ["a", "b", "c"], HISTORY, runs=2),
    "contrast of thresholds": partial(Study, [X, ARM], target=CONTRAST),
    "contrast of rates": partial(Study, [X, ARM], target={**CONTRAST, "quantity": "rate"}),
    "contrast of curves": partial(Study, [X, ARM], target={**CONTRAST, "quantity": "curve"}),
    "elicitation": partial(Study, [X, ARM], target={"kind": "elicitation", "by": "arm"}),
    "judge": partial(Study, [TRUTH], target="judge", pool=REPLIES),
    "monitor": partial(Study, [X], target=MONITOR),
}


def chance(trial):
    if "candidate" in trial.context:
        return 0.5
    return 1 / (1 + 2 ** min(next(iter(trial.context.values()), 5) - 5, 50))


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_it_conforms(name):
    check_kind(CASES[name], chance)


def test_every_built_in_target_has_a_case():
    made = (make(stop=Stop(max_trials=8)) for make in CASES.values())
    assert {study.design.aim.kind for study in made} == set(provided("targets"))


class Faulty(Measure):
    def __init__(self, fault):
        self.fault, self.choices = fault, 0

    def told(self, trial, outcome):
        pass

    def choose(self, request):
        self.choices += 1  # state that no event records
        return Choice({}, seed=self.choices if self.fault == "state" else None)

    def finished(self, stop, pending):
        return None

    def estimate(self, stop):
        return Estimate(value=2 if self.fault == "interval" else 0.5, low=0, high=1, width=1)

    def findings(self, stop):
        return Findings(estimand="nothing")


class FaultyTarget(Target):
    kind: Literal["faulty"] = "faulty"
    fault: str

    def build(self, design):
        return Faulty(self.fault)


@pytest.mark.parametrize(("fault", "rule"), [("state", "a resume"), ("interval", "must hold")])
def test_a_broken_rule_is_named(fault, rule):
    with pytest.raises(AdaptiveError, match=rule):
        check_kind(partial(Study, [], target=FaultyTarget(fault=fault)), trials=4)
