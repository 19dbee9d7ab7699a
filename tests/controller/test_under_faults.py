from adaptive import Stop
from benchmarks.faults import BILLED, THRESHOLD, UNBILLED, measure


def test_ten_thousand_trials_lose_and_double_nothing(tmp_path):
    figures = measure(tmp_path, Stop(max_trials=10_000, confidence=0.9999))
    assert set(figures["faults"]) == {*BILLED, *UNBILLED} and figures["most_in_flight"] == 256
    assert (figures["trials"], figures["lost"], figures["doubled"]) == (10_000, 0, 0)
    assert figures["billed"] <= figures["counted"]
    assert figures["low"] < THRESHOLD < figures["high"]
    assert abs(figures["threshold"] - THRESHOLD) < 0.1


def test_a_hard_budget_holds(tmp_path):
    figures = measure(tmp_path, Stop(max_cost=0.03), stall=5.0)
    assert (figures["stop_reason"], figures["lost"], figures["doubled"]) == ("budget", 0, 0)
    assert figures["billed"] <= figures["counted"] <= 0.03
