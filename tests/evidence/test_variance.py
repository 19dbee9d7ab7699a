import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from adaptive import InputError
from adaptive.evidence.variance.components import anova, reml
from adaptive.evidence.variance.layout import lay_out
from adaptive.validity import split_variance


def crossed(items=12, prompts=4, samples=3, seed=0, interaction=0.7):
    rng = np.random.default_rng(seed)
    shapes = [(items, 1, 1), (1, prompts, 1), (items, prompts, 1), (items, prompts, samples)]
    return sum(
        rng.normal(0, sd, s) for sd, s in zip((1, 0.8, interaction, 0.5), shapes, strict=True)
    )


def rows(y, names=("item", "prompt", "sample"), keep=slice(None)):
    columns = dict(zip(names, np.indices(y.shape).reshape(y.ndim, -1), strict=True))
    return {name: c[keep].tolist() for name, c in (columns | {"score": y.ravel()}).items()}


def mean_squares(y):
    i, p, s = y.shape
    cells = y.mean(axis=2)
    left = cells - cells.mean(axis=0) - cells.mean(axis=1, keepdims=True) + y.mean()
    return (
        p * s * cells.mean(axis=1).var(ddof=1),
        i * s * cells.mean(axis=0).var(ddof=1),
        s * (left**2).sum() / ((i - 1) * (p - 1)),
        y.var(axis=2, ddof=1).mean() if s > 1 else 0.0,
    )


def variances(study):
    return {name: part.variance for name, part in study.components.items()}


def test_balanced_data_give_the_anova_solution_and_its_coefficients():
    y = crossed()
    a, b, ab, e = mean_squares(y)
    want = {
        "item": (a - ab) / 12,
        "prompt": (b - ab) / 36,
        "item:prompt": (ab - e) / 3,
        "residual": e,
    }
    study = split_variance(rows(y))
    assert study.method == "anova"
    assert variances(study) == pytest.approx(want, rel=1e-12)
    assert study.generalizability.value == pytest.approx(1 - ab / a)
    assert study.dependability.value == pytest.approx(want["item"] / (a / 12 + want["prompt"] / 4))
    assert study.resampling_consistency.value == pytest.approx(1 - e / sum(want.values()))
    assert study.self_consistency.value == pytest.approx(
        want["item"] / (sum(want.values()) - want["prompt"])
    )
    assert study.correlation_cap.value == pytest.approx(study.self_consistency.value**0.5)
    assert study.standard_error.value == pytest.approx(((a + b - ab) / y.size) ** 0.5)


def test_the_coefficient_has_feldts_exact_interval():
    y = crossed()
    a, _, ab, _ = mean_squares(y)
    low, high = 1 - ab / a * stats.f.ppf([0.975, 0.025], 11, 33)
    found = split_variance(rows(y)).generalizability
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.015)


def test_without_samples_the_interaction_is_counted_in_the_residual():
    y = crossed(samples=1)
    a, b, ab, _ = mean_squares(y)
    study = split_variance(rows(y))
    want = {"item": (a - ab) / 4, "prompt": (b - ab) / 12, "item:prompt": 0, "residual": ab}
    assert variances(study) == pytest.approx(want)
    assert study.components["item:prompt"].confounded_with == "residual"
    assert study.resampling_consistency is None
    assert "cannot be told from the residual" in study.notes[-1]


def test_a_negative_estimate_shows_as_zero_and_leaves_the_others_alone():
    y = crossed(interaction=0, seed=1)
    y = y - y.mean(axis=(0, 2), keepdims=True)
    a, _, ab, _ = mean_squares(y)
    parts = split_variance(rows(y)).components
    assert (parts["prompt"].variance, parts["prompt"].estimate) == (0, pytest.approx(-ab / 36))
    assert parts["item"].variance == pytest.approx((a - ab) / 12)


def test_three_facets_match_the_mean_squares_of_statsmodels():
    smf = pytest.importorskip("statsmodels.formula.api")
    from statsmodels.stats.anova import anova_lm

    y = crossed(6, 3, 4)[..., None] + np.random.default_rng(1).normal(size=(6, 3, 4, 2))
    table = rows(y, ("i", "p", "j", "s"))
    frame = pytest.importorskip("pandas").DataFrame(table)
    ms = anova_lm(smf.ols("score ~ C(i) * C(p) * C(j)", frame).fit())["mean_sq"]
    ms.index = [name.replace("C(", "").replace(")", "") for name in ms.index]
    parts = split_variance(table, facets=["i", "p", "j"]).components
    assert parts["i"].estimate == pytest.approx(
        (ms["i"] - ms["i:p"] - ms["i:j"] + ms["i:p:j"]) / 24
    )
    assert parts["p:j"].estimate == pytest.approx((ms["p:j"] - ms["i:p:j"]) / 12)
    assert parts["i:p:j"].estimate == pytest.approx((ms["i:p:j"] - ms["Residual"]) / 2)


@pytest.mark.parametrize("declared", [True, False])
def test_nesting_is_declared_or_found_from_the_labels(declared):
    y = crossed()
    table = rows(y, ("family", "item", "sample"))
    if not declared:
        table["item"] = [f"{f}/{i}" for f, i in zip(table["family"], table["item"], strict=True)]
    study = split_variance(table, facets=["family/item"] if declared else ["family", "item"])
    a, *_, e = mean_squares(y)
    within = 3 * y.mean(axis=2).var(axis=1, ddof=1).mean()
    want = {"family": (a - within) / 12, "item": (within - e) / 3, "family:item": 0, "residual": e}
    assert variances(study) == pytest.approx(want)
    assert study.nested == {"item": ("family",)}


