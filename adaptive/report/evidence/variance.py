"""A generalizability study: components, coefficients and what to buy."""

from adaptive.core.interval import Interval
from adaptive.core.units import PLAIN, number, share
from adaptive.evidence.variance.study import Variance
from adaptive.report.charts import Chart, Guide, Row, Scale, forest
from adaptive.report.view import Figure, Table, View

_METHODS = {"anova": "balanced, by ANOVA", "reml": "unbalanced, by REML"}


def view(study: Variance) -> View:
    rows = [
        Row(name, Interval(value=part.variance, low=part.low, high=part.high))
        for name, part in study.components.items()
        if not part.confounded_with
    ]
    figure = Figure(
        Chart([forest(rows, Scale("variance"), Guide(x=0))]),
        alt="Each variance component with its interval.",
    )
    return View(figure=figure, tables=_tables(study))


def _tables(study: Variance) -> list[Table]:
    bounds = f"{share(study.confidence)} interval"
    components = [
        (name, part.levels, part.variance, PLAIN.span(part.low, part.high), f"{part.share:.0%}")
        for name, part in study.components.items()
        if not part.confounded_with
    ]
    nesting = "".join(f" {a} is nested in {' and '.join(b)}." for a, b in study.nested.items())
    caption = f"{study.rows:,} rows, {_METHODS[study.method]}; mean {number(study.mean)}.{nesting}"
    coefficients = [
        (name, f"{value:.2f}", meaning)
        for name, value, meaning in (
            ("generalizability", study.generalizability, f"for ranking each {study.of}"),
            ("dependability", study.dependability, f"for the level of each {study.of}'s score"),
            (
                "self-consistency",
                study.self_consistency,
                "the correlation of two scores of an item",
            ),
            (
                "resampling alone",
                study.resampling_consistency,
                "the same, with nothing else changed",
            ),
            ("correlation cap", study.correlation_cap, "the most that one score can correlate"),
        )
        if value
    ]
    purchases = [(buy.buy, f"{buy.gain:.2g}", f"{buy.chance_best:.0%}") for buy in study.purchases]
    prices = ", ".join(f"{name} {price:g}" for name, price in study.prices.items())
    advice = f"Gain: the share of error variance that one unit of money removes. Prices: {prices}."
    every = [
        Table(["Source", "Levels", "Variance", bounds, "Share"], components, caption),
        Table(["Coefficient", f"Value ({bounds})", "Use"], coefficients),
        Table(["Buy more of", f"Gain ({bounds})", "Chance of being best"], purchases, advice),
    ]
    return [*every, *_designs(study, bounds)]


def _designs(study: Variance, bounds: str) -> list[Table]:
    if not (decision := study.decision):
        return []
    figure, rows = decision.figure.replace("_", " "), list[list[object]]()
    named = {"cheapest": decision.cheapest, f"{share(study.confidence)} sure": decision.assured}
    for name, sizes in named.items():
        if sizes is None:
            rows.append([name, "none reaches the target", None, None, None, None])
            continue
        levels = " × ".join(f"{count:,} {facet}" for facet, count in sizes.levels.items())
        expected = f"{sizes.expected:.3g}"
        rows.append([name, levels, sizes.trials, sizes.cost, expected, f"{sizes.chance:.0%}"])
    caption = (
        f"The cheapest new designs for a {figure} of {decision.target:g}: if the components are as "
        "estimated, and allowing for their uncertainty. A nested facet is counted in its parent."
    )
    columns = ["Design", "Levels", "Trials", "Cost", f"{figure.capitalize()} ({bounds})", "Chance"]
    return [Table(columns, rows, caption)]
