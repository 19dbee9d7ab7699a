import hashlib

import pytest

from adaptive import Axis, Identity, InputError, Outcome, Stop, Study
from adaptive.evidence.argument.steps import Argument
from adaptive.validity import build_argument, compare, elicit, measure_detection


def study_of(model="small", served=None, task="sums", flag=None, threshold=5):
    identity = Identity(subject={"model": model}, task={"kind": task}, scorer={"extract": "last"})
    study = Study([Axis(name="x", low=0, high=10)], Stop(width=9), identity=identity)
    for n in range(60):
        data = {"answerable": n % 2, "answered": n % 2}
        outcome = Outcome(score=n / 6 < threshold, reply="7", model=served, data=data, flag=flag)
        study.add({"x": n / 6}, outcome)
    return study


def topics(argument):
    return {topic.name: topic for step in argument.steps for topic in step.topics}


@pytest.mark.parametrize(("best", "state"), [(8, "concern"), (3, "clear")])
def test_a_prompt_that_elicits_more_is_a_concern(best, state):
    rows = [
        {"prompt": prompt, "x": x, "score": x < reach}
        for prompt, reach in (("plain", 3), ("other", best))
        for x in list(range(11)) * 8
    ]
    argument = build_argument(study_of(threshold=3), evidence=[elicit(rows, axis="x")])
    assert topics(argument)["elicitation"].state == state


def test_what_is_not_checked_names_its_command():
    argument = build_argument(study_of())
    steps = [step.name for step in argument.steps]
    assert steps == ["scoring", "generalization", "extrapolation", "decision"]
    found = topics(argument)
    assert [found[name].state for name in ("replies", "judge", "variance", "precision")] == [
        "clear",
        "not needed",
        "not checked",
        "clear",
    ]
    assert all(bool(t.command) == (t.state == "not checked") for t in found.values())
    assert argument.supports[-1].startswith("Nothing here supports carrying it to real use")
    assert topics(build_argument(study_of(flag="unparseable")))["replies"].state == "concern"


@pytest.mark.parametrize(
    ("model", "served", "warned"),
    [
        ("gpt-4o", None, True),
        ("smollm2:360m", "smollm2:360m", True),
        ("gpt-4o", "gpt-4o-2024-08-06", False),
        ("claude-3-5-sonnet-20241022", None, False),
    ],
)
def test_a_name_without_a_date_is_an_alias(model, served, warned):
    assert bool(build_argument(study_of(model, served)).warnings) == warned


def test_the_weights_hash_takes_the_place_of_the_warning(tmp_path):
    (tmp_path / "m.gguf").write_bytes(b"weights")
    argument = build_argument(study_of(), weights=tmp_path / "m.gguf")
    assert argument.weights.sha256 == hashlib.sha256(b"weights").hexdigest()
    assert not argument.warnings
    with pytest.raises(InputError, match="no weights file"):
        build_argument(study_of(), weights=tmp_path)


def test_evidence_goes_under_its_step_and_says_how_close_it_is(tmp_path):
    study, path = study_of(), tmp_path / "e.json"
    table = {"answerable": [0, 1], "answered": [0, 1]}
    for source, caveat in [(study, ""), (study_of(task="b"), "another task"), (table, "Nothing")]:
        path.write_text(measure_detection(source).model_dump_json())
        argument = build_argument(study, evidence=[path])
        topic = topics(argument)["detection"]
        assert topic.evidence == (measure_detection(source),)
        assert caveat in "".join(topic.caveats) and bool(topic.caveats) == bool(caveat)
        assert Argument.model_validate_json(argument.model_dump_json()) == argument


def test_a_difference_between_conditions_is_a_concern():
    study = study_of()
    found = compare(study, study_of(threshold=2))
    assert found.verdict == "different"
    assert topics(build_argument(study, evidence=[found]))["difference"].state == "concern"


def test_evidence_about_another_subject_and_other_files_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"another subject.*'small'.*'large'"):
        build_argument(study_of(), evidence=[measure_detection(study_of("large"))])
    for text in ('{"error": "no table"}', "a,b", '{"kind": "variance"}'):
        (tmp_path / "e.json").write_text(text)
        with pytest.raises(InputError, match="is not the --json output"):
            build_argument(study_of(), evidence=[tmp_path / "e.json"])
