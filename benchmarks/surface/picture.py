"""The report's heat map of one simulated study, as shown in the docs."""

from pathlib import Path

import numpy as np

from adaptive import Stop
from adaptive.report.answer import study_view
from adaptive.report.drawing import CARD, draw
from benchmarks.surface.families import FIRST_SEED
from benchmarks.surface.runs import new_study, play
from benchmarks.surface.truths import TRUTHS

PATH = Path("out/surface.png")


def main(quick, _):
    truth, stop = TRUTHS["curved-2"], Stop(max_trials=20 if quick else 150)
    study = new_study(truth, stop, FIRST_SEED, forbidden=["a > 0.8"])
    play(study, truth, np.random.default_rng(FIRST_SEED))
    plot = draw(study_view(study, study.result()).figure.made(), CARD)
    PATH.parent.mkdir(exist_ok=True)
    plot.savefig(PATH, dpi=90)
    print(f"wrote {PATH}")
