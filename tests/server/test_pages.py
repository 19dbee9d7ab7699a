import asyncio
import csv
import html
import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from adaptive import Axis, Outcome, Stop, Study, run, score_study, selection_study
from adaptive.curves.threshold.measure import ThresholdMeasure
from adaptive.kinds.design import Design
from adaptive.report.answer import answer
from adaptive.server import sections
from adaptive.server.source import Source
from adaptive.server.watcher import Watcher
from adaptive.spec import load_spec, setups
from adaptive.stats.detector import expected_from
from adaptive.tracking.monitor.measure import Monitor, Probe
from adaptive.tracking.monitor.study import open_monitor
from tests.kinds.test_conformance import CASES, chance

SIZE = Axis(name="size", low=0, high=10)
pytestmark = pytest.mark.usefixtures("no_images")


def settled(site, path):
    while "data-loading>" in (page := site.get(path).raise_for_status().text):
        time.sleep(0.03)
    return html.unescape(page)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["contour", "horizon", "score", "contrast of rates"])
def test_a_kind_shows_its_own_answer_and_parts(site, kind):
    with (
        CASES[kind](stop=Stop(max_trials=99), journal=site.folder / "k #1.db") as study,
        study.batch(),
    ):
        for _ in range(6):
            study.tell(trial := study.ask(), chance(trial) > 0.5, 1.0)
        study.ask(lease=600)
    page = settled(site, "/studies/k%20%231")
    assert answer(study, study.result()) in page
    assert "could not be drawn" not in page and "Release" in page
    for path in ("/", "/studies/k%20%231/trials", "/studies/k%20%231/trials/6"):
        assert "k #1" in settled(site, path)


@pytest.mark.slow
def test_several_studies_show_together_and_as_a_series(site):
    for name, threshold in (("step-10", 3), ("step-20", 7)):
        with Study([SIZE], journal=site.folder / f"{name}.db") as study, study.batch():
            for n in range(44):
                study.add({"size": n % 11}, n % 11 < threshold)
    both = "/compare?study=step-20&study=step-10"
    assert settled(site, both).count("<figure>") == 2
    assert "since step-10" in settled(site, f"{both}&view=series")
    assert "s has no scored trial" in settled(site, f"{both}&study=s&view=series")
    assert "no estimate yet" in site.get("/studies/s/report").text
    assert "Failed trials" in site.get("/studies/step-10/report").text


def test_a_filter_matches_what_is_shown(site):
    chat = [{"role": "user", "content": 'Say "hi"\nto me'}]
    with Study([SIZE], journal=site.folder / "f.db") as study:
        study.add({"size": 4.996}, Outcome(score=0.47629, cost=3189123.4, prompt=chat))
        study.add({"size": 5.3}, Outcome(score=1, cost=1))

    def found(**query):
        page = site.get("/studies/f/trials", params=query | {"utm_source": "chat"})
        saved = site.get("/studies/f/trials.jsonl", params=query).text.splitlines()
        assert page.raise_for_status().text.count('<tr id="trial-') == len(saved)
        return len(saved)

    assert found(text='say "hi" to') == 1 and found(text="role") == found(text="user") == 0
    assert found(low=5, high=5) == found(by="score", low=47.6, high=47.6) == 1
    assert found(by="cost", low=3189123, high=3189123) == 1
    for path in ("/studies/f", "/studies/f/trials/0"):
        page = settled(site, f"{path}?utm_source=chat")
        assert "47.6%" in page and "3,189,123" in page and "3189123.4" not in page
    assert site.read("/trials", "f", by="score", low=0.476, high=0.477)["total"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "state"),
    [('"first"', '"second"', "Spec changed"), ("high = 10", "hihg = 10", "Spec broken")],
)
def test_a_result_is_never_shown_under_a_spec_that_does_not_describe_it(site, old, new, state):
    site.edit("[[axes]]", 'title = "Old"\n[identity.subject]\nmodel = "first"\n[[axes]]')
    site.edit("= 50", "= 1")
    site.call("tell", trial=site.ids()[0], score=1)
    assert "Stopped at the limit on trials" in settled(site, "/?q=limit+on+trials")
    site.edit(old, new)
    site.edit("Old", "Renamed")
    with site.away():  # with no ask, and nothing remembered
        pass
    for path in ("/", "/studies/s", "/studies/s/trials", "/studies/s/report"):
        page = settled(site, path)
        assert "Renamed" not in page and site.read()["spec_error"] in page
        assert state in page or path.endswith("report")
    site.edit(new, old)
    assert "spec_error" not in site.read() and "Renamed" in settled(site, "/")


