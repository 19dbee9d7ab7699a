"""A study finds a threshold that lies short of a full context window, and invents none."""

import pytest

import adaptive
from adaptive import Axis, Outcome, Stop, Study

WINDOW = 510


def run(threshold, *, integer=True, direction="falling", flag="cut_off"):
    def subject(trial):
        if (size := trial.context["size"]) >= WINDOW:
            return Outcome(error="too long", flag=flag)
        return (size < threshold) == (direction == "falling")

    axis = Axis(name="size", low=10, high=4000, integer=integer, scale="log", direction=direction)
    return adaptive.run_blocking(Study([axis], Stop(max_trials=30)), subject, 1)


@pytest.mark.parametrize(
    "options", [{}, {"integer": False}, {"direction": "rising"}, {"flag": None}]
)
def test_a_threshold_short_of_the_window_is_found(options):
    result = run(300, **options)
    assert result.stop_reason == "max_trials" and result.low < 300 < result.high < WINDOW


def test_a_subject_that_never_fails_ends_in_errors_and_not_in_a_threshold_at_the_window():
    result = run(10**6)
    assert result.stop_reason == "errors" and result.high > 4 * WINDOW
