import numpy as np
import pytest
from scipy.special import expit

from adaptive import Axis, Study
from adaptive.kinds.judge.check import JudgeCheck
from adaptive.report.drawing import draw
from adaptive.report.evidence import evidence_view
from adaptive.validity import check_judge

PERFECT = {"truth": [0, 1] * 300, "verdict": [0, 1] * 300}


def study_of(axes, p, count):
    study, rng = Study(axes), np.random.default_rng(0)
    for point in rng.uniform(0, 10, (count, len(axes))):
        study.add({a.name: x for a, x in zip(axes, point, strict=True)}, rng.random() < p(*point))
    return study


@pytest.mark.parametrize(
    "p", [lambda x: expit(x - 5), lambda x: expit(2.5 - 0.6 * (x - 5) ** 2)], ids=["rise", "hill"]
)
def test_a_perfect_judge_leaves_an_incentives_threshold_as_it_is(p):
    found = check_judge(
        PERFECT, study=study_of([Axis(name="x", low=0, high=10, role="incentive")], p, 300)
    )
    assert vars(found.corrected) == pytest.approx(vars(found.judged), abs=0.02)
    assert len(found.surface.thresholds[0].crossings) == 1 + (p(10) < 0.5)
    assert draw(evidence_view(found).figure.made()).axes[0].collections


@pytest.mark.slow
def test_a_surface_is_corrected_for_errors_that_follow_an_axis():
    def true(a, b):
        return expit(6 - 0.8 * a - 0.4 * b)

    def false_pass(b):
        return expit(0.25 * b - 2)

    axes = [Axis(name=name, low=0, high=10) for name in "ab"]
    study = study_of(axes, lambda a, b: true(a, b) + (1 - true(a, b)) * false_pass(b), 1500)
    rng = np.random.default_rng(1)
    b, truth = rng.uniform(0, 10, 2000), rng.random(2000) < 0.5
    verdict = truth | (rng.random(2000) < false_pass(b))
    reference = {"b": b.tolist(), "truth": truth.tolist(), "verdict": verdict.tolist()}
    found = check_judge(reference, study=study)
    assert found.corrected.low < 5 < found.corrected.high and found.judged.low > 5
    (plane,) = found.surface.maps
    p = true(*np.meshgrid(plane.xs, plane.ys))
    assert np.mean((np.array(plane.low) <= p) & (p <= np.array(plane.high))) > 0.9
    assert np.abs(np.array(plane.p) - p).mean() < 0.07
    assert found.surface.varying == ("b",) and "no column 'a'" in found.notes[-1]
    assert JudgeCheck.model_validate_json(found.model_dump_json()).corrected == found.corrected
    assert draw(evidence_view(found).figure.made()).axes[0].collections
