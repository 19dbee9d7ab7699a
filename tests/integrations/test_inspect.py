import asyncio
import subprocess
import sys
from collections import Counter

import pytest

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai import Task, eval_retry, task  # noqa: E402
from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.log import EvalSample, read_eval_log  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from inspect_ai.scorer import Score, match  # noqa: E402
from inspect_ai.solver import generate, solver  # noqa: E402
from inspect_ai.util import registry_info  # noqa: E402

import adaptive  # noqa: E402
from adaptive import Axis, InputError, Stop, Study  # noqa: E402
from adaptive.integrations.inspect import adapt, sample_pool  # noqa: E402
from adaptive.integrations.inspect.outcomes import ScoreRule  # noqa: E402
from adaptive.readers import read_table  # noqa: E402

SIZE = Axis(name="size", low=1, high=9, integer=True)


def reply(messages, *_):
    """Right up to size 4, for 10 tokens."""
    output = ModelOutput.from_content("mock", "yes" if float(messages[-1].text) < 4.5 else "no")
    output.usage = ModelUsage(input_tokens=7, output_tokens=3, total_tokens=10)
    return output


def samples(each=4):
    return [
        Sample(str(size), target="yes", id=f"{size}-{n}", metadata={"size": size, "kind": n})
        for size in range(1, 10)
        for n in range(each)
    ]


def base(steps=None, each=4, **options):
    return Task(dataset=samples(each), solver=steps or generate(), scorer=match(), **options)


def study_of(plain, max_uses=1, journal=None, **stop):
    pool = sample_pool(plain.dataset, "size", max_uses=max_uses)
    return Study([SIZE], Stop(**stop), pool=pool, journal=journal)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(adapted, name="mockllm/model", **options):
        model = options.pop("model", None) or get_model(name, custom_outputs=reply)
        quiet = {"display": "none", "ctl_server": False, "log_realtime": False}
        logs = inspect_ai.eval(adapted, model=model, **quiet, **options)
        return read_eval_log(logs[0].location) if len(logs) == 1 else logs

    return call


@pytest.mark.slow
def test_the_study_chooses_ends_the_eval_and_is_in_the_log_and_the_journal(run):
    active, most = set(), []

    @solver
    def watched():
        async def solve(state, generate):
            active.add(state.uuid)
            while len(active) < 3 and not most:
                await asyncio.sleep(0.01)
            most.append(len(active))
            state = await generate(state)
            active.remove(state.uuid)
            return state

        return solve

    plain = base(watched())
    study = study_of(plain, journal="run.db", width=2.5)
    log = run(adapt(plain, study), max_samples=3, time_limit=60)
    result = Study.open("run.db").result()
    assert (log.status, result.stop_reason, max(most)) == ("success", "precision", 3)
    assert result.low < 4.5 < result.high and len(log.samples) == result.trials < 36
    assert result.cost == sum(usage.total_tokens for usage in log.stats.model_usage.values())
    assert log.eval.metadata["adaptive"]["high"] == result.high
    assert log.results.scores[0].metrics["threshold"].value == result.threshold
    assert len(plain.dataset) == 36 and len(registry_info(plain.scorer[0]).metadata["metrics"]) == 2


@pytest.mark.slow
def test_a_generator_makes_a_sample_for_each_trial(run):
    study = Study([SIZE], Stop(max_cost=55))
    fresh = lambda trial: Sample(str(trial.context["size"]), target="yes")  # noqa: E731
    log = run(adapt(Task(scorer=match()), study, generate=fresh), epochs=3)
    assert (study.result().stop_reason, study.result().cost) == ("budget", 50)
    assert [s.metadata["size"] for s in log.samples] == [int(s.input) for s in log.samples]
    assert len(log.samples) == 5


def test_a_horizon_study_takes_its_tasks_from_the_samples(run):
    plain = base(each=1)
    tasks = sample_pool(plain.dataset, "size", family="kind")
    log = run(adapt(plain, study := adaptive.horizon_study(tasks, stop=Stop(max_trials=5))))
    assert log.eval.metadata["adaptive"]["target"] == "suite"
    assert {s.id for s in log.samples} == {record.trial.item.id for record in study.records}


@pytest.mark.slow
def test_a_restart_goes_on_with_new_epochs_and_refuses_another_model(run):
    def attempt(trials, **options):
        plain = Task(dataset=samples(1)[3:5], scorer=match())
        return run(adapt(plain, study_of(plain, None, "run.db", max_trials=trials)), **options)

    runs = [(s.id, s.epoch) for trials in (3, 6) for s in attempt(trials).samples]
    assert len(set(runs)) == len(runs) == Study.open("run.db").result().trials == 6
    assert "subject.model was" in attempt(9, name="mockllm/other").error.message
    assert "temperature" in attempt(9, temperature=0.3).error.message
    assert attempt(6).eval.metadata["adaptive"]["trials"] == 6


