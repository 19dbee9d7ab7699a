"""`adaptive eval` on several task files, through the real Inspect."""

import subprocess
import sys
from pathlib import Path

import pytest

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.log import list_eval_logs, read_eval_log  # noqa: E402

from adaptive import Study  # noqa: E402
from adaptive.readers import load_runs  # noqa: E402
from tests.cli.test_eval import BENCH, QUIET, headline  # noqa: E402

TASKS = ("a.py", "more/b.py")  # their samples have the same ids and questions


def write(path, name, sizes):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(BENCH.replace("def bench(sizes=12", f"def {name}(sizes={sizes}"))


@pytest.fixture
def run(cli):
    write("a.py", "a", 4)
    write("more/b.py", "b", 8)
    return lambda *more, skill=3, tasks=TASKS, form=("--json",): cli(
        "eval", *tasks, "--model", f"mockllm/{skill}", *QUIET, *form, *more
    )


def groups(answer):
    return {group["name"]: group for group in answer["summary"]["groups"]}


def full_run(skill, folder):
    quiet = {"display": "none", "ctl_server": False, "log_realtime": False}
    inspect_ai.eval(list(TASKS), f"mockllm/{skill}", log_dir=folder, **quiet)


@pytest.mark.slow
def test_tasks_share_a_budget_and_resume_with_no_sample_paid_twice(run):
    short = run("--max-cost", 50).json
    assert (short["stop_reason"], short["cost"]) == ("budget", 50)
    assert sum(group["cost"] for group in groups(short).values()) == 50
    done = run("--max-trials", 12, "--focus", "each", tasks=TASKS[::-1]).json
    assert done["journal"] == short["journal"] and done["value"] == (3 / 4 + 3 / 8) / 2
    assert samples_run() == [*(("a", n) for n in range(1, 5)), *(("b", n) for n in range(1, 9))]
    again = run("--max-trials", 12, form=())
    assert "Nothing was called" in again.out
    assert ["b", "37.5%"] in [line.split()[:2] for line in again.out.splitlines()]
    for log in done["logs"]:  # a task's log gives its own score, and not the index
        own = groups(done)[read_eval_log(log).eval.task]["value"]
        assert headline(log) == own == load_runs(log).headline()


def samples_run():
    logs = map(read_eval_log, list_eval_logs("logs"))
    return sorted((log.eval.task, sample.id) for log in logs for sample in log.samples or ())


@pytest.mark.slow
def test_a_task_is_added_to_a_finished_suite_and_only_it_is_paid_for(run):
    write("c.py", "c", 6)
    first, paid = run("--max-trials", 8).json, samples_run()
    more = ("--max-trials", 11, "--weight", "c=2", "--summary", "card.md")
    grown = run(*more, tasks=("c.py", *TASKS)).json
    assert samples_run()[:8] == paid and groups(grown)["c"]["trials"] == 3
    assert grown["low"] <= (3 / 4 + 3 / 8 + 2 * 3 / 6) / 4 <= grown["high"]
    assert "| c | 50% |" in Path("card.md").read_text()
    assert Study.open(first["journal"]).result().value == first["value"]
    assert run(*more, tasks=(*TASKS, "c.py")).json["value"] == grown["value"]
    assert run("--max-trials", 11, tasks=(*TASKS, "c.py")).json["journal"] == grown["journal"]
    assert len(samples_run()) == 11


@pytest.mark.slow
def test_a_sample_that_a_killed_suite_logged_counts_in_the_larger_one(run):
    kill = "import os, adaptive; adaptive.Study.tell = lambda *_: os._exit(9)"
    code = f"{kill}; from adaptive.cli.main import main; main()"
    options = [*QUIET[:4], "--log-buffer", 1, "--max-samples", 1]
    command = ["eval", *TASKS, "--model", "mockllm/3", *map(str, options)]
    assert subprocess.run([sys.executable, "-c", code, *command], timeout=300).returncode == 9
    write("c.py", "c", 6)
    assert run("--weight", "d=2", tasks=(*TASKS, "c.py")).code == 1
    assert len(list(Path("logs").glob("*.db"))) == 1  # a refused command leaves no copy
    assert "recovered 1 of" in run("--max-trials", 3, tasks=(*TASKS, "c.py")).err


SECOND = """
@scorer(metrics=[mean()])
def even():
    async def score(state, target):
        return Score(value="C" if state.metadata["size"] % 2 == 0 else "I")
    return score
"""


