"""Write the simulated tables that the docs use. No real agent made these runs.

Six agents try 96 tasks in 8 families twice each. Their true horizons double every 200 days.
"""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
families = ["shell", "parsing", "web", "data", "debugging", "testing", "systems", "research"]
family = np.repeat(np.arange(8), [18, 16, 14, 12, 12, 10, 8, 6])
minutes = np.round(2 ** rng.normal(0.5 + 1.1 * family, 1.6), 2)
# Some families, and some tasks, are harder than their length says.
hardness = np.log2(minutes) + rng.normal(0, 0.4, 8)[family] + rng.normal(0, 1, len(family))
tasks = [
    {"task_id": f"{families[f]}/{n:02}", "task_family": families[f], "human_minutes": minutes[n]}
    for n, f in enumerate(family)
]
runs = [
    {
        "alias": f"sim-{agent + 1}",
        **task,
        "score_binarized": int(rng.logistic() < 0.9 * (1.5 + days / 200 - hard)),
        "total_tokens": int(900 * task["human_minutes"] ** 1.1 * rng.lognormal(0, 0.5)) + 200,
        "release_date": date(2023, 3, 14) + timedelta(days),
    }
    for agent, days in enumerate([0, 190, 410, 580, 800, 990])
    for task, hard in zip(tasks, hardness, strict=True)
    for _ in range(2)
]
for name, rows in {"simulated_tasks.csv": tasks, "simulated_runs.csv": runs}.items():
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    print(f"wrote {len(rows)} rows to {name}")
