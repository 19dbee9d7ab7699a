"""Run in full, `adaptive eval` gives Inspect's own headline, and pays for each sample once."""

import math
from collections import Counter
from pathlib import Path

import pytest

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.log import read_eval_log  # noqa: E402

from adaptive import AdaptiveError, Study  # noqa: E402
from adaptive.integrations.inspect import private  # noqa: E402

TASKS = """
import os, random, signal
from pathlib import Path
import anyio
from inspect_ai import Epochs, Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import HeadlineMetric
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import *
from inspect_ai.solver import solver

def reply(*_):
    output = ModelOutput.from_content("mock", "")
    output.usage = ModelUsage(input_tokens=7, output_tokens=3, total_tokens=10)
    return output

@solver
def paid(fault):
    async def solve(state, generate):
        with open("calls", "a") as calls:
            print(state.sample_id, file=calls)
        count = len(Path("calls").read_text().split())
        await get_model("mockllm/helper", custom_outputs=reply).generate("")
        assert (fault, count) != ("outage", 2), "HTTP 503"
        if (fault, count) == ("cancel", 5):
            os.kill(os.getpid(), signal.SIGINT)
            await anyio.sleep(30)
        return state
    return solve

@metric
def percent():
    return lambda scores: 100 * sum(each.as_float() for each in scores) / len(scores)

@metric
def over_half():
    return lambda scores: sum(each.as_float() > 0.5 for each in scores) / len(scores)

@metric
def f1():
    def compute(scores: list[SampleScore]):
        hits = sum(s.score.as_float() for s in scores if s.sample_metadata["kind"] == "a")
        wrong = sum(1 - s.score.as_float() for s in scores)
        return 2 * hits / max(2 * hits + wrong, 1)
    return compute

@metric
def clipped():
    def compute(scores: list[SampleScore]):
        return max(0, sum(s.score.value["score"] for s in scores) / len(scores))
    return compute

@metric
def followed():
    def compute(scores: list[SampleScore]):
        total = lambda key: sum(s.score.value[key] for s in scores)
        return {"prompts": total("all") / len(scores), "rules": total("kept") / total("rules")}
    return compute

@metric
def by_kind():
    def compute(scores: list[SampleScore]):
        found = {}
        for s in scores:
            for name in s.sample_metadata["kind"], "total":
                found.setdefault(name, []).append(s.score.as_float())
        return {name: sum(values) / len(values) for name, values in found.items()}
    return compute

@metric
def weighted():
    def compute(scores: list[SampleScore]):
        weights = [(s.score.metadata or {}).get("weight", 1) for s in scores]
        return sum(w * s.score.as_float() for w, s in zip(weights, scores)) / sum(weights)
    return compute

@metric
def discounted_by(source):
    def compute(scores: list[SampleScore]):
        extra = lambda s: s.sample_metadata if source == "sample" else s.score.metadata
        divisor = lambda s: 1 + (extra(s) or {}).get("size", 0)
        return sum(s.score.as_float() / divisor(s) for s in scores) / len(scores)
    return compute

NAN = float("nan")

def sometimes(x, value):
    return NAN if 0.3 < x < 0.6 else value

grade = lambda x: "C" if x > 0.6 else "P" if x > 0.3 else "I"
parts = lambda x: {"other": 1 - x, "score": x}
macro = grouped(mean(), "kind", all="groups")
SHAPES = {  # a score's value, the metrics, and the task's other arguments
    "plain": (grade, [accuracy()], {}),
    "key": (parts, [aggregate("score", agg=mean())], {}),
    "missing_key": (
        lambda x: {"score": x if x > 0.4 else None},
        [aggregate("score", agg=mean(), on_missing="zero")],
        {},
    ),
    "plain_first": (parts, [{"other": [mean()]}, aggregate("score", agg=mean())], {}),
    "declared": (
        grade,
        [stderr(), accuracy()],
        {
            "epochs": Epochs(2, ["mean", "max"]),
            "headline_metric": HeadlineMetric(metric="accuracy", reducer="max"),
        },
    ),
    "at_least": (grade, [accuracy()], {"epochs": Epochs(1, "at_least_1")}),
    "pass_at": (grade, [accuracy()], {"epochs": Epochs(3, "pass_at_2")}),
    "max": (float, [mean()], {"epochs": Epochs(3, "max")}),
    "own_floats": (
        lambda x: "good" if x > 0.5 else "bad",
        [mean()],
        {"epochs": Epochs(2, mean_score(value_to_float(correct="good", incorrect="bad")))},
    ),
    "rounded_mean": (float, [over_half()], {"epochs": 2}),
    "percent": (float, [percent()], {}),
    "dollars": (lambda x: 1 if x < 0.5 else 30 * x - 20, [mean()], {}),
    "unscored": (lambda x: sometimes(x, x), [mean()], {}),
    "unscored_epochs": (lambda x: sometimes(x, parts(x)), {"score": [mean()]}, {"epochs": 2}),
    "unscored_max": (lambda x: sometimes(x, x), [mean()], {"epochs": Epochs(2, "max")}),
    "groups": (lambda x: sometimes(x, x), [macro], {}),
    "clipped": (lambda x: {"score": 2 * x - 0.6 if x < 0.8 else 1}, [clipped()], {}),
    "counts": (lambda x: {"all": x > 0.5, "kept": round(3 * x), "rules": 3}, [followed()], {}),
    "by_kind": (float, [by_kind()], {}),
    "weighted": (float, [weighted()], {}),
    "reads_score": (grade, [discounted_by("score")], {}),
    "reads_sample": (grade, [discounted_by("sample")], {}),
    "macro": (float, [macro], {}),
    "f1": (grade, [f1()], {}),
}

@task
def shaped(shape, seed=0, size=6, fault=""):
    value, metrics, more = SHAPES[shape]

    @scorer(name="own/judge", metrics=metrics)
    def judge():
        async def score(state, target):
            x = random.Random(f"{seed} {state.sample_id} {state.epoch}").random()
            scored = Score(value=value(x), metadata={"weight": state.sample_id})
            scored.metadata |= state.metadata
            return Score.unscored() if value(x) is NAN else scored
        return score

    samples = [Sample(f"q{n}", metadata={"kind": "ab"[n > 1], "size": n}) for n in range(size)]
    return Task(samples, solver=paid(fault), scorer=judge(), **more)
"""
QUIET = ("--display", "none", "--ctl-server", "false", "--no-log-realtime")
SHAPES = [
    *("plain", "key", "missing_key", "plain_first", "declared", "at_least", "pass_at", "max"),
    *("own_floats", "rounded_mean", "percent", "unscored", "unscored_epochs", "unscored_max"),
    *("groups", "counts"),
]


