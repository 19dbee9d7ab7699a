"""Harbor, SWE-bench, promptfoo and lm-eval files as those tools really write them."""

import hashlib
import json
import math
import shutil
from pathlib import Path

import pytest

from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN
from adaptive.integrations.harness.history import LoggedHistory
from adaptive.readers import load_runs, pair

CASES = Path(__file__).with_name("cases")


def write(path, *documents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, documents)))
    return path


def trial(job, name, reward=1.0, raised=None, **more):
    record = {
        "id": f"{job.name}-{name}",
        "task_name": name.partition("__")[0],
        "trial_name": name,
        "task_checksum": name.partition("__")[0] * 8,
        "agent_info": {"name": "a", "version": "1", "model_info": {"name": "m"}},
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": raised and {"exception_type": raised, "exception_message": "x"},
    }
    write(job / name / "result.json", record | more)


def test_a_harbor_job_counts_what_harbor_counts(tmp_path):
    steps = [{"agent_result": {"n_input_tokens": 10, "n_output_tokens": 2, "cost_usd": 0.5}}] * 2
    trial(tmp_path, "a__1", step_results=steps)
    trial(tmp_path, "b__1", 0.0, "AgentTimeoutError", reward_valid=True)
    trial(tmp_path, "c__1", 0.0, "ApiRateLimitError", reward_valid=False)
    trial(tmp_path, "d__1", None, "RewardFileNotFoundError", reward_valid=False)
    report = {"x": {"resolved": True, "patch_exists": True}}
    write(tmp_path / "a__1" / "verifier" / "report.json", report)
    runs = load_runs(tmp_path)
    assert (runs.agents, list(runs.task), runs.headline()) == (["a__m"], list("abcd"), 0.5)
    assert runs.counts_both_ways().tolist() == [False, False, False, True]
    assert (runs.cost[0], runs.table.values("generation_cost")[0]) == (24, 1.0)


def rewarded(job, *rewards):
    for name, each in zip("abcd", rewards, strict=False):
        trial(job, f"{name}__1", verifier_result={"rewards": each})


@pytest.mark.parametrize("score", [None, "reward"])
@pytest.mark.parametrize("odd", range(3))
def test_a_harbor_trial_without_the_reward_scores_0(tmp_path, odd, score):
    rewards = [{"reward": 1}, {"reward": 0.5}]
    rewards.insert(odd, {"compile_error": 1})
    rewarded(tmp_path, *rewards)
    trial(tmp_path, "e__1", 0.0, "ApiRateLimitError", reward_valid=False)
    runs = load_runs(tmp_path, columns=score and {"score": score})
    assert (len(runs.scored()), runs.headline()) == (3, 0.5)
    assert any("1 of 3 trials lack the reward 'reward'" in note for note in runs.notes)


def test_a_harbor_baseline_has_the_trials_without_the_reward(tmp_path):
    rewarded(tmp_path, {"tests": 1}, {"compile_error": 1}, {"tests": 1}, {"compile_error": 1})
    history = LoggedHistory("adhoc", "tests", "total_tokens", [], (), PLAIN)
    assert load_runs(history.read(tmp_path, [])).score.tolist() == [1, 0, 1, 0]


def test_harbor_rewards_are_filled_across_settings_but_not_across_datasets(tmp_path):
    rewarded(tmp_path, {"reward": 1})
    other = {"verifier_result": {"rewards": {"tests": 1}}}
    trial(tmp_path, "b__1", config={"timeout_multiplier": 2}, **other)
    trial(tmp_path, "c__1", source="more", **other)
    runs = load_runs(tmp_path)
    assert dict(zip(runs.task, runs.score, strict=True)) == {"a": 1, "b": 0, "c": 1}


