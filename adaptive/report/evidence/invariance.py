"""The items and families that differ most between two groups of subjects."""

from collections.abc import Sequence

from adaptive.report.evidence.bars import interval_rows
from adaptive.report.page import Figure, Table
from adaptive.report.wording import share
from adaptive.validity.invariance.study import Difference, Invariance

# Every flagged entry is listed up to the most, and the next clearest fill up the least.
_LEAST, _MOST = 6, 40


def _shown(entries: Sequence[Difference]) -> Sequence[Difference]:
    return entries[: min(_MOST, max(_LEAST, sum(entry.flagged for entry in entries)))]


def figure(found: Invariance) -> Figure:
    entries = _shown(found.families or found.items)
    return interval_rows(
        [(entry.name, entry.effect, entry.flagged) for entry in entries],
        label="extra log odds of success, against the reference",
        alt="The clearest differences between the groups, with intervals.",
        caption=f"The reference is {', '.join(found.reference)}. Flagged entries are orange.",
    )


def tables(found: Invariance) -> list[Table]:
    effect = f"Effect ({share(found.confidence)} interval)"
    return [
        Table(
            [noun, "Reference", "Others", effect, "q", "Flagged"],
            [
                (
                    entry.name,
                    f"{entry.reference_rate:.0%} of {entry.reference_runs:,}",
                    f"{entry.rate:.0%} of {entry.runs:,}",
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
