"""python -m benchmarks.score [PART ...] [--scale S] [--peers PYTHON]"""

import argparse

from benchmarks.score.accuracy import benchmarks, departures, hard_cases, model_departures
from benchmarks.score.peers import peers
from benchmarks.score.predictors import judge_peers, predictors
from benchmarks.score.rare import rare
from benchmarks.score.speed import speed

flags = argparse.ArgumentParser(description="The figures of score.md and predictors.md.")
flags.add_argument(
    "parts",
    nargs="*",
    help="of: benchmarks, departures, model, hard, speed, peers, predictors, judges and rare",
)
flags.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of studies")
flags.add_argument("--peers", help="a Python that has benchpred, ppi-python and cje-eval")
given = flags.parse_args()
PARTS = {
    "benchmarks": lambda: benchmarks(given.scale),
    "departures": lambda: departures(given.scale),
    "model": lambda: model_departures(given.scale),
    "hard": lambda: hard_cases(given.scale),
    "speed": speed,
    "peers": lambda: peers(given.peers) if given.peers else print("peers needs --peers"),
    "predictors": lambda: predictors(given.scale),
    "judges": lambda: (
        judge_peers(given.peers, given.scale) if given.peers else print("judges needs --peers")
    ),
    "rare": lambda: rare(given.scale),
}
for part in given.parts or PARTS:
    PARTS[part]()
