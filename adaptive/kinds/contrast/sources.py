"""The two arms of a recorded comparison, from studies or from tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.result import Check
from adaptive.core.stop import Stop
from adaptive.curves.surface.measure import SurfaceMeasure
from adaptive.evidence.sources import read_source
from adaptive.evidence.tables import (
    Scale,
    Where,
    axis_of,
    both_ways,
    item_ids,
    labels,
    pooled,
    scored,
)
from adaptive.kinds.contrast.recorded import METHODS, Side, case_of, study_side, table_side
from adaptive.kinds.contrast.summary import Arm, Asked, Found, Quantity
from adaptive.kinds.contrast.surfaces import SurfacePair
from adaptive.readers import Runs, Source, SourceTable, align
from adaptive.readers.pairing import UnlikeItems
from adaptive.readers.recorded import parse_axes, trials_of
from adaptive.readers.roles import ROLES
from adaptive.readers.rows import rows_where
from adaptive.readers.runs import item_column, runs_of
from adaptive.readers.table import key
from adaptive.study.study import Study

# For each arm, whether its errors count as passes or as failures, or None to leave them out.
Extremes = Sequence[bool | None]


class Recorded(NamedTuple):
    """Two arms that are ready to `analyse`. Of their `runs`, the `errors` count both ways."""

    analyse: Callable[[Asked, Extremes], Found]
    usual: Quantity
    axis: Axis | None
    errors: int
    runs: int
    chosen: bool = False  # whether a rate is the estimate of a study that chose its runs


def _errors(studies: Sequence[Study]) -> tuple[int, int]:
    return sum(len(s.hidden) for s in studies), sum(len(s.records) for s in studies)


def _of_sides(side: Callable[[int, bool | None], Side], errors: int, runs: int) -> Recorded:
    plain = side(0, None), side(1, None)
    if len({(own.axis.scale, own.axis.direction) for own in plain if own.axis}) > 1:
        raise InputError("the two axes differ in scale or direction, so they have no difference")

    def analyse(asked: Asked, extremes: Extremes) -> Found:
        first, second = plain if None in extremes else map(side, (0, 1), extremes)
        return METHODS[asked.quantity](first, second, asked.confidence, asked.sequential)

    return Recorded(analyse, "threshold" if plain[0].axis else "rate", plain[0].axis, errors, runs)


def of_studies(studies: Sequence[Study], names: Sequence[str]) -> Recorded:
    """Two thresholds, or two horizons."""

    def side(arm: int, high: bool | None) -> Side:
        return study_side(names[arm], studies[arm], case_of(studies[arm], high))

    return _of_sides(side, *_errors(studies))


def of_surfaces(studies: Sequence[Study], names: Sequence[str]) -> Recorded:
    """The verdict is on the largest gap, or on the first study's own threshold."""
    designs, results = [study.design for study in studies], [study.result() for study in studies]
    arms = [Arm.unmeasured(name, r.trials) for name, r in zip(names, results, strict=True)]
    for arm in arms:
        if not arm.trials:
            raise InputError(f"{arm.name} has no scored trial yet")
    axis = next(axis for axis in designs[0].axes if axis.name == results[0].axis)

    def analyse(asked: Asked, extremes: Extremes) -> Found:
        if asked.quantity == "rate":
            raise InputError('surfaces are compared by "curve" or by "threshold", not by "rate"')
        measures = (
            (case_of(s, high) or s).measure for s, high in zip(studies, extremes, strict=True)
        )
        pair = SurfacePair(designs, [m for m in measures if isinstance(m, SurfaceMeasure)])
        if asked.quantity == "curve":
            return pair.by_curve(arms, asked.confidence, asked.sequential)
        if not axis.numeric:
            raise InputError(f"{axis.name} has no numbers, so compare the curve, not the threshold")
        return pair.by_threshold(axis.name, arms, asked.confidence, asked.sequential)

    usual: Quantity = "threshold" if results[0].target == "threshold" else "curve"
    return Recorded(analyse, usual, axis, *_errors(studies))


