"""Runs ppi-python and cje-eval, in their own environment: judge_driver.py IN.npz OUT.json

Each takes one prediction for an item. cje-eval calibrates it on the labels.
"""

import json
import logging
import sys
from pathlib import Path

import numpy as np
from cje import calibrated_mean_ci
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

logging.disable(logging.WARNING)  # cje-eval warns of each sample without a case
given, found = np.load(sys.argv[1]), {"ppi-python": [], "cje-eval": []}
scores, guesses, size = given["scores"], given["guesses"], int(given["size"])
for seed in range(int(given["studies"])):
    truth, guess = scores[seed % len(scores)], guesses[seed % len(scores)]
    run, rest = np.split(np.random.default_rng(seed).permutation(len(truth)), [size])
    data = truth[run], guess[run], guess[rest]
    answers = ppi_mean_pointestimate(*data), *ppi_mean_ci(*data, alpha=0.05)
    found["ppi-python"].append([float(np.ravel(each)[0]) for each in answers])
    labels = np.full(len(truth), np.nan)
    labels[run] = truth[run]
    result = calibrated_mean_ci(guess, labels, seed=seed)
    found["cje-eval"].append([float(each) for each in (result.estimate, *result.ci)])
Path(sys.argv[2]).write_text(json.dumps(found))
