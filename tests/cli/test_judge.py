import json
from pathlib import Path


def test_only_the_errors_that_are_declared_are_left_out(cli):
    rows = ["truth,verdict,error", *["0,0,"] * 140, *["1,1,"] * 200, *["0,,crash"] * 60]
    Path("reference.csv").write_text("\n".join(rows), encoding="utf-8")

    def highest(*flags):
        ran = cli("judge", "reference.csv", "--json", *flags)
        return json.loads(ran.out)["false_pass"]["rate"]["high"]

    assert highest("--ignore-errors", "crash") < 0.03 < 0.3 < highest()
