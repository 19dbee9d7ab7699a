"""The validity commands, and their way into the report."""

import re
from importlib.resources import files
from pathlib import Path

import pytest

RECORDING = files("adaptive.subjects") / "recordings" / "addition_360m.csv"
RUNS = Path(__file__).parents[2] / "examples" / "simulated_runs.csv"

JUDGED = """
[subject]
kind = "python"
function = "models.py:answer"
[task]
kind = "arithmetic"
digits = 2
[prompt]
template = "{size}|{question}"
[judge]
model = { kind = "python", function = "models.py:judge" }
prompt = { template = "{answer}|{reply}" }
"""
MODELS = """
def answer(messages):
    size, question = messages[-1]["content"].split("|")
    return str(sum(map(int, question.split("+"))) + (float(size) > 4))

def judge(messages):
    answer, reply = messages[-1]["content"].split("|")
    return "yes" if answer == reply else "no"
"""


def test_variance_prints_the_fixed_shape(cli):
    Path("t.csv").write_text("item,prompt,score\n1,a,1\n1,b,3\n2,a,4\n2,b,8\n")
    ran = cli("variance", "t.csv", "--facets", "item,prompt", "--score", "score", "--json")
    found = {name: part["variance"] for name, part in ran.json["components"].items()}
    assert found == pytest.approx({"item": 7.5, "prompt": 4, "item:prompt": 0, "residual": 1})
    assert "FACET=PRICE" in cli("variance", "t.csv", "--price", "item").err


@pytest.mark.slow
def test_each_tool_prints_text_writes_a_page_and_reaches_the_report(cli, write_spec, no_plots):
    rows = [f"{n % 3 + 1},{n % 2},{int(n % 5 > 0) * (n % 2)}" for n in range(60)]
    Path("t.csv").write_text("\n".join(["size,a,b", *rows]))
    cli("run", write_spec())
    tools = {
        "variance": [RECORDING, "--facets", "item,prompt_variant", "--price", "item=2"],
        "detection": ["t.csv", "--signal", "a", "--answered", "b", "--axis", "size:log"],
        "judge": ["t.csv", "--truth", "a", "--verdict", "b", "--study", "s.db"],
        "invariance": [RUNS, "--reference", "sim-3"],
    }
    messages = []
    for name, arguments in tools.items():
        ran = cli(name, *arguments, "--json")
        Path(f"{name}.json").write_text(ran.out)
        messages.append(ran.json["checks"][0]["message"].replace("'", "&#39;"))
        assert ran.json["checks"][0]["message"] in cli(name, *arguments, "--report", "own.html").out
        assert messages[-1] in Path("own.html").read_text()
    ran = cli("report", "s.db", *(f"--evidence={name}.json" for name in tools), "--json")
    topics = [topic for step in ran.json["validity"]["steps"] for topic in step["topics"]]
    assert {topic["name"] for topic in topics if topic["evidence"]} == set(tools)
    page = Path("s.html").read_text()
    assert all(message in page for message in messages) and "Corrected for the judge" in page
    assert cli("report", "s.db", "--evidence", "judge.json", "--report", "judge.json").code == 1


@pytest.mark.slow
def test_every_command_that_a_report_suggests_exists_with_its_flags(cli, write_spec, no_plots):
    cli("run", write_spec())
    steps = cli("report", "s.db", "--json").json["validity"]["steps"]
    commands = [topic["command"] for step in steps for topic in step["topics"] if topic["command"]]
    assert len(commands) > 8
    for command in commands:
        _, name, *words = command.split()
        flags = re.findall(r"--[\w-]+", " ".join(words))
        assert cli(name, *(f"{flag}=1" for flag in flags), "--help").code == 0


@pytest.mark.slow
def test_a_specs_judge_is_flagged_then_checked_on_a_reference_set(cli, write_spec, no_plots):
    Path("models.py").write_text(MODELS)
    assert "Warning (unchecked_judge)" in cli("run", write_spec(JUDGED)).out
    rows = [f"q,1,{n % 2},{n % 2},{n % 10}" for n in range(80)]
    Path("ref.csv").write_text("\n".join(["question,answer,reply,truth,size", *rows]))
    command = ["judge", "ref.csv", "--spec", "s.toml", "--study", "s.db", "--json"]
    short = cli(*command, "--width", "0.01", "--max-trials", "20")
    assert (short.code, short.json["false_pass"]["replies"]) == (3, 10)
    ran = cli(*command)
    assert (ran.code, ran.json["false_pass"]["replies"], ran.json["axis"]) == (0, 40, "size")
    assert ran.json["corrected"]["low"] < 4 < ran.json["corrected"]["high"]
    assert "need --spec" in cli("judge", "ref.csv", "--max-trials", "3").err