@pytest.fixture
def run(cli):
    Path("tasks.py").write_text(TASKS)

    def adaptively(shape, *more, flying=2, stop=("--width", 1e-6)):
        limit = ("--max-samples", flying) if flying else ()
        task = "tasks.py", f"-Tshape={shape}", "--model", "mockllm/model"
        return cli("eval", *task, *QUIET, *limit, *stop, "--json", *more)

    return adaptively


def calls():
    found = Counter(Path("calls").read_text().split())
    Path("calls").unlink()
    return found


def in_full(shape, **arguments):
    quiet = {"display": "none", "ctl_server": False, "log_realtime": False, "log_dir": "full"}
    arguments = {"shape": shape, **arguments}
    (log,) = inspect_ai.eval("tasks.py", "mockllm/model", task_args=arguments, **quiet)
    return log


def headline(log):
    results = (read_eval_log(log) if isinstance(log, str) else log).results
    own = results.headline
    (score,) = [s for s in results.scores if (s.name, s.reducer) == (own.score, own.reducer)]
    return score.metrics[own.metric].value


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_a_full_run_is_inspects_own_and_pays_for_each_sample_once(run, shape):
    own, paid = headline(in_full(shape)), calls()
    ran = run(shape)
    answer, unit = ran.json, 100 if shape == "percent" else 1
    assert ran.code == 0 and calls() == paid and 0 < own < unit
    assert [answer[key] * unit for key in ("low", "value", "high")] == pytest.approx([own] * 3)
    assert headline(answer["log"]) == pytest.approx(own)
    assert (answer["cost"], answer["saved"]["samples"]) == (10 * paid.total(), 0)