@pytest.mark.slow
def test_a_restart_refuses_other_settings_and_a_journal_without_them_resumes(run):
    def attempt(trials, journal="run.db", **arguments):
        plain = base(each=1)
        model = get_model("mockllm/model", custom_outputs=reply, **arguments)
        return run(adapt(plain, study_of(plain, 1, journal, max_trials=trials)), model=model)

    attempt(1)
    assert "revision" in attempt(2, revision="step9").error.message
    assert "base_url" in attempt(2, base_url="http://localhost:9/v1").error.message
    identity = Study.open("run.db").result().identity
    with study_of(base(each=1), journal="old.db", max_trials=1) as old:
        old.identify(identity.model_copy(update={"subject": {"model": "mockllm/model"}}))
        old.tell(old.ask(), True)
    assert attempt(2, "old.db", revision="step9").eval.metadata["adaptive"]["trials"] == 2
    assert "revision" in attempt(3, "old.db").error.message


@pytest.mark.parametrize("retries", [1, 2])
def test_every_attempt_of_a_retried_sample_is_paid_for(run, retries):
    attempts = Counter()

    @solver
    def fails_twice():
        async def solve(state, generate):
            await get_model().generate("1")
            state = await generate(state)
            attempts[state.sample_id] += 1
            if attempts[state.sample_id] < 3:
                raise RuntimeError("sandbox down")
            return state

        return solve

    plain = base(fails_twice())
    study = study_of(plain, max_trials=2)
    log = run(adapt(plain, study), retry_on_error=retries, score_on_error=True)
    spent = sum(usage.total_tokens for usage in log.stats.model_usage.values())
    assert (study.result().trials, study.result().cost) == (2, spent)
    assert spent == 40 * (retries + 1) == read_table(log.location).numbers("total_tokens").sum()


BROKEN = {"from": 10**6, "calls": 0}


@solver
def breaking():
    async def solve(state, generate):
        BROKEN["calls"] += 1
        if BROKEN["calls"] > BROKEN["from"]:
            raise RuntimeError("sandbox down")
        state.output = reply(state.messages)
        return state

    return solve


@task
def retried(journal):
    plain = base(breaking(), fail_on_error=True)
    return adapt(plain, study_of(plain, journal=journal, max_trials=8))


@pytest.mark.slow
def test_inspects_retry_of_a_failed_eval_counts_each_sample_once(run, tmp_path):
    BROKEN.update({"from": 4, "calls": 0})
    failed = run(retried(str(tmp_path / "run.db")), max_samples=2, model="mockllm/model")
    assert failed.status == "error"
    BROKEN["from"] = 10**6
    (log,) = eval_retry(failed.location, display="none", ctl_server=False)
    study = Study.open("run.db")
    assert (log.status, study.result().trials, study.result().pending) == ("success", 8, 0)
    assert read_eval_log(log.location).eval.metadata["adaptive"]["trials"] == 8
    assert len({r.trial.item.id for r in study.records if r.outcome.error is None}) == 8


def test_errors_are_not_wrong_answers_and_a_run_of_them_ends_the_eval(run):
    BROKEN.update({"from": 2, "calls": 0})
    plain = base(breaking())
    log = run(adapt(plain, study := study_of(plain), max_errors=3), max_samples=1)
    result = study.result()
    assert (result.trials, result.errors, result.stop_reason) == (2, 3, "errors")
    assert log.status == "error" and "sandbox down" in log.error.message
    assert {outcome.model for _, outcome, _ in study.records} == {"mock", None}  # no drift


def test_a_sandbox_that_did_not_start_leaves_no_mark(run, tmp_path):
    fails_once = f"#!/bin/sh\ntest -e {tmp_path}/up || {{ touch {tmp_path}/up; exit 1; }}"
    sample = Sample("1", target="yes", id="a", metadata={"size": 1}, setup=fails_once)
    plain = Task(dataset=[sample], scorer=match(), sandbox="local")
    run(adapt(plain, study := study_of(plain)))
    assert [(r.outcome.score, r.outcome.ignorable) for r in study.records] == [
        (None, True),
        (1, None),
    ]


@pytest.mark.parametrize(("policy", "trials"), [("score", 2), ("error", 0)])
def test_a_limit_is_flagged_and_follows_the_policy(run, policy, trials):
    plain = base(token_limit=5)
    run(adapt(plain, study := study_of(plain), on_limit=policy), limit=2)
    result = study.result()
    assert (result.trials, result.flags, result.cost) == (trials, {"cut_off": 2}, 20)
    assert (result.stop_reason, result.pending) == ("interrupted", 0)


def test_an_abandoned_sample_is_an_error_and_is_replaced(run):
    plain = base()
    adapted = adapt(plain, study := study_of(plain, max_trials=3))

    @solver
    def abandons_the_first():
        async def solve(state, generate):
            if not study.records:
                sample = Sample("", id=state.sample_id)
                await adapted.sample_source.sample_abandoned(sample, state.epoch)
            return await generate(state)

        return solve

    run(adapted, solver=abandons_the_first(), max_samples=1)
    assert (study.result().trials, study.result().errors, study.result().pending) == (3, 1, 0)