@pytest.mark.parametrize(
    "table",
    [
        '[score]\nitems = "items.csv"',
        'cost = "own.py:cost"\n[[axes]]\nname = "x"\nlow = 0\nhigh = 1',
        'margin = 0.2\nbaseline = {value=0.5, low=0.4, high=0.6}\n[score]\nitems = "items.csv"',
    ],
)
def test_a_spec_agrees_with_the_journal_of_its_own_run(site, table):
    (site.folder / "items.csv").write_text("task_id\n" + "\n".join("abcdefghijklmnop"))
    (site.folder / "own.py").write_text("def f(t):\n    return True\ndef cost(c):\n    return 2\n")
    subject = '[subject]\nkind = "python"\nfunction = "own.py:f"'
    (spec := site.folder / "s.toml").write_text(f"{table}\n{subject}\n[stop]\nmax_trials = 9\n")
    (setup,) = setups(load_spec(spec))
    with ThreadPoolExecutor() as pool:  # the browser may hold this thread's event loop
        pool.submit(asyncio.run, run(setup.study(stop=Stop(max_trials=2)), setup.subject)).result()
    assert "spec_error" not in site.read() and site.read()["stop_reason"] == "max_trials"
    assert "replace those of s.toml" in site.get("/studies/s").text


def test_the_list_shows_a_time_limit_that_passed_with_no_request(site):
    site.edit("max_trials = 50", "max_seconds = 0.5")
    site.call("tell", trial=site.ids()[0], score=1)
    site.read()
    time.sleep(0.5)
    assert site.read()["stop_reason"] == "max_seconds"
    assert "Stopped at the time limit" in site.get("/?q=time+limit").text


def test_a_download_holds_the_selection_and_no_formula(site):
    for trial in site.ids(count=3):
        site.call("tell", trial=trial, score=trial % 2, reply="=1+1")
    text = site.get("/studies/s/trials.csv?outcome=failure").content.decode("utf-8-sig")
    rows = [(row["trial"], row["reply"]) for row in csv.DictReader(io.StringIO(text))]
    assert rows == [("0", "'=1+1"), ("2", "'=1+1")]


@pytest.fixture
def passes(monkeypatch):
    made, findings = [], ThresholdMeasure.findings
    monkeypatch.setattr(ThresholdMeasure, "findings", lambda *a: made.append(1) or findings(*a))
    return made


def test_a_rush_puts_off_the_figures_but_not_the_estimate_or_the_stop(
    tmp_path, monkeypatch, passes
):
    def grown():
        with study.batch():
            for n in range(100):
                study.add({"size": n % 11}, n % 11 < 3 + n % 3)
        now = watcher.current()
        assert now.result.trials == len(study.records)
        assert now.result.value == pytest.approx(study.measure.estimate(study.stop).value, abs=0.02)
        return now.version

    def with_times(rush, period):
        monkeypatch.setattr("adaptive.server.watcher._RUSH_SECONDS", rush)
        monkeypatch.setattr("adaptive.server.watcher._RUSH_PERIOD", period)

    watcher = Watcher(Source("s", tmp_path / "s.db"))
    with Study([SIZE], Stop(max_trials=450), journal=tmp_path / "s.db") as study:
        with_times(rush=1e6, period=1e6)
        assert grown() == grown() and len(passes) == 1
        with_times(rush=0, period=1e6)  # the rush is over, and nothing new has come
        assert watcher.current().version == watcher.current().version and len(passes) == 2
        with_times(rush=1e6, period=0)
        grown()
        with_times(rush=1e6, period=1e6)
        assert len(passes) == 3 and grown() != grown()
        assert watcher.current().result.stop_reason == "max_trials"


@pytest.mark.slow
def test_an_update_passes_over_the_trials_only_when_they_have_grown(tmp_path, monkeypatch, passes):
    monkeypatch.setattr("adaptive.server.watcher._RUSH_SECONDS", 0)
    with Study([SIZE], journal=tmp_path / "s.db") as study:
        with study.batch():
            for n in range(2000):
                study.add({"size": n % 11}, n % 11 < 3 + n % 3)
        watcher = Watcher(Source("s", tmp_path / "s.db"))
        versions = {watcher.current().version}
        for _ in range(13):
            study.add({"size": 4}, Outcome(score=1, cost=1))
            versions.add(watcher.current().version)
        assert len(passes) == len(versions) == 2
        shown, exact = watcher.current().result, study.result()
    assert (shown.trials, shown.cost) == (2013, 13)
    assert (shown.low, shown.high) == pytest.approx((exact.low, exact.high), abs=1e-3)


