"""Makes a forecast from trials that have already run."""

from collections.abc import Mapping, Sequence

from adaptive.core.errors import InputError
from adaptive.core.frozen import Value
from adaptive.core.stop import Stop
from adaptive.evidence.tables import Where
from adaptive.kinds.forecast.target import Forecast
from adaptive.readers import Source, SourceTable, recorded
from adaptive.stats.regression import LinkName
from adaptive.study.study import Study

# The targets that have one subject's curve
_CURVES = ("threshold", "contour", "surface", "peak", "forecast")


def forecast_study(
    source: Source | Study,
    at: Mapping[str, Value],
    *,
    law: LinkName = "logistic",
    interactions: bool = False,
    ceiling: float = 1.0,
    confidence: float = 0.95,
    axes: Sequence[str] = (),
    score: str | None = None,
    where: Where = None,
    guess: float | None = None,
) -> Study:
    """A study of a `Forecast`, which has been told the trials of a study, a journal or a table.

    A table's axes are the columns that `at` names. `axes` gives them traits, as in "tokens:log".
    `score` and `where` say how to read a table. `guess` is by default the source's own, or 0.
    """
    stop, study = Stop(confidence=confidence), Study.find(source)
    target = Forecast(at=at, law=law, interactions=interactions, ceiling=ceiling)
    if study is None:
        assert not isinstance(source, Study)
        names = [*at, *(flag.partition(":")[0] for flag in axes)]
        table = recorded.read_trials(source, names, score=score, where=where)
        return _of_table(table, target, stop, axes, guess or 0.0)
    if axes or score or where:
        raise InputError("axes, score and where are for a table: a study has its own")
    design, result = study.design, study.result()
    if result.target not in _CURVES:
        raise InputError(f"a study of kind {result.target!r} has no curve to forecast from")
    if not result.trials:
        raise InputError(f"{study.journal or 'the study'} has no scored trial yet")
    guess = design.guess if guess is None else guess
    made = Study(
        design.axes,
        stop,
        _level(guess),
        guess=guess,
        pool=design.pool,
        target=target,
        constraints=design.constraints,
        forbidden=design.forbidden,
        identity=result.identity,
    )
    for trial, outcome, _ in study.records:
        made.add(trial.context, outcome, item=trial.item.id if trial.item else None)
    return made


def _level(guess: float) -> float:
    """A study needs a level above its guess. A forecast has no other use for one."""
    return (1 + guess) / 2


def _of_table(
    table: SourceTable,
    target: Forecast,
    stop: Stop,
    axes: Sequence[str],
    guess: float,
) -> Study:
    if not target.at:
        raise InputError("say where to forecast, with a value for each axis")
    traits = recorded.parse_axes(table, [*target.at, *axes])
    table = recorded.scored_rows(table, False)
    (about, _), *more = groups = recorded.split(table, list(traits), (), ())
    if more:
        columns = recorded.telling_columns([about for about, _ in groups])
        raise InputError(
            f"{table.name} holds {len(groups):,} measurements, which differ in "
            f"{' and '.join(columns)}: pick one with --where"
        )
    at = {table.require(name): value for name, value in target.at.items()}
    target = target.model_copy(update={"at": at})
    trials = recorded.trials_of(table, traits, about)
    return Study.of(trials, stop, target=target, guess=guess, level=_level(guess))
