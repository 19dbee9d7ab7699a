"""Two thresholds, curves or success rates: do they differ, or lie within a margin?"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np

from adaptive.arms.frames import frame, same_frames, separated
from adaptive.arms.live import live_arms, prepare, run_checks
from adaptive.controller.executors import AnySubject
from adaptive.controller.run import run_blocking
from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.identity import Identity
from adaptive.core.interval import tail_probability
from adaptive.core.pool import Pool
from adaptive.core.result import Check, Result
from adaptive.core.stop import Stop, StopReason
from adaptive.evidence.base import Evidence
from adaptive.evidence.sources import read_source, unchecked_judge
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
from adaptive.kinds.contrast import by_surface, recorded
from adaptive.kinds.contrast.paired import Paired
from adaptive.kinds.contrast.summary import Contrasted, Quantity, Question, claims, conclude
from adaptive.kinds.contrast.surface_summary import SurfaceGaps
from adaptive.kinds.contrast.tables import aligned_runs
from adaptive.kinds.contrast.target import Contrast, check_margin
from adaptive.ledger.sensitivity import why_undecided
from adaptive.readers import Runs, Source
from adaptive.readers.roles import ROLES
from adaptive.readers.rows import rows_where
from adaptive.readers.runs import item_column
from adaptive.readers.table import key
from adaptive.stats.hull import hull
from adaptive.study.study import Study

_METHODS = {
    "threshold": recorded.by_threshold,
    "curve": recorded.by_curve,
    "rate": recorded.by_rate,
}


class Comparison(Contrasted, Evidence):
    """A difference, its interval and its verdict. `cost` and `stop_reason` are a live run's.

    `surface` says where each arm leads, if the arms are surfaces.
    """

    kind: Literal["comparison"] = "comparison"
    cost: float | None = None
    stop_reason: StopReason | None = None
    surface: SurfaceGaps | None = None

    def topics(self) -> dict[str, Sequence[Check]]:
        return {self.question: self.checks}

    def beside(self, result: Result) -> Self:
        """A difference answers the comparison, but it limits how far the study's result carries."""
        if self.verdict == "equivalent":
            return self
        limits = tuple(check.model_copy(update={"ok": False}) for check in self.checks)
        return self.model_copy(update={"checks": limits})


def usual_quantity(axes: Sequence[Axis]) -> Quantity:
    return (
        "threshold" if len(axes) == 1 and axes[0].numeric and axes[0].role == "demand" else "rate"
    )


def run_comparison(
    arms: Mapping[str, AnySubject],
    *,
    axes: Sequence[Axis] = (),
    pool: Pool | Mapping[str, Pool] | None = None,
    quantity: Quantity | None = None,
    question: Question = "difference",
    margin: float | None = None,
    stop: Stop | None = None,
    level: float = 0.5,
    guess: float = 0.0,
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
    allow_different_frames: bool = False,
    **options: Any,
) -> Comparison:
    """Run two subjects on the same items, until they are shown to differ or to be within `margin`.

    The interval holds under that stop. `quantity` is by default the threshold where there is one
    axis, and else the success rate. For a `question` other than "difference", the first arm is
    the one with the cue, the known items, or the signs of being tested. `pool` may give each
    arm its own items; an arm without one makes fresh items at its twin's context. An existing
    `journal` is resumed. `options` are those of `adaptive.run`.
    """
    if len(arms) != 2:
        raise InputError(f"a comparison has two arms, not {len(arms)}")
    target = Contrast(quantity=quantity or usual_quantity(axes), question=question, margin=margin)
    study, subject = prepare(
        live_arms(arms, pool),
        target,
        axes,
        allow_different_frames=allow_different_frames,
        journal=journal,
        stop=stop,
        level=level,
        guess=guess,
        seed=seed,
    )
    run_blocking(study, subject, **options)
    return compare(study)