def test_the_history_of_a_score_with_a_baseline_is_of_the_score_throughout(tmp_path):
    watcher = Watcher(Source("s", tmp_path / "s.db"))
    with CASES["score"](stop=Stop(max_trials=99), journal=tmp_path / "s.db") as study:
        for trials in (8, 1):  # the history is retraced, and then extended
            for _ in range(trials):
                study.tell(study.ask(), 0.4)
            assert watcher.current().result.value < 0
            (panel,) = sections.of_study(watcher)[1].blocks[0].plot.panels
        own = study.own_estimate(0.95).value
    assert panel.y.label == "score"
    assert watcher.track(watcher.current())[-1].estimate.value == pytest.approx(own)


def test_a_monitor_is_quiet_or_in_alarm_and_never_done(site):
    probe = Probe(context={"size": 3})
    target = Monitor(baseline="b", expected=tuple(expected_from(90, 100)), probes=[probe])
    for score, state in ((1, 'good">No alarm'), (0, 'bad">Alarm')):
        with open_monitor(site.folder / "m.db", Design(axes=[SIZE]), target, trials=30) as study:
            with study.batch():
                while trial := study.ask():
                    study.tell(trial, score)
            assert study.done
        for path in ("/", "/studies/m"):
            page = settled(site, path)
            assert state in page and "<strong>Below" not in page


def test_a_regression_and_an_extrapolation_are_named_in_the_list(site):
    gate = {"baseline": {"value": 8, "low": 7.9, "high": 8.1}, "margin": 1}
    with Study([SIZE], journal=site.folder / "g.db", **gate) as study, study.batch():
        for n in range(66):
            study.add({"size": n % 11}, n % 11 < 3)
        assert study.done
    page = settled(site, "/")
    assert 'bad">Done' in page and "<strong>Regression" in page and "extrapolated" not in page
    site.call("tell", trial=site.ids()[0], score=1)
    site.call("tell", trial=site.ids()[0], score=0)
    assert site.read()["extrapolated"] and "), extrapolated" in settled(site, "/")


def test_a_run_of_errors_is_a_warning(site):
    for trial in site.ids(count=5):
        assert "all ended in an error" not in site.get("/studies/s").text
        site.call("tell", trial=trial, error="no sandbox")
    assert "all ended in an error" in site.get("/studies/s").text


def test_a_forecast_is_listed_in_percent_as_its_sentence_gives_it(site):
    with CASES["forecast"](journal=site.folder / "f.db") as study, study.batch():
        study.tell(study.ask(), True)
    assert f"<strong>{study.result().value:.1%}</strong>" in settled(site, "/")


def test_a_score_that_replaces_an_error_is_drawn(site):
    first, second = site.ids(count=2, worker="hung")
    site.call("tell", trial=first, score=1)
    site.call("release", trial=second)
    assert site.ids(worker="next") == [second]
    site.call("release", trial=second)
    site.call("tell", trial=second, error="timed out", worker="hung")
    watcher = site.app.state.folder.find("s").watcher
    before = watcher.current()
    assert site.call("tell", trial=second, score=0, worker="next")["counted"]
    after = watcher.current()
    assert (before.result.errors, after.result.errors, after.result.trials) == (1, 0, 2)
    assert before.version != after.version == watcher.current().version


def test_a_broken_ceiling_does_not_lift_a_pause(site):
    (trial,) = site.ids(ceiling=1)
    site.call("pause")
    site.call("tell", trial=trial, score=1, cost=2)
    assert site.ids(ceiling=5) == [] and 'warning">Paused' in settled(site, "/")


def test_a_suite_and_a_selection_lead_with_their_tables_and_the_list_names_the_pick(site):
    items = [{"task_id": f"q{n}", "benchmark": "ab"[n % 2]} for n in range(40)]
    suite = score_study(items, by="benchmark", journal=site.folder / "suite.db")
    pick = selection_study(items, candidates=["weak", "strong"], journal=site.folder / "pick.db")
    for name, study in {"suite": suite, "pick": pick}.items():
        with study, study.batch():
            for _ in range(20):
                if trial := study.ask():
                    study.tell(trial, trial.context.get("candidate") != "weak")
        page = settled(site, f"/studies/{name}")
        assert page.index("score (interval)") < page.index("Latest trials")
    assert "strong: <strong>" in settled(site, "/")


def test_a_surface_has_its_width_in_points_and_no_bound_of_0_on_a_log_axis(site):
    axes = [Axis(name="digits", low=1, high=64, scale="log"), SIZE]
    with Study(axes, Stop(width=0.1), target="surface", journal=site.folder / "u.db") as study:
        for digits in (1, 2, 32, 64):
            study.add({"digits": digits, "size": 5}, digits < 8)
    page = settled(site, "/studies/u")
    assert "target 10 points" in page and "doublings" not in page
    assert "interval unbounded" in page and "0 or more" not in page
