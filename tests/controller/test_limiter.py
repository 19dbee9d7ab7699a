import asyncio
import math
from types import SimpleNamespace

import asyncio_throttle.throttler
import pytest
from hypothesis import given
from hypothesis import strategies as st

import adaptive
from adaptive import Axis, Outcome, Stop, Study
from adaptive.controller.limiter import request_window
from adaptive.subjects import TransientError
from benchmarks.virtual_time import run_virtually


def now():
    return asyncio.get_running_loop().time()


@pytest.fixture(autouse=True)
def throttler_on_the_loops_clock(monkeypatch):
    monkeypatch.setattr(asyncio_throttle.throttler, "time", SimpleNamespace(monotonic=now))


def run_studies(count, trials, subject, **options):
    studies = [
        Study([Axis(name="x", low=0, high=9)], Stop(max_trials=trials)) for _ in range(count)
    ]
    return run_virtually(adaptive.run_many([(study, subject) for study in studies], **options))


def busiest_minute(starts, weight=1):
    return weight * max(sum(t <= other < t + 60 for other in starts) for t in starts)


@pytest.mark.slow
@given(st.floats(0.01, 1e6))
def test_the_window_keeps_the_limit_and_wastes_little(per_minute):
    count, period = request_window(per_minute)
    assert count * math.ceil(60 / period - 1e-9) <= max(1, per_minute)
    assert per_minute < 60 or count * 60 / period > 0.98 * per_minute


@pytest.mark.slow
def test_studies_share_one_request_limit_fairly_and_retries_count():
    starts, order = [], []

    async def subject(trial):
        starts.append(now())
        if len(starts) % 5 == 0:
            raise TransientError("again")
        return trial.id % 2

    options = {"requests_per_minute": 60, "on_trial": lambda index, *_: order.append(index)}
    results, seconds = run_studies(3, 25, subject, **options)
    assert [result.trials for result in results] == [25] * 3
    assert busiest_minute(starts) == 60 and seconds < 1.1 * len(starts)
    assert all(8 <= order[:30].count(index) <= 12 for index in range(3))


@pytest.mark.slow
def test_a_stop_does_not_wait_for_the_next_turn():
    async def subject(trial):
        return True

    assert run_studies(1, 2, subject, requests_per_minute=0.5)[1] == pytest.approx(120, abs=1.1)


@pytest.mark.slow
@pytest.mark.parametrize(("used", "most"), [(100, 1000), (10, 910)])
def test_tokens_are_held_then_settled_to_what_was_used(used, most):
    starts = []

    async def subject(trial):
        starts.append(now())
        await asyncio.sleep(1)
        return Outcome(score=trial.id % 2, usage={"input": used - 1, "output": 1})

    subject.tokens = lambda trial: 100
    run_studies(2, 1200 // used, subject, tokens_per_minute=1000)
    assert busiest_minute(starts, used) == most


def test_a_trial_above_the_token_limit_goes_alone():
    async def subject(trial):
        return Outcome(score=1, usage={"input": 5000})

    results, seconds = run_studies(1, 3, subject, tokens_per_minute=1000, concurrency=1)
    assert results[0].trials == 3 and seconds == pytest.approx(120, abs=1.1)


def test_one_429_pauses_every_study():
    starts = []

    async def subject(trial):
        starts.append(now())
        first = len(starts) == 1
        await asyncio.sleep(0.5 if first else 1)
        if first:
            raise TransientError("slow down", retry_after=30, rate_limited=True)
        return trial.id % 2

    run_studies(2, 12, subject, concurrency=4)
    assert len(starts) == 25 and not [start for start in starts if 0 < start < 30.5]
