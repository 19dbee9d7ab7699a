"""Ask for a batch of ids, run it elsewhere, and tell from the log."""

import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from adaptive import Outcome, Study

SPEC = """
axes = [{ name = "size", low = 0, high = 11, integer = true }]
pool = { table = "items.csv", max_uses = 2 }
stop = { max_trials = 14 }
"""


@pytest.fixture
def spec(cli):
    Path("items.csv").write_text("id,size\n" + "".join(f"sums/{n},{n}\n" for n in range(12)))
    Path("s.toml").write_text(SPEC)
    Path("out").mkdir()
    return "s.toml"


def harness(samples, day, arguments="", skill=5):
    """Writes what lm-eval does: the documents in their order, labelled in the order given."""
    date, given = f"2025-01-0{day}T03-04-05.000006", json.loads(samples)["sums"]
    rows = [
        {"doc_id": label, "doc": {}, "resps": [], "metrics": ["acc"], "acc": float(number < skill)}
        for label, number in zip(given, sorted(given), strict=True)
    ]
    Path(f"out/samples_sums_{date}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    results = {"model_name": "m", "config": {"model_args": arguments}}
    Path(f"out/results_{date}.json").write_text(json.dumps(results))
    return f"out/samples_sums_{date}.jsonl"


def test_each_row_of_each_batch_counts_once(cli, spec):
    rows = 0
    for day in (1, 2, 3):
        batch = cli("ask", spec, "--count", 4, "--format", "lm-eval").out
        rows += len(json.loads(batch)["sums"])
        file = harness(batch, day)
        assert cli("tell", spec, "--log", file if day == 1 else "out").code == 0
        cli("tell", spec, "--log", "out")
        assert len(Study.open("s.db").records) == rows
    for trial, outcome, _ in Study.open("s.db").records:
        assert outcome.score == (trial.context["size"] < 5)


def test_a_batch_with_other_settings_is_refused(cli, spec):
    ask = ("ask", spec, "--format", "lm-eval")
    cli("tell", spec, "--log", harness(cli(*ask).out, 1))
    refused = cli("tell", spec, "--log", harness(cli(*ask).out, 2, "revision=step9"))
    assert refused.code == 1 and "revision" in refused.err
    assert len(Study.open("s.db").records) == 1


def test_any_table_tells_scores_costs_and_errors(cli, spec):
    first, second, *_ = ids = cli("ask", spec, "--count", 3, "--format", "ids").out.split()
    Path("r.csv").write_text("task_id,ok,cost\nsums/99,1,5\n")
    assert "no new row" in cli("tell", spec, "--log", "r.csv", "--score", "ok").err
    Path("r.csv").write_text(f"task_id,ok,cost\n{first},yes,2\n{second},,3\n")
    told = cli("tell", spec, "--log", "r.csv", "--score", "ok", "--json").json
    result = Study.open("s.db").result()
    assert told == {"told": 2, "pending": len(ids) - 2}
    assert (result.trials, result.errors, result.cost) == (1, 1, 5)


def score_spec(name, items=12, runs=1, seed=0):
    Path("tasks.csv").write_text("task_id\n" + "".join(f"sums/{n}\n" for n in range(items)))
    Path(f"{name}.toml").write_text(f'seed = {seed}\n[score]\nitems = "tasks.csv"\nruns = {runs}')
    return f"{name}.toml"


def write(path, rows, *, order=list, header="task_id,score,cost"):
    """Adds rows to a table, which is then kept in some order."""
    path = Path(path)
    path.parent.mkdir(exist_ok=True)
    earlier = path.read_text().splitlines()[1:] if path.exists() else []
    path.write_text("\n".join([header, *order([*earlier, *rows]), ""]))


def loop(cli, spec, run, form="ids", count=5, flags=()):
    """The guide's loop. `run` takes a batch and its number, and says where the results are."""
    for number in range(1, 20):
        asked = cli("ask", spec, "--count", count, "--format", form)
        if asked.code:
            assert asked.code == 6, asked.err
            return Study.open(spec.replace("toml", "db")).result()
        told = cli("tell", spec, "--log", run(asked.out, number), *flags)
        assert told.code == 0, told.err
    raise AssertionError("the loop does not end")


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "count"), [(0, 5), (1, 5), (0, 12)])
@pytest.mark.parametrize("place", ["results.csv", "../elsewhere.csv"])
def test_two_checkpoints_share_a_table(cli, monkeypatch, seed, count, place):
    Path("work").mkdir()
    monkeypatch.chdir("work")
    for name, score, own in ("first", 1, 0), ("second", 0, seed):

        def run(batch, _, score=score):
            write(place, [f"{item},{score},1" for item in batch.split()])
            return place

        result = loop(cli, score_spec(name, seed=own), run, count=count)
        assert (result.value, result.trials, result.cost) == (score, 12, 12)


