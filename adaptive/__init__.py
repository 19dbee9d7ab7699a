"""Find where an AI system's capability ends, with an honest interval and few trials."""

from typing import TYPE_CHECKING

from adaptive import registry
from adaptive.core import catalogue
from adaptive.core.version import __version__ as __version__
from adaptive.exports import lazy_exports

if TYPE_CHECKING:
    from adaptive.controller.run import run as run
    from adaptive.controller.run import run_blocking as run_blocking
    from adaptive.controller.run import run_many as run_many
    from adaptive.core.axis import Axis as Axis
    from adaptive.core.errors import AdaptiveError as AdaptiveError
    from adaptive.core.errors import InputError as InputError
    from adaptive.core.errors import JournalError as JournalError
    from adaptive.core.identity import Identity as Identity
    from adaptive.core.interval import Interval as Interval
    from adaptive.core.pool import Item as Item
    from adaptive.core.pool import Pool as Pool
    from adaptive.core.reading import Reading as Reading
    from adaptive.core.result import Result as Result
    from adaptive.core.stop import Stop as Stop
    from adaptive.core.trial import Outcome as Outcome
    from adaptive.core.trial import Trial as Trial
    from adaptive.kinds.forecast.study import forecast_study as forecast_study
    from adaptive.kinds.forecast.target import Forecast as Forecast
    from adaptive.kinds.horizon.study import horizon_study as horizon_study
    from adaptive.kinds.score.study import score_study as score_study
    from adaptive.kinds.selection.study import selection_study as selection_study
    from adaptive.kinds.surface.target import Contour as Contour
    from adaptive.kinds.surface.target import Peak as Peak
    from adaptive.kinds.surface.target import Surface as Surface
    from adaptive.simulate.planning import plan as plan
    from adaptive.simulate.remains import remaining as remaining
    from adaptive.study.study import Study as Study

catalogue.sources.append(registry.loaders)

_HOMES = {
    "AdaptiveError": "core.errors",
    "Axis": "core.axis",
    "Contour": "kinds.surface.target",
    "Forecast": "kinds.forecast.target",
    "forecast_study": "kinds.forecast.study",
    "Peak": "kinds.surface.target",
    "Surface": "kinds.surface.target",
    "Identity": "core.identity",
    "InputError": "core.errors",
    "Interval": "core.interval",
    "Item": "core.pool",
    "JournalError": "core.errors",
    "Outcome": "core.trial",
    "Pool": "core.pool",
    "Reading": "core.reading",
    "Result": "core.result",
    "Stop": "core.stop",
    "Study": "study.study",
    "Trial": "core.trial",
    "plan": "simulate.planning",
    "remaining": "simulate.remains",
    "horizon_study": "kinds.horizon.study",
    "score_study": "kinds.score.study",
    "selection_study": "kinds.selection.study",
    "run": "controller.run",
    "run_blocking": "controller.run",
    "run_many": "controller.run",
}
__all__ = sorted(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
