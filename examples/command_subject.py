"""Measure a program in any language: how long a sum can awk add?"""

from pathlib import Path

import adaptive
from adaptive import Axis, Stop, Study
from adaptive.subjects import Command
from adaptive.tasks import Arithmetic

harness = Path(__file__).with_name("shell_harness.sh")
subject = Command(command=["sh", harness], timeout=30, task=Arithmetic())
study = Study([Axis(name="digits", low=1, high=40, integer=True)], Stop(width=2, max_trials=200))
result = adaptive.run_blocking(study, subject, concurrency=4)
print(f"{result.threshold:.1f} digits ({result.low:.1f} to {result.high:.1f})")
