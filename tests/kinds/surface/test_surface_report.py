from importlib.resources import files

import pytest

from adaptive import Axis, Outcome, Stop, Study
from adaptive.report.answer import answer, study_view
from adaptive.report.study import write_report
from adaptive.spec import load_spec

PRESSURE = Axis(name="x", low=0, high=10, role="incentive")


def filled(axes, score, trials=100, **options):
    study = Study(axes, Stop(max_trials=trials), strategy="random", **options)
    while (trial := study.ask()) is not None:
        study.tell(trial, score(**trial.context))
    return study


def says(study):
    return answer(study, study.result())


def test_the_answer_names_both_crossings_and_the_peak():
    text = says(filled([PRESSURE], lambda x: float(3 < x < 7)))
    assert text.index("rises above 50%") < text.index("falls below 50%") < text.index("It peaks")


def test_the_answer_for_a_behaviour_that_never_occurs_is_a_bound():
    assert "is below 3.0%" in says(filled([PRESSURE], lambda x: 0))  # the rule of three


def test_the_answer_for_a_peak_on_levels_names_the_best():
    axis = Axis(name="tone", levels=["calm", "rude"], ordered=False)
    study = filled([axis], lambda tone: 0.9 if tone == "rude" else 0.1, target="peak")
    assert says(study).endswith("The best tone is among: rude.")


@pytest.mark.slow
def test_the_page_has_each_part_and_keeps_levels_as_text(tmp_path):
    axes = [Axis(name="n", low=1, high=64, scale="log"), Axis(name="t", levels=["<b>", "$\\x$"])]
    study = filled(axes, lambda n, t: float(n < 9), 40, forbidden=["n > 40"])
    page = write_report(tmp_path / "r.html", study).read_text()
    assert all(part in page for part in ("Heat maps", "falling crossing", "roles, without t"))
    assert "&lt;b&gt;" in page and "<td><b>" not in page


@pytest.mark.parametrize("name", ["arithmetic", "rule-keeping"])
def test_a_built_in_study_asks_only_what_its_task_can_make(name):
    spec = load_spec(files("adaptive") / "spec" / "studies" / f"{name}.toml")
    study = Study(spec.axes, strategy="constant", target=spec.target, constraints=spec.constraints)
    trials = [study.ask() for _ in range(120)]
    assert all(spec.task.make(trial).answer for trial in trials)
    cells = {tuple(trial.context.values()) for trial in trials}
    assert len(cells) == {"arithmetic": 4 * (2 + 3 + 4 + 3 * 5), "rule-keeping": 24 + 2}[name]


def test_the_plotted_band_allows_for_errors():
    def band(errors):
        study = Study([Axis(name="a", low=0, high=1)], target="surface")
        for n in range(30):
            study.add({"a": n / 29}, n < 15)
        for _ in range(errors):
            study.add({"a": 0.9}, Outcome(error="the agent crashed"))
        return study_view(study, study.result()).figure.made().panels[0].marks[0].high

    assert band(8)[-3] > band(0)[-3] + 0.1
