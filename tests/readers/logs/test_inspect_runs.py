"""Logs that Inspect itself writes: what their samples are, and what their headline is."""

from base64 import b64encode

import pytest

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai import Task  # noqa: E402
from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText  # noqa: E402
from inspect_ai.scorer import SampleScore, Score, accuracy, metric, scorer  # noqa: E402
from inspect_ai.solver import solver  # noqa: E402

from adaptive import InputError  # noqa: E402
from adaptive.integrations.inspect.samples import content_of  # noqa: E402
from adaptive.readers import load_runs, pair  # noqa: E402


@solver
def idle():
    async def solve(state, generate):
        return state

    return solve


@scorer(metrics=[accuracy()])
def small(parts=False):
    async def score(state, target):
        value = float(state.metadata["n"] < 2)
        return Score(value={"tidy": 1.0, "right": value} if parts else value)

    return score


@metric
def of_mean(power=1, unit=1, part=None):
    def compute(scores: list[SampleScore]):
        values = [each.score.value[part] if part else each.score.value for each in scores]
        return unit * (sum(values) / len(values)) ** power

    return compute


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(samples, metrics=None, parts=False, **options):
        task = Task(samples, solver=idle(), scorer=small(parts), metrics=metrics)
        quiet = {"display": "none", "ctl_server": False, "log_realtime": False}
        return inspect_ai.eval(task, "mockllm/model", **quiet, **options)[0].location

    return call


def asking(kind, order, folder):
    def question(n):
        if kind == "long":
            return "Read this. " * 600 + str(n)
        (file := folder / f"{n}.png").write_bytes(data := bytes([n]) * 200)
        image = str(file) if kind == "file" else f"data:image/png;base64,{b64encode(data).decode()}"
        return [ChatMessageUser(content=[ContentText(text="A cat?"), ContentImage(image=image)])]

    return [Sample(question(n), target="yes", metadata={"n": n}) for n in order]


@pytest.mark.parametrize("kind", ["long", "file", "inline"])
def test_samples_that_differ_only_late_or_in_an_image_are_told_apart(run, tmp_path, kind):
    samples = asking(kind, range(4), tmp_path)
    expected = [content_of(sample) for sample in samples]
    old = load_runs(run(samples))
    new = load_runs(run(asking(kind, [3, 2, 1, 0], tmp_path), log_format="json"))
    assert sorted(old.content) == sorted(set(expected))
    first, second = (side.items().score.tolist() for side in pair(old, new))
    assert first == second and sum(first) == 2


def test_a_log_without_its_images_is_matched_by_its_words(run, tmp_path):
    logs = [run(asking("inline", range(4), tmp_path), log_images=kept) for kept in (True, False)]
    assert len(pair(*map(load_runs, logs))[0]) == 4


def plain():
    return [Sample(f"q{n}", metadata={"n": n}) for n in range(5)]


def test_a_headline_that_is_no_mean_is_refused_until_a_score_is_named(run):
    log = run(plain(), [of_mean(power=2), accuracy()])
    with pytest.raises(InputError, match=r"of_mean.*name 'small' as the score"):
        load_runs(log).headline()
    assert load_runs(log, score="small").headline() == 0.4


@pytest.mark.parametrize("options", [{"unit": 100}, {"part": "right"}])
def test_a_percentage_or_the_mean_of_one_part_is_the_headline(run, options):
    log = run(plain(), [of_mean(**options)], parts="part" in options)
    assert load_runs(log).headline() == 0.4
