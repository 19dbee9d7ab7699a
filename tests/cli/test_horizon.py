import json
import shutil
import sys
from pathlib import Path

import pytest

from adaptive.cli.main import main
from adaptive.horizon import fit_horizons

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated_runs.csv"


@pytest.fixture
def horizon(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["adaptive", "horizon", *map(str, arguments)])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, *capsys.readouterr()

    return call


@pytest.mark.slow
def test_json_has_the_fixed_shape(horizon):
    options = ["--weighting", "none", "--regularization", "0.1", "--level", "0.995"]
    code, out, _ = horizon(EXAMPLE, *options, "--json")
    fit = fit_horizons(EXAMPLE, weighting="none", regularization=0.1, levels=[0.995])
    assert code == 0
    for row, agent in zip(json.loads(out)["agents"], fit.agents, strict=True):
        assert [row[name] for name in ("agent", "p50", "p50_low", "p50_high", "p80", "p99.5")] == [
            *[agent.agent, agent.p50.minutes, agent.p50.low, agent.p50.high, agent.p80.minutes],
            agent.horizons[0.995].minutes,
        ]


@pytest.mark.slow
def test_a_name_stays_text_and_an_open_bound_is_null(horizon, tmp_path, monkeypatch):
    monkeypatch.setattr("adaptive.report.plotting.pdf", lambda plot: b"")
    name = "<script>$\\x{$\x1b[31m"
    extra = "".join(f"{name},t{n},f,{2**n},1,1,\n" for n in range(8))
    (runs := tmp_path / "runs.csv").write_text(EXAMPLE.read_text() + extra)
    row = json.loads(horizon(runs, "--draws", 50, "--json")[1])["agents"][-1]
    assert (row["agent"], row["p50"], row["p50_low"], row["p50_high"]) == (name, None, 4, None)
    code, out, _ = horizon(runs, "--draws", 50, "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert (code, "\x1b" in out, "<script>" in page, page.count("<img")) == (0, False, False, 4)
    for text in ("4 min or more", "passes every task", "Weibull", "doubles every"):
        assert text in out and text in page


@pytest.mark.slow
def test_a_run_limit_keeps_the_keys_and_a_bad_cost_stops_only_a_limit(horizon, tmp_path):
    plain, limited = (
        json.loads(horizon(EXAMPLE, "--draws", 50, "--json", *more)[1])
        for more in ([], ["--run-limit", 20000])
    )
    assert (list(plain), list(plain["agents"][-1])) == (list(limited), list(limited["agents"][-1]))
    last = limited["agents"][-1]
    assert last["p50"] == last["p50_by_limit"]["points"][-1]["value"] < plain["agents"][-1]["p50"]
    (runs := tmp_path / "r.csv").write_text("task,minutes,score,cost\na,1,1,-3\nb,9,0,2\n")
    assert horizon(runs, "--json")[0] == 0
    assert "cost" in json.loads(horizon(runs, "--run-limit", 5, "--json")[1])["error"]


@pytest.mark.slow
def test_a_table_of_horizons_gives_the_trend(horizon, tmp_path):
    (table := tmp_path / "p.csv").write_text("llm,h,date\na,1,2024-01-01\nb,4,2024-01-21\n")
    options = ["--column", "p50=h", "--column", "agent=llm", "--report", tmp_path / "p.html"]
    trend = json.loads(horizon(table, *options, "--json")[1])["trend"]
    assert (trend["doubling_days"], trend["low"], trend["high"]) == (10, 0, None)
    assert "every 10 days" in (tmp_path / "p.html").read_text()


def test_mistakes_get_a_message_and_harm_nothing(horizon, tmp_path):
    runs = Path(shutil.copy(EXAMPLE, tmp_path))
    for arguments, message in [
        ([tmp_path / "absent.csv"], "No such file"),
        ([tmp_path], "no Inspect logs"),
        ([runs, "--weighting", "equl"], "did you mean 'equal'"),
        ([runs, "--column", "minutes"], "NAME=COLUMN"),
        ([runs, "--report", runs], "it is an input"),
    ]:
        code, out, _ = horizon(*arguments, "--json")
        assert code == 1
        assert message in json.loads(out)["error"]
    assert runs.read_bytes() == EXAMPLE.read_bytes()
