"""The sections that a report of any study is made of."""

from collections.abc import Iterator
from datetime import UTC, datetime

from adaptive.core.axis import Axis
from adaptive.core.result import Result
from adaptive.core.tagged import report_part
from adaptive.report.answer import ending, headline, outlook
from adaptive.report.history import interval_figure, track_figure
from adaptive.report.page import Block, Facts, Note, Section, Table
from adaptive.report.trials import CELL, as_text, clipped
from adaptive.report.wording import share
from adaptive.study.study import Study

_SETTING = 4000  # characters of one entry of the identity


def answer_section(study: Study, result: Result) -> Section:
    """The headline figures, why the study stopped, and any health check that failed."""
    facts: list[tuple[str, object]] = []
    if result.value is not None:
        figure, unit, interval = headline(result)
        facts += [
            ("Estimate", f"{figure} {unit}".strip()),
            (f"{share(result.confidence)} interval", interval),
        ]
    if result.decision:
        facts.append(("Decision", result.decision))
    facts += [("Trials", result.trials), ("Errors", result.errors)]
    facts += [(flag.replace("_", " ").capitalize(), n) for flag, n in result.flags.items()]
    optional = {
        "Pending": result.pending,
        "Cost": result.cost,
        "Unconfirmed cost": result.unconfirmed_cost,
    }
    facts += [(label, value) for label, value in optional.items() if value]
    blocks: list[Block] = [Facts(facts)]
    if result.stop_reason or study.journal:
        to_go = f" The width asked for has {text}." if (text := outlook(result)) else ""
        blocks.append(ending(result) + to_go)
    blocks += [
        Note(check.message, title=check_title(check.name))
        for check in result.health
        if not check.ok
    ]
    return Section("", blocks)


def check_title(name: str) -> str:
    """A health check's name, as a heading."""
    return name.replace("_", " ").capitalize()


def target_sections(study: Study, result: Result) -> list[Section]:
    """What only this kind of target has, such as a threshold's curve."""
    sections = report_part(result.summary, "sections")
    return sections(study, result) if sections and result.trials else []


def track_section(study: Study, result: Result) -> Section:
    """Where the trials went, and how the interval narrowed with the spend."""
    if not study.records:
        return Section("Trials and spend", ["No trial has finished."])
    figures = [track_figure(study) if study.design.axes else None, interval_figure(study, result)]
    return Section("Trials and spend", [figure for figure in figures if figure])


def health_section(result: Result) -> Section:
    """Every health check, with what it saw."""
    if not result.health:
        return Section("Health checks", ["No health check has run."])
    rows = [(check_title(c.name), c.state if c.ok else "WARNING", c.message) for c in result.health]
    return Section("Health checks", [Table(["Check", "State", "Finding"], rows)])


def _flattened(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, f"{path}.{key}" if path else key)
    elif value not in (None, []):
        yield path, clipped(as_text(value), _SETTING)


def _describe(axis: Axis) -> str:
    values = ", ".join(map(str, axis.levels or ())) or f"{axis.low:g} to {axis.high:g}"
    traits = [axis.unit, f"{axis.scale} scale" if axis.numeric else "", axis.role, axis.hypothesis]
    return "; ".join(filter(None, [clipped(values, CELL), *traits]))


def identity_section(study: Study, result: Result) -> Section:
    """What was measured. Results with different identities must not be pooled."""
    design, records = study.design, study.records
    rows = [("quantity", result.estimand), *_flattened(result.identity.model_dump(), "")]
    if served := {
        " ".join(filter(None, [r.outcome.model, r.outcome.fingerprint])) for r in records
    } - {""}:
        rows.append(("served by", clipped(", ".join(sorted(served)), CELL)))
    rows += [(f"axis {axis.name}", _describe(axis)) for axis in design.axes]
    if design.pool:
        rows.append(("pool", f"{len(design.pool.items):,} items"))
    if design.guess:
        rows.append(("guess", share(design.guess)))
    rows += [("strategy", design.strategy), ("seed", str(design.seed))]
    rows += _flattened(study.stop.model_dump(mode="json"), "stop")
    if records and study.journal:
        ends = (datetime.fromtimestamp(r.at, UTC) for r in (records[0], records[-1]))
        rows.append(("trials told", " to ".join(f"{end:%Y-%m-%d %H:%M}" for end in ends) + " UTC"))
    rows.append(("fingerprint", result.identity.fingerprint))
    return Section("What was measured", [Table(["Part", "Value"], rows)])