@pytest.mark.slow
@pytest.mark.parametrize("tasks", [TASKS, TASKS[1:]])
def test_every_scorer_is_estimated_from_the_same_samples(run, tasks, caplog):
    for path in map(Path, TASKS):
        path.write_text(
            path.read_text().replace("scorer=scorer,", "scorer=[scorer, even()],") + SECOND
        )
    first, paid = run("--max-trials", 6, tasks=tasks).json, samples_run()
    assert "Unable to convert" not in caplog.text
    whole, *each = first["summary"]["other_scores"]
    assert whole["name"] == "even" and whole["low"] <= 0.5 <= whole["high"]
    assert [row["group"] for row in each] == (["a", "b"] if tasks[1:] else [])

    second = run("--max-trials", 6, "--scorer", "even", tasks=tasks).json
    assert (second["journal"], samples_run()) == (first["journal"], paid)
    assert second["value"] == pytest.approx(whole["value"])
    assert Study.open(first["journal"]).result().value == second["value"]

    assert (
        "graded otherwise"
        in run("--baseline", first["journal"], skill=2, tasks=tasks).json["error"]
    )

    full = run("--max-trials", 12, "--scorer", "even", tasks=tasks, form=())
    assert "is 50%" in full.out.replace(".0%", "%") and "graded" in full.out
    back = run("--max-trials", 12, tasks=tasks).json
    assert back["value"] == pytest.approx((3 / 4 + 3 / 8) / 2 if tasks[1:] else 3 / 8)
    assert len(samples_run()) == len(set(samples_run()))


@pytest.mark.slow
def test_logs_are_the_history_and_the_baseline_of_each_task(run):
    full_run(2, "old")
    options = ("--history", "old", "--baseline", "old", "--weight", "a=3", "--max-trials", 12)
    found = run(*options).json
    assert found["summary"]["earlier_agents"] == 1
    assert found["summary"]["score"]["value"] == pytest.approx((3 * 3 / 4 + 3 / 8) / 4)
    assert found["value"] == pytest.approx((3 / 4 + 1 / 8) / 4)
    assert [group["change"]["value"] for group in groups(found).values()] == pytest.approx(
        [1 / 4, 1 / 8]
    )
    gate = ("--baseline", "old", "--margin", 0.1, "--focus", "each", "--deterministic")
    fell = run(*gate, skill=0, form=())
    print(fell.out)
    assert fell.code == 4 and "on at least one benchmark" in fell.out


@pytest.mark.slow
def test_a_table_names_items_by_benchmark_and_id(run):
    rows = "".join(f"old,{name},{n},{int(n < 3)}\n" for name in "ab" for n in range(1, 5))
    Path("old.csv").write_text(f"agent,benchmark,task_id,score\n{rows}")
    found = run("--history", "old.csv", "--max-trials", 1).json
    assert Study.open(found["journal"]).design.aim.history.unpack(12)[1].sum() == 8


@pytest.mark.slow
def test_an_edit_to_one_task_is_refused_by_name_and_the_other_does_not_wait(run):
    run("--max-trials", 2)
    edited = Path("more/b.py").read_text().replace('["size"] <=', '["size"] <')
    Path("more/b.py").write_text(edited)
    refused = run("--max-trials", 4)
    assert refused.code == 1 and "measurement: b: " in refused.json["error"]
    assert run("--max-trials", 4, "--accept-changes").json["trials"] == 4


@pytest.mark.slow
def test_a_task_that_fails_ends_the_suite_and_keeps_what_was_paid(run):
    text = Path("a.py").read_text().replace("broken=False", "broken=True")
    Path("a.py").write_text(
        text.replace("metrics=metrics)", "metrics=metrics, fail_on_error=True)")
    )
    failed = run("--max-trials", 12)
    assert failed.code == 1 and "sandbox down" in failed.json["error"]
    logs = [read_eval_log(log) for log in failed.json["logs"]]
    scored = sum(bool(sample.scores) for log in logs for sample in log.samples or ())
    assert failed.json["trials"] == scored


@pytest.mark.parametrize(
    ("options", "tasks", "message"),
    [
        (("--weight", "aa=2"), TASKS, "'aa', which is no group"),
        (("--weight", "a=0"), TASKS, "a number above 0"),
        (("--weight", "a=2"), TASKS[:1], "give several tasks"),
        (("--axis", "size"), TASKS, "for one task"),
        ((), ("a.py", "a.py@a"), "are called 'a'"),
    ],
)
def test_mistakes_are_refused_before_anything_is_spent(run, options, tasks, message):
    assert message in run(*options, tasks=tasks).json["error"]
    assert not list(Path().rglob("*.db"))
