"""A monitor's delay beside a CUSUM that knows both rates, and its false alarms."""

import numpy as np
from scipy.special import expit

from adaptive import Stop
from adaptive.readers import read_table
from adaptive.stats.detector import Detector, StratifiedDetector, expected_from
from adaptive.tracking.monitor.logs import predictions
from adaptive.tracking.monitor.measure import FALSE_ALARM_EVERY
from adaptive.tracking.monitor.study import probes_of
from benchmarks.tracking.subjects import SLOPE, chance, measured

LONGEST = 2000  # a longer delay counts as this long


def baselines(trials, repeats, rng):
    """What each expects, and the true mean score of its probes after a fall in log odds."""
    for _ in range(repeats):
        truth = rng.uniform(4, 7)
        study = measured(truth, Stop(max_trials=trials), rng)
        found = probes_of(study, study.design)
        sizes = np.array([p.context["size"] for p in found["probes"] for _ in range(p.count)])
        yield found["expected"], lambda fall, s=sizes, t=truth: chance(s, t - fall / SLOPE).mean()


def alarms(expected, before, after, change, bar, trials, rng):
    """The trial of each stream's alarm. `after` has a stream's rate from trial `change` on."""
    detector, found = Detector(after.shape), np.full(after.shape, np.inf)
    for n in range(trials):
        scores = rng.random(after.shape) < (before if n < change else after)
        found[np.isinf(found) & (detector.update(scores * 1.0, expected) >= bar)] = n + 1
        if np.isfinite(found).all():
            break
    return found


def cusum_delay(fall, change, rng, streams=4000):
    """Page's CUSUM, probing at the true threshold, with the monitor's stated time to a false alarm.

    That time is close to exponential, which gives the limit from the maxima of a shorter run.
    """
    after = expit(-fall)
    success, failure = np.log(after / 0.5), np.log((1 - after) / 0.5)

    def paths(rates):
        total = np.zeros(streams)
        for rate in rates:
            total = np.maximum(total + np.where(rng.random(streams) < rate, success, failure), 0)
            yield total

    highest = np.zeros(streams)
    for total in paths([0.5] * 5000):
        np.maximum(highest, total, out=highest)
    limit = np.quantile(highest, np.exp(-5000 / FALSE_ALARM_EVERY))
    found = np.full(streams, np.inf)
    for n, total in enumerate(paths([0.5] * change + [after] * LONGEST)):
        found[np.isinf(found) & (total > limit)] = n + 1
    return np.minimum(found[found > change] - change, LONGEST)


def delay(repeats=30, streams=6):
    rng, falls = np.random.default_rng(3), (0.5, 1.0, 2.0)
    peers = {
        (fall, change): cusum_delay(fall, change, rng) for fall in falls for change in (0, 1000)
    }
    yield "Baseline's trials", "Quiet trials", "Fall", "Mean delay", "CUSUM", "Ratio", "Of medians"
    for trials in (100, 400):
        made = list(baselines(trials, repeats, rng))
        for change in (1000, 0):
            found = []
            for expected, rate in made:
                after = np.tile([rate(fall) for fall in falls], (streams, 1))
                end = change + LONGEST
                found.append(alarms(expected, rate(0), after, change, FALSE_ALARM_EVERY, end, rng))
            for fall, own in zip(falls, np.concatenate(found).T, strict=True):
                own, peer = np.minimum(own[own > change] - change, LONGEST), peers[fall, change]
                ratios = own.mean() / peer.mean(), np.median(own) / np.median(peer)
                means = round(own.mean()), round(peer.mean())
                yield trials, change, fall, *means, *(f"{ratio:.2f}" for ratio in ratios)


def false_alarms(repeats=100, streams=10):
    """The share of unchanged subjects that alarm within 500 trials, where at most 10% may."""
    rng = np.random.default_rng(4)

    def counted(rate, count):
        for _ in range(repeats):
            yield expected_from(rng.binomial(count, rate), count), lambda _: rate

    cases = {
        "A threshold study of 60 trials": baselines(60, repeats, rng),
        "A rate of 50% from 2,000 trials": counted(0.5, 2000),
        "A rate of 80% from 30 trials": counted(0.8, 30),
        "A propensity of 1% from 200 trials": counted(0.99, 200),
    }
    yield "Baseline", "False alarms"
    for name, made in cases.items():
        found = [alarms(e, None, np.full(streams, rate(0)), 0, 5000, 500, rng) for e, rate in made]
        yield name, f"{np.isfinite(found).mean():.1%}"
    shifted = np.mean([shifted_traffic(rng) for _ in range(repeats)])
    yield "Logs that turn harder halfway, against a threshold study of 100 trials", f"{shifted:.1%}"


def shifted_traffic(rng):
    """Whether 250 easy rows and then 250 hard ones raise an alarm."""
    truth = rng.uniform(4, 7)
    sizes = 2 ** (truth + np.repeat([-0.7, 0.7], 250) + rng.choice([-0.2, 0, 0.2], 500))
    expected = predictions(
        read_table({"size": sizes.tolist()}), measured(truth, Stop(max_trials=100), rng)
    )
    detector = StratifiedDetector()
    for number, score in enumerate(rng.random(500) < chance(sizes, truth)):
        if expected[number]:
            detector.update(number, float(score), expected[number])
            if detector.evidence >= 5000:
                return True
    return False