def test_unbalanced_data_give_the_reml_solution_of_statsmodels():
    smf = pytest.importorskip("statsmodels.formula.api")
    y = crossed(10, 4, 3)
    table = rows(y, keep=np.random.default_rng(0).random(y.size) < 0.6)
    terms = {"a": "0 + C(item)", "b": "0 + C(prompt)", "c": "0 + C(item):C(prompt)"}
    frame = pytest.importorskip("pandas").DataFrame(table).assign(one=1)
    with warnings.catch_warnings(action="ignore"):
        fit = smf.mixedlm("score ~ 1", frame, groups="one", re_formula="0", vc_formula=terms).fit()
    study = split_variance(table)
    assert study.method == "reml"
    assert list(variances(study).values()) == pytest.approx([*fit.vcomp, fit.scale], rel=3e-3)


def test_on_balanced_data_reml_finds_the_mean_squares_and_their_freedom():
    y = crossed()
    item, prompt, _ = np.indices(y.shape).reshape(3, -1)
    layout = lay_out({"item": item, "prompt": prompt})
    exact, found = anova(layout, y.ravel()), reml(layout, y.ravel())
    assert found.components == pytest.approx(exact.components, rel=1e-3)
    assert found.freedom == pytest.approx([3, 11, 33, 96], rel=1e-3)


def test_each_gain_is_the_slope_of_the_error_against_the_spend():
    study = split_variance(rows(crossed()), prices={"item": 2, "prompt": 30, "sample": 0.5})
    v = list(variances(study).values())

    def error_and_cost(i, p, s):
        error = v[0] / i + v[1] / p + v[2] / (i * p) + v[3] / (i * p * s)
        return np.array([np.log(error), 2 * i + 30 * p + 0.5 * i * p * s])

    for name, step in zip(("item", "prompt", "sample"), 1e-6 * np.eye(3), strict=True):
        fall, spend = error_and_cost(*np.add((12, 4, 3), step)) - error_and_cost(12, 4, 3)
        (purchase,) = (each for each in study.purchases if each.buy == name)
        assert purchase.gain.value == pytest.approx(-fall / spend, rel=1e-4)
    assert sum(each.chance_best for each in study.purchases) == pytest.approx(1)
    expensive = [split_variance(rows(crossed()), prices={name: 1e6}) for name in ("item", "prompt")]
    assert [each.purchases[0].buy for each in expensive] == ["prompt", "item"]


def test_scoring_one_facet_buys_only_the_others():
    y = crossed()
    _, b, ab, _ = mean_squares(y)
    study = split_variance(rows(y, ("model", "item", "s")), facets=["item", "model"], of="model")
    assert {each.buy for each in study.purchases} == {"item", "sample"}
    assert study.standard_error.value == pytest.approx(((b - ab) / 144 + ab / 12) ** 0.5)


def test_equal_samples_and_equal_scores_are_no_trouble():
    y = np.repeat(crossed(samples=1), 2, axis=2)
    study = split_variance(rows(y, keep=slice(3, None)))
    assert study.resampling_consistency.value == pytest.approx(1, abs=1e-4)
    assert set(variances(split_variance(rows(0 * y))).values()) == {0}


def test_bounds_for_passes_and_fails_stay_possible():
    table = [{"item": i, "prompt": p, "score": i < 3 + 4 * p} for i in range(10) for p in (0, 1)]
    study = split_variance(table)
    assert (study.components["prompt"].high, study.standard_error.high) == (0.25, 0.5)


@pytest.mark.slow
@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 2), st.sampled_from([0, 0.5, 1])),
        min_size=1,
        max_size=30,
    )
)
def test_any_small_table_gives_ordered_intervals_or_a_named_error(cells):
    try:
        study = split_variance([{"item": i, "prompt": p, "score": y} for i, p, y in cells])
    except InputError as error:
        assert "one level" in str(error) or "cannot tell" in str(error)
    else:
        assert all(0 <= c.low <= c.variance <= c.high < np.inf for c in study.components.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"facets": ["item", "promt"]}, "did you mean 'prompt'"),
        ({"facets": ["item", "score"]}, "different columns"),
        ({"facets": list("abcdef")}, "from 1 to 5"),
        ({"facets": ["item:prompt"]}, "cannot be called"),
        ({"prices": {"judge": 1}}, "not a facet"),
        ({"prices": {"sample": 0}}, "above 0"),
        ({"confidence": 95}, "between 0 and 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        split_variance(rows(crossed()), **options)


def test_the_recorded_crossed_design(shared_data):
    from adaptive.readers import read_table

    table = read_table(shared_data / "small-llm" / "addition_360m.csv")
    kept = [row for row in table.records() if row["design"] == "crossed"]
    kept.sort(key=lambda row: (row["item"], row["prompt_variant"]))
    a, _, ab, e = mean_squares(np.array([float(r["correct"]) for r in kept]).reshape(192, 4, 2))
    parts = split_variance(kept, facets=["item", "prompt_variant"]).components
    assert (parts["item"].variance, parts["residual"].variance) == pytest.approx(((a - ab) / 8, e))


def test_items_that_all_fail_leave_room_for_one_that_does_not():
    rows = [{"item": n // 8, "prompt": n % 4, "score": 0} for n in range(800)]
    item = split_variance(rows).components["item"]
    assert item.variance == item.low == 0
    assert 0.002 < item.high < 0.03