@dataclass
class Tables:
    """The arguments of `compare` that say how to read tables, and what reading them has found."""

    by: str | None
    axes: Sequence[str]
    scale: Scale
    item: str | None
    score: str | None
    level: float
    where: Where
    skip_incomplete: bool
    ignore_errors: Sequence[str]
    checks: list[Check]
    notes: list[str]

    def read(
        self, sources: Sequence[Source | Study], names: Sequence[str] | None
    ) -> list[tuple[str, SourceTable]]:
        """Each arm's name and rows. One source is split by the column `by`."""
        by, item, score, axes = self.by, self.item, self.score, self.axes
        columns = [by, item, *(flag.partition(":")[0] if axes[1:] else flag for flag in axes)]
        tables = [
            read_source(source, expect=columns, score=score, where=self.where, keep_errors=True)[0]
            for source in sources
        ]
        tables = [
            scored(t, score or t.score_column(), columns, self.skip_incomplete) for t in tables
        ]
        if by is not None and len(tables) == 1:
            names = list(names or dict.fromkeys(labels(tables[0], by)))
            if len(names) != 2:
                raise InputError(f"{by} has {len(names)} values: name two arms among {names[:20]}")
            tables = [rows_where(tables[0], {by: name}) for name in names]
        self.checks += [c for t in tables for c in pooled(t, [item or item_column(t), *columns])][
            :1
        ]
        self.notes += dict.fromkeys(note for table in tables for note in table.notes)
        return list(zip(map(str, names or ()), tables, strict=True))

    def surface(self, table: SourceTable) -> Study:
        """Each of the `axes` names a column, with any traits, as in "tokens:log"."""
        chosen = {ROLES["score"][0]: self.score, ROLES["task"][0]: self.item}
        own = {ours: table.values(theirs) for ours, theirs in chosen.items() if theirs}
        table = replace(table, columns={**table.columns, **own})
        traits = parse_axes(table, self.axes)
        if self.scale == "log":
            next(iter(traits.values())).setdefault("scale", "log")
        trials = trials_of(table, traits, {})
        return Study.of(trials, Stop(ignore_errors=tuple(self.ignore_errors)), level=self.level)

    def recorded(
        self, tables: Sequence[SourceTable], names: Sequence[str], *, intended: bool, allow: bool
    ) -> Recorded:
        """Along one axis, or none. `intended` says that the question is about unlike items."""
        line = axis_of(self.axes[0], self.scale, *tables) if self.axes else None
        # Arms that a column other than the agent's names, such as prompts, differ by design.
        intended |= bool(self.by) and key(self.by) not in map(key, (*ROLES["agent"], "base_model"))
        runs = self._aligned(tables, intended=intended, allow=allow)
        self.notes += runs[1].notes
        for name, own in zip(names, runs, strict=True) if line is None else ():
            if own.is_selective:
                self.notes.append(
                    f"a study chose the runs of {name}, so its rate is that study's estimate"
                )
            elif any(own.stratum):
                self.notes.append(
                    f"the rate of {name} is a mean of its parts' rates, as in its harness"
                )
        doubts = [own.counts_both_ways(self.ignore_errors) for own in runs]
        errors, total = sum(int(own.sum()) for own in doubts), sum(map(len, runs))
        self.checks += [both_ways(errors, total)] * bool(errors)

        def side(arm: int, high: bool | None) -> Side:
            own = runs[arm]
            if high is not None:
                own = replace(own, score=np.where(doubts[arm], float(high), own.score))
            named = item_ids(tables[arm], self.item) is not None
            return table_side(names[arm], own, line, self.level, named=named)

        chosen = line is None and any(own.is_selective for own in runs)
        return _of_sides(side, errors, total)._replace(chosen=chosen)

    def _aligned(self, tables: Sequence[SourceTable], *, intended: bool, allow: bool) -> list[Runs]:
        """The runs, with one id for each shared item. A row with no id is an item of its own.

        Unlike items are refused, unless they are `intended` or the user `allow`s them. Along an
        axis, the arms need not share their items.
        """
        first, second = (
            runs_of(
                table,
                item_ids(table, self.item)
                or [f"arm {arm}, row {row}" for row in range(len(table))],
                self.score or table.score_column(),
            )
            for arm, table in enumerate(tables)
        )
        try:
            return [first, align(second, first, by_id=intended, fresh=bool(self.axes))]
        except UnlikeItems as error:
            if not allow:
                raise InputError(
                    f"{error}. To compare them all the same, give --allow-different-frames (in "
                    "Python, allow_different_frames=True)."
                ) from None
            self.checks.append(Check(name="different_frames", ok=False, message=f"{error}."))
            return [first, align(second, first, by_id=True)]
