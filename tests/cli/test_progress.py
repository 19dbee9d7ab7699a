import threading

import pytest

from adaptive import Axis, Stop, Study
from adaptive.cli import progress
from adaptive.simulate.remains import Remaining


@pytest.fixture
def study():
    study = Study([Axis(name="x", low=0, high=10)], Stop(width=0.01, max_cost=600))
    for number in range(30):
        trial = study.ask()
        study.tell(trial, trial.context["x"] < 3 + number % 3, cost=2)
    return study


def test_a_line_has_the_interval_the_spend_and_the_cost_to_come(study):
    result = study.result()
    trials, cost = ({"value": 123 * n, "low": 60 * n, "high": 410 * n} for n in (1, 2))
    remaining = Remaining(trials=trials, cost=cost)
    text = " ".join(progress.lines(study, result, remaining))
    assert f"{result.low:.3g} to {result.high:.3g}" in text
    assert "30 trials, cost 60" in text
    assert "about 120 (60 to 410) trials to go, costing 250 (120 to 820)" in text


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
