"""The conformance suite: what every kind of measurement must do, whoever wrote it."""

import math
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from adaptive.core.errors import AdaptiveError
from adaptive.core.frozen import as_stored
from adaptive.core.result import Result
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.design import Design
from adaptive.report.study import write_report
from adaptive.study.study import Study

MakeStudy = Callable[..., Study]
Chance = Callable[[Trial], float]

_IN_FLIGHT = 3
_ERROR_EVERY = 5
_COST = 2.0
_TO_THE_END = 20  # one resume in this many runs to the end; the others ask one more trial
_LEASE = 1e6  # seconds; a leased trial stays out across a resume


def check_kind(make_study: MakeStudy, chance: Chance | None = None, *, trials: int = 24) -> None:
    """Raise AdaptiveError if studies of a kind break a rule that every driver relies on.

    `make_study(stop=..., journal=...)` starts or resumes a study, and `chance` gives a simulated
    subject's probability of success on a trial, by default a half. The study runs for `trials`
    trials, with several in flight, told out of order, and with errors. It is then resumed after
    every ask and tell.
    """
    chance = chance or (lambda _: 0.5)
    with tempfile.TemporaryDirectory() as name:
        folder, stop = Path(name), Stop(max_trials=trials)
        with make_study(stop=stop, journal=folder / "whole.db") as study:
            _check_result(study)
            copies = [
                shutil.copy(folder / "whole.db", folder / f"{step}.db")
                for step, _ in enumerate(_play(study, chance))
            ]
            _check_counts(study, trials)
            _check_result(study)
            _check_report(study, folder)
        _check_resumes(study, copies, lambda path: make_study(stop=stop, journal=path), chance)
    _check_budget(make_study(stop=Stop(max_cost=_COST * 5.5), journal=None), chance)


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise AdaptiveError(f"the kind does not conform: {rule}")


def _outcome(trial: Trial, chance: Chance) -> Outcome:
    if trial.id % _ERROR_EVERY == _ERROR_EVERY - 1:
        return Outcome(error="the service is down", cost=_COST)
    return Outcome(score=random.Random(trial.id).random() < chance(trial), cost=_COST)


def _play(study: Study, chance: Chance) -> Iterator[None]:
    """Pause after each ask and tell. Each step follows from the study's state alone."""
    while True:
        if len(study.pending) < _IN_FLIGHT and study.ask(lease=_LEASE):
            yield
        elif pending := study.pending:
            trial = pending[len(study.records) % len(pending)]
            study.tell(trial, _outcome(trial, chance))
            yield
        else:
            return


def _check_counts(study: Study, trials: int) -> None:
    result, errors = study.result(), sum(r.outcome.score is None for r in study.records)
    _require(study.done and result.stop_reason, "the study must stop, and give a reason")
    _require(0 < result.trials <= trials, "the study must score trials, up to max_trials")
    _require(result.errors == errors, "errors must be counted, and never scored")
    _require(result.cost == _COST * len(study.records), "every trial's cost must be counted")


def _check_result(study: Study) -> None:
    result = study.result()
    _require(result.low <= result.high, "the interval's bounds must be in order")
    inside = result.value is None or result.low <= result.value <= result.high
    _require(inside, "the interval must hold the estimate")
    _require(not math.isnan(result.width), "the width must be a number, or infinite")
    again = Result.model_validate_json(result.model_dump_json())
    alike = (type(again), type(again.summary)) == (type(result), type(result.summary))
    same = alike and as_stored(again) == as_stored(result)
    _require(same, "a result must come back from its JSON")
    design = Design.model_validate_json(study.design.model_dump_json())
    _require(design.aim == study.design.aim, "a target must come back from its JSON")


def _check_report(study: Study, folder: Path) -> None:
    write_report(folder / "report.html", study)
    _require((folder / "report.html").stat().st_size, "a report must be written")


def _check_resumes(
    whole: Study, copies: list[Any], resume: Callable[[Path], Study], chance: Chance
) -> None:
    """The copies are opened in turn with the study's arguments and from the journal alone."""
    trials, answer = _asked(whole), as_stored(whole.result(), exclude={"seconds"})
    for step, path in enumerate(copies):
        rule = f"a resume after {step + 1} asks and tells must give the same"
        with Study.open(path, write=True) if step % 2 else resume(path) as study:
            if step % _TO_THE_END == _TO_THE_END // 2:
                study.result()  # reading a study must not change it
                list(_play(study, chance))
                _require(as_stored(study.result(), exclude={"seconds"}) == answer, f"{rule} result")
            else:
                list(islice(_play(study, chance), 2))
            _require(_asked(study).items() <= trials.items(), f"{rule} trials")


def _asked(study: Study) -> dict[int, str]:
    trials = (*study.pending, *(record.trial for record in study.records))
    return {trial.id: trial.model_dump_json() for trial in trials}


def _check_budget(study: Study, chance: Chance) -> None:
    while trial := study.ask(ceiling=lambda _: _COST):
        study.tell(trial, _outcome(trial, chance))
    result = study.result()
    within = study.stop.max_cost and 0 < result.cost <= study.stop.max_cost
    _require(within and study.done, "a study must spend its budget, and no more")