def test_a_sample_that_was_logged_as_the_eval_ended_is_not_lost(run):
    async def never_heard(sample):
        raise RuntimeError("the eval is torn down")

    plain = base()
    adapted = adapt(plain, study := study_of(plain))
    adapted.sample_source.sample_complete = never_heard
    log = run(adapted, max_samples=1)
    assert (log.status, study.result().trials, study.result().cost) == ("error", 1, 10)


def test_a_budget_in_dollars_stops_when_inspect_knows_no_price(run):
    plain = base()
    log = run(adapt(plain, study := study_of(plain, max_cost=1), cost="dollars"))
    assert "no price" in log.error.message and study.result().trials == 1


def test_the_identity_has_the_settings_but_no_key(run):
    @solver
    def keyed(api_key, style):
        return generate()

    plain = base(keyed("sk-secret", "terse"))
    adapted = adapt(plain, study := study_of(plain, max_trials=1), score_key="part")
    run(adapted, extra_headers={"x-auth": "sk-secret"}, max_tokens=9)
    identity = study.result().identity
    assert "sk-secret" not in identity.model_dump_json()
    assert identity.prompt["sampling"] == {"max_tokens": 9}
    assert identity.scorer["score_key"] == "part"


def test_a_solver_whose_code_has_changed_is_refused(run):
    async def before(state, generate):
        return await generate(state)

    async def after(state, generate):
        state.user_prompt.text += " "
        return await generate(state)

    for body, trials in (before, 1), (before, 2), (after, 3):
        plain = base(solver(name="own")(lambda body=body: body)())
        log = run(adapt(plain, study_of(plain, journal="run.db", max_trials=trials)))
    assert "prompt.solver_code" in log.error.message and Study.open("run.db").result().trials == 2


def test_two_models_never_share_a_study(run):
    plain = base()
    models = [get_model(f"mockllm/{name}", custom_outputs=reply) for name in "ab"]
    logs = run(adapt(plain, study := study_of(plain, max_trials=3)), model=models)
    assert "error" in [log.status for log in logs]
    assert sum(len(log.samples or ()) for log in logs) == len(study.records) <= 3
    assert sum(bool(log.samples) for log in logs) <= 1


@pytest.mark.parametrize(
    ("value", "score"),
    [
        *[("C", 1), ("P", 0.5), ("I", 0), ("N", 0), (True, 1), ("0.25", 0.25), ({"part": "C"}, 1)],
        *[("A", None), (7, None), (float("nan"), None), ([1], None), ({"other": 1}, None)],
    ],
)
def test_an_unknown_score_is_an_error_and_never_zero(value, score):
    sample = EvalSample(id=1, epoch=1, input="", target="", scores={"s": Score(value=value)})
    outcome = ScoreRule(scorer="s", score_key="part", cost="tokens", on_limit="score").outcome(
        sample
    )
    assert (outcome.score, outcome.error is None) == (score, score is not None)


def test_mistakes_are_named_before_the_eval():
    plain = base()
    with pytest.raises(InputError, match=r"sample '1-0' has no 'sise'.*did you mean 'size'"):
        sample_pool(plain.dataset, "sise")
    with pytest.raises(InputError, match="has no pool"):
        adapt(plain, Study([SIZE]))
    with pytest.raises(InputError, match="no sample with the id '1-1'"):
        adapt(base(each=1), study_of(plain))
    with pytest.raises(InputError, match="did you mean 'match'"):
        adapt(plain, study_of(plain), scorer="mach")


PLAIN = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import solver
import os
from adaptive import Axis, Stop, Study
from adaptive.integrations.inspect import adapt, sample_pool

@solver
def echo():
    async def solve(state, generate):
        with open("calls", "a") as calls:
            print(state.sample_id, file=calls)
        if len(open("calls").readlines()) == 3:
            os.kill(os.getpid(), 9)
        state.output.completion = "yes" if state.metadata["size"] < 5 else "no"
        return state
    return solve

@task
def sized():
    samples = [Sample("q", target="yes", metadata={"size": n}) for n in range(1, 10)]
    study = Study([Axis(name="size", low=1, high=9)], Stop(max_trials=4),
                  pool=sample_pool(samples, "size"), journal="run.db")
    return adapt(Task(dataset=samples, solver=echo(), scorer=match()), study)
"""


@pytest.mark.slow
def test_it_runs_under_plain_inspect_eval_and_resumes_after_a_kill(tmp_path):
    (tmp_path / "sized.py").write_text(PLAIN)
    command = [sys.executable, "-m", "inspect_ai._cli.main", "eval", "sized.py"]
    options = ["--model", "mockllm/model", "--display", "plain", "--ctl-server", "false"]
    options += ["--max-samples", "1"]
    assert subprocess.run(command + options, cwd=tmp_path, capture_output=True).returncode == -9
    shown = subprocess.check_output(command + options, cwd=tmp_path, text=True)
    assert "threshold" in shown
    assert Study.open(tmp_path / "run.db").result().trials == 4
    calls = (tmp_path / "calls").read_text().split()
    assert len(calls) == 5 and calls[2] == calls[3]  # only the sample in flight ran again