@pytest.mark.slow
def test_a_score_off_the_scale_stops_the_eval_and_nothing_is_paid_for_twice(run):
    own, paid = headline(in_full("dollars")), calls()
    stopped = run("dollars", flying=3)
    assert stopped.code == 1 and "--score-range" in stopped.json["stop_message"]
    assert stopped.json["trials"] in (1, 2, 3) and math.isnan(headline(stopped.json["log"]))
    assert "--score-range" in run("dollars").json["error"]
    answer = run("dollars", "--score-range=-5:10").json
    assert calls() == paid and answer["cost"] == 10 * paid.total()
    assert headline(answer["log"]) == pytest.approx(own) == 15 * answer["value"] - 5
    assert "score_range" in run("dollars", "--score-range=-5:20", "--accept-changes").json["error"]


@pytest.mark.slow
def test_an_error_in_one_epoch_runs_only_that_one_again(run):
    answer = run("max", "-Tfault=outage").json
    assert (answer["trials"], answer["errors"], answer["cost"]) == (6, 1, 190)
    assert calls().total() == 19


@pytest.mark.slow
def test_a_cancelled_eval_has_no_headline_and_keeps_its_finished_epochs(run):
    assert run("max", "-Tfault=cancel", flying=1).code == 130
    (log,) = map(read_eval_log, Path("logs").glob("*.eval"))
    assert log.status == "cancelled" and math.isnan(headline(log))
    answer = run("max", "-Tfault=cancel").json
    assert calls().total() == 19 and answer["cost"] == 190
    assert answer["value"] == pytest.approx(headline(in_full("max")))


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["at_least", "pass_at", "key", "percent", "unscored"])
def test_a_baselines_log_is_graded_as_the_task_is(run, shape):
    old = in_full(shape)
    answer = run(shape, "--baseline", old.location, "--history", "full").json
    unit = 100 if shape == "percent" else 1
    assert answer["summary"]["baseline_score"] * unit == pytest.approx(headline(old))
    assert answer["value"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("shape", "form"), [("reads_score", "eval"), ("reads_score", "json"), ("reads_sample", "eval")]
)
def test_a_baselines_grades_have_the_metadata_that_the_metric_reads(run, shape, form):
    old = run(shape, "--log-dir", "old", "--log-format", form).json
    answer = run(shape, "--baseline", old["log"]).json
    assert answer["summary"]["baseline_score"] == pytest.approx(headline(in_full(shape)))
    assert answer["value"] == pytest.approx(0, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["--axis", "--horizon"])
def test_other_kinds_run_an_unscored_sample_once(run, kind):
    Path("tasks.py").write_text(TASKS.replace('"size": n', '"size": n + 1'))
    answer = run("unscored", kind, "size", stop=("--max-trials", 6)).json
    assert answer["flags"]["unscored"] and set(calls().values()) == {1}


