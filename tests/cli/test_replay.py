from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated_runs.csv"


def test_replay_gives_json_a_plot_and_a_page(cli):
    done = cli(
        *("replay", str(EXAMPLE), "--agent", "sim-4", "--budget", "0.05", "--repeats", "1"),
        *("--plot", "replay.png", "--report", "replay.html", "--json"),
    )
    assert [s["strategy"] for s in done.json["strategies"]] == ["subset", "information", "history"]
    assert Path("replay.png").read_bytes().startswith(b"\x89PNG")
    assert "study with history" in Path("replay.html").read_text()


def test_runs_without_costs_are_refused(cli):
    Path("runs.csv").write_text("alias,task_id,human_minutes,score\na,t,1,1\na,u,9,0\n")
    assert "each run's cost" in cli("replay", "runs.csv", "--json").json["error"]
