"""The items and families that differ most between two groups of subjects."""

from collections.abc import Sequence

from adaptive.core.units import PERCENT, share
from adaptive.evidence.invariance.study import Difference, Invariance
from adaptive.report.charts import BLUE, RED, Chart, Guide, Row, Scale, forest
from adaptive.report.view import Figure, Table, View

# Every flagged entry is listed up to the most, and the next clearest fill up the least.
_LEAST, _MOST = 6, 40


def _shown(entries: Sequence[Difference]) -> Sequence[Difference]:
    return entries[: min(_MOST, max(_LEAST, sum(entry.flagged for entry in entries)))]


def view(found: Invariance) -> View:
    return View(figure=_figure(found), tables=_tables(found))


def _figure(found: Invariance) -> Figure:
    entries = _shown(found.families or found.items)
    rows = [Row(entry.name, entry.effect, RED if entry.flagged else BLUE) for entry in entries]
    scale = Scale("extra log odds of success, against the reference")
    return Figure(
        Chart([forest(rows, scale, Guide(x=0))]),
        alt="The clearest differences between the groups, with intervals.",
        caption=f"The reference is {', '.join(found.reference)}. Flagged entries are orange.",
    )


def _tables(found: Invariance) -> list[Table]:
    effect = f"Effect ({share(found.confidence)} interval)"
    return [
        Table(
            [noun, "Reference", "Others", effect, "q", "Flagged"],
            [
                (
                    entry.name,
                    f"{PERCENT(entry.reference_rate)} of {entry.reference_runs:,}",
                    f"{PERCENT(entry.rate)} of {entry.runs:,}",
                    f"{entry.effect:.1f}",
                    entry.q,
                    entry.flagged,
                )
                for entry in _shown(entries)
            ],
            f"The clearest {len(_shown(entries))} of {len(entries):,}. An effect above 0 favours "
            "the others, given both groups' abilities.",
        )
        for noun, entries in (("Family", found.families), ("Item", found.items))
        if entries
    ]
