from pathlib import Path
from typing import Annotated

import typer

from adaptive.cli.common import AsJson, Confidence, Force, ReportPath, Seed, page_output
from adaptive.cli.findings import IgnoreErrors, ScoreColumn, SkipIncomplete, Where, conditions, show
from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN, Reading

_PRICE = "--price {!r}: write FACET=PRICE, such as item=0.5"
_TARGET = "--target {!r}: write FIGURE=VALUE, such as standard_error=0.02"


def command(
    table: Annotated[Path, typer.Argument(help="A table or journal with a row for each trial.")],
    facets: Annotated[
        str, typer.Option(help="Columns, with commas. family/item nests labels that repeat.")
    ] = "item,prompt",
    score: ScoreColumn = None,
    of: Annotated[
        str | None, typer.Option(help="The facet whose levels are to be scored, such as model.")
    ] = None,
    price: Annotated[
        list[str] | None,
        typer.Option(help="FACET=PRICE for a new level, or sample=PRICE for a trial. Repeatable."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="FIGURE=VALUE",
            help="Find the cheapest design for standard_error, generalizability or dependability.",
        ),
    ] = None,
    where: Where = None,
    confidence: Confidence = 0.95,
    seed: Seed = 0,
    skip_incomplete: SkipIncomplete = False,
    ignore_errors: IgnoreErrors = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Split the variance of scores among items, prompts and samples, and say which to buy."""
    from adaptive.evidence.variance.study import split_variance

    page = page_output(report, [table], force)
    found = split_variance(
        reading.of(table),
        facets=facets.split(","),
        score=score,
        of=of,
        prices=dict(_pair(pair, _PRICE) for pairs in price or () for pair in pairs.split(",")),
        target=dict([_pair(target, _TARGET)]) if target else None,
        where=conditions(where),
        confidence=confidence,
        seed=seed,
        skip_incomplete=skip_incomplete,
        ignore_errors=ignore_errors or (),
    )
    show(found, title=f"Variance in {table.name}", report=page, as_json=as_json)


def _pair(pair: str, advice: str) -> tuple[str, float]:
    name, _, amount = pair.partition("=")
    try:
        return name.strip(), float(amount)
    except ValueError:
        raise InputError(advice.format(pair)) from None
