"""Runs AEPsych as a black box, in its own environment, and prints one JSON line a run.

    PYTHON -m benchmarks.surface.aepsych_driver area SURFACE:SEED ...
    PYTHON -m benchmarks.surface.aepsych_driver speed

The `area` runs use a reduced search, so that a run takes about a minute: EAVC is climbed for 8
steps from one start, picked among 48 (the default is 10 starts among 1,024). The model is fitted to
convergence at every tenth trial and before each score, and gets 10 warm-started steps otherwise.
`speed` times both that and AEPsych's default settings.
"""

import json
import logging
import sys
import time
import warnings

import numpy as np
import torch
from aepsych.config import Config
from aepsych.strategy import SequentialStrategy

from benchmarks.surface.truths import TRUTHS, misclassified, test_points

MARKS = (75, 150)
OPENING = 10  # quasi-random trials before the model takes over
REDUCED = {"restarts": 1, "samps": 48}


def _strategy(dimensions, seed, *, reduced, opening=OPENING):
    names = [f"x{index}" for index in range(dimensions)]
    settings = {
        "common": {
            "parnames": f"[{', '.join(names)}]",
            "stimuli_per_trial": 1,
            "outcome_types": "[binary]",
            "strategy_names": "[opening, search]",
            "target": 0.5,
        },
        **{n: {"par_type": "continuous", "lower_bound": 0, "upper_bound": 1} for n in names},
        "opening": {"generator": "SobolGenerator", "min_asks": opening},
        "SobolGenerator": {"seed": seed},
        "search": {
            "generator": "OptimizeAcqfGenerator",
            "model": "GPClassificationModel",
            "min_asks": 10_000,
            "refit_every": 10 if reduced else 1,
        },
        "OptimizeAcqfGenerator": {"acqf": "EAVC", **(REDUCED if reduced else {})},
        "EAVC": {"target": 0.5},
    }
    torch.manual_seed(seed)
    return SequentialStrategy.from_config(Config(config_dict=settings))


def _trial(strategy, truth, rng, *, reduced=True):
    climbing = reduced and strategy.strat_list[0].finished
    point = strategy.gen(**({"options": {"maxiter": 8}} if climbing else {}))
    success = rng.random() < truth.p(*point.numpy().reshape(-1))
    strategy.add_data(point, torch.tensor([float(success)]))


def _limit_updates(strategy, full):
    options = strategy.strat_list[-1].model.optimizer_options["options"]
    options.clear()
    options.update({} if full else {"maxiter": 10})


def area(name, seed):
    truth, rng = TRUTHS[name], np.random.default_rng(seed)
    strategy = _strategy(len(truth.roles), seed, reduced=True)
    points, areas, start = torch.tensor(test_points(len(truth.roles))), {}, time.process_time()
    for count in range(1, MARKS[-1] + 1):
        _trial(strategy, truth, rng)
        _limit_updates(strategy, full=count % 10 == 0 or count in MARKS)
        if count in MARKS:
            mean, _ = strategy.predict(points)
            areas[count] = misclassified(truth, torch.sigmoid(mean).detach().numpy())
    return {"surface": name, "seed": seed, "area": areas, "seconds": time.process_time() - start}


def speed(*, reduced, asks):
    """CPU seconds for an ask and a tell, 200 trials into a study in two dimensions."""
    truth, rng = TRUTHS["plane-2"], np.random.default_rng(0)
    strategy = _strategy(2, 0, reduced=reduced, opening=199)
    for _ in range(200):
        _trial(strategy, truth, rng)
    start = time.process_time()
    for count in range(asks):
        _limit_updates(strategy, full=not reduced or count % 10 == 0)
        _trial(strategy, truth, rng, reduced=reduced)
    return (time.process_time() - start) / asks


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_num_threads(1)
    if sys.argv[1] == "speed":
        times = {"default": speed(reduced=False, asks=4), "reduced": speed(reduced=True, asks=10)}
        print(json.dumps(times))
    for run in sys.argv[2:]:
        name, seed = run.split(":")
        print(json.dumps(area(name, int(seed))), flush=True)
