"""The audit's table, printed and in docs/benchmarks/audit.md."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.audit.coverage import Coverage
from benchmarks.audit.rows import Judged, Row

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks" / "audit.md"
HEADER = (
    "| Kind | Subject | Condition | Studies | Trials | Width | Coverage, % | 20% narrower, % |\n"
    "|---|---|---|---|---|---|---|---|\n"
)


def _start(row: Row) -> str:
    return f"| {row.kind} | {row.subject} | {row.condition.name} |"


def line(row: Row, studies: Sequence[Judged]) -> str:
    covered, narrowed = Coverage.of(studies), Coverage.of(studies, "narrowed")
    if not covered.studies:
        return f"{_start(row)} 0 | | | not run | |"
    trials = np.mean([study.trials for study in studies])
    width = np.nanmedian([study.width for study in studies])
    shown = f"{width:.2f}" if math.isfinite(width) else "open"
    figures = covered.studies, f"{trials:.0f}", shown, covered, f"{100 * narrowed.share:.0f}"
    return f"{_start(row)} {' | '.join(map(str, figures))} |"


def write(rows: Sequence[Row], found: Mapping[str, Sequence[Judged]], page: Path = PAGE) -> None:
    """Rewrite the table that ends the page. A row that was not run this time keeps its line."""
    text, _, old = page.read_text().partition(HEADER)

    def current(row: Row) -> str:
        if found.get(row.name):
            return line(row, found[row.name])
        return next(
            (each for each in old.splitlines() if each.startswith(_start(row))), line(row, [])
        )

    page.write_text(text + HEADER + "".join(f"{current(row)}\n" for row in rows))