def compare(
    first: Source | Study,
    second: Source | Study | None = None,
    *,
    quantity: Quantity | None = None,
    question: Question | None = None,
    margin: float | None = None,
    confidence: float | None = None,
    sequential: bool = False,
    allow_different_frames: bool = False,
    by: str | None = None,
    arms: Sequence[str] | None = None,
    axis: str | Sequence[str] | None = None,
    scale: Scale = "linear",
    item: str | None = None,
    score: str | None = None,
    level: float = 0.5,
    where: Where = None,
    skip_incomplete: bool = False,
    ignore_errors: Sequence[str] = (),
) -> Comparison:
    """Compare trials that have run: the first arm minus the second.

    Give two studies or journals; or two tables; or one table, the column `by` that names the arm
    and, if it names more, two `arms`; or the one journal of a live comparison. The options from
    `axis` on say how to read a table. Set `sequential` if the data were, or will be, gathered
    until the answer came; it is set for a study that is running or has stopped on a decision.

    A run that ended in an error counts both ways, unless the error cannot depend on the outcome or
    holds one of the texts of `ignore_errors`.

    Studies of several axes, or tables with a list for `axis`, are compared as surfaces.
    """
    for value, choices in ((quantity, Quantity), (question, Question)):
        if value and value not in get_args(choices):
            raise InputError(f"unknown choice {value!r}: {suggest(value, get_args(choices))}")
    tail_probability(0.95 if confidence is None else confidence)
    studies = [Study.find(source) for source in (first, second) if source is not None]
    axes = [axis] if isinstance(axis, str) else list(axis or ())
    axis = axes[0] if axes else None
    as_table = bool(by or axis or item or score or where or level != 0.5 or ignore_errors)
    as_table |= any(study and study.design.aim.kind == "score" for study in studies)
    if second is None and studies[0] and isinstance(studies[0].measure, Paired) and not as_table:
        return _live(studies[0], studies[0].measure, quantity, question, margin, confidence)
    if second is None and by is None:
        raise InputError("give a second thing to compare with, or the column that names the arm")
    sources = [first] if second is None else [first, second]
    names = list(arms or _names(sources))
    if arms and (isinstance(arms, str) or len(set(arms)) != 2):
        raise InputError(f"name two different arms, not {arms!r}")
    question, confidence, checks = question or "difference", confidence or 0.95, []
    known = [study for study in studies if study]
    results = [study.result() for study in known]
    identities = tuple(result.identity for result in results)
    surfaces = known if len(known) == 2 and all(map(by_surface.is_surface, known)) else []
    if len(known) == 2:
        frames = [
            by_surface.frame_of(i, study) if surfaces else frame(i, study.design)
            for i, study in zip(identities, known, strict=True)
        ]
        checks = same_frames(frames, question=question, allow=allow_different_frames)
        checks += _unknown_frames(identities)
    asked_sequential = sequential
    sequential = sequential or any(result.stop_reason in (None, "decided") for result in results)
    checks += unchecked_judge(*results)
    notes: list[str] = []

    def of_surfaces(pair: Sequence[Study]) -> Comparison:
        found, gaps = by_surface.compare_surfaces(
            pair,
            [str(name) for name in names],
            quantity=quantity,
            question=question,
            margin=margin,
            confidence=confidence,
            sequential=sequential,
        )
        own = (c for n, s in zip(names, pair, strict=True) for c in _warnings(n, s.result()))
        fields = dict(found) | {"checks": (*found.checks, *checks, *own)}
        return Comparison(**fields, identities=identities, notes=notes, surface=gaps)

    if surfaces and not as_table:
        return of_surfaces(surfaces)
    if len(known) == 2 and not as_table:
        errors, total = sum(len(s.hidden) for s in known), sum(len(s.records) for s in known)

        def side(arm: int, high: bool | None = None) -> recorded.Side:
            study = known[arm]
            case = study.extreme_cases[high] if high is not None and study.hidden else None
            return recorded.study_side(names[arm], study, case)

        sides = [side(0), side(1)]
        if len({(own.axis.scale, own.axis.direction) for own in sides if own.axis}) > 1:
            raise InputError(
                "the two axes differ in scale or direction, so they have no difference"
            )
        checks += [check for pair in zip(names, results, strict=True) for check in _warnings(*pair)]
    else:
        columns = [by, item, *(flag.partition(":")[0] if axes[1:] else flag for flag in axes)]
        tables = [
            read_source(s or source, expect=columns, score=score, where=where, keep_errors=True)[0]
            for s, source in zip(studies, sources, strict=True)
        ]
        tables = [scored(t, score or t.score_column(), columns, skip_incomplete) for t in tables]
        if by is not None and second is None:
            names = list(arms or dict.fromkeys(labels(tables[0], by)))
            if len(names) != 2:
                raise InputError(f"{by} has {len(names)} values: name two arms among {names[:20]}")
            tables = [rows_where(tables[0], {by: name}) for name in names]
        checks += [c for t in tables for c in pooled(t, [item or item_column(t), *columns])][:1]
        notes = list(dict.fromkeys(note for table in tables for note in table.notes))
        if axes[1:]:
            reading: dict[str, Any] = {
                "score": score,
                "item": item,
                "log": scale == "log",
                "level": level,
                "ignore_errors": ignore_errors,
            }
            return of_surfaces([by_surface.table_study(t, axes, **reading) for t in tables])
        line = axis_of(axis, scale, *tables) if axis else None
        # Arms that a column other than the agent's names, such as prompts, differ by design.
        by_design = bool(by) and key(by) not in map(key, (*ROLES["agent"], "base_model"))
        runs, unlike = aligned_runs(
            tables,
            item,
            score,
            intended=question != "difference" or by_design,
            allow=allow_different_frames,
            fresh=line is not None,
        )
        checks, notes = checks + unlike, notes + runs[1].notes + _notes_on(runs, names, line)
        doubts = [own.counts_both_ways(ignore_errors) for own in runs]
        errors, total = sum(int(own.sum()) for own in doubts), sum(map(len, runs))
        checks += [both_ways(errors, total)] * bool(errors)
        if line is None and any(own.is_selective for own in runs):
            sequential = asked_sequential  # a study's own interval is for the stop that it had

        def side(arm: int, high: bool | None = None) -> recorded.Side:
            own = runs[arm]
            if high is not None:
                own = replace(own, score=np.where(doubts[arm], float(high), own.score))
            named = item_ids(tables[arm], item) is not None
            return recorded.table_side(str(names[arm]), own, line, level, named=named)

        sides = [side(0), side(1)]
    quantity = quantity or ("threshold" if sides[0].axis else "rate")
    check_margin(margin, quantity)
    span, pairs, alone, bands = _METHODS[quantity](sides[0], sides[1], confidence, sequential)
    withheld = None
    if errors:
        shown = had = claims(span, margin, bands)
        for high in (False, True):  # one side's errors pass and the other's fail
            one, two = side(0, high), side(1, not high)
            extreme, _, own, own_bands = _METHODS[quantity](one, two, confidence, sequential)
            shown &= claims(extreme, margin, own_bands)
            span, alone, bands = hull((span, alone, bands), (extreme, own, own_bands))
        withheld = why_undecided(errors, total) if had and not shown else None
    found = conclude(
        span,
        alone,
        question=question,
        quantity=quantity,
        margin=margin,
        confidence=confidence,
        sequential=sequential,
        pairs=pairs,
        axis=sides[0].axis,
        bands=bands,
        withheld=withheld,
    )
    return Comparison(
        **dict(found) | {"checks": (*found.checks, *checks)}, identities=identities, notes=notes
    )


