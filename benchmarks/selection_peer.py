"""Runs banditeval with its defaults. It is started in the peer's own environment.

It reads a list of {"scores", "budgets"} as JSON, and writes each method's pick at each budget.
"""

import json
import sys

import torch
from banditeval.bandits import upper_confidence_bound_exploration as ucb_e
from banditeval.bandits import upper_confidence_bound_exploration_low_rank_factorization as lrf


def picks(step, scores, budgets):
    """The last batch may overrun a budget, which favours the peer."""
    seen, found = torch.full_like(scores, torch.nan), {}
    while len(found) < len(set(budgets)):
        batch, means = step(seen, return_mus=True)
        for budget in budgets:
            if batch is None or (~seen.isnan()).sum() >= budget:
                means = seen.nanmean(1) if means is None else means
                found.setdefault(budget, int(means.nan_to_num(-1).argmax()))
        if batch is not None:
            seen[batch[0], batch[1]] = scores[batch[0], batch[1]]
    return [found[budget] for budget in budgets]


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    cases = json.load(sys.stdin)
    answer = {
        name: [picks(step, torch.tensor(case["scores"]), case["budgets"]) for case in cases]
        for name, step in (("banditeval, UCB-E", ucb_e), ("banditeval, UCB-E-LRF", lrf))
    }
    json.dump(answer, sys.stdout)
