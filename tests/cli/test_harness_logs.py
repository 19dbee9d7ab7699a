"""Benchmarks' own files give their harness's figure, through the commands that users run."""

import json
import shutil
from pathlib import Path

import pytest

from adaptive import Stop, score_study
from adaptive.readers import load_runs

CASES = Path(__file__).parents[1] / "readers" / "logs" / "cases"


@pytest.fixture
def case(cli, tmp_path):
    """Copies a case into the empty folder, and runs a command there."""

    def run(name, command):
        if not any(tmp_path.iterdir()):
            shutil.copytree(CASES / name, tmp_path, dirs_exist_ok=True)
        return cli(*command.split())

    return run


def edit(path, change):
    change(document := json.loads(Path(path).read_text()))
    Path(path).write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("name", "command", "passes"),
    [
        ("group-metric", "run -k 1", [0.4]),
        ("group-unweighted", "old -k 1", [0.75]),
        ("group-unweighted", "new -k 1", [0.4625]),
        ("shuffled-repeats", "logs -k 3", [0.65]),
        ("verifiers", "results.jsonl -k 3", [2 / 3]),
        ("promptfoo", "results.json -k 1", [0.9, 0.3]),
        ("promptfoo", "results.jsonl -k 1", [0.9, 0.3]),
        ("harbor", "job -k 1 -k 2", [0.6, 0.8]),
        ("swe-bench", "logs", [0.7]),
        ("swe-bench", "summary.csv", [0.7]),
        ("swe-bench", "by_model.json", [0.4, 0.7]),
        ("evalplus", "eval_results.json --score base", [0.7]),
        ("evalplus", "eval_results.json --score plus", [0.5]),
        ("perplexity-first", "run -k 1", [0.65]),
        ("harness-repeats", "run -k 2 -k 8", [0.485119, 0.75]),
    ],
)
def test_pass_at_k_is_the_harnesss_own(case, name, command, passes):
    ran = case(name, f"attempts {command} --json")
    assert ran.code == 0, ran.err
    found = [point["any"] for point in json.loads(ran.out)["attempts"]]
    assert found == pytest.approx(passes, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "command", "every"),
    [("shuffled-repeats", "logs", 0.65), ("tau-bench", "runs.json", 1 / 3)],
)
def test_all_of_three(case, name, command, every):
    (point,) = json.loads(case(name, f"attempts {command} -k 3 --json").out)["attempts"]
    assert point["all"] == pytest.approx(every)


def test_a_log_of_pass_at_k_says_that_it_has_no_attempts(case):
    text = " ".join(case("harness-repeats", "attempts run -k 2 -k 8").out.split())
    assert all(part in text for part in ("48.5%", "75.0%", "and not attempts"))


@pytest.mark.parametrize(
    ("name", "command", "cause"),
    [
        ("bfcl", "simple_score.json --score valid --skip-incomplete", "only the failures"),
        ("evalplus", "eval_results.json", "base and plus"),
        ("harness-repeats", "run -k 3", "cannot give k = 3"),
        ("perplexity-first", "run --score perplexity", "not a mean of scores"),
        ("harbor", "job/result.json", "give the job's folder"),
    ],
)
def test_a_file_that_cannot_give_the_figure_says_why(case, name, command, cause):
    ran = case(name, f"attempts {command}")
    assert ran.code == 1
    assert cause in " ".join(ran.err.split())


@pytest.mark.parametrize(
    ("name", "arms", "code", "values"),
    [
        ("group-unweighted", "old new", 4, [0.75, 0.4625]),
        ("shuffled-compare", "old.json new.json", 4, None),
        ("shuffled-compare", "old.json new_same_order.json", 4, None),
        ("clustered", "old.json new.json", 3, None),
        ("two-tasks", "old new", 4, None),
    ],
)
def test_a_gate_pairs_weighs_and_clusters_as_the_harness_does(case, name, arms, code, values):
    ran = case(name, f"compare {arms} --gate --json")
    found, values = json.loads(ran.out), values or [load_runs(p).headline() for p in arms.split()]
    assert ran.code == code
    assert [arm["value"] for arm in found["arms"]] == pytest.approx(values)
    assert found["difference"] == pytest.approx(values[0] - values[1])


