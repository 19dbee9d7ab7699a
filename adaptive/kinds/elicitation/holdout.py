"""The holdout stage: fixed policies are scored on trials that the search never saw."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from copy import copy
from typing import Self

from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.elicitation.scoring import Cell, SystematicSample, Weights, covered


class HoldoutStage:
    """Each policy follows its own sample of cells. Policies that draw one cell share its trial.

    The order never depends on a score, which is what makes the estimates unbiased. `shares` sets
    how fast each policy advances. Cells in `absent` can have no trial and are passed over.
    """

    def __init__(
        self,
        policies: Mapping[str, Weights],
        shares: Mapping[str, float],
        seed: int,
        absent: Collection[Cell] = (),
    ) -> None:
        self.scores: dict[Cell, list[float]] = defaultdict(list)
        self._told: dict[Cell, list[tuple[Trial, Outcome]]] = defaultdict(list)
        self._asked: Counter[Cell] = Counter()
        self._shares = shares
        self._streams = {}
        for name, weights in policies.items():
            total = sum(weight for cell, weight in weights.items() if cell not in absent)
            kept = {c: w / total for c, w in weights.items() if w > 0 and c not in absent}
            if kept:
                self._streams[name] = SystematicSample(kept, seed)
        self._depth = dict.fromkeys(self._streams, 0)

    def _open(self, name: str, index: int) -> bool:
        cell, earlier = self._streams[name][index]
        return self._asked[cell] <= earlier

    def choose(self, excluded: Collection[int]) -> tuple[str, Cell] | None:
        """The policy that lags most and its next cell, outside the `excluded` tasks."""
        for name in sorted(self._depth, key=lambda n: (self._depth[n] + 0.5) / self._shares[n]):
            stream, index = self._streams[name], self._depth[name]
            if any(task not in excluded for _, task in stream.weights):
                while stream[index][0][1] in excluded or not self._open(name, index):
                    index += 1
                return name, stream[index][0]
        return None

    def asked(self, name: str, cell: Cell) -> None:
        if name in self._streams and cell in self._streams[name].weights:
            stream = self._streams[name]  # draws on barred tasks are passed over
            while stream[self._depth[name]][0] != cell or not self._open(name, self._depth[name]):
                self._depth[name] += 1
        self._asked[cell] += 1
        for other in self._depth:
            while not self._open(other, self._depth[other]):
                self._depth[other] += 1

    def told(self, cell: Cell, trial: Trial, outcome: Outcome) -> None:
        if outcome.score is not None:
            self.scores[cell].append(outcome.score)
            self._told[cell].append((trial, outcome))

    def snapshot(self) -> Self:
        """A copy to estimate from, which later trials leave as it is."""
        kept = copy(self)
        kept.scores = defaultdict(list, {cell: list(own) for cell, own in self.scores.items()})
        kept._told = defaultdict(list, {cell: list(own) for cell, own in self._told.items()})
        kept._depth = dict(self._depth)
        return kept

    def _draws(self, name: str) -> list[tuple[Cell, int]]:
        return [self._streams[name][index] for index in range(self._depth.get(name, 0))]

    def weights(self, name: str) -> dict[Cell, float]:
        """The weight of each cell in a policy's rate; empty before its first score."""
        if name not in self._streams:
            return {}
        drawn = [cell for cell, _ in self._draws(name)]
        return covered(self._streams[name].weights, drawn, self.scores)

    def same(self, first: str, second: str) -> bool:
        """Whether two policies make the same choices."""
        return self._streams[first].weights == self._streams[second].weights

    def sample(self, name: str) -> list[tuple[Trial, Outcome]]:
        """Scored trials that form an unweighted sample of a policy."""
        return [self._told[c][k] for c, k in self._draws(name) if k < len(self._told[c])]
