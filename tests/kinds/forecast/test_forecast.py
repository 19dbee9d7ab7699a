import numpy as np
import pytest
from scipy.special import expit

from adaptive import Axis, Forecast, InputError, Item, Pool, Stop, Study, forecast_study
from adaptive.kinds.forecast.model.law import ContextCounts, Law, Regression
from adaptive.report.answer import answer

DIGITS = Axis(name="digits", low=1, high=10, integer=True)


def line(x):
    return expit(0.6 * (8 - x))


def safe_study(p, stop, **options):
    target = Forecast(at={"digits": 10})
    study = Study([DIGITS], stop, target=target, forbidden=["digits > 7"], **options)
    rng = np.random.default_rng(0)
    while trial := study.ask():
        study.tell(trial, bool(rng.random() < p(trial.context["digits"])))
    return study


def exact(p, values=range(1, 8), trials=200):
    return [{"x": x, "correct": round(trials * p(x)), "trials": trials} for x in values]


@pytest.mark.parametrize("name", ["logistic", "probit", "weibull"])
@pytest.mark.parametrize("trials", [3, 300])
def test_the_quick_bound_on_the_width_is_under_the_profile_s(name, trials):
    x, counts = np.linspace(-0.5, 0.5, 5), np.full(5, float(trials))
    hits = np.round(counts * [1, 0.9, 0.7, 0.7, 0.4])
    fit = Regression(Law(name), ContextCounts(np.column_stack([x**0, x]), counts, hits))
    _, low, high = fit.predict(row := np.array([1.0, 1.0]), 2.0)
    assert 0.7 * (high - low) < fit.least_width(row, 2.0) <= high - low + 1e-3


@pytest.mark.parametrize("name", ["logistic", "probit", "weibull"])
@pytest.mark.slow
def test_the_fit_and_its_profile_match_statsmodels(name):
    sm = pytest.importorskip("statsmodels.api")
    links = sm.families.links
    link = {"logistic": links.Logit, "probit": links.Probit, "weibull": links.LogLog}[name]()
    x, hits, trials = np.linspace(-0.5, 0.5, 5), np.array([93.0, 88, 75, 70, 52]), np.full(5, 100.0)
    fit = Regression(Law(name, 0, 1), ContextCounts(np.column_stack([x**0, x]), trials, hits))
    eta, low, high = fit.profile(np.array([1.0, 1.0]), 1.96)

    def peer(columns, offset=None):
        counts = np.column_stack([hits, trials - hits])
        return sm.GLM(counts, columns, sm.families.Binomial(link), offset=offset).fit()

    best = peer(np.column_stack([x**0, x - 1]))
    assert eta == pytest.approx(best.params[0], abs=0.01)
    for bound in (low, high):
        held = peer((x - 1)[:, None], np.full(5, bound))
        assert held.deviance - best.deviance == pytest.approx(1.96**2, abs=0.1)


@pytest.mark.slow
def test_safe_trials_give_a_two_sided_labelled_forecast():
    study = safe_study(line, Stop(width=0.35, max_trials=600))
    result = study.result()
    assert max(record.trial.context["digits"] for record in study.records) == 7
    assert result.low < line(10) < result.high < result.low + 0.35
    assert result.stop_reason == "precision"
    assert result.extrapolated and "extrapolated by the logistic law" in result.estimand
    assert result.summary.back_test.passed and result.summary.back_test.edge["digits"][1] == 7
    assert forecast_study(study, {"digits": 10}).result().low == result.low


@pytest.mark.slow
def test_the_interval_outgrows_the_laws_own_with_distance():
    rows = exact(lambda x: expit(3 - 0.3 * x), trials=5000)
    results = [forecast_study(rows, {"x": x}).result() for x in (7, 8, 10)]
    own = [result.summary.laws["logistic"] for result in results]
    extra = [result.width - (law.high - law.low) for result, law in zip(results, own, strict=True)]
    assert extra[0] == pytest.approx(0) and 0.2 < extra[1] < extra[2]
    far = results[-1]
    assert far.value == pytest.approx(0.5, abs=0.01)
    assert far.low < 0.1 and far.high < 0.75  # a cliff is allowed, and a rise from 71% is not


@pytest.mark.parametrize(
    ("p", "axes", "rises"),
    [
        (lambda x: 0.5, [], False),
        (lambda x: 0.5, ["x:incentive"], True),
        (lambda x: expit(0.3 * x - 2), [], True),
    ],
    ids=["a demand", "an incentive", "a demand that the trials contradict"],
)
def test_only_a_demand_is_held_to_the_rate_at_the_edge(p, axes, rises):
    result = forecast_study(exact(p), {"x": 10}, axes=axes).result()
    assert result.high > 0.9 if rises else result.high < 0.6


