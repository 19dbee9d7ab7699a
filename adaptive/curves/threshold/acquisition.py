"""Shows a strategy the study, and turns its answer into a trial."""

import math

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.curves.threshold.item_index import CandidateItems, ItemIndex
from adaptive.curves.threshold.prior import EarlierStudy
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Request
from adaptive.kinds.strategy import make_strategy
from adaptive.stats.arrays import Array
from adaptive.stats.cost import CostModel
from adaptive.stats.threshold.censoring import CensoredEnds
from adaptive.stats.threshold.curve_grid import Grid, stretched
from adaptive.stats.threshold.evidence import ClusteredTrials
from adaptive.stats.threshold.line import Line
from strategies import Belief, Finished, Information, Started, View
from strategies.walks import Interleaved

# Candidates are spaced as the grid is. On a range many times the interval's width it takes more of
# them, or none would lie inside the interval, and the study would never narrow it.
_POINTS, _LONGEST_STEP = 21, 0.4
# A pool is exhausted, for a target width, once 500 of its best repeats are not worth one new item.
_LEAST_WORTH = 0.002
_COST_TRIALS = 10  # an earlier study's costs guide this many trials. They never set a reserve.


class ThresholdAcquisition:
    def __init__(
        self, design: Design, line: Line, evidence: ClusteredTrials, earlier: EarlierStudy | None
    ) -> None:
        self._earlier = earlier
        self._design, self._line, self._evidence = design, line, evidence
        self._strategy = make_strategy(design)
        self._item_index = ItemIndex(design.pool, line.item_positions) if design.pool else None
        self._costs = CostModel(1)
        self._ends = CensoredEnds(line)
        self._history: list[Started | Finished] = []
        self._grid: Grid | None = None
        self._table: Array | None = None
        if isinstance(self._strategy, Interleaved) and self._strategy.start is not None:
            line.axis.checked(self._strategy.start)

    def asked(self, trial: Trial, position: float) -> None:
        self._history.append(Started(trial.id, position))
        if self._item_index and trial.item:
            self._item_index.count(trial.item, 1)

    def told(self, trial: Trial, position: float, outcome: Outcome) -> None:
        self._history.append(Finished(trial.id, outcome.score))
        self._ends.told(position, outcome)
        if outcome.score is None:
            if self._item_index and trial.item:
                self._item_index.count(trial.item, -1)
        elif outcome.cost is not None:
            self._costs.update(self._line.coordinates(np.array([position]))[0], outcome.cost)

    def choose(self, request: Request) -> Choice | None:
        line, above = self._line, request.stop.above
        harder = self._side(request)
        if self._design.pool:
            index = self._item(request, harder)
            if index is None:
                return None
            item = self._design.pool.items[index]
            cost = self._one_cost(line.item_positions[index]) if item.cost is None else item.cost
            return Choice(self._design.checked(item.context), index, cost)
        if above is None or harder is None:
            chosen = self._ask_strategy(self._view(request, None))
            value = line.asked(self._ends.instead_of(chosen, self._evidence.curve.focus.centre))
        else:
            value = line.asked(line.beside(above, harder))
        if above is not None and isinstance(value, float) and math.isclose(value, above):
            value = above  # a logarithm and its inverse may have moved it to one side
        return Choice({line.axis.name: value}, cost=self._one_cost(line.position(value)))

    def reversal_mean(self) -> float | None:
        if not isinstance(self._strategy, Interleaved):
            return None
        request = Request(np.random.default_rng(0), Stop(), (), math.inf, None)
        mean = self._strategy.reversal_mean(self._view(request, None))
        return None if mean is None else self._line.value(mean)

    def _ask_strategy(self, view: View) -> float:
        if self._strategy is None:  # a user's own, in a study opened from its journal alone
            return Information().choose(view)
        position = float(self._strategy.choose(view))
        if not math.isfinite(position):
            raise InputError(f"the strategy {self._design.strategy!r} chose {position}")
        return position

    def _side(self, request: Request) -> bool | None:
        """Whether a trial for a decision goes to the harder side of its value. None for others.

        A decision learns most at its value. A target width gets every other trial.
        """
        stop, rng = request.stop, request.rng
        if stop.above is None or self._design.strategy != "information":
            return None
        if stop.width is not None and rng.random() < 0.5:
            return None
        plausible = self._evidence.curve.threshold([rng.uniform(0.001, 0.999)])[0]
        return bool(plausible > self._line.position(stop.above))

    def _points(self) -> Array:
        curve, line = self._evidence.curve, self._line
        if curve.grid is not self._grid:
            focus = curve.grid.threshold_focus
            length = 2 * math.asinh(line.span / 3 / focus.spread)  # as `stretched` measures it
            count = max(_POINTS, int(length / _LONGEST_STEP))
            points = stretched(focus, line.low, line.high, count)
            self._grid, self._table = curve.grid, None
            self._grid_points = np.unique(line.snap(points))
            self._grid_points.flags.writeable = False
        return self._grid_points

    def _item(self, request: Request, harder: bool | None) -> int | None:
        """The pool's next item, or None if none would teach anything."""
        item_index, available, stop = self._item_index, request.available, request.stop
        assert item_index is not None and available is not None
        if stop.above is not None and harder is not None:  # a decision counts an item once
            bar = self._line.position(stop.above)
            for side in (harder, self._evidence.curve.focus.centre > bar):
                if (index := item_index.unused(bar, side, available, request.rng)) is not None:
                    return index
            if stop.width is None:
                return None
        correlations = self._evidence.item_correlation, self._evidence.family_correlation
        candidates = item_index.candidates(self._points(), available, correlations, request.rng)
        if (stop.width or stop.above is not None) and candidates.worth.max() < _LEAST_WORTH:
            return None
        view = self._view(request, candidates)
        return int(candidates.item[np.abs(view.points - self._ask_strategy(view)).argmin()])

    def _view(self, request: Request, candidates: CandidateItems | None) -> View:
        line, curve, every = self._line, self._evidence.curve, self._points()
        points = every[candidates.kept] if candidates else every

        def belief() -> Belief:
            if self._table is None:
                self._table = np.ascontiguousarray(curve.branch_success(every))
            pending = [line.position(trial.context[line.axis.name]) for trial in request.pending]
            masses = curve.fantasize(pending, request.rng)
            success = masses.success(self._table)
            if len(points) < len(every):
                success = success[np.isin(every, points)]
            plane = masses.plane
            if self._earlier:
                plane = self._earlier.guided(plane, curve.grid.thresholds, self._evidence.trials)
            return Belief(plane[None], success[:, None], curve.grid.log_slopes)

        return View(
            low=line.low,
            high=line.high,
            level=self._design.level,
            points=points,
            worth=candidates.worth if candidates else np.ones(len(points)),
            cost=self._relative_costs(points, candidates),
            history=self._history,
            rng=request.rng,
            position=line.position,
            belief=belief,
            edges=curve.grid.edges,
            width=None if request.gated else request.stop.width,
        )

    def _relative_costs(self, points: Array, candidates: CandidateItems | None) -> Array:
        if self._design.cost_aware:
            declared = candidates and not np.isnan(candidates.cost).any()
            costs = candidates.cost if candidates and declared else self._expected_costs(points)
            early = self._evidence.trials < _COST_TRIALS
            if self._earlier and early and not (declared or self._design.cost):
                before = self._earlier.costs.expected(self._line.coordinates(points))
                costs = costs if before is None else before
            if costs is not None:
                typical = np.interp(self._evidence.curve.focus.centre, points, costs)
                if scale := typical or costs.max():
                    return costs / scale
        return np.ones(len(points))

    def _expected_costs(self, positions: Array) -> Array | None:
        if (declared := self._design.cost) is None:
            return self._costs.expected(self._line.coordinates(positions))
        contexts = [{self._line.axis.name: self._line.asked(position)} for position in positions]
        costs = np.array([declared(context) for context in contexts], float)
        if len(bad := np.flatnonzero(~(np.isfinite(costs) & (costs >= 0)))):
            raise InputError(f"the declared cost at {contexts[bad[0]]} is {costs[bad[0]]}")
        return costs

    def _one_cost(self, position: float) -> float | None:
        costs = self._expected_costs(np.array([position]))
        return None if costs is None else float(costs[0])
