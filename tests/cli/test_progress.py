import threading

import pytest

from adaptive import Axis, Stop, Study
from adaptive.cli import progress


@pytest.fixture
def study():
    study = Study([Axis(name="x", low=0, high=10)], Stop(width=0.01, max_cost=600))
    for number in range(30):
        trial = study.ask()
        study.tell(trial, trial.context["x"] < 3 + number % 3, cost=2)
    return study


def test_a_line_has_the_interval_the_spend_and_the_cost_to_come(study):
    result = study.result()
    text = " ".join(progress.lines(study, result))
    assert f"{result.low:.3g} to {result.high:.3g}" in text
    assert "30 trials, cost 60" in text
    assert f"{result.trials_to_go:,} trials to go, costing {2 * result.trials_to_go:,}" in text


def test_the_bar_follows_the_nearest_stop(study):
    assert progress.share_done(study.result(), study.stop) == 60 / 600


def test_without_a_terminal_progress_is_plain_lines(study, monkeypatch, capsys):
    shown, note = threading.Event(), progress.note
    monkeypatch.setattr(progress, "_PLAIN_SECONDS", (0.001, 0.001))
    monkeypatch.setattr(progress, "note", lambda text: (note(text), shown.set()))
    with progress.watching({"[red]\x1b": study}):
        assert shown.wait(60)
    text = "; ".join(progress.lines(study, study.result()))
    assert capsys.readouterr() == ("", f"[red]\\x1b: {text}\n")
