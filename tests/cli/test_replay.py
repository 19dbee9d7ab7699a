from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated_runs.csv"


@pytest.mark.slow
def test_replay_gives_json_a_plot_and_a_page(cli):
    done = cli(
        *("replay", str(EXAMPLE), "--agent", "sim-4", "--budget", "0.05", "--repeats", "1"),
        *("--plot", "replay.png", "--report", "replay.html", "--json"),
    )
    assert [each["name"] for each in done.json["methods"]] == ["subset", "information", "history"]
    assert Path("replay.png").read_bytes().startswith(b"\x89PNG")
    assert "study with history" in Path("replay.html").read_text()


def test_an_interval_is_not_a_strategy(cli):
    done = cli("replay", str(EXAMPLE), "--kind", "score", "--strategy", "design", "--json")
    assert "--interval design" in done.json["error"]


@pytest.mark.slow
def test_runs_without_lengths_replay_as_scores_and_run_from_a_spec(cli):
    rows = [f"a{a},q{n},{int(n < 10 + 5 * a)}" for a in range(4) for n in range(40)]
    Path("runs.csv").write_text("\n".join(["agent,task_id,score", *rows]))
    done = cli("replay", "runs.csv", "--budget", "0.3", "--repeats", "1", "--json")
    assert done.json["values"] == pytest.approx({"a2": 0.5, "a3": 0.625})
    Path("score.toml").write_text(
        '[score]\nitems = "runs.csv"\nhistory = "runs.csv"\nbaseline = "a2"\n'
        '[subject]\nkind = "replay"\ntable = "runs.csv"\nwhere = { agent = "a3" }\n'
        "[stop]\nmax_trials = 40\n"
    )
    assert cli("run", "score.toml", "--json").json["value"] == pytest.approx(0.125)


def test_a_suite_is_replayed_as_the_mean_of_its_benchmarks(cli):
    sizes = {"big": 30, "small": 10}  # their ids are the same
    rows = [
        f"a{a},{b},{n},{int(n < 3 * a)}" for a in (1, 2) for b in sizes for n in range(sizes[b])
    ]
    Path("runs.csv").write_text("\n".join(["agent,suite,task_id,score", *rows]))
    flags = ("--by", "suite", "--budget", "0.25", "--repeats", "1", "--json")
    done = cli("replay", "runs.csv", *flags).json
    assert done["values"] == {"a2": pytest.approx((6 / 30 + 6 / 10) / 2)}
    assert abs(done["methods"][0]["points"][0]["bias"]) < 0.03


def test_a_table_of_tasks_gives_families_and_benchmarks_and_leaves_the_ids(cli):
    runs = [f"a{a},q{n},{int(n < 3 * a)}" for a in (1, 2) for n in range(20)]
    tasks = [f"q{n},f{n // 5},{n < 5}" for n in range(20)]
    Path("runs.csv").write_text("\n".join(["agent,task_id,score", *runs]))
    Path("tasks.csv").write_text("\n".join(["task_id,task_family,benchmark", *tasks]))
    flags = ("--by", "benchmark", "--budget", "0.25", "--repeats", "1", "--json")
    done = cli("replay", "runs.csv", "--tasks", "tasks.csv", *flags).json
    assert done["values"] == {"a2": pytest.approx((1 + 1 / 15) / 2)}
