"""`adaptive eval` with several models, through the real Inspect."""

from pathlib import Path

import pytest

pytest.importorskip("inspect_ai")

from inspect_ai.log import list_eval_logs, read_eval_log

from tests.cli.test_eval import BENCH, QUIET, headline

MODELS = "mockllm/2,mockllm/7,mockllm/6"


@pytest.fixture
def run(cli):
    # This task asks for its model as it is built, and not as a sample runs.
    bound = BENCH.replace("    async def solve", "    own = get_model().name\n    async def solve")
    Path("bench.py").write_text(bound.replace("state.model.name", "own"))
    return lambda *more, models=MODELS: cli(
        "eval", "bench.py", "-T", "sizes=8", "--model", models, *QUIET, "--json", *more
    )


@pytest.mark.slow
def test_the_best_model_is_picked_and_a_resume_pays_for_no_sample_twice(run):
    short = run("--max-trials", 7)
    assert (short.code, short.json["trials"]) == (3, 7)
    done = run("--margin", 0.02, models="mockllm/6, mockllm/7,mockllm/2")
    found = done.json
    assert (done.code, found["summary"]["best"]) == (0, "mockllm/7")
    assert found["journal"] == short.json["journal"]
    logs = [read_eval_log(log) for log in list_eval_logs("logs")]
    ran = [(log.eval.model, each.id, each.epoch) for log in logs for each in log.samples or ()]
    assert len({each[:2] for each in ran}) == len(ran) == found["trials"]
    assert {epoch for *_, epoch in ran} == {1}
    scores = {each["name"]: each for each in found["summary"]["candidates"]}
    for log in found["logs"]:
        own = scores[model := read_eval_log(log).eval.model]
        assert headline(log) == own["value"]
        assert own["low"] - 1e-9 <= int(model[-1]) / 8 <= own["high"] + 1e-9


@pytest.mark.slow
def test_one_more_model_goes_on_from_the_earlier_runs_and_lower_may_be_better(run):
    first = run(models="mockllm/6,mockllm/7").json
    more = run("--better", "lower")
    assert (more.code, more.json["summary"]["best"]) == (0, "mockllm/2")
    assert f"a copy of {first['journal']}" in more.err
    logs = [read_eval_log(log) for log in list_eval_logs("logs")]
    ran = [(log.eval.model, each.id) for log in logs for each in log.samples or ()]
    assert len(set(ran)) == len(ran) == more.json["trials"]


@pytest.mark.parametrize("flags", [("--baseline", "old"), ("--axis", "size"), ("--width", 0.1)])
def test_other_questions_are_refused(run, flags):
    refused = run(*flags)
    assert refused.code in (1, 2) and flags[0] in refused.out + refused.err
