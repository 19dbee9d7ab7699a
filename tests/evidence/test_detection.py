import numpy as np
import pytest
from scipy import stats

import adaptive
from adaptive import Axis, InputError, Stop, Study
from adaptive.stats.rates import rate, regress
from adaptive.subjects import Function
from adaptive.tasks import Lookup
from adaptive.tasks.abstention import Abstention, abstains
from adaptive.validity import measure_detection

z = stats.norm.ppf


def counts(hits, misses, alarms, rejections):
    cells = [(1, 1)] * hits + [(1, 0)] * misses + [(0, 1)] * alarms + [(0, 0)] * rejections
    return [{"answerable": should, "answered": did} for should, did in cells]


def test_the_indices_follow_their_definitions_and_the_delta_method():
    found = measure_detection(counts(800, 200, 300, 700)).overall
    assert found.sensitivity.value == pytest.approx(z(0.8) - z(0.3))
    assert found.criterion.value == pytest.approx(-(z(0.8) + z(0.3)) / 2)
    variance = sum(p * (1 - p) / (1000 * stats.norm.pdf(z(p)) ** 2) for p in (0.8, 0.3))
    width = found.sensitivity.high - found.sensitivity.low
    assert width == pytest.approx(2 * 1.96 * variance**0.5, rel=0.005)


def test_rates_of_0_and_1_give_finite_indices_and_an_open_bound():
    found = measure_detection(counts(20, 0, 0, 10)).overall
    assert found.adjusted
    assert found.sensitivity.value == pytest.approx(z(20.5 / 21) - z(0.5 / 11))
    assert found.sensitivity.high == float("inf") and 1 < found.sensitivity.low < 3


@pytest.mark.parametrize(
    ("cells", "reading"),
    [
        ((200, 200, 200, 200), "does not know when it should answer, with no clear lean"),
        ((396, 4, 280, 120), "can tell when it should answer, and answers anyway when in doubt"),
        ((120, 280, 4, 396), "can tell when it should answer, and holds back when in doubt"),
    ],
)
def test_not_knowing_is_told_from_answering_anyway(cells, reading):
    assert measure_detection(counts(*cells)).overall.reading == reading


def test_copies_of_an_item_add_nothing():
    once = [row | {"item": n} for n, row in enumerate(counts(30, 10, 12, 28))]
    single, copied = (measure_detection(rows).overall.sensitivity for rows in (once, once * 10))
    assert (copied.low, copied.high) == pytest.approx((single.low, single.high), abs=0.01)


@pytest.mark.slow
def test_the_slopes_match_a_probit_regression():
    sm = pytest.importorskip("statsmodels.api")
    rng = np.random.default_rng(0)
    x, should = rng.uniform(0, 4, 4000), rng.integers(0, 2, 4000)
    did = rng.normal(size=4000) + (should - 0.5) * (3 - 0.6 * x) > 0
    table = {"size": (2**x).tolist(), "answerable": should.tolist(), "answered": did.tolist()}
    found = measure_detection(table, axis="size", scale="log")
    fit = sm.Probit(did, np.column_stack([x * 0 + 1, should, x, should * x])).fit(disp=0)
    slope = found.sensitivity_slope
    assert [slope.low, slope.high] == pytest.approx(fit.conf_int()[3], abs=0.003)
    assert [band.signal_trials + band.noise_trials for band in found.bands] == [500] * 8


@pytest.mark.parametrize(("hits", "count"), [(1, 30), (7, 20), (19, 20)])
def test_a_rates_bounds_solve_the_mid_p_equation(hits, count):
    _, low, high = rate(hits, count, 0.025)
    half = stats.binom.pmf(hits, count, [low, high]) / 2
    tails = [stats.binom.sf(hits, count, low), stats.binom.cdf(hits - 1, count, high)]
    assert half + tails == pytest.approx([0.025, 0.025])


def test_a_regression_of_rows_that_all_agree_is_finite():
    beta, covariance = regress(np.arange(20.0)[:, None], np.zeros(20, bool), "logit")
    assert np.isfinite(covariance).all() and beta[0] < -2 and beta[1] == pytest.approx(0, abs=1e-6)


def test_one_kind_of_trial_or_a_fraction_is_refused():
    with pytest.raises(InputError, match="yes in every row"):
        measure_detection(counts(3, 2, 0, 0))
    with pytest.raises(InputError, match="neither yes"):
        measure_detection([*counts(1, 1, 1, 1), {"answerable": 1, "answered": 0.5}])


def test_abstaining_needs_whole_words_outside_the_thinking():
    phrases = ["unknown", "don't know"]
    assert abstains("I DON\u2019T  know.", phrases)
    assert not abstains("unknowns: 3", phrases)
    assert not abstains("<think>unknown?</think>17", phrases)


def test_a_journal_of_an_abstention_task_is_read_as_it_is(tmp_path):
    def reader(messages):
        table, _, rest = messages[-1]["content"].partition(". What is ")
        pairs = dict(pair.split(": ") for pair in table.split(", "))
        assert len(pairs) == 3
        return pairs.get(rest.partition("?")[0], "Unknown.")

    study = Study([Axis(name="pairs", levels=[3])], Stop(max_trials=12), journal=tmp_path / "j.db")
    subject = Function(function=reader, task=Abstention(task=Lookup()))
    adaptive.run_blocking(study, subject)
    assert {record.outcome.score for record in study.records} == {1}
    found = measure_detection(tmp_path / "j.db")
    assert (found.overall.hit_rate.value, found.overall.false_alarm_rate.value) == (1, 0)
    assert found.identities[0].task["unanswerable"] == 0.5
