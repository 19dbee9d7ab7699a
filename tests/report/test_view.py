import html
import math
import re
import subprocess
import sys

import pytest

from adaptive import Identity, Outcome, Stop, score_study
from adaptive.report.charts import Chart, Panel, Points, Scale
from adaptive.report.drawing import draw
from adaptive.report.page import as_page
from adaptive.report.study import report_view
from adaptive.report.text import as_markdown, as_text
from adaptive.report.view import Figure, Note, Section, Table, View, merged


def undrawn():
    raise AssertionError("text needs no figure")


VIEW = View(
    title="A *title*",
    sentence="The answer.",
    warnings=[Note("Look out.", title="drift")],
    figure=Figure(undrawn, "alt"),
    tables=[Table(["name", "score", "none"], [("a\nb", "4.0%", None)]).trimmed(), Table(["x"], [])],
    details=lambda: [Section("More", ["Prose.", Table(["n"], [(1200,)])]), Section("Empty")],
    notes=["A note."],
)


def test_text_and_markdown_show_the_same_view_without_drawing():
    assert as_text(VIEW) == (
        "The answer.\nWarning (drift): Look out.\n\nname  score\na b   4.0%\n\n"
        "More:\nn\n1,200\n\nA note."
    )
    assert as_markdown(VIEW) == (
        "### A \\*title\\*\n\nThe answer.\n\nWarning (drift): Look out.\n\nA note.\n\n"
        "| name | score |\n| --- | ---: |\n| a b | 4.0% |\n\n"
        "#### More\n\n| n |\n| ---: |\n| 1,200 |\n"
    )


def test_alike_messages_are_merged():
    messages = ["a: it drifts.", "alone", "b: it drifts.", "c: flat: yes", "alone"]
    assert merged(messages) == ["a; b: it drifts.", "alone", "c: flat: yes"]


@pytest.mark.parametrize(("log", "low"), [(False, -math.inf), (True, 0.0)])
def test_an_open_bound_runs_to_the_frame(log, low):
    points = Points([1, 2], [4, 8], low=[low, 6], high=[5, math.inf])
    (ax,) = draw(Chart([Panel(Scale("x"), Scale("y", log=log), [points])])).axes
    bottom, top = ax.get_ylim()

    assert 0 < bottom < 4 and 8 < top < 9
    assert [list(bar[:, 1]) for bar in ax.collections[0].get_segments()] == [[bottom, 5], [6, top]]


def test_a_report_says_what_was_measured_and_what_it_cost_before_anything_is_folded(monkeypatch):
    monkeypatch.setattr("adaptive.report.plotting.svg", lambda plot: b"")
    identity = Identity(
        subject={"model": "m"}, scorer={"scorer": "exact"}, benchmark="quiz", cost_unit="tokens"
    )
    items = [{"task_id": f"t{n}"} for n in range(100)]
    study = score_study(items, stop=Stop(max_trials=20), identity=identity)
    while trial := study.ask():
        study.tell(trial, Outcome(score=trial.id % 2, cost=159_455))
    page = as_page(report_view(study))
    first = html.unescape(page[page.index("<body>") : page.index("<details")])

    for text in ("m on quiz", "Metric: exact", "3,189,100 tokens", "80%", "<figure>"):
        assert text in first
    assert re.search(r"The score is \d\d\.\d% \(95%", first)
    assert "not checked" not in first and "e+0" not in first


@pytest.mark.slow
def test_no_view_loads_matplotlib():
    code = (
        "import importlib, pathlib, sys, adaptive\n"
        "root = pathlib.Path(adaptive.__file__).parent\n"
        "for path in [*root.rglob('view.py'), *root.rglob('view/*.py')]:\n"
        "    parts = path.relative_to(root.parent).with_suffix('').parts\n"
        "    importlib.import_module('.'.join(parts))\n"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