def test_f1_is_refused_by_name_before_anything_is_spent(run):
    assert "the metric 'f1'" in run("f1").json["error"] and not Path("calls").exists()


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 12])
def test_weights_in_real_scores_stop_the_eval_for_good_and_the_samples_are_kept(run, size):
    shape = "weighted", f"-Tsize={size}"
    stopped = run(*shape, flying=1)
    assert stopped.code == 1 and "--metric mean" in stopped.json["error"]
    (log,) = map(read_eval_log, Path("logs").glob("*.eval"))
    assert (len(log.samples), log.status, log.results) == (2, "error", None)
    assert "the metric 'weighted'" in run(*shape).json["error"]
    assert run(*shape, "--metric", "mean").code == 0
    assert list(calls().values()) == [1] * size


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["macro", "groups"])
def test_a_mean_of_groups_means_can_be_part_of_a_suite(run, shape):
    own = headline(in_full(shape))
    Path("more.py").write_text(TASKS.replace("def shaped", "def more").replace("n > 1", "0"))
    answer = run(shape, "more.py").json
    more, shaped = sorted(answer["summary"]["groups"], key=lambda group: group["name"])
    assert shaped["low"] - 1e-9 < own < shaped["high"] + 1e-9
    assert (shaped["high"] - shaped["low"] < 1e-9) == (shape == "macro")
    assert answer["value"] == pytest.approx((more["value"] + shaped["value"]) / 2)


@pytest.mark.slow
def test_a_score_off_the_scale_counts_even_if_it_comes_with_the_stop(run):
    stopped = run("dollars", flying=6, stop=("--max-trials", 6))
    assert stopped.code == 1 and "--score-range" in stopped.json["stop_message"]


def test_a_ratio_of_two_keys_is_refused(run):
    assert "the metric 'followed'" in run("counts", "--metric", "rules").json["error"]


@pytest.mark.slow
def test_a_refusal_names_the_entry_that_is_about_all_the_samples(run):
    assert "give --metric total" in run("by_kind").json["error"]
    own = in_full("by_kind").results.scores[0].metrics["total"].value
    assert run("by_kind", "--metric", "total").json["value"] == pytest.approx(own)


@pytest.mark.slow
def test_a_negative_score_counts_in_full_where_only_the_mean_is_clipped(run):
    own = in_full("clipped")
    assert min(each.scores["judge"].value["score"] for each in own.samples) < 0 < headline(own)
    assert headline(run("clipped", "--score-range=-1:1").json["log"]) == pytest.approx(
        headline(own)
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", ["0", "3"])
def test_a_shuffle_picks_the_samples_that_inspects_command_does(run, seed):
    options = "-Tsize=12", "--limit", "3", "--sample-shuffle", seed
    task = "tasks.py", "-Tshape=plain", "--model", "mockllm/model", "--log-dir", "full"
    private.eval_cli().eval_command.main([*task, *QUIET, *options], standalone_mode=False)
    logs = *Path("full").glob("*.eval"), run("plain", *options).json["log"]
    own, ours = ({sample.input for sample in read_eval_log(log).samples} for log in logs)
    assert own == ours and len(own) == 3


def test_a_sample_id_may_name_its_task(run):
    assert run("plain", "--sample-id", "shaped:2,5").code == 0
    assert calls() == {"2": 1, "5": 1}


@pytest.mark.slow
@pytest.mark.parametrize(("options", "flying"), [((), 25), (("--batch",), 30)])
def test_as_many_samples_start_at_once_as_under_inspect(run, options, flying):
    study = Study.open(run("plain", "-Tsize=30", *options, flying=None).json["journal"])
    first = study.records[0].at
    assert sum(study.asked_at(trial) < first for trial, _, _ in study.records) == flying


def test_a_version_that_lacks_a_private_name_is_named():
    with pytest.raises(AdaptiveError, match=r"has no _eval.loader.gone.*pip install inspect-ai=="):
        private._private("_eval.loader", "gone")


@pytest.mark.parametrize("journal", [(), ("--journal", "own.db")])
def test_another_unit_of_cost_neither_pays_again_nor_adds_unlike_costs(run, journal):
    run("plain", *journal, stop=("--max-trials", 2))
    refused = run("plain", "--cost", "seconds", *journal)
    assert (refused.code, refused.json.get("cost"), calls().total()) == (1, None, 2)
    assert "--cost tokens" in refused.json["error"]
    afresh = run("plain", "--cost", "seconds", "--journal", "new.db", stop=("--max-trials", 1))
    assert afresh.json["trials"] == 1
