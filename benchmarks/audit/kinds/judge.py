"""A judge's error rates, and thresholds that are corrected for them."""

from functools import partial

import numpy as np
from scipy.special import expit, ndtr

from adaptive import Axis, Item, Pool, Stop, Study
from adaptive.validity import check_judge
from benchmarks.audit.conditions import BUDGET, ERRORS, IN_FLIGHT, WIDTH
from benchmarks.audit.rows import Row, claim, judged

TRUTH = Axis(name="truth", levels=(0, 1))
POOL = Pool(items=[Item(str(n), {"truth": n % 2}) for n in range(400)], max_uses=1)


def error_rates(least, most, width, condition, seed):
    """The mean of the two rates, which lie between `least` and `most`."""
    rng = np.random.default_rng(seed)
    false_pass, false_fail = rng.uniform(least, most, 2)
    passes = false_pass, 1 - false_fail
    study = Study([TRUTH], condition.stop(width, 60), seed=seed, pool=POOL, target="judge")
    condition.run(study, lambda trial: rng.random() < passes[trial.context["truth"]])
    result = study.result()
    return judged([claim(result, (false_pass + false_fail) / 2)], result.trials)


def corrected(false_pass, false_fail, replies, condition, seed):
    """A threshold study's verdicts, and some replies whose truth is known."""
    rng = np.random.default_rng(seed)
    threshold = rng.uniform(8, 12)

    def verdicts(x):
        truth = rng.random(np.shape(x)) < expit(threshold - x)
        passes = np.where(truth, 1 - false_fail, false_pass(x - threshold))
        return truth, rng.random(np.shape(x)) < passes

    study = Study([Axis(name="x", low=0, high=20)], Stop(width=1.5, max_trials=200), seed=seed)
    condition.run(study, lambda trial: bool(verdicts(trial.context["x"])[1]))
    x = rng.uniform(6, 14, replies)
    truth, verdict = verdicts(x)
    known = {"x": x.tolist(), "truth": truth.tolist(), "verdict": verdict.tolist()}
    found = check_judge(known, study=study)
    return judged([claim(found.corrected, threshold)], found.trials)


USUAL = partial(error_rates, 0.05, 0.35, 0.2)
ROWS = [
    Row("error rates of 5% to 35%", WIDTH, USUAL, quick=400),
    *(Row("error rates of 5% to 35%", each, USUAL) for each in (BUDGET, IN_FLIGHT, ERRORS)),
    Row("error rates under 8%", WIDTH, partial(error_rates, 0, 0.08, 0.12)),
    Row(
        "a threshold whose judge passes more of the harder wrong replies",
        WIDTH,
        partial(corrected, lambda past: 0.1 + 0.3 * ndtr((past - 1) / 3), 0.03, 300),
    ),
]
