"""Two thresholds, curves or success rates: do they differ, or lie within a margin?"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, get_args

from adaptive.arms.frames import frame, same_frames
from adaptive.arms.live import live_arms, prepare, run_checks
from adaptive.controller.executors import AnySubject
from adaptive.controller.run import run_blocking
from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.identity import separated
from adaptive.core.interval import tail_probability
from adaptive.core.pool import Pool
from adaptive.core.result import Check, Result
from adaptive.core.stop import Stop, StopReason
from adaptive.curves.surface.measure import SurfaceMeasure
from adaptive.evidence.base import Evidence
from adaptive.evidence.sources import unchecked_judge
from adaptive.evidence.tables import Scale, Where
from adaptive.kinds.contrast.paired import Paired
from adaptive.kinds.contrast.sources import Extremes, Tables, of_studies, of_surfaces
from adaptive.kinds.contrast.summary import Asked, Contrasted, Found, Quantity, Question, conclude
from adaptive.kinds.contrast.surface_summary import SurfaceGaps
from adaptive.kinds.contrast.target import Contrast, check_margin
from adaptive.ledger.sensitivity import why_undecided
from adaptive.readers import Source
from adaptive.stats.hull import hull
from adaptive.study.study import Study

# The trials as they are, and then with one arm's errors passing and the other's failing.
_CASES: list[Extremes] = [(None, None), (False, True), (True, False)]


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
    given = [first] if second is None else [first, second]
    sources = [Study.find(source) or source for source in given]
    studies = [source for source in sources if isinstance(source, Study)]
    axes = [axis] if isinstance(axis, str) else list(axis or ())
    as_table = bool(by or any(axes) or item or score or where or level != 0.5 or ignore_errors)
    as_table |= any(study.design.aim.kind == "score" for study in studies)
    if second is None and studies and isinstance(studies[0].measure, Paired) and not as_table:
        return _live(studies[0], studies[0].measure, quantity, question, margin, confidence)
    if second is None and by is None:
        raise InputError("give a second thing to compare with, or the column that names the arm")
    if arms and (isinstance(arms, str) or len(set(arms)) != 2):
        raise InputError(f"name two different arms, not {arms!r}")
    names = arms or (None if second is None else _names(given))
    question, results = question or "difference", [study.result() for study in studies]
    checks = _frames(studies, question, allow_different_frames) if len(studies) == 2 else []
    checks += unchecked_judge(*results)
    notes: list[str] = []

    if len(studies) == 2 and not as_table:
        names = [str(name) for name in names or ()]
        record = (of_surfaces if all(map(_is_surface, studies)) else of_studies)(studies, names)
        checks += _warnings(names, studies)
    else:
        reader = Tables(
            by,
            axes,
            scale,
            item,
            score,
            level,
            where,
            skip_incomplete,
            ignore_errors,
            checks,
            notes,
        )
        names, tables = zip(*reader.read(sources, names), strict=True)
        if axes[1:]:
            record = of_surfaces(fitted := [reader.surface(table) for table in tables], names)
            checks += _warnings(names, fitted)
        else:
            intended = question != "difference"
            record = reader.recorded(tables, names, intended=intended, allow=allow_different_frames)
    if not record.chosen:  # a study's own interval is for the stop that it had
        sequential |= any(result.stop_reason in (None, "decided") for result in results)
    asked = Asked(question, quantity or record.usual, margin, confidence or 0.95, sequential)
    check_margin(margin, asked.quantity)
    cases = [record.analyse(asked, case) for case in _CASES[: 3 if record.errors else 1]]
    found, withheld = hull(*cases), _withheld(cases, margin, record.errors, record.runs)
    answer, gaps = conclude(asked, found, record.axis, withheld), found.surface
    return Comparison(
        **dict(answer) | {"checks": (*answer.checks, *checks)},
        identities=[result.identity for result in results],
        notes=notes,
        surface=gaps.model_copy(update={"leads": ()}) if gaps and withheld else gaps,
    )


def _withheld(cases: Sequence[Found], margin: float | None, errors: int, runs: int) -> str | None:
    """Why there is no verdict, if the first case has one that the extreme cases do not share."""
    own, *others = (case.claims(margin) for case in cases)
    return why_undecided(errors, runs) if own and not own.intersection(*others) else None


def _is_surface(study: Study) -> bool:
    """Whether a study is about more than the threshold of one axis."""
    several = len(study.design.axes) > 1 or study.design.aim.kind != "threshold"
    return several and isinstance(study.measure, SurfaceMeasure)


def _frames(studies: Sequence[Study], question: Question, allow: bool) -> list[Check]:
    """Refuse studies of unlike tasks or metrics, and say if that could not be checked."""
    identities = [study.result().identity for study in studies]
    frames = [frame(own, study.design) for own, study in zip(identities, studies, strict=True)]
    # A surface's target only steers its trials, and its axes may come in any order.
    for own in frames if all(map(_is_surface, studies)) else ():
        own["task"]["axes"].sort(key=lambda axis: axis["name"])
        del own["metric"]["target"]
    checks = same_frames(frames, question=question, allow=allow)
    if not any(identity.task or identity.subject for identity in identities):
        message = "Neither study records its task, so it was not checked that they share one."
        checks.append(Check(name="unknown_frames", ok=False, message=message))
    return checks


def _names(sources: Sequence[Source | Study]) -> list[str]:
    paths = [source.journal if isinstance(source, Study) else source for source in sources]
    files = [Path(path) for path in paths if isinstance(path, str | os.PathLike)]
    for names in ([file.stem for file in files], [str(file) for file in files]):
        if len(set(names)) == 2:
            return names
    return ["first", "second"]


def _warnings(names: Sequence[str], studies: Sequence[Study]) -> list[Check]:
    """A study's own warnings hold for its difference from another."""
    return [
        check.model_copy(update={"message": f"{name}: {check.message}"})
        for name, result in zip(names, (study.result() for study in studies), strict=True)
        for check in dict.fromkeys((*result.health, *run_checks(result)))
        if not check.ok and check.name != "unchecked_judge"
    ]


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
    margin, confidence = margin or target.margin, confidence or result.confidence
    asked = Asked(question or target.question, target.quantity, margin, confidence, True)
    measures = (measure, *(case.measure for case in study.extreme_cases))
    cases = [each.found(confidence) for each in measures if isinstance(each, Paired)]
    withheld = _withheld(cases, margin, len(study.hidden), len(study.records))
    found = conclude(asked, hull(*cases), measure.arms.line, withheld, measure.decision_basis)
    identities = separated(result.identity, measure.arms.names)
    checks = same_frames([frame(i) for i in identities], question=found.question, allow=True)
    return Comparison(
        **dict(found) | {"checks": (*found.checks, *checks, *run_checks(result))},
        identities=identities,
        cost=result.cost,
        stop_reason=result.stop_reason,
    )
