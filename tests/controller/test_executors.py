import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

import adaptive
from adaptive import Axis, Outcome, Stop, Study
from adaptive.subjects import Command, Simulated, TransientError


def new_study(**stop):
    return Study([Axis(name="x", low=0, high=10)], Stop(**stop))


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    with distributed.LocalCluster(n_workers=2, **settings) as local:
        yield local


@pytest.mark.slow
def test_threads_and_processes_give_the_same_study():
    subject = Simulated(threshold=4)
    here = adaptive.run_blocking(new_study(max_trials=15), subject, 1)
    for pool in ThreadPoolExecutor(2), ProcessPoolExecutor(1, get_context("spawn")):
        with pool:
            there = adaptive.run_blocking(new_study(max_trials=15), subject, 1, executor=pool)
        assert (there.threshold, there.cost) == (here.threshold, 15)


@pytest.mark.slow
@pytest.mark.parametrize(
    "subject", [lambda trial: True, Command(command=["sh", "-c", "kill $PPID"])]
)
def test_an_executor_that_cannot_work_ends_the_run(subject):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = adaptive.run_blocking(new_study(), subject, 1, executor=pool)
    assert (result.stop_reason, result.errors) == ("errors", 1)


@pytest.mark.slow
def test_a_retry_on_dasks_own_executor_is_a_new_call(cluster, tmp_path):
    def subject(trial):
        if not (mark := tmp_path / str(trial.id)).exists():
            mark.touch()
            raise TransientError("once", cost=2)
        return Outcome(score=1, cost=1)

    with cluster.get_client() as client:
        options = {"executor": client.get_executor(), "backoff": 0}
        result = adaptive.run_blocking(new_study(max_trials=3), subject, **options)
    assert (result.trials, result.errors, result.cost) == (3, 0, 9)


@pytest.mark.slow
def test_a_killed_worker_loses_and_doubles_nothing_and_its_attempts_count(cluster, tmp_path):
    calls, died = tmp_path / "calls", tmp_path / "died"

    def subject(trial):
        with calls.open("a") as file:
            file.write(f"{trial.id}\n")
        if trial.id == 10 and not died.exists():
            died.touch()
            os.kill(os.getpid(), 9)
        return Outcome(score=trial.context["x"] < 4, cost=1)

    subject.ceiling = lambda trial: 1
    study = new_study(max_cost=40)
    result = adaptive.run_blocking(study, subject, 4, executor=cluster.scheduler_address)
    assert died.exists() and (result.stop_reason, result.errors) == ("budget", 0)
    assert sorted(record.trial.id for record in study.records) == list(range(result.trials))
    assert result.trials < len(calls.read_text().split()) <= 40
    assert result.cost + result.unconfirmed_cost == 40
