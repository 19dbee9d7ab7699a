"""What a study measured: in a title, in a line, and in full."""

from collections.abc import Iterator
from datetime import UTC, datetime

from adaptive.core.axis import Axis
from adaptive.core.result import Result
from adaptive.core.units import share
from adaptive.report.trials import CELL, as_text, clipped
from adaptive.report.view import Table
from adaptive.report.wording import count, heading
from adaptive.study.study import Study

_SETTING = 4000  # characters of one entry of the identity
_NAME = 80  # characters of a name in the opening line


def study_title(study: Study, result: Result) -> str:
    """Who was measured, on what or along what."""
    identity = result.identity
    named = identity.name or identity.subject.get("model") or identity.subject.get("name")
    who = named or (study.journal and study.journal.stem)
    if identity.benchmark:
        return f"{who} on {identity.benchmark}" if who else identity.benchmark
    axes = (axis.name for axis in study.design.axes if axis.name != study.design.aim.subject_axis)
    if what := " and ".join(axes):
        return f"{who}, by {what}" if who else f"Success by {what}"
    return str(who or heading(result.estimand))


def about(study: Study, result: Result) -> str:
    """The quantity, the subject, the benchmark and the metric, as far as they are known."""
    identity, pool = result.identity, study.design.pool
    subject, task, scorer = identity.subject, identity.task, identity.scorer
    metric = ".".join(str(scorer[part]) for part in ("scorer", "score_key") if scorer.get(part))
    names = {
        "Subject": identity.name or subject.get("model") or subject.get("kind"),
        "Benchmark": identity.benchmark,
        "Task": None if identity.benchmark else task.get("kind") or task.get("table"),
        "Metric": metric or ("a model judge" if "judge" in scorer else scorer.get("kind")),
    }
    known = [f"{part}: {clipped(str(name), _NAME)}" for part, name in names.items() if name]
    if pool and (items := count(len(pool.items), "item")) not in result.estimand:
        known.append(items)
    return " · ".join([heading(result.estimand), *known])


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


def identity_table(study: Study, result: Result) -> Table:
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
    return Table(["Part", "Value"], rows)
