"""A horizon study's runs so far, and the forecasts that follow from them."""

import math
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from adaptive.core.limits import MAX_ITEM_ERRORS
from adaptive.core.pool import Pool
from adaptive.core.trial import Outcome
from adaptive.kinds.horizon.model import prior, turns
from adaptive.kinds.horizon.model.forecast import FullRun, FullRunForecast
from adaptive.kinds.horizon.model.layout import Layout, Observed
from adaptive.kinds.horizon.model.logistic import run_weights
from adaptive.kinds.horizon.settings import SuiteSettings
from adaptive.stats.pool.costs import Costs
from adaptive.stats.pool.prior import Prior
from adaptive.stats.pool.sample import ItemSample, Outlook, fit

if TYPE_CHECKING:
    from adaptive.kinds.design import Design

_PASS = 0.5  # a lower score is a failure, which often costs more than a pass


class Run(NamedTuple):
    """A finished trial. The score is NaN after an error, and the cost when none was told."""

    task: int
    score: float
    cost: float


def layout_of(pool: Pool) -> Layout:
    """An item with no family is a family of its own. Each item's one context value is minutes."""
    minutes = [float(next(iter(item.context.values()))) for item in pool.items]
    families = [item.family or item.id for item in pool.items]
    return Layout(np.log2(minutes), np.unique(families, return_inverse=True)[1])


class SuiteState:
    """`runs` only grows, so whatever follows from its first `count` entries can be cached.

    `costs` are those of a run, and `failure_costs` those of one that fails. Before any is told they
    follow the `declared` costs, else the `earlier` agents', else the tasks' lengths.
    """

    def __init__(self, target: SuiteSettings, design: "Design", pool: Pool) -> None:
        self.target, self.level, self.items = target, design.level, pool.items
        self.axis = design.axes[0]
        self.layout = layout = layout_of(pool)
        self.index = {item.id: index for index, item in enumerate(pool.items)}
        self.planned = np.array([item.max_uses or pool.max_uses for item in pool.items], float)
        self.runs: list[Run] = []
        self.pending: dict[int, int] = {}  # each trial's task
        self.errors = np.zeros(len(pool.items))
        self.unassigned = 0  # trials added without a task, which are no part of the suite
        self._agents = prior.by_strength(layout, [each.observed() for each in target.history or ()])
        self.declared = np.array([item.cost or math.nan for item in pool.items])
        self.earlier = prior.earlier_costs(layout, self._agents)
        usual = 2**layout.x if self.earlier is None else self.earlier
        failing = prior.earlier_costs(layout, self._agents, below=_PASS)
        self.costs, self.failure_costs = (
            Costs(self.declared, each, prior.cost_terms(layout, each))
            for each in (usual, usual if failing is None else failing)
        )
        known = self.earlier is not None or not np.isnan(self.declared).all()
        self._known_costs = self.costs.relative if known else None
        self.groups = turns.groups_of(layout, self._known_costs)
        self._forecasts = lru_cache(2)(self._forecast)
        self._full_runs = lru_cache(1)(self._full_run)

    @cached_property
    def prior(self) -> Prior:
        return prior.score_prior(self.layout, self._agents, self._known_costs)

    @cached_property
    def _prior_alone(self) -> Prior:
        return prior.score_prior(self.layout, [], self._known_costs, self.earlier)

    @property
    def history_weight(self) -> float:
        return self.forecast().outlook.fit.forecast.history_weight

    def record(self, trial: int, outcome: Outcome) -> None:
        score, cost = (math.nan if v is None else v for v in (outcome.score, outcome.cost))
        self.runs.append(Run(task := self.pending.pop(trial), score, cost))
        self.errors[task] += math.isnan(score)
        if score >= 0 and cost > 0:
            self.costs.update(task, cost)
            if score < _PASS:
                self.failure_costs.update(task, cost)

    def _columns(self, count: int | None) -> Observed:
        task, score, cost = np.reshape(list(zip(*self.runs[:count], strict=True)), (3, -1))
        return Observed(task.astype(np.intp), score, cost)

    def observed(self) -> Observed:
        """The scored runs."""
        runs = self._columns(None)
        return Observed._make(column[runs.score >= 0] for column in runs)

    def forecast(self, count: int | None = None) -> FullRunForecast:
        """The forecast from the first `count` runs, or from all."""
        return self._forecasts(len(self.runs) if count is None else count)

    def _forecast(self, count: int) -> FullRunForecast:
        """A task that was set aside keeps only the runs that it had, as it would in a full run."""
        task, score, _ = self._columns(count)
        scored, size = score >= 0, len(self.items)
        runs, errors = (np.bincount(task[rows], minlength=size) for rows in (scored, ~scored))
        total = np.where(errors >= MAX_ITEM_ERRORS, runs, np.maximum(self.planned, runs))
        full = self._full_runs(tuple((total if total.any() else self.planned).astype(int).tolist()))
        sample = ItemSample.chosen(task[scored], score[scored])
        fitted = fit(self.prior, sample.item, sample.score)
        if self._agents and fitted.forecast.refuted:  # or it would still speak for costly tasks
            fitted = fit(self._prior_alone, sample.item, sample.score)
        return FullRunForecast(full, Outlook(np.maximum(full.runs, 1), sample, fitted), self.groups)

    def _full_run(self, runs: tuple[int, ...]) -> FullRun:
        task = np.repeat(np.arange(len(runs)), runs)
        weights = run_weights(task, self.layout.family[task], self.target.weighting)
        weight = np.bincount(task, weights, len(runs)).astype(float)
        settings = self.level, self.target.regularization
        return FullRun(self.layout.x, np.array(runs, float), weight, *settings)