def other_questions(log):
    for sample in log["samples"]:
        sample["input"] += " again"


def other_answers(log):
    log["samples"][3]["target"] = "no"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (other_questions, "other questions or answers under 40 of the same ids"),
        (other_answers, "other questions or answers under 1 of"),
        (lambda log: log["eval"].update(task_version=2), "version 1 of riddles"),
    ],
)
def test_the_same_ids_do_not_make_the_same_items(case, change, cause):
    command = "compare old.json new_same_order.json"
    case("shuffled-compare", command)
    for name in ("old.json", "new_same_order.json"):
        edit(name, lambda log: log["eval"].update(task_version=1))
    edit("new_same_order.json", change)
    ran = case("", command)
    assert ran.code == 1
    assert cause in " ".join(ran.err.split())
    allowed = json.loads(case("", f"{command} --allow-different-frames --json").out)
    assert allowed["pairs"] == 40
    assert "different_frames" in [check["name"] for check in allowed["checks"]]


@pytest.mark.parametrize(
    ("error", "flag", "doubted"),
    [
        ("KeyError('x')", "", True),
        ("HTTP 503", "", False),
        ("KeyError", "--ignore-errors KeyE", False),
    ],
)
def test_an_error_counts_both_ways_unless_it_cannot_depend_on_the_outcome(
    case, error, flag, doubted
):
    def crash(log):
        for sample in log["samples"]:
            if sample["scores"]["match"]["value"] == "I":
                sample.update(scores=None, error={"message": error})

    case("shuffled-compare", "attempts old.json")
    edit("new.json", crash)
    (point,) = json.loads(case("", f"attempts new.json --json {flag}").out)["attempts"]
    assert (point["any_low"] < 0.475) == doubted
    found = json.loads(case("", f"compare old.json new.json --json {flag}").out)
    assert (found["high"] > 0.3) == doubted
    assert ("errors" in [check["name"] for check in found["checks"]]) == doubted


@pytest.fixture
def steered(cli):
    """A study that favours the items in doubt, of a subject that scores 0.85."""
    items = [f"q{n}" for n in range(200)]
    history = [
        {"agent": f"a{agent}", "task_id": name, "score": n >= 60 or (n + agent) % 2}
        for agent in range(8)
        for n, name in enumerate(items)
    ]
    truth = {name: float(n >= 30) for n, name in enumerate(items)}
    with score_study({"task_id": items}, history, Stop(max_trials=80), journal="s.db") as study:
        while trial := study.ask():
            study.tell(trial, truth[trial.item.id])
        value = study.result().value
    Path("full.csv").write_text("item,score\n" + "".join(f"{k},{v}\n" for k, v in truth.items()))
    assert cli("export", "s.db", "-o", "s.csv").code == 0
    return value


@pytest.mark.slow
@pytest.mark.parametrize("source", ["s.db", "s.csv"])
def test_runs_that_a_study_chose_give_its_estimate(cli, steered, source):
    runs = load_runs(source)
    assert runs.headline() == pytest.approx(steered) != runs.score.mean()
    (point,) = json.loads(cli("attempts", source, "--json").out)["attempts"]
    assert point["any"] == pytest.approx(steered)
    found = json.loads(cli("compare", "full.csv", source, "--json").out)
    assert (found["difference"], found["verdict"]) == (pytest.approx(0.85 - steered), "undecided")
    assert "no estimate" in " ".join(cli("attempts", source, "--where", "score=1").err.split())
    assert "a study chose" in cli("attempts", source, "-k", "2").err


def test_an_export_with_no_estimate_gives_no_score(cli):
    Path("old.csv").write_text(
        "subject,trial,item,score,seed,told_at,identity\n"
        + "".join(f"m,{n},q{n},{n % 2},{n},2026-01-01,abc\n" for n in range(6))
    )
    for command in (["attempts", "old.csv"], ["compare", "old.csv", "old.csv"]):
        assert "holds no estimate" in " ".join(cli(*command).err.split())
