from pathlib import Path

import pytest

SIMULATED = '[subject]\nkind = "simulated"\nslope = 2\nthreshold = {}\n'
ADDER = """
def reply(messages):
    text = messages[-1]["content"]
    return str(sum(int(word) for word in text.split() if word.isdigit())) if "sum" in text else "?"
"""
CHAT = """
[[axes]]
name = "digits"
levels = [1, 2]
[stop]
max_trials = 60
[subject]
kind = "python"
function = "adder.py:reply"
[task]
kind = "arithmetic"
extract = "{}"
"""


@pytest.fixture
def chat(cli):
    Path("adder.py").write_text(ADDER)
    for extract in ("whole", "last"):
        Path(f"{extract}.toml").write_text(CHAT.format(extract))


@pytest.mark.slow
def test_two_specs_run_live_resume_and_report(cli, write_spec):
    specs = write_spec(SIMULATED.format(7), "new.toml"), write_spec(SIMULATED.format(4), "old.toml")
    short = cli("compare", *specs, "--max-trials", 6, "--json")
    assert (short.code, short.json["verdict"]) == (3, "undecided")
    done = cli("compare", *specs, "--json")
    assert (done.code, done.json["verdict"]) == (0, "different")
    assert "Resuming" in done.err
    assert done.json["low"] < 3 < done.json["high"]
    assert cli("compare", "new.old.compare.db", "--json").json == done.json
    assert cli("report", "new.old.compare.db", "--report", "page.html").code == 0
    assert "new minus old" in Path("page.html").read_text()


def test_another_scorer_needs_the_flag(cli, chat):
    refused = cli("compare", "whole.toml", "last.toml")
    assert (refused.code, "--allow-different-frames" in refused.err) == (1, True)
    assert not list(Path().glob("*.db"))
    allowed = cli("compare", "whole.toml", "last.toml", "--allow-different-frames")
    assert "metrics differ" in allowed.out


@pytest.mark.slow
def test_prompts_contend_and_their_names_stay_text(cli, chat):
    Path("p.csv").write_text("name,template\n<b>$x$</b>,sum {question}\nbare,{question}\n")
    Path("use.csv").write_text("prompt,digits\nbare,1\nbare,2\n")
    arguments = ["--prompts", "p.csv", "--usage", "use.csv", "--report", "e.html", "--json"]
    found = cli("elicit", "whole.toml", *arguments).json
    assert (found["winner"], found["uniform"]["rate"]) == ("<b>$x$</b>", 1)
    assert found["gaps"]["propensity - uniform"]["rate"] == -1
    assert "<b>$" not in Path("e.html").read_text()
    assert cli("elicit", "whole.elicit.db", "--json").json == found
    assert cli("report", "whole.elicit.db", "--report", "page.html").code == 0


def test_nothing_elicited_exits_short(cli, chat):
    Path("p.toml").write_text('[a]\ntemplate = "{question}"\n[b]\nsystem = "Try."')
    ran = cli("elicit", "whole.toml", "--prompts", "p.toml")
    assert (ran.code, "not elicited within 60 trials" in ran.out) == (3, True)


def test_the_levels_of_an_axis_are_arms(cli):
    spec = Path(__file__).parents[2] / "examples" / "wordings.toml"
    arms = ["--arm", "calculate", "--arm", "add_words"]
    found = cli(
        "compare", spec, "--by", "prompt_variant", *arms, "--journal", "c.db", "--json"
    ).json
    assert found["verdict"] == "different"
    assert found["low"] < 1.3 < found["high"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["compare", "whole.toml"], "two arms, not 1"),
        (["compare", "whole.toml", "t.csv"], "not both"),
        (["compare", "t.csv"], "column that names the arm"),
        (["compare", "t.csv", "--by", "arm"], "has 3 values"),
        (["compare", "t.csv", "--by", "arm", "--arm", "a", "--arm", "d"], "no row with arm = d"),
        (["compare", "t.csv", "t.csv", "--quantity", "curves"], "did you mean 'curve'"),
        (["compare", "t.csv", "t.csv", "--quantity", "threshold"], "has no axis"),
        (["compare", "t.csv", "t.csv", "--margin", "5"], "below 1"),
        (["compare", "t.csv", "t.csv", "--confidence", "95"], "between 0 and 1"),
        (["compare", "t.csv", "t.csv", "--max-trials", "5"], "is for specs"),
        (["elicit", "whole.toml"], "nothing contends"),
        (["elicit", "whole.toml", "--prompts", "last.toml"], "last.toml"),
        (["elicit", "t.csv", "--by", "arm"], "two or more items"),
    ],
)
def test_bad_input_names_its_cause(cli, chat, arguments, words):
    Path("t.csv").write_text("arm,score\na,1\nb,0\nc,1\n")
    ran = cli(*arguments)
    assert (ran.code, words in ran.err) == (1, True), ran.err


@pytest.mark.parametrize("second", ["generated", "twins"])
def test_contamination_from_a_pool_and_its_fresh_twins(cli, second):
    """The stand-in model answers 7 to everything, and every published sum makes 7."""
    Path("seven.py").write_text('def reply(messages):\n    return "7"')
    base = CHAT.format("whole").replace("adder.py", "seven.py")
    Path("generated.toml").write_text(base)
    for name, answer in (("published", 7), ("twins", 8)):
        rows = "".join(f"{name}{n},2,sum {n},{answer}\n" for n in range(40))
        Path(f"{name}.csv").write_text(f"id,digits,question,answer\n{rows}")
        pooled = f'[task]\nkind = "custom"\n[pool]\ntable = "{name}.csv"'
        Path(f"{name}.toml").write_text(base.split("[task]")[0] + pooled)
    arguments = ["published.toml", f"{second}.toml", "--quantity", "rate", "--json"]
    assert "frames or metrics differ" in cli("compare", *arguments).err
    # The generated sums are scored by another rule, which no question excuses.
    allow = ["--allow-different-frames"] * (second == "generated")
    found = cli("compare", *arguments, "--question", "contamination", *allow).json
    assert (found["verdict"], found["difference"]) == ("different", 1)
