"""Commands that set candidates against each other on a benchmark."""

from pathlib import Path

import pytest

CODE = """
def weak(trial):
    return int(trial.item.id) % 10 < 3

def strong(trial):
    return int(trial.item.id) % 10 < 9
"""
SPEC = '[score]\nitems = "items.csv"\n{}\n[subject]\nkind = "python"\nfunction = "racers.py:{}"\n'


@pytest.fixture
def specs(cli):
    Path("racers.py").write_text(CODE)
    Path("items.csv").write_text("task_id,size\n" + "".join(f"{n},{n + 1}\n" for n in range(100)))

    def written(key=""):
        for name in ("weak", "strong"):
            Path(f"{name}.toml").write_text(SPEC.format(key, name))
        return "strong.toml", "weak.toml"

    return written


def test_two_score_specs_are_compared_live_on_shared_items(cli, specs):
    done = cli("compare", *specs(), "--json")
    assert (done.code, done.json["verdict"]) == (0, "different")
    assert 0 < done.json["low"] < 0.6 < done.json["high"] and done.json["pairs"] < 60


def test_a_weighted_score_is_not_compared_as_a_plain_mean(cli, specs):
    refused = cli("compare", *specs('weight = "size"'))
    assert refused.code and "[selection]" in refused.err


def test_score_specs_contend_in_an_elicitation(cli, specs):
    done = cli("elicit", *specs(), "--max-trials", 80, "--json")
    assert (done.code, done.json["winner"]) == (0, "strong")


def test_a_replay_races_recorded_agents_with_the_earlier_ones_as_history(cli):
    shares = {"old": 5, "weak": 2, "fair": 4, "strong": 9}
    rows = [
        f"{agent},{n},{int(n % 10 < share)},2,2025-0{month}-01"
        for month, (agent, share) in enumerate(shares.items(), 1)
        for n in range(100 - (agent == "weak"))
    ]
    Path("runs.csv").write_text("\n".join(["agent,task_id,score,cost,release_date", *rows]))
    named = [part for name in ("weak", "fair", "strong") for part in ("--agent", name)]
    found = cli("replay", "runs.csv", "--kind", "selection", "--repeats", 1, *named, "--json").json
    assert found["values"] == pytest.approx({"weak": 20 / 99, "fair": 40 / 99, "strong": 90 / 99})
    (pick,) = found["picks"]
    assert (pick["pick"], pick["regret"], found["full_cost"]) == ("strong", 0, 594)
    assert pick["spent"] == pytest.approx(pick["trials"] / 297) and pick["spent"] < 0.5
    assert "1 item" in found["notes"][-1]