@pytest.mark.parametrize(
    ("reward", "named"), [("reward", None), *[(k, k) for k in ("reward", "x")]]
)
def test_a_harbor_job_that_lacks_the_reward_of_another_scores_0(tmp_path, reward, named):
    rewarded(tmp_path / "broken", {"compile_error": 1}, {"compile_error": 1})
    trial(tmp_path / "broken", "e__1", 0.0, "ApiRateLimitError", reward_valid=False)
    trial(tmp_path / "sound", "c__1", verifier_result={"rewards": {reward: 1}})
    history = LoggedHistory("adhoc", named, "total_tokens", [], (), PLAIN).read(tmp_path, [])
    for runs in load_runs(tmp_path, columns=named and {"score": named}), load_runs(history):
        assert runs.scored().score.tolist() == [0, 0, 1]
        assert any(f"2 of 2 trials lack the reward {reward!r}" in note for note in runs.notes)


def test_a_harbor_jobs_only_reward_is_named(tmp_path):
    rewarded(tmp_path, {"compile_error": 1}, {"compile_error": 1})
    assert any("the reward 'compile_error'" in note for note in load_runs(tmp_path).notes)


def test_a_reward_that_no_harbor_job_has_is_not_read_as_zeros(tmp_path):
    rewarded(tmp_path, {"tests": 1})
    with pytest.raises(InputError, match="tets"):
        load_runs(tmp_path, columns={"score": "tets"})
    history, notes = LoggedHistory("adhoc", "tets", "total_tokens", [], (), PLAIN), []
    assert history.read(tmp_path, notes) is None and "'tets', only with 'tests'" in notes[0]


def test_several_harbor_rewards_with_no_headline_need_a_name(tmp_path):
    rewarded(tmp_path, {"compile_error": 1}, {"tests": 1})
    with pytest.raises(InputError, match=r"compile_error and tests.*--score"):
        load_runs(tmp_path)


def test_a_harbor_task_that_was_edited_is_another_item(tmp_path):
    for job in ("old", "new"):
        trial(tmp_path / job, "a__1")
        trial(tmp_path / job, "b__1", task_checksum=job * 4)
    assert len(set(load_runs(tmp_path).task)) == 3
    with pytest.raises(InputError, match="such as 'b'"):
        pair(load_runs(tmp_path / "old"), load_runs(tmp_path / "new"))


def test_swe_benchs_reports_count_once_and_a_patch_that_did_not_apply_fails(tmp_path):
    folder = tmp_path / "logs" / "run_evaluation" / "r1" / "lab__m"
    shutil.copytree(CASES / "swe-bench" / "logs", folder)
    write(folder / "pkg__pkg-110" / "run_instance.log", "the patch did not apply")
    assert load_runs(tmp_path).headline() == pytest.approx(7 / 11)
    ids = [f"pkg__pkg-{100 + n}" for n in range(12)]
    lists = {"resolved_ids": ids[:7], "unresolved_ids": ids[7:10], "error_ids": ids[10:11]}
    write(tmp_path / "lab__m.r1.json", lists | {"empty_patch_ids": ids[11:], "total_instances": 20})
    runs = load_runs(tmp_path)
    assert (runs.agents, len(runs), runs.headline()) == (["lab__m"], 12, pytest.approx(7 / 12))
    assert "8 instances were not run" in runs.notes[-2] + runs.notes[0]


def test_swe_benchs_costs_by_model():
    runs = load_runs(CASES / "swe-bench" / "by_model.json")
    assert runs.of("small").cost.sum() == pytest.approx(1.9)


@pytest.mark.parametrize("names", [["results.jsonl"], ["results.jsonl", "results.json"]])
def test_promptfoos_lines_are_found_in_a_folder_and_count_once(tmp_path, names):
    for name in names:
        shutil.copy(CASES / "promptfoo" / name, tmp_path)
    (tmp_path / "dataset.jsonl").write_text("not even JSON")
    assert len(load_runs(tmp_path)) == len(load_runs(CASES / "promptfoo" / "results.jsonl"))


