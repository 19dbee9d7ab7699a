import json

import numpy as np
import pytest
from typer.testing import CliRunner

from adaptive import InputError
from adaptive.cli.main import build
from adaptive.validity import split_variance

PRICES = {"item": 3, "prompt": 40, "sample": 0.5}


def pilot(spreads=(1, 0.4, 0.5, 0.8), items=40, samples=2):
    rng = np.random.default_rng(0)
    shapes = [(items, 1, 1), (1, 6, 1), (items, 6, 1), (items, 6, samples)]
    y = sum(rng.normal(0, sd, shape) for sd, shape in zip(spreads, shapes, strict=True))
    item, prompt, _ = np.indices(y.shape).reshape(3, -1).tolist()
    return {"item": item, "prompt": prompt, "score": y.ravel().tolist()}


@pytest.mark.parametrize("facets", [["item", "prompt"], ["prompt", "item"]])
@pytest.mark.parametrize("samples", [1, 2])
def test_self_consistency_is_the_correlation_across_paraphrases(facets, samples):
    rows = pilot((0.4, 1, 1, 0), 400, samples)
    between = np.corrcoef(np.reshape(rows["score"], (400, 6, -1))[:, :, 0].T)
    found = split_variance(rows, facets=facets)
    assert found.self_consistency.value == pytest.approx(
        between[np.triu_indices(6, 1)].mean(), 0.02
    )
    assert found.correlation_cap.value < 0.45


def test_without_paraphrases_it_says_what_it_counts():
    assert "resampling alone" in split_variance(pilot(), facets=["item"]).notes[-1]


@pytest.mark.parametrize("spreads", [(1, 0.4, 0.5, 0.8), (0.3, 0.2, 0.1, 4)])
@pytest.mark.parametrize(
    "target", [{"standard_error": 0.15}, {"generalizability": 0.9}, {"dependability": 0.85}]
)
def test_the_design_is_the_cheapest_of_all(spreads, target):
    found = split_variance(pilot(spreads, samples=30), prices=PRICES, target=target)
    a, b, ab, e = (part.variance for part in found.components.values())
    ((figure, value),) = target.items()
    i, p, s = (
        np.ogrid[1:200, 1:60, 1:700]
        if figure == "standard_error"
        else (40, *np.ogrid[1:300, 1:2000])
    )
    relative = ab / p + e / (p * s)
    reaches = {
        "standard_error": lambda: a / i + b / p + relative / i <= value**2,
        "generalizability": lambda: a / (a + relative) >= value,
        "dependability": lambda: a / (a + b / p + relative) >= value,
    }[figure]()
    cheapest, assured = found.decision.cheapest, found.decision.assured
    assert cheapest.cost == pytest.approx((3 * i + 40 * p + 0.5 * i * p * s)[reaches].min())
    assert assured.cost > cheapest.cost
    assert assured.chance == pytest.approx(0.95, abs=0.025)


def test_a_nested_facet_is_counted_within_its_parent():
    rows = pilot()
    found = split_variance(
        rows, facets=["item/prompt"], prices=PRICES, target={"standard_error": 0.1}
    ).decision.cheapest
    i, p, s = found.levels.values()
    assert (found.trials, found.cost) == (i * p * s, 3 * i + 40 * i * p + 0.5 * i * p * s)
    assert 0.098 < found.expected.value <= 0.1


def test_samples_are_not_bought_where_their_gain_is_unknown():
    found = split_variance(pilot(samples=1), prices=PRICES, target={"standard_error": 0.1})
    assert found.decision.cheapest.levels["sample"] == 1


@pytest.mark.parametrize("target", [{"width": 0.1}, {"dependability": 1}, {"standard_error": 0}])
def test_a_bad_target_is_named(target):
    with pytest.raises(InputError, match="target"):
        split_variance(pilot(), target=target)


def test_the_command_prints_the_designs(tmp_path):
    rows = pilot()
    (path := tmp_path / "pilot.json").write_text(
        json.dumps([dict(zip(rows, row, strict=True)) for row in zip(*rows.values(), strict=True)])
    )
    for target, text in (("0.2", " prompt × 1 sample"), ("1e-9", "none reaches the target")):
        flags = ["variance", str(path), "--target", f"standard_error={target}"]
        assert text in CliRunner().invoke(build(), flags).stdout
