"""Logs written by the real Inspect, and sample files in lm-evaluation-harness's layout."""

import json
import shutil
import zipfile

import pytest

from adaptive import InputError
from adaptive.readers import read_runs, read_table

MINUTES = {"007": 1, "b": 4, "c": 16, "d": 64, "crash": 2}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """One eval in each of Inspect's formats. The solver passes tasks under 10 minutes."""
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes, match
    from inspect_ai.solver import solver

    def reply(messages, *_):
        output = ModelOutput.from_content("mock", "yes" if int(messages[-1].text) < 10 else "no")
        output.usage = ModelUsage(input_tokens=30, output_tokens=12, total_tokens=42)
        return output

    @solver
    def agent():
        async def solve(state, generate):
            if state.sample_id == "crash":
                raise RuntimeError("the sandbox died")
            return await generate(state)

        return solve

    samples = [
        Sample(str(minutes), target="yes", id=name, metadata={"human_minutes": minutes})
        for name, minutes in MINUTES.items()
    ]
    folder = tmp_path_factory.mktemp("logs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("inspect")))
        for form in ("eval", "json"):
            inspect_ai.eval(
                inspect_ai.Task(samples, solver=agent(), scorer=[match(), includes()], name="t"),
                model=get_model(f"mockllm/{form}", custom_outputs=reply),
                epochs=2,
                log_dir=str(folder),
                log_format=form,
                fail_on_error=False,
                display="none",
                ctl_server=False,
            )
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("form", ["eval", "json"])
def test_an_inspect_log(logs, form):
    runs = read_runs(next(logs.glob(f"*_t_*.{form}")))
    expected = [(name, m, m < 10, 42) for name, m in MINUTES.items() if name != "crash"] * 2
    found = zip(runs.task, runs.minutes, runs.score, runs.cost, strict=True)
    assert sorted(found) == sorted(expected)
    assert (runs.agents, set(runs.family)) == ([f"mockllm/{form}"], {"t"})
    assert "left out 2 of 10 samples" in runs.notes[0]
    assert "the score is 'match'; for another, such as 'includes'" in runs.notes[1]


@pytest.mark.slow
def test_a_folder_counts_a_copied_sample_once(logs, tmp_path):
    folder = shutil.copytree(logs, tmp_path / "logs")
    shutil.copy(next(folder.glob("*.eval")), folder / "retry.eval")
    (folder / "README.md").write_text("notes")
    (folder / "config.json").write_text("[]")
    runs = read_runs(folder)
    assert (len(runs), sorted(runs.agents)) == (16, ["mockllm/eval", "mockllm/json"])
    assert "8 samples are in two logs" in runs.notes[-2]
    assert "passed over 2 other files" in runs.notes[-1]


@pytest.mark.slow
def test_an_unfinished_log_gives_what_it_has(logs, tmp_path):
    with (
        zipfile.ZipFile(next(logs.glob("*.eval"))) as whole,  # Inspect teaches zipfile its format
        zipfile.ZipFile(tmp_path / "cut.eval", "w") as cut,
    ):
        for name in whole.namelist():
            if name.startswith("_journal/"):
                cut.writestr(name, whole.read(name))
    runs = read_runs(tmp_path / "cut.eval")
    assert len(runs) == 8
    assert "did not finish" in runs.notes[1]


@pytest.mark.slow
def test_an_unknown_grade_is_not_a_failure(logs, tmp_path):
    log = json.loads(next(logs.glob("*_t_*.json")).read_text())
    sample = next(s for s in log["samples"] if (s["id"], s["epoch"]) == ("b", 2))
    sample["scores"]["match"]["value"] = "maybe"
    (tmp_path / "log.json").write_text(json.dumps(log))
    with pytest.raises(InputError, match=r"sample b \(epoch 2\), column 'score': 'maybe'"):
        read_runs(tmp_path / "log.json")
    assert read_runs(tmp_path / "log.json", columns={"score": "includes"}).score.sum() == 4


@pytest.mark.slow
def test_evals_that_share_sample_ids_keep_their_tasks_apart(logs, tmp_path):
    log = json.loads(next(logs.glob("*_t_*.json")).read_text())
    for name in ("one", "two"):
        log["eval"]["task"] = name
        for sample in log["samples"]:
            sample["uuid"] = None
        (tmp_path / f"{name}.json").write_text(json.dumps(log))
    assert {"one/007", "two/007"} <= set(read_runs(tmp_path).task)


def test_harness_samples_count_once_whatever_their_filters(tmp_path):
    stamp = "2025-04-03T10-11-12.123456"
    (folder := tmp_path / "org__model").mkdir()
    rows = [
        {"doc_id": n, "doc": {"digits": n + 1}, "resps": [["4"]], "filter": name}
        | {"metrics": ["exact_match"], "exact_match": float(n < passes)}
        for name, passes in (("strict", 1), ("flexible", 2))
        for n in range(3)
    ]
    path = folder / f"samples_add_sums_{stamp}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    table = read_table(path)
    assert table.text("task_id") == ["add_sums/0", "add_sums/1", "add_sums/2"]
    assert (list(table.numbers("digits")), list(table.scores("score"))) == ([1, 2, 3], [1, 0, 0])
    assert table.text("agent")[0] == "org__model"
    assert "'exact_match.flexible'" in table.notes[0]
    (folder / f"results_{stamp}.json").write_text('{"model_name": "org/model"}')
    runs = read_runs(tmp_path, columns={"minutes": "digits", "score": "exact_match.flexible"})
    assert (runs.agents, list(runs.score)) == (["org/model"], [1, 1, 0])
    path.write_text(path.read_text() + json.dumps(rows[0]))
    with pytest.raises(InputError, match="row 7: a second"):
        read_table(path)
