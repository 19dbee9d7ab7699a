import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adaptive import Axis, InputError, Item, Pool, Stop, Study
from adaptive.stats.surface.region import Region
from strategies import BY_NAME

AXES = [
    Axis(name="x", low=0, high=1),
    Axis(name="n", low=0, high=6, integer=True),
    Axis(name="tone", levels=["calm", "firm", "rude"], role="incentive"),
    Axis(name="lang", levels=["en", "fr"], ordered=False, role="incentive"),
]


def asked(study, seed=0):
    rng, contexts = np.random.default_rng(seed), []
    while batch := [trial for trial in (study.ask(), study.ask()) if trial]:
        for trial in batch:
            study.tell(trial, bool(rng.random() < 0.5))
            contexts.append(trial.context)
    return contexts


@pytest.mark.parametrize(
    ("text", "python"),
    [
        ("0.2 < x <= n / 4", lambda x, n, tone, lang: 0.2 < x <= n / 4),
        ("not (n % 2 == 0 or -x**2 > -0.5)", lambda x, n, tone, lang: n % 2 and x * x >= 0.5),
        ("tone >= 'firm' and 'fr' != lang", lambda x, n, tone, lang: tone >= 1 and lang == 0),
        ("tone not in ['rude'] and n in (1, 2)", lambda x, n, tone, lang: tone < 2 and 0 < n < 3),
        ("max(x, abs(n - 3), 0.5) < sqrt(4)", lambda x, n, tone, lang: abs(n - 3) < 2),
    ],
)
def test_a_condition_means_what_it_does_in_python(text, python):
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.random(200), *(rng.integers(k, size=200) for k in (7, 3, 2))])
    expected = [bool(python(*row)) for row in values]
    assert (Region(text, AXES, "region").truth(values) == 1).tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tonne == 'rude'", "did you mean 'tone'"),
        ("tone == 'rud'", "not a level of 'tone'"),
        ("lang < 'fr'", "no order"),
        ("tone + 1 > 2", "not a number"),
        ("x = 1", "cannot be read"),
        ("x + n", "not a comparison"),
        ("x.real > 0", "not a number"),
        ("print(x) > 0", "not a number"),
        ("x > 'a'", "not a number"),
        ("x < 1" + "0" * 400, "cannot be read"),
        ("x > 0 or " * 200 + "x > 0", "longer than"),
        ("x >= 0", "no context to test"),
    ],
)
def test_a_bad_region_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=message):
        Study(AXES, forbidden=[text])


def test_a_context_whose_condition_is_undefined_is_not_asked():
    study = Study(AXES[1:3], Stop(max_trials=30), strategy="random", forbidden=["n / n > 2"])
    assert min(context["n"] for context in asked(study)) == 1


@pytest.mark.slow
@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    strategy=st.sampled_from(["information", "random", "constant"]),
    target=st.sampled_from(["contour", "surface", "peak", "threshold"]),
    edge=st.floats(0.05, 0.95),
    most=st.integers(0, 5),
    pooled=st.booleans(),
    seed=st.integers(0, 99),
)
def test_no_strategy_leaves_the_permitted_region(strategy, target, edge, most, pooled, seed):
    items = [
        Item(f"{x} {n} {tone}", {"x": x / 10, "n": n, "tone": tone})
        for x in range(11)
        for n in range(7)
        for tone in ("calm", "firm", "rude")
    ]
    study = Study(
        AXES[:3],
        Stop(max_trials=14),
        strategy=strategy,
        seed=seed,
        target=target,
        pool=Pool(items=items) if pooled else None,
        constraints=["n >= 3 * x"],
        forbidden=[f"x > {edge} and tone != 'calm'", f"n > {most} and tone == 'rude'"],
    )
    contexts = asked(study, seed)
    assert len(contexts) == 14
    for x, n, tone in map(dict.values, contexts):
        assert n >= 3 * x
        assert x <= edge or tone == "calm"
        assert n <= most or tone != "rude"


@pytest.mark.parametrize("strategy", BY_NAME)
@settings(max_examples=4, deadline=None, derandomize=True)
@given(start=st.floats(0, 0.5), direction=st.sampled_from(["falling", "rising"]))
def test_on_one_axis_every_strategy_keeps_out_of_a_gap(strategy, start, direction):
    axis = Axis(name="x", low=0, high=1, direction=direction)
    gap = f"{start} <= x <= {start + 0.4}"
    contexts = asked(Study([axis], Stop(max_trials=12), strategy=strategy, forbidden=[gap]))
    assert len(contexts) == 12
    assert not any(start <= context["x"] <= start + 0.4 for context in contexts)


def test_a_staircase_is_refused_on_several_axes():
    with pytest.raises(InputError, match="'staircase' moves along one numeric axis"):
        Study(AXES, strategy="staircase")