def test_promptfoos_repeats_prompts_and_errors(tmp_path):
    results = [
        {
            "provider": {"id": "p"},
            "prompt": {"label": f"wording {prompt}"},
            "promptIdx": prompt,
            "testIdx": test,
            "testCase": {"vars": {"q": test // 2, "__repeatIndex": test % 2}},
            "success": test < 2 * prompt,
            "failureReason": 2 if test == 3 else 0,
        }
        for prompt in range(2)
        for test in range(4)
    ]
    runs = load_runs(write(tmp_path / "out.json", {"results": {"results": results}}))
    assert runs.agents == ["p (prompt=wording 0)", "p (prompt=wording 1)"]
    second = runs.of(runs.agents[1])
    assert (list(second.task), second.headline()) == (list("0022"), 0.5)
    assert math.isnan(second.score[3])


def sample(number, asked, digits=64, **logged):
    """A row for a document, whose prompt was made from the document `asked`."""
    own, other = ({"q": f"what is question number {n}?"} for n in (number, asked))
    digest = hashlib.sha256(json.dumps(other, indent=2).encode()).hexdigest()[:digits]
    arguments = {"gen_args_0": {"arg_0": f"Q: {other['q']}"}}
    row = {"doc_id": number, "doc": own | logged, "arguments": arguments, "resps": []}
    return row | {"doc_hash": digest, "metrics": ["acc"], "acc": 1.0}


@pytest.mark.parametrize("digits", [64, 8])
def test_a_batch_that_was_graded_against_cached_prompts_is_refused(tmp_path, digits):
    write(tmp_path / "samples_t_2026-01-01T00-00-01.jsonl", *(sample(n, n, digits) for n in (0, 1)))
    assert len(load_runs(tmp_path)) == 2
    second = tmp_path / "samples_t_2026-01-01T00-00-02.jsonl"
    write(second, sample(5, 0, digits), sample(6, 1, digits))
    with pytest.raises(InputError, match="--cache_requests"):
        load_runs(second if digits == 64 else tmp_path)


@pytest.mark.parametrize("logged", [{"added in scoring": 1}, {"q": "", "image": "0" * 64}])
def test_a_hash_may_differ_for_a_harmless_reason(tmp_path, logged):
    path = write(tmp_path / "samples_t.jsonl", *(sample(n, n, **logged) for n in (0, 1)))
    assert len(load_runs(path)) == 2


def test_a_groups_standard_error_shows_its_weights_where_its_mean_cannot(tmp_path):
    shutil.copytree(CASES / "group-unweighted" / "old", tmp_path, dirs_exist_ok=True)
    about = json.loads((path := next(tmp_path.glob("results_*"))).read_text())
    about["results"]["small"] |= {"acc,none": 0.5, "acc_stderr,none": 0.189}
    for error, weight in ((math.hypot(0.189, 0.08006407690254357) / 2, 3), (0.0737, 1)):
        about["groups"]["macro"] |= {"acc,none": 0.5, "acc_stderr,none": error}
        write(path, about)
        assert load_runs(tmp_path).weight.max() == pytest.approx(weight)


@pytest.mark.slow
def test_inspects_own_groups_clusters_and_shuffled_choices(tmp_path, monkeypatch):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.dataset import MemoryDataset, Sample
    from inspect_ai.scorer import Score, accuracy, grouped, scorer, stderr
    from inspect_ai.solver import solver

    @solver
    def idle():
        async def solve(state, generate):
            return state

        return solve

    @scorer(metrics=[grouped(accuracy(), "topic", all="groups"), stderr(cluster="passage")])
    def by_topic():
        async def score(state, target):
            return Score(value=float(state.metadata["topic"]))

        return score

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    sides = []
    for seed, form in enumerate(("eval", "json")):
        about = [{"topic": n < 2, "passage": n // 2} for n in range(8)]
        dataset = MemoryDataset(
            [Sample(f"{n} {'x' * 6000}", list("wxyz"), "A", metadata=about[n]) for n in range(8)]
        )
        dataset.shuffle(seed)
        dataset.shuffle_choices(seed)
        (log,) = inspect_ai.eval(
            inspect_ai.Task(dataset, solver=idle(), scorer=by_topic(), name="t"),
            model="mockllm/model",
            log_dir=str(tmp_path),
            log_format=form,
            display="none",
            ctl_server=False,
        )
        sides.append(runs := load_runs(log.location))
        assert runs.headline() == log.results.scores[0].metrics["all"].value == 0.5
        assert len(set(runs.cluster)) == 4
    one, two = (runs.items() for runs in pair(*sides))
    assert (len(one.id), list(one.score)) == (8, list(two.score))
