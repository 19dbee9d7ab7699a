"""The flags of the commands that read tables, and how the validity tools show their findings."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adaptive.cli.common import present
from adaptive.core.errors import InputError

if TYPE_CHECKING:
    from adaptive.evidence.base import Evidence
    from adaptive.report.output import Output

TABLES = "Reading tables"


def _option(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=TABLES)


AxisColumn = Annotated[str | None, _option("The column of difficulty.", metavar="COLUMN[:log]")]
ItemColumn = Annotated[str | None, _option("The column of items.")]
FamilyColumn = Annotated[str | None, _option("The column of families.")]
ScoreColumn = Annotated[str | None, _option("The column of scores.")]
OtherColumns = Annotated[
    list[str] | None,
    _option("Your column for agent, family, minutes, cost or release_date.", metavar="NAME=COLUMN"),
]
ReleaseDates = Annotated[Path | None, _option("Agents' release dates: YAML or a table.")]
Where = Annotated[list[str] | None, _option("Keep these rows. Repeatable.", metavar="COLUMN=VALUE")]
SkipIncomplete = Annotated[
    bool, _option("Leave out rows with a missing value.", "--skip-incomplete")
]
IgnoreErrors = Annotated[
    list[str] | None,
    _option(
        "Errors with this text, or all with '*', cannot depend on the outcome. Repeatable.",
        metavar="TEXT",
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


def show(evidence: "Evidence", *, title: str, report: "Output | None", as_json: bool) -> None:
    """Write the page if one is asked for, and print the findings."""
    from adaptive.report.evidence import evidence_view

    present(evidence_view(evidence, title), evidence, report=report, as_json=as_json)
