"""The quick audit's check. It has too few studies to judge a row, so it pools each kind's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from benchmarks.audit.coverage import STATED, Coverage
from benchmarks.audit.rows import Judged, Row


def faults(rows: Sequence[Row], found: Mapping[str, Sequence[Judged]]) -> Iterator[str]:
    """A kind must not be clearly below 95%, and must be so when its intervals are 20% narrower."""
    pooled = defaultdict(list)
    for row in rows:
        pooled[row.kind, row.conservative] += found.get(row.name, ())
    for (kind, conservative), studies in pooled.items():
        covered, narrowed = Coverage.of(studies), Coverage.of(studies, "narrowed")
        if covered.clearly_below(STATED):
            yield f"{kind}: the intervals cover too rarely, at {covered}%"
        elif studies and not conservative and not narrowed.clearly_below(STATED):
            yield f"{kind}: narrower intervals would pass too, at {narrowed}%; run more studies"
