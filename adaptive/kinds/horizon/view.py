"""A horizon study's two intervals, its curve, and where its budget went."""

from collections import Counter, defaultdict
from statistics import fmean

import numpy as np

from adaptive.core.result import Result
from adaptive.core.units import MINUTES, PERCENT, Unit, share
from adaptive.kinds.horizon.summary import HorizonSummary
from adaptive.report.answer import cost_unit, decision, headline_of, saving
from adaptive.report.charts import CHANCE, GREY, INK, Chart, Mark, Panel, Points, Scale
from adaptive.report.history import crossing, predicted
from adaptive.report.view import Figure, Section, Table, View
from adaptive.report.wording import sentences
from adaptive.study.study import Study

_POINTS = 61  # along the curve
_FAMILIES = 40  # the table shows the costliest ones
_INTERVALS = (
    "The main interval is for the number that running every task would give, and closes as the "
    "tasks run. That for tasks like these is for other families and tasks of this kind, as in "
    "METR's bootstrap. Only a larger suite closes it."
)


def study_view(study: Study, result: Result) -> View:
    summary = result.summary
    assert isinstance(summary, HorizonSummary)
    figure = Figure(
        lambda: _chart(study, result, summary),
        alt="The curve of success against task length, with the runs and the horizon's intervals.",
        caption="The curve is METR's fit of a full run, with unrun tasks predicted. The runs were "
        "chosen for what they teach and cost, so they need not follow it.",
        name="horizon",
    )
    ran = f"{summary.tasks_run:,} of the {summary.tasks:,} tasks have run."
    full_trials = result.trials + summary.runs_left
    return View(
        sentence=sentences(_sentence(result, summary), decision(study, result, MINUTES)),
        headline=headline_of(result, MINUTES, f"{share(result.level)} time horizon"),
        facts=saving(result, full_trials, summary.full_cost) if summary.runs_left else (),
        figure=figure,
        details=lambda: [
            Section("Where the budget went", [ran, _families(study, cost_unit(result))])
        ],
        notes=[_INTERVALS],
    )


def _sentence(result: Result, summary: HorizonSummary) -> str:
    name, confidence = f"{share(result.level)} time horizon", share(result.confidence)
    interval = f"{confidence} interval {MINUTES.span(result.low, result.high)}"
    similar = MINUTES.span(summary.similar_tasks_low, summary.similar_tasks_high)
    if result.value is None:
        first = f"The {name} on this suite was not found ({interval})."
    elif summary.runs_left:
        about = f"about {MINUTES(result.value)} ({interval})"
        first = f"A full run of this suite would give a {name} of {about}."
    else:
        first = f"Every task has run, and the suite's {name} is {MINUTES(result.value)}."
    return sentences(
        first,
        "That lies beyond the tasks' lengths, so it is extrapolated." * result.extrapolated,
        f"For other tasks like these, the {confidence} interval is {similar}.",
    )


def _chart(study: Study, result: Result, summary: HorizonSummary) -> Chart:
    """The curve of a full run, the runs so far, and both intervals."""
    axis, level = study.design.axes[0], result.level
    ends = [*axis.bounds, *filter(None, [result.value])]
    left, right = min(ends) / 1.5, max(ends) * 1.5
    minutes = np.geomspace(left, right, _POINTS).tolist()
    curve = [study.predict({axis.name: value}) for value in minutes]
    lengths = [record.trial.context[axis.name] for record in study.records]
    scores = [record.outcome.score for record in study.records]
    low, high = [summary.similar_tasks_low], [summary.similar_tasks_high]
    marks: list[Mark] = [
        predicted(minutes, curve, "a full run's curve"),
        Points(lengths, scores, size=60, marker="|", colour=INK, faint=True, label="runs"),
        Points(
            [result.value],
            [level - 0.04],
            low=low,
            high=high,
            across=True,
            colour=GREY,
            size=12,
            label="tasks like these",
        ),
        crossing(result.value, result.low, result.high, level, "this suite"),
    ]
    length = Scale("time that a human needs", MINUTES, log=True, limits=(left, right))
    return Chart([Panel(length, CHANCE, marks)])


def _families(study: Study, cost: Unit) -> Table:
    assert study.design.pool is not None
    sizes = Counter(item.family or item.id for item in study.design.pool.items)
    scores: dict[str, list[float]] = defaultdict(list)
    costs = dict.fromkeys(sizes, 0.0)
    for trial, outcome, _ in study.records:
        if trial.item is None:
            continue
        family = trial.item.family or trial.item.id
        costs[family] += outcome.cost or 0.0
        if outcome.score is not None:
            scores[family].append(outcome.score)
    rows = [
        [
            name,
            sizes[name],
            len(own := scores[name]),
            PERCENT(fmean(own) if own else None),
            cost(costs[name]),
        ]
        for name in sorted(sizes, key=lambda name: -costs[name])[:_FAMILIES]
    ]
    caption = "The runs were chosen, not sampled: their mean is not the family's."
    if len(sizes) > _FAMILIES:
        caption += f" These are the {_FAMILIES} costliest of {len(sizes):,} families."
    return Table(["family", "tasks", "runs", "mean score", "cost"], rows, caption)
