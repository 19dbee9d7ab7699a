"""Turns a spec into studies and their subjects."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adaptive.arms.live import ArmRouter, LiveArm
from adaptive.controller.settings import identity_of
from adaptive.core.errors import InputError
from adaptive.core.gate import check_apart
from adaptive.core.identity import Identity
from adaptive.core.reading import beside
from adaptive.spec.loading import blamed_on, spec_target
from adaptive.spec.pools import read_pool
from adaptive.spec.schema import GATE_KEYS, Spec
from adaptive.study.study import Study
from adaptive.subjects import Subject
from adaptive.tasks.code import load

_PLAIN = ("axes", "guess", "model", "constraints", "forbidden", "cost_aware")


@dataclass(frozen=True)
class Setup:
    """One subject of a spec, with its task and prompt, and the journal of its study."""

    spec: Spec
    name: str
    subject: Subject | None
    journal: Path

    def study(self, **changes: Any) -> Study:
        """Start or resume the study. `changes` replace its arguments: `journal=None` keeps none."""
        spec, table = self.spec, self.spec.kind_table
        with blamed_on(spec.path):
            arguments = {
                "stop": spec.stop,
                "level": spec.level,
                "seed": spec.seed,
                "strategy": _strategy(spec),
                "identity": _identity(self.subject, spec),
                "journal": self.journal,
                **_gate(spec),
                **(table.arguments(spec.locate) if table else _study_arguments(spec)),
                **changes,
            }
            if isinstance(self.subject, ArmRouter):
                arguments["subjects"] = sorted(self.subject.arms)
            check_apart(arguments.get("baseline"), self.journal)
            return table.study(**arguments) if table else Study(**arguments)


def setups(spec: Spec, journal: Path | None = None) -> list[Setup]:
    """One setup for each subject, or one with no subject. `journal` replaces the spec's.

    Each of [[subjects]] has its own journal: run.db becomes run.NAME.db. In a selection they are
    one subject, which hands each trial to its candidate.
    """
    journal = journal or spec.locate(spec.journal or f"{spec.path.stem}.db")
    with blamed_on(spec.path):
        if not spec.subjects:
            subject = spec.subject and _ready(spec.subject, spec)
            return [Setup(spec, subject.label if subject else journal.stem, subject, journal)]
        found: dict[str, Setup] = {}
        for subject in spec.subjects:
            # Lower case, because some file systems take two cases for the same name.
            slug = re.sub(r"[^\w.-]+", "-", subject.label).lower()
            if slug in found:
                raise InputError(f"two subjects are called {subject.label!r}: give each a name")
            own = journal.with_name(f"{journal.stem}.{slug}{journal.suffix}")
            found[slug] = Setup(spec, subject.label, _ready(subject, spec), own)
        if by := spec.kind_table and spec.kind_table.subject_axis:
            arms = {each.label: LiveArm(_ready(each, spec)) for each in spec.subjects}
            return [Setup(spec, journal.stem, ArmRouter(by=by, arms=arms, twins={}), journal)]
        return list(found.values())


def _ready(subject: Subject, spec: Spec) -> Subject:
    """The subject with the spec's task and judge, and the spec's prompt unless it has its own."""
    ready = subject.using(task=spec.task, prompt=subject.prompt or spec.prompt)
    return spec.judge.scoring(ready) if spec.judge else ready


def _gate(spec: Spec) -> dict[str, Any]:
    """The gate's keys that were given. A baseline that is no file names an agent of the history."""
    given = {key: getattr(spec, key) for key in GATE_KEYS if key in spec.model_fields_set}
    if isinstance(name := spec.baseline, str):
        table, path = spec.kind_table, spec.locate(name)
        if path.exists() or table is None:
            given["baseline"] = beside(table.reading).of(path) if table else path
    elif name:
        given["baseline"] = dict(name)
    return given


def _study_arguments(spec: Spec) -> dict[str, Any]:
    pool = spec.pool and read_pool(spec.locate(spec.pool.table), spec.pool, spec.axes)
    cost = spec.cost and load(spec.cost, spec.path.parent.absolute())
    plain = {key: getattr(spec, key) for key in _PLAIN}
    plain["prior"] = spec.locate(spec.prior) if spec.prior else None
    return {**plain, "target": spec_target(spec), "pool": pool, "cost": cost or None}


def _identity(subject: Subject | None, spec: Spec) -> Identity | None:
    """The subject's own identity, with the spec's. A benchmark's name is by default its file's."""
    table = spec.kind_table
    named = {"benchmark": table.paths[0]} if table and table.paths else {}
    named |= spec.identity.model_dump(exclude_unset=True) if spec.identity else {}
    own = identity_of(subject, spec.run)
    return (own or Identity()).model_copy(update=named) if named else own


def _strategy(spec: Spec) -> Any:
    """A built-in strategy's name and options, or the user's own, made from its import path."""
    options = dict(spec.strategy)
    name = str(options.pop("name", "information"))
    if ":" not in name:
        return spec.strategy if options else name
    if name.startswith("strategies:") and spec.locate("strategies.py").exists():
        raise InputError(
            f"{name!r} names our package `strategies`, not the strategies.py beside the spec. "
            f"For your file, write {name.replace(':', '.py:', 1)!r}."
        )
    make = load(name, spec.path.parent.absolute())
    try:
        return make(**options)
    except (TypeError, ValueError) as error:
        raise InputError(f"strategy {name!r}: {error}") from error
