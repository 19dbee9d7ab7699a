import asyncio
import random
import sys
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import adaptive
from adaptive import Axis, InputError, Outcome, Stop, Study
from adaptive.subjects import PermanentError, Simulated, TransientError
from benchmarks.concurrency import one_run
from benchmarks.virtual_time import run_virtually


def new_study(journal=None, **stop):
    return Study([Axis(name="x", low=0, high=10)], Stop(**stop), journal=journal)


def run(study, subject, concurrency=16, **options):
    return run_virtually(adaptive.run(study, subject, concurrency, **options))[0]


def answer(trial):
    return trial.context["x"] < random.Random(trial.seed).gauss(5, 1)


async def slow(trial):
    await asyncio.sleep(1 + trial.id % 7)
    return answer(trial)


def test_concurrency_is_reached_and_never_passed():
    study, seen = new_study(max_trials=60), []

    async def subject(trial):
        seen.append(len(study.pending))
        return await slow(trial)

    result = run(study, subject, 7)
    assert (max(seen), len(seen), result.trials, result.pending) == (7, 60, 60, 0)
    assert all(outcome.seconds == 1 + trial.id % 7 for trial, outcome, _ in study.records)


def test_sync_subjects_all_run_at_once():
    barrier = threading.Barrier(64, timeout=30)
    result = adaptive.run_blocking(new_study(max_trials=64), lambda _: barrier.wait() % 2, 64)
    assert (result.trials, result.errors) == (64, 0)


def test_the_blocking_form_works_inside_a_loop_and_takes_a_lambda_around_a_coroutine():
    async def notebook():
        return adaptive.run_blocking(new_study(max_trials=9), lambda t: asyncio.sleep(0, answer(t)))

    assert asyncio.run(notebook()).trials == 9


def test_one_at_a_time_gives_the_trials_of_a_plain_loop():
    by_hand, driven = new_study(max_trials=20), new_study(max_trials=20)
    while trial := by_hand.ask():
        by_hand.tell(trial, answer(trial))
    run(driven, slow, 1)
    assert [r.trial for r in driven.records] == [r.trial for r in by_hand.records]


def test_a_trial_is_on_disk_before_it_starts_and_before_its_callback(tmp_path):
    journal = tmp_path / "run.db"

    async def subject(trial):
        return trial in Study.open(journal).pending

    def on_trial(trial, outcome):
        assert trial in [record.trial for record in Study.open(journal).records]

    study = new_study(journal, max_trials=6)
    run(study, subject, 3, on_trial=on_trial)
    assert [record.outcome.score for record in study.records] == [1] * 6


@pytest.mark.slow
def test_slow_failures_are_waited_for():
    runs = [run_virtually(one_run(seed, 16, failure=5)) for seed in range(3)]
    assert all(abs(error) < 1 for (_, error), _ in runs)
    assert sum(seconds for _, seconds in runs) < sum(trials for (trials, *_), _ in runs) * 3 / 12


@pytest.mark.parametrize("bad", [KeyError("x"), StopIteration(), float("nan"), None, "yes", 2])
def test_an_error_is_counted_and_is_no_wrong_answer(bad):
    def subject(trial):
        if trial.id % 3 == 0 and isinstance(bad, Exception):
            raise bad
        return bad if trial.id % 3 == 0 else True

    study = new_study(max_trials=10)
    result = adaptive.run_blocking(study, subject, 1)
    assert (result.trials, result.errors) == (10, 5)
    assert {record.outcome.score for record in study.records} == {1, None}


@pytest.mark.parametrize(("policy", "score"), [((), None), (["timeout"], 0)])
def test_a_time_out_follows_the_policy(policy, score):
    study = new_study(max_trials=12)
    result = run(study, slow, timeout=6.5, count_as_wrong=policy)
    late = [outcome for trial, outcome, _ in study.records if trial.id % 7 == 6]
    assert {(outcome.score, outcome.flag) for outcome in late} == {(score, "timeout")}
    assert result.flags == {"timeout": len(late)}


