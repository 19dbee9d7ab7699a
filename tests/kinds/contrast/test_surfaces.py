import numpy as np
import pytest
from scipy.special import expit

from adaptive import Axis, InputError, Outcome, Study
from adaptive.kinds.contrast.compare import Comparison
from adaptive.report.drawing import draw
from adaptive.report.evidence import evidence_view
from adaptive.report.text import as_text
from adaptive.validity import compare

A, B = (Axis(name=name, low=0, high=10) for name in "ab")


def plain(a, b):
    return expit(5 - 0.5 * a - 0.5 * b)


def crossed(a, b):
    """Better where b is the harder demand, and worse where a is."""
    return expit(5 - 1.1 * a + 0.1 * b)


def rows(p, seed, count=500):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0, 10, (2, count))
    return {"a": a.tolist(), "b": b.tolist(), "score": (rng.random(count) < p(a, b)).tolist()}


def study(p, seed, axes=(A, B), count=500, **options):
    made = Study(axes, **options)
    for a, b, score in zip(*rows(p, seed, count).values(), strict=True):
        made.add({"a": a, "b": b}, score)
    return made


@pytest.fixture(scope="module")
def found():
    return compare(study(plain, 0), study(crossed, 1, (B, A), target="surface"))


@pytest.mark.slow
def test_the_band_holds_the_true_gap_everywhere_and_shows_both_leads(found):
    (plane,) = found.surface.maps
    a, b = np.meshgrid(plane.xs, plane.ys)
    gap = plain(a, b) - crossed(a, b)
    assert (np.array(plane.low) <= gap).all() and (gap <= np.array(plane.high)).all()
    first, second = found.surface.leads
    assert (first.arm, second.arm, found.verdict) == ("first", "second", "different")
    assert plain(**first.at) > crossed(**first.at) and plain(**second.at) < crossed(**second.at)
    assert 0 < first.share < 0.5 and found.low <= np.abs(gap).max() <= found.high


@pytest.mark.slow
def test_each_demand_has_both_thresholds(found):
    assert {pair.axis for pair in found.surface.thresholds} == {"a", "b"}
    middle = found.surface.thresholds[0]
    assert (middle.axis, middle.at) == ("a", {"b": 5})
    assert middle.first.low < 5 < middle.first.high and middle.second.low < 5 < middle.second.high
    assert middle.low < 0 < middle.high


def test_it_is_shown_and_comes_back_from_json(found):
    assert "Threshold along" in as_text(view := evidence_view(found))
    assert draw(view.figure.made()).axes[0].collections
    assert Comparison.model_validate_json(found.model_dump_json()) == found


@pytest.mark.slow
def test_tables_with_several_axes_and_equal_systems():
    one, two = rows(plain, 2, 200), rows(plain, 3, 200)
    for table in (one, two):
        table["won"] = table.pop("score")
    found = compare(one, two, axis=["a", "b"], score="won")
    assert (found.verdict, found.surface.leads, found.sequential) == ("undecided", (), False)
    assert found.surface.critical > 2.5  # a band for one context would have 1.96


@pytest.mark.slow
def test_only_the_common_region_is_compared():
    short = Axis(name="a", low=0, high=6)
    pair = study(plain, 0, count=60, forbidden=["b > 8"]), study(plain, 1, (short, B), 60)
    (plane,) = compare(*pair).surface.maps
    assert max(plane.xs) == 6
    assert [row[0] is None for row in plane.gap] == [b > 8 for b in plane.ys]
    with pytest.raises(InputError, match="no a in common"):
        compare(pair[1], study(plain, 1, (Axis(name="a", low=7, high=9), B), 5))


@pytest.mark.slow
def test_errors_that_could_explain_a_lead_withhold_it():
    good, bad = study(lambda a, b: 0.8, 0, count=100), study(lambda a, b: 0.05, 1, count=100)
    assert compare(good, bad).verdict == "different"
    for a, b, _ in zip(*rows(plain, 5, 200).values(), strict=True):
        bad.add({"a": a, "b": b}, Outcome(error="timeout"))
    found = compare(good, bad)
    assert (found.verdict, found.surface.leads) == ("undecided", ())
