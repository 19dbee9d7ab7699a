"""Runs studies from the command line."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from adaptive.cli.common import note
from adaptive.cli.progress import watching
from adaptive.cli.signals import run_until_terminated
from adaptive.controller.run import run_many
from adaptive.core.errors import InputError
from adaptive.core.result import Result
from adaptive.report.answer import spending
from adaptive.report.gate import gate_notes
from adaptive.spec import Setup
from adaptive.spec.loading import blamed_on
from adaptive.study.study import Study, with_journal

_QUIET_SECONDS = 5.0  # a set-up that takes longer says so


def run_with_progress(study: Study, subject: Any, **options: Any) -> Result:
    """`adaptive.run_blocking` with the progress shown."""
    return _run({getattr(subject, "label", "subject"): study}, [subject], options)[0]


def _run(studies: Mapping[str, Study], subjects: Sequence[Any], options: Any) -> list[Result]:
    with watching(studies):
        pairs = zip(studies.values(), subjects, strict=True)
        return run_until_terminated(run_many(pairs, **options))


def run_setups(setups: Sequence[Setup], **changes: Any) -> dict[str, Study]:
    """Run a spec's subjects under its shared limits. `changes` are those of `Setup.study`."""
    spec = setups[0].spec
    with ExitStack() as opened:
        checked = [(setup, _checked(setup, changes)) for setup in setups]
        studies = {}
        for setup, study in checked:
            journal = changes.get("journal", setup.journal)
            studies[setup.name] = opened.enter_context(with_journal(study, journal))
        if len(studies) > 1 and (budget := checked[0][1].stop.max_cost) is not None:
            note(
                f"max_cost = {budget:g} is for each of the {len(studies)} subjects: "
                f"up to {budget * len(studies):g} in total."
            )
        for name, study in studies.items():
            if study.records:
                note(f"{name}: resuming {study.journal} after {spending(study.result())}")
            for text in gate_notes(study):
                note(f"note: {text}")
        _run(studies, [setup.subject for setup in setups], dict(spec.run))
    return studies


def _checked(setup: Setup, changes: Mapping[str, Any]) -> Study:
    """Refuse a spec that cannot run before its journal exists, since a journal fixes the design."""
    notice = threading.Timer(_QUIET_SECONDS, note, [f"{setup.name}: setting up the study..."])
    notice.start()
    try:
        spec, study = setup.spec, setup.study(**{**changes, "journal": None})
    finally:
        notice.cancel()
    design, stop = study.design, study.stop
    with blamed_on(spec.path):
        if setup.subject is None:
            raise InputError(
                "there is no [subject] to run. Add one, or drive the study yourself with "
                "`adaptive ask` and `adaptive tell`."
            )
        setup.subject.check(design, stop)
        endless = design.aim.needs_stop and not (design.pool and design.pool.max_uses)
        if endless and stop.is_empty and not design.has_margin:
            raise InputError(
                "the study would never end: give [stop] a width, max_trials or max_cost"
            )
    return study
