"""A study with several axes, or with a curve of unknown shape: its figures and its tables."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import TypeVar

from adaptive.core.result import Result
from adaptive.core.units import PERCENT, POINTS, Unit, along, number, place, share, where
from adaptive.curves.surface.measure import SurfaceMeasure
from adaptive.curves.surface.summary import summary_of
from adaptive.kinds.surface.wording import sentence
from adaptive.report.answer import headline_of, measured_axis
from adaptive.report.charts import Chart
from adaptive.report.history import DOTS, trial_dots
from adaptive.report.surfaces import bounded, heat_maps, map_caption, slice_panel
from adaptive.report.view import Figure, Section, Table, View
from adaptive.stats.surface.curves import CurveFeatures
from adaptive.stats.surface.hypotheses import HypothesisScore
from adaptive.study.study import Study

_MAPPED_AXES = 3  # the pairs of this many axes, those with the largest effects, get a map
_WIDTHS = {"contour": "Band width within the axis", "surface": "Mean interval width"}
_T = TypeVar("_T")
_ODDS = Unit(write=lambda value, _: f"{value:.1f}")


def study_view(study: Study, result: Result) -> View:
    summary, unit = summary_of(result), along(measured_axis(study, result))
    several, slices = len(study.design.axes) > 1, _slices(study, result)

    def details() -> Iterator[Section]:
        columns = ["Axis", "Feature", "At", f"{share(result.confidence)} interval", "Probability"]
        caption = "Along the slices above. A crossing is clear once both of its sides are known."
        landmarks = Table(columns, list(_landmarks(study, summary.curves)), caption)
        yield (
            Section("Slices", [slices, landmarks]) if several else Section("The curve", [landmarks])
        )
        yield Section("Never seen", [_never_seen(result)])
        yield Section("Effects", list(_effects(result)))
        yield Section("Held-out scores", [_scores(summary.scores)], folded=True)

    name = "Peak" if summary.peak else f"{share(result.level)} threshold"
    return View(
        sentence=sentence(study, result, unit),
        headline=headline_of(result, unit, name),
        width_unit=POINTS if result.target == "surface" else None,
        width_name=_WIDTHS.get(result.target, View.width_name),
        figure=_maps(study, result) if several else slices,
        details=details,
    )


def _read(study: Study, method: Callable[..., _T], *arguments: object) -> _T:
    """A slice or a curve, whose band allows for what the study's errors may hide."""
    return study.bounded(lambda each: method(each, *arguments, confidence=study.stop.confidence))


def _maps(study: Study, result: Result) -> Figure:
    axes, summary = study.design.axes, summary_of(result)
    chosen = [axis.name for axis in axes if axis.name in summary.by_swing()[:_MAPPED_AXES]]

    def chart() -> Chart:
        planes = [
            _read(study, SurfaceMeasure.slice, x, y, summary.through)
            for x, y in combinations(chosen, 2)
        ]
        return heat_maps(planes, axes, result.level, study.records if len(axes) == 2 else ())

    dots = " Any hollow dots are successes, and filled ones failures."
    alt = f"Heat maps of the probability over {', '.join(chosen)}."
    return Figure(chart, alt, map_caption(result.level, result.confidence) + dots)


def _slices(study: Study, result: Result) -> Figure:
    """The curve along each axis, all through one context."""
    axes, through = study.design.axes, summary_of(result).through
    dotted = len(axes) == 1 and axes[0].numeric

    def chart() -> Chart:
        dots = [trial_dots(study)] if dotted else []
        curves = {a: _read(study, SurfaceMeasure.curve, a.name, through) for a in axes}
        panels = [slice_panel(axis, curve, result.level, *dots) for axis, curve in curves.items()]
        return Chart(panels, columns=2 if len(axes) == 4 else 3)

    caption = f"The estimate and its {share(result.confidence)} band. "
    caption += "A diamond marks each crossing. Dashes and hollow dots are extrapolated."
    caption += f" Each slice goes through {where(through)}." * (len(axes) > 1) + f" {DOTS}" * dotted
    return Figure(chart, "The probability along each axis, with its band.", caption)


def _landmarks(study: Study, curves: dict[str, CurveFeatures]) -> Iterator[tuple[object, ...]]:
    units = {axis.name: along(axis) for axis in study.design.axes}
    for axis, curve in curves.items():
        for crossing in curve.crossings:
            notes = ["not clear"] * (not crossing.clear)
            notes += ["extrapolated"] * crossing.extrapolated
            kind = ", ".join([f"{crossing.direction} crossing", *notes])
            yield axis, kind, place(crossing.at), bounded(crossing, units[axis]), ""
        for kind in ("peak", "trough"):
            for turn in getattr(curve, f"{kind}s"):
                p = PERCENT.interval(turn.p, turn.p_low, turn.p_high)
                yield axis, kind, place(turn.at), bounded(turn, units[axis]), p
        for plateau in curve.plateaus:
            stretch = f"{place(plateau.start)} to {place(plateau.end)}"
            yield axis, "plateau", stretch, "", PERCENT(plateau.p)


def _never_seen(result: Result) -> Table:
    rows = [(b.region, b.trials, PERCENT(b.below)) for b in summary_of(result).never_seen]
    caption = (
        f"No trial succeeded in these regions. With {share(result.confidence)} confidence, the "
        "mean probability over the contexts tried there is below the bound. It needs no model."
    )
    return Table(["Region", "Trials", "Below"], rows, caption)


def _effects(result: Result) -> Iterator[Table]:
    effects, interactions = summary_of(result).effects, summary_of(result).interactions
    yield Table(
        ["Axis", "Effect", "Swing", "First to last", "Hypothesis"],
        [
            (e.axis, e.verdict, POINTS.of(e.swing), POINTS.change.of(e.change), e.hypothesis)
            for e in effects
        ],
        "In points of probability, averaged over the other axes. The swing is the highest minus "
        'the lowest. "Not seen" leaves room for an effect as large as the swing\'s interval.',
    )
    levels = [(e.axis, level, PERCENT.of(p)) for e in effects for level, p in e.levels.items()]
    caption = "The mean over the permitted contexts that have this level."
    yield Table(["Axis", "Level", "Probability"], levels, caption)
    yield Table(
        ["Interaction", "Clear", "Size", "Change of trend"],
        [(" × ".join(i.axes), i.clear, _ODDS.of(i.size), _ODDS.of(i.change)) for i in interactions],
        "In log odds. The change of trend is how much one axis's effect differs between the ends "
        "of the other. A size is never 0, so go by whether the interaction is clear.",
    )


def _scores(scores: Sequence[HypothesisScore]) -> Table:
    rows = [
        (
            score.model + (f", without {score.without}" if score.without else ""),
            score.score,
            f"{score.difference:+.1f} ± {number(score.error, 2)}" if index else "",
        )
        for index, score in enumerate(scores)
    ]
    caption = (
        "The log probability of the outcomes, each predicted from the other trials; higher is "
        "better. A difference under 2, or under two standard errors, separates no hypotheses."
    )
    return Table(["Model", "Score", "Against this study's"], rows, caption)