def test_a_hung_thread_does_not_hold_the_run():
    never = threading.Event()
    result = adaptive.run_blocking(new_study(), lambda _: never.wait(), timeout=0.05, max_errors=3)
    never.set()
    assert (result.stop_reason, result.trials) == ("errors", 0)


@pytest.mark.parametrize("retry_after", [None, 7])
def test_retries_wait_as_told_or_back_off_and_each_is_charged(retry_after):
    times = []

    async def subject(trial):
        times.append(asyncio.get_running_loop().time())
        if len(times) < 4:
            raise TransientError("busy", cost=1, retry_after=retry_after)
        return Outcome(score=1, cost=10)

    result = run(new_study(max_trials=1), subject, backoff=1)
    assert (result.trials, result.errors, result.cost) == (1, 0, 13)
    for wait, least in zip(np.diff(times), (1, 2, 4), strict=True):
        assert wait == 7 if retry_after else least <= wait <= least + 1


@pytest.mark.parametrize(
    ("error", "calls"),
    [
        (PermanentError("no quota"), 1),
        (TransientError("no quota", retry_after=86400), 1),
        (TransientError("no quota"), 24),  # four trials of six attempts
        (ValueError("no quota"), 20),
    ],
)
def test_errors_end_the_run_which_can_be_resumed(tmp_path, error, calls):
    seen = []

    async def broken(trial):
        seen.append(trial)
        raise error

    result = run(new_study(tmp_path / "run.db", max_trials=5), broken, 1)
    assert (result.stop_reason, result.trials, len(seen)) == ("errors", 0, calls)
    assert "no quota" in result.stop_message
    assert run(new_study(tmp_path / "run.db", max_trials=5), slow).trials == 5


def test_a_permanent_error_starts_nothing_more_and_keeps_what_is_in_flight():
    async def subject(trial):
        if trial.id == 2:
            raise TransientError("busy", retry_after=1000)
        if trial.id == 3:
            await asyncio.sleep(0.5)
            raise PermanentError("bad key")
        return await slow(trial)

    result, seconds = run_virtually(adaptive.run(new_study(), subject, 8))
    assert (result.trials, result.errors, result.pending, seconds) == (6, 1, 1, 7)


@pytest.mark.slow
def test_quick_errors_among_slow_answers_are_no_run_of_errors():
    async def subject(trial):
        return await slow(trial) if trial.id % 4 else 1 / 0

    assert run(new_study(max_trials=200), subject, 200).stop_reason == "max_trials"


@pytest.mark.slow
@settings(max_examples=25)
@given(st.floats(0, 30), st.integers(1, 20), st.integers(0, 1000))
def test_with_a_ceiling_the_budget_is_never_passed(budget, concurrency, seed):
    rng, bills = random.Random(seed), []

    async def subject(trial):
        bills.append(bill := subject.ceiling(trial) * rng.choice([0.5, 1]))
        await asyncio.sleep(rng.expovariate(1))
        cost = rng.choice([bill, None])
        if rng.random() < 0.3:
            raise TransientError("lost", cost=cost)
        return Outcome(score=answer(trial), cost=cost)

    subject.ceiling = lambda trial: 1 + trial.context["x"] / 10
    result = run(new_study(max_cost=budget), subject, concurrency, timeout=2)
    assert result.stop_reason == "budget"
    assert sum(bills) - 1e-9 <= result.cost + result.unconfirmed_cost <= budget + 1e-9
    assert result.cost + result.unconfirmed_cost > budget - 2


def test_without_a_ceiling_the_overshoot_is_at_most_the_trials_in_flight():
    async def subject(trial):
        return Outcome(score=await slow(trial), cost=1 if trial.id < 10 else 50)

    assert 100 <= run(new_study(max_cost=100), subject, 8).cost <= 100 + 8 * 50


