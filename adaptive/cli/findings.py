"""What the validity commands share: flags, and how they show their findings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive.cli.common import present
from adaptive.core.errors import InputError

if TYPE_CHECKING:
    from adaptive.evidence.base import Evidence
    from adaptive.report.output import Output

TABLES = "Reading tables"
AxisColumn = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN[:log]", help="The column of declared difficulty.", rich_help_panel=TABLES
    ),
]
ItemColumn = Annotated[
    str | None, typer.Option(help="The column of items.", rich_help_panel=TABLES)
]
ScoreColumn = Annotated[
    str | None, typer.Option(help="The column of scores.", rich_help_panel=TABLES)
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN=VALUE", help="Keep these rows. Repeatable.", rich_help_panel=TABLES
    ),
]
SkipIncomplete = Annotated[
    bool,
    typer.Option(
        "--skip-incomplete", help="Leave out rows with a missing value.", rich_help_panel=TABLES
    ),
]
IgnoreErrors = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TEXT",
        help="Leave out errors whose message holds this, or all with '*'. Repeatable.",
        rich_help_panel=TABLES,
    ),
]


def axis_and_scale(flag: str | None) -> dict[str, Any]:
    """The arguments `axis` and `scale` for an --axis that may end in :log or :linear."""
    name, _, trait = (flag or "").rpartition(":")
    return {"axis": name, "scale": trait} if trait in ("log", "linear") else {"axis": flag}


def conditions(where: Sequence[str] | None) -> dict[str, str]:
    pairs = [entry.partition("=") for entry in where or ()]
    if not all(equals for _, equals, _ in pairs):
        raise InputError("write each --where as COLUMN=VALUE, such as operands=2")
    if len(found := {name.strip(): value.strip() for name, _, value in pairs}) < len(pairs):
        raise InputError("--where names a column twice, and a row cannot have both values")
    return found


def show(
    evidence: "Evidence",
    *,
    title: str,
    report: "Output | None",
    as_json: bool,
) -> None:
    """Write the page if one is asked for, and print the findings."""
    from adaptive.report.evidence import evidence_view

    present(evidence_view(evidence, title), evidence, report=report, as_json=as_json)
