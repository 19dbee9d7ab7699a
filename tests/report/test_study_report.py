import html
import re

import pytest

from adaptive import Axis, Identity, Outcome, Stop, Study
from adaptive.report.answer import answer, study_view
from adaptive.report.drawing import draw
from adaptive.report.history import observed
from adaptive.report.several import write_joint_report
from adaptive.report.study import write_report

LOG = Axis(name="length", low=1, high=1024, scale="log", unit="minutes")


def ran(subject, axis=LOG, trials=40, **options):
    study = Study([axis], Stop(max_trials=trials), **options)
    while trial := study.ask():
        study.tell(trial, subject(trial.context[axis.name]))
    return study


@pytest.mark.slow
@pytest.mark.parametrize(
    ("subject", "trials", "sentence"),
    [
        (lambda x: x < 30, 40, "The 50% threshold of length is "),
        (lambda x: True, 99, "it is above 1,024 minutes (95% confidence)"),
        (lambda x: False, 99, "it is below 1 minutes (95% confidence)"),
        (lambda x: Outcome(error="<down>"), 0, "No trial has been scored"),
        (lambda x: 0.5, 1, "The 50% threshold"),
    ],
)
def test_every_ending_has_its_sentence_and_a_page(tmp_path, subject, trials, sentence):
    study = ran(subject, trials=trials)
    assert sentence in answer(study, study.result())
    assert sentence in html.unescape(write_report(tmp_path / "r.html", study).read_text())


@pytest.mark.slow
def test_the_page_has_its_plots_the_checks_the_identity_and_replies_as_text(tmp_path):
    study = ran(
        lambda x: Outcome(score=x < 30, reply="<img src=x>", cost=x),
        identity=Identity(subject={"model": "<m>"}),
    )
    study.add({"length": 5}, Outcome(error="<b>down"))
    page, result = write_report(tmp_path / "r.html", study).read_text(), study.result()
    assert page.count("<img alt=") >= 3 and "<img src=x>" not in page
    for text in ("&lt;img src=x&gt;", "&lt;b&gt;down", "&lt;m&gt;", result.identity.fingerprint):
        assert text in page
    assert all(check.message in html.unescape(page) for check in result.health)


def test_the_plot_shows_the_trials_and_the_result():
    study = Study([LOG])
    for length, score in [(2, 1), (2, 1), (16, 1), (16, 0), (16, 0), (16, 0), (128, 0)]:
        study.add({"length": length}, score)
    study.add({"length": 16}, Outcome(error="no score"))
    assert [list(part) for part in observed(study)] == [[1, 4, 7], [1, 0.25, 0], [2, 4, 1]]
    result = study.result()
    marker = draw(study_view(study, result).figure.made()).axes[0].collections[-1]
    assert marker.get_offsets().tolist() == [[result.value, 0.5]]


@pytest.mark.slow
def test_studies_of_different_axes_share_a_page_but_no_plot(tmp_path, monkeypatch):
    monkeypatch.setattr("adaptive.report.plotting.svg", lambda plot: b"")
    first, beyond = ran(lambda x: x < 30), ran(lambda x: True)
    other = ran(lambda x: x < 3, Axis(name="digits", low=1, high=9))
    alike = write_joint_report(tmp_path / "a.html", {"a": first, "b": beyond}).read_text()
    unlike = write_joint_report(tmp_path / "b.html", {"a": first, "b": other}).read_text()
    assert "on one scale" in alike and "on one scale" not in unlike


def test_a_report_lists_failed_trials_and_links_only_to_the_web(tmp_path, monkeypatch):
    monkeypatch.setattr("adaptive.report.plotting.svg", lambda plot: b"")
    study = Study([Axis(name="size", low=0, high=10)])
    study.add({"size": 9}, Outcome(error="no disk", data={"transcript": "https://logs.test/a?b&c"}))
    study.add({"size": 8}, Outcome(score=0, data={"log": "javascript:1", "run": "http://r.test/1"}))
    for _ in range(12):  # these push both out of the latest trials
        study.add({"size": 1}, Outcome(score=1, data={"transcript": "/local/file"}))
    page = write_report(tmp_path / "r.html", study).read_text()
    assert "Failed trials" in page
    assert re.findall(r'<a href="([^"]*)"', page) == [
        "https://logs.test/a?b&amp;c",
        "http://r.test/1",
    ]