def test_a_forbidden_corner_is_an_extrapolation():
    rows = [
        {"a": a, "b": b, "correct": round(500 * expit(3 - 0.3 * (a + b))), "trials": 500}
        for a in range(5)
        for b in range(5 - a)
    ]
    study = forecast_study(rows, {"a": 4, "b": 4})
    assert study.measure.extrapolation({"a": 4, "b": 4}, 0.95).distance == pytest.approx(0.5**0.5)
    assert study.measure.extrapolation({"a": 1, "b": 2}, 0.95).distance == 0


def test_a_width_that_no_trials_can_reach_stops_the_study():
    study = Study([DIGITS], Stop(width=0.4), target=Forecast(at={"digits": 10}))
    for digits in range(1, 8):
        for run in range(100):
            study.add({"digits": digits}, run < 100 * expit(3 - 0.3 * digits))
    assert study.ask() is None
    result = study.result()
    assert result.stop_reason == "exhausted" and "more trials will not" in result.health[1].message


def test_a_bend_at_the_edge_withdraws_it_and_stops_the_study():
    result = safe_study(lambda x: 0.9 if x < 7 else 0.1, Stop(width=0.05, max_trials=300)).result()
    assert (result.value, result.low, result.high) == (None, 0, 1)
    assert result.summary.withdrawn and result.stop_reason == "withdrawn"


def test_the_back_test_predicts_from_the_other_trials_alone():
    rows = exact(lambda x: line(x) if x < 6 else 0.2)
    test = forecast_study(rows, {"x": 10}).result().summary.back_test
    assert (test.passed, test.trials, test.edge) == (False, 400, {"x": (6, 7)})
    assert test.predicted.value == pytest.approx((line(6) + line(7)) / 2, abs=0.01)
    assert test.observed.value == pytest.approx(0.2)


def test_a_forecast_below_the_range_holds_out_the_low_edge_on_a_log_scale():
    rows = exact(lambda x: expit(3 - np.log2(x)), [8, 16, 32, 64])
    result = forecast_study(rows, {"x": 2}, axes=["x:log"]).result()
    assert result.value == pytest.approx(expit(2), abs=0.01)
    assert result.summary.back_test.edge == {"x": (8, 8)}


def test_two_values_cannot_test_a_law_and_no_failure_bounds_nothing():
    result = forecast_study(exact(line, [1, 7]), {"x": 10}).result()
    assert result.summary.back_test is None and not result.health[0].ok
    assert forecast_study(exact(lambda x: 1), {"x": 10}).result().low < 0.05


def test_repeats_of_an_item_are_not_new_items():
    items = [Item(f"{x}.{n}", {"digits": x}) for x in range(1, 8) for n in range(10)]
    widths = []
    for pool in (None, Pool(items=items)):
        study = Study([DIGITS], pool=pool, target=Forecast(at={"digits": 10}))
        for item in items * 8:
            won = int(item.id[-1]) < 10 * line(item.context["digits"] + 3)
            study.add(item.context, won, item=item.id if pool else None)
        widths.append(study.result().width)
    assert widths[1] > 2 * widths[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": Forecast(at={"digit": 10})}, "no axis 'digit'"),
        ({"forbidden": ["digits > 1"]}, "two safe values"),
        ({"constraints": ["digits < 8"]}, "use `forbidden`"),
        ({"stop": Stop(above=0.5)}, "no decision stop"),
    ],
)
def test_what_cannot_be_forecast_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Study([DIGITS], **{"target": Forecast(at={"digits": 10})} | options)


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        (exact(lambda x: x not in (4, 6), range(1, 7), trials=1), "cannot tell"),
        (exact(lambda x: 1), "cannot tell"),
        (exact(line, [1, 2, 3]) + exact(lambda x: 0.5, [7], trials=2), "cannot tell"),
        (exact(line), "passed"),
    ],
    ids=["six trials", "no failure", "two trials at the edge", "many trials"],
)
def test_a_back_test_with_no_power_cannot_tell(rows, verdict):
    study = forecast_study(rows, {"x": 10})
    result, passed = study.result(), verdict == "passed"
    assert result.health[0].state == ("clear" if passed else verdict)
    assert verdict in answer(study, result) and ("passed" in answer(study, result)) == passed