def _notes_on(runs: Sequence[Runs], names: Sequence[str], axis: Axis | None) -> list[str]:
    """Say where an arm's rate is not the plain mean of its rows."""
    notes = []
    for name, own in zip(names, runs, strict=True) if axis is None else ():
        if own.is_selective:
            notes.append(f"a study chose the runs of {name}, so its rate is that study's estimate")
        elif any(own.stratum):
            notes.append(f"the rate of {name} is a mean of its parts' rates, as in its harness")
    return notes


def _names(sources: Sequence[Source | Study]) -> list[str]:
    paths = [source.journal if isinstance(source, Study) else source for source in sources]
    files = [Path(path) for path in paths if isinstance(path, str | os.PathLike)]
    for names in ([file.stem for file in files], [str(file) for file in files]):
        if len(set(names)) == 2:
            return names
    return ["first", "second"]


def _warnings(name: str, result: Result) -> list[Check]:
    """A study's own warnings hold for its difference from another."""
    return [
        check.model_copy(update={"message": f"{name}: {check.message}"})
        for check in dict.fromkeys((*result.health, *run_checks(result)))
        if not check.ok and check.name != "unchecked_judge"
    ]


def _unknown_frames(identities: Sequence[Identity]) -> list[Check]:
    if any(identity.task or identity.subject for identity in identities):
        return []
    message = "Neither study records its task, so it was not checked that they share one."
    return [Check(name="unknown_frames", ok=False, message=message)]


def _live(
    study: Study,
    measure: Paired,
    quantity: Quantity | None,
    question: Question | None,
    margin: float | None,
    confidence: float | None,
) -> Comparison:
    """A live comparison's interval holds for any margin, so another may be put to it."""
    target, result = measure.target, study.result()
    if quantity not in (None, target.quantity):
        raise InputError(f"this study chose its trials to compare the {target.quantity}")
    check_margin(margin, target.quantity)
    changes = {"question": question or target.question, "margin": margin or target.margin}
    target, confidence = target.model_copy(update=changes), confidence or result.confidence
    withheld, cases = None, [case.measure for case in study.extreme_cases]
    if cases and (shown := measure.claims_at(confidence, target.margin)):
        for case in cases:
            assert isinstance(case, Paired)
            shown &= case.claims_at(confidence, target.margin)
        withheld = None if shown else why_undecided(len(study.hidden), len(study.records))
    found = measure.contrasted(confidence, target, cases, withheld)
    identities = separated(result.identity, measure.arms.names)
    checks = same_frames([frame(i) for i in identities], question=found.question, allow=True)
    return Comparison(
        **dict(found) | {"checks": (*found.checks, *checks, *run_checks(result))},
        identities=identities,
        cost=result.cost,
        stop_reason=result.stop_reason,
    )
