"""A study that is reopened at any moment behaves as its twin that never was."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from adaptive import Axis, Item, Outcome, Pool, Stop, Study

POOL = Pool(items=[Item(str(n), {"x": n % 9}, f"f{n % 3}") for n in range(12)], max_uses=2)


class Twins(RuleBasedStateMachine):
    @initialize(
        strategy=st.sampled_from(["information", "staircase", "random"]),
        pool=st.sampled_from([None, POOL]),
    )
    def start(self, strategy, pool):
        self.folder = Path(tempfile.mkdtemp())
        self.options = {
            "axes": [Axis(name="x", low=0, high=8)],
            "stop": Stop(max_trials=20),
            "strategy": strategy,
            "pool": pool,
        }
        self.study = Study(**self.options, journal=self.folder / "run.db")
        self.twin = Study(**self.options)
        self.out, self.told = [], {}

    @rule(count=st.integers(1, 4))
    def ask(self, count):
        for _ in range(count):
            trial = self.study.ask()
            assert trial == self.twin.ask()
            if trial:
                assert trial not in self.out and trial.id not in self.told
                self.out.append(trial)

    @precondition(lambda self: self.out)
    @rule(pick=st.integers(0), score=st.sampled_from([0, 1, 0.25, None]), cost=st.integers(0, 5))
    def tell(self, pick, score, cost):
        trial = self.out.pop(pick % len(self.out))
        outcome = Outcome(score=score, error="down" if score is None else None, cost=cost)
        assert self.study.tell(trial, outcome) and self.twin.tell(trial, outcome)
        self.told[trial.id] = outcome

    @precondition(lambda self: self.told)
    @rule(score=st.booleans())
    def tell_again(self, score):
        assert not self.study.tell(max(self.told), score, cost=0)

    @rule()
    def reopen(self):
        self.study.close()
        self.study = Study(**self.options, journal=self.folder / "run.db")
        assert [self.study.ask() for _ in self.out] == sorted(self.out, key=lambda t: t.id)

    @invariant()
    def the_books_balance(self):
        result, outcomes = self.study.result(), self.told.values()
        assert result.trials == sum(outcome.score is not None for outcome in outcomes) <= 20
        assert result.trials + result.errors == len(outcomes)
        assert result.cost == sum(outcome.cost for outcome in outcomes)
        assert result.pending == len(self.out)
        assert result.threshold is None or result.low <= result.threshold <= result.high

    def teardown(self):
        if hasattr(self, "study"):
            ours, theirs = self.study.result(), self.twin.result()
            self.study.close()
            shutil.rmtree(self.folder)
            assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=0)


TestTwins = pytest.mark.slow(Twins.TestCase)
TestTwins.settings = settings(max_examples=25, stateful_step_count=30)