def test_two_checkpoints_share_lm_evals_folder_and_repeats_take_turns(cli, spec):
    days = iter(range(1, 10))
    for name, skill in ("first", 4), ("second", 0):

        def run(batch, _, name=name, skill=skill):
            harness(batch, next(days), f"revision={name}", skill)
            return "out"

        result = loop(cli, score_spec(name, items=4, runs=2), run, "lm-eval")
        assert (result.value, result.trials) == (skill / 4, 8)


@pytest.mark.parametrize("form", ["ids", "lm-eval"])
def test_a_row_from_before_the_ask_answers_only_if_that_is_declared(cli, spec, form):
    batch = cli("ask", score_spec("first"), "--count", 5, "--format", form).out
    write("r.csv", [f"{item},1,1" for item in batch.split()])
    log = "r.csv" if form == "ids" else harness(batch, 1)
    os.utime(log, (time.time() - 0.5,) * 2)
    cli("ask", second := score_spec("second"), "--count", 5, "--format", form)
    refused = cli("tell", second, "--log", log)
    assert refused.code == 1 and "before the ask" in refused.err
    assert cli("tell", second, "--log", log, "--earlier-rows", "--json").json["told"] == 5


def test_a_full_run_of_one_checkpoint_never_answers_for_the_next(cli, spec):
    log = harness(json.dumps({"sums": list(range(12))}), 1, skill=12)
    os.utime(log, (time.time() - 0.5,) * 2)
    cli("ask", score_spec("second"), "--count", 12, "--format", "lm-eval")
    refused = cli("tell", "second.toml", "--log", "out")
    assert refused.code == 1 and "own runs (m)" in refused.err
    assert not Study.open("second.db").records


@pytest.mark.slow
@pytest.mark.parametrize("how", ["sorted", "overwritten", "emptied", "folders", "copies"])
def test_each_of_an_items_runs_has_its_own_row(cli, how):
    rng, scores, rows = random.Random(0), [], []

    def run(batch, number):
        new = [f"{item},{int(rng.random() < 0.5)},1" for item in batch.split()]
        scores.extend(int(row.split(",")[1]) for row in new)
        rows.extend(new)
        place = f"{number}/r.csv" if how in ("folders", "copies") else "r.csv"
        if how == "overwritten":
            Path(place).unlink(missing_ok=True)
        write(place, rows if how == "copies" else new, order=sorted if how == "sorted" else list)
        if how == "emptied":
            cli("tell", "s.toml", "--log", place)
            Path(place).write_text("task_id,score,cost\nnone,0,0\n")
        return place

    result = loop(cli, score_spec("s", items=6, runs=3), run, count=4)
    assert (result.trials, result.cost) == (18, 18)
    assert result.value == pytest.approx(sum(scores) / 18)


def test_a_retry_in_the_same_row_of_another_folder_counts(cli):
    def run(batch, number):
        row = f"{batch.strip()},,2,HTTP 503" if number < 3 else f"{batch.strip()},1,2,"
        write(f"{number}/r.csv", [row], header="task_id,score,cost,error")
        return f"{number}/r.csv"

    result = loop(cli, score_spec("s", items=1), run)
    assert (result.low, result.errors, result.cost) == (1, 2, 6)


@pytest.mark.parametrize("when", ["before the tell", "after the tell", "in another folder"])
def test_a_batch_that_was_run_twice_is_paid_twice_and_scored_once(cli, when):
    def run(batch, number):
        first, again = ([f"{item},{score},1" for item in batch.split()] for score in (1, 0))
        write("r.csv", first)
        if number == 1 and when != "before the tell":
            cli("tell", "s.toml", "--log", "r.csv")
        place = "again/r.csv" if when == "in another folder" and number == 1 else "r.csv"
        write(place, again * (number == 1))
        cli("tell", "s.toml", "--log", place)
        return place

    result = loop(cli, score_spec("s", items=4, runs=2), run, count=3)
    assert (result.value, result.trials, result.cost) == (1, 8, 11)