def test_a_budget_that_no_cost_is_told_against_does_not_run_for_ever(caplog):
    result = run(new_study(max_cost=5), slow, 1)
    assert (result.stop_reason, result.trials) == ("errors", 20)
    assert "no cost" in result.stop_message and not caplog.text
    assert run(new_study(max_cost=5, max_trials=30), slow).trials == 30
    assert caplog.text.count("no cost") == 1


@pytest.mark.parametrize("is_async", [False, True])
def test_a_callbacks_error_drains_and_is_raised(is_async):
    study, calls = new_study(), []

    async def subject(trial):
        calls.append(trial)
        return await slow(trial)

    async def later(trial, outcome):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        run(study, subject, 6, on_trial=later if is_async else lambda *_: {}["mine"])
    result = study.result()
    assert (result.trials, len(calls), result.stop_reason) == (6, 6, "interrupted")


def test_a_callback_can_halt_the_study():
    study = new_study()
    assert run(study, slow, 1, on_trial=lambda *_: study.halt("interrupted")).trials == 1


def test_cancelling_keeps_what_has_finished_and_offers_the_rest_again():
    study, finished = new_study(max_trials=30), []

    async def subject(trial):
        outcome = await slow(trial)
        finished.append(trial.id)
        return outcome

    subject.ceiling = lambda _: 1
    with pytest.raises(TimeoutError):
        run_virtually(asyncio.wait_for(adaptive.run(study, subject, 8), 3))
    assert [record.trial.id for record in study.records] == finished
    assert not study.pending and study.result().pending > 0
    assert study.result().unconfirmed_cost == len(finished) + study.result().pending
    run(study, subject)
    assert sorted(finished) == list(range(30))


def test_calls_in_threads_are_told_even_after_a_cancel(tmp_path):
    study = new_study(tmp_path / "run.db")
    started, go = threading.Semaphore(0), threading.Event()

    async def main():
        task = asyncio.create_task(adaptive.run(study, lambda _: started.release() or go.wait(), 4))
        await asyncio.to_thread(lambda: [started.acquire() for _ in range(4)])
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(main())
    go.set()
    while study.pending:
        time.sleep(0.01)
    result = Study.open(tmp_path / "run.db").result()
    assert (result.trials, result.pending, result.stop_reason) == (4, 0, "interrupted")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_subjects_exit_is_an_error_of_its_trial(is_async):
    def plain(trial):
        return True if trial.id != 3 else sys.exit(2)

    async def awaited(trial):
        return plain(trial)

    study = new_study(max_trials=6)
    result = run(study, awaited if is_async else plain, 4)
    assert (result.trials, result.errors) == (6, 1)
    assert "SystemExit: 2 (at test_run.py" in "".join(r.outcome.error or "" for r in study.records)


def test_only_a_subject_with_an_identity_is_identified():
    study = new_study(max_trials=2)
    assert run(study, slow).identity == adaptive.Identity()
    assert run(study, Simulated(threshold=4)).identity.subject["threshold"] == 4
    with pytest.raises(adaptive.JournalError, match="count_as_wrong"):
        run(study, Simulated(threshold=4), count_as_wrong=["timeout"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"concurrency": 0}, "concurrency = 0"),
        ({"retrys": 1}, "did you mean 'retries'"),
        ({"timeout": float("nan")}, "timeout"),
        ({"executor": 4}, "executor is"),
        ({"subject": "agent"}, "cannot be"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        run(new_study(), **{"subject": slow} | options)


def test_each_kind_of_failure_is_mentioned_once_and_without_keys(caplog, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret-123")

    async def subject(trial):
        if trial.id % 2:
            raise TransientError(f"port {trial.id} is closed")
        return Outcome(error="sk-secret-123 is \x1b wrong")

    run(new_study(), subject, 2, retries=1)
    assert sorted(caplog.messages) == [
        "A trial ended in an error: [key] is wrong",
        "Trying again after: port 1 is closed",
    ]