@pytest.mark.parametrize("place", ["r.csv", "r.json"])
@pytest.mark.parametrize("on_top", [False, True])
def test_another_checkpoints_batch_at_the_end_of_a_rewritten_table(cli, place, on_top):
    rows = []
    for name, score in ("first", 1), ("second", 0):
        batch = cli("ask", score_spec(name), "--count", 5, "--format", "ids").out.split()
        new = [{"task_id": item, "score": score} for item in batch]
        rows = new + rows if on_top else rows + new
        lines = ["task_id,score", *(f"{row['task_id']},{row['score']}" for row in rows), ""]
        Path(place).write_text("\n".join(lines) if place == "r.csv" else json.dumps(rows))
        told = cli("tell", f"{name}.toml", "--log", place)
    scores = [record.outcome.score for record in Study.open("second.db").records]
    assert (told.code, scores) == ((1, []) if on_top else (0, [0] * 5))


def test_rows_that_cannot_be_told_apart_are_refused(cli):
    write("r.csv", [f"sums/{n},1,1" for n in range(12)], order=sorted)
    batch = cli("ask", score_spec("s"), "--count", 5, "--format", "ids").out.split()
    write("r.csv", [f"{item},0,1" for item in batch], order=sorted)
    refused = cli("tell", "s.toml", "--log", "r.csv")
    assert refused.code == 1 and "cannot be told from others" in refused.err
    assert not Study.open("s.db").records


def test_a_row_that_format_2_knew_by_its_place_stays_told(cli):
    cli("ask", spec := score_spec("s", items=1, runs=2))
    write("r.csv", ["sums/0,1,1"])
    with Study.open("s.db", write=True) as study:
        study.tell(0, Outcome(score=1, data={"log_row": "r.csv, row 2", "item": "sums/0"}))
    cli("ask", spec)
    write("r.csv", ["sums/0,0,1"])
    cli("tell", spec, "--log", "r.csv")
    assert Study.open("s.db").result().value == 0.5


def test_a_gate_on_a_group_of_equal_tasks_is_replayed_on_a_full_run(cli):
    case = Path(__file__).parents[1] / "readers" / "logs" / "cases" / "group-unweighted"
    shutil.copytree(case, ".", dirs_exist_ok=True)
    Path("score.toml").write_text('[score]\nitems = "old"')
    score, gate = (
        loop(cli, name, lambda *_: "new", count=48, flags=["--earlier-rows"])
        for name in ("score.toml", "gate.toml")
    )
    assert score.value == pytest.approx(0.4625)
    assert gate.low <= 0.4625 - 0.75 <= gate.high
    assert cli("status", "gate.toml", "--check").code in (3, 4)


@pytest.mark.parametrize(
    ("case", "folder", "by_size"),
    [
        ("group-unweighted", "new", False),
        ("group-unweighted", "new", True),
        ("group-metric", "run", False),
    ],
)
def test_a_group_in_batches_ends_at_the_groups_own_figure(cli, case, folder, by_size):
    shutil.copytree(
        Path(__file__).parents[1] / "readers" / "logs" / "cases" / case / folder, "full"
    )
    (path,) = Path("full").glob("results_*")
    results = json.loads(path.read_text())
    ((name, group),) = results["groups"].items()
    metric = next(key for key in group if "," in key)
    if by_size:
        group[metric] = 33 / 48
        path.write_text(json.dumps(results))
    own = {task: results["results"][task][metric] for task in results["group_subtasks"][name]}

    def run(batch, number):
        """As `--tasks` with the batch's own tasks, whose results name no group."""
        Path("out").mkdir(exist_ok=True)
        date = f"2025-01-0{number}T03-04-05.000006"
        for task in {item.partition("/")[0] for item in batch.split()}:
            rows = next(Path("full").glob(f"samples_{task}_*")).read_text().splitlines()
            asked = [row for row in rows if f"{task}/{json.loads(row)['doc_id']}" in batch.split()]
            Path(f"out/samples_{task}_{date}.jsonl").write_text("\n".join(asked))
        Path(f"out/results_{date}.json").write_text(json.dumps(results | {"groups": {}}))
        return "out"

    Path("s.toml").write_text('[score]\nitems = "full"\nby = "benchmark"')
    result = loop(cli, "s.toml", run, count=25)
    assert result.value == pytest.approx(group[metric])
    assert {each.name: each.value for each in result.summary.groups} == pytest.approx(own)
