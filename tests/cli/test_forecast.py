from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_table_is_forecast_or_withdrawn(cli):
    rows = "model,tokens,correct,trials\n" + "".join(
        f"{model},{1000 * 2**step},{right},200\n"
        for model, counts in {"smooth": [176, 163, 146, 124], "cliff": [176, 174, 172, 40]}.items()
        for step, right in enumerate(counts)
    )
    Path("runs.csv").write_text(rows)
    flags = "forecast", "runs.csv", "--at", "tokens=32000", "--axis", "tokens:log", "--json"
    assert "pick one with --where" in cli(*flags).json["error"]
    smooth, cliff = (cli(*flags, "--where", f"model={name}") for name in ("smooth", "cliff"))
    assert smooth.code == 0 and abs(smooth.json["value"] - 0.378) < 0.01  # log odds of −0.5
    assert "allows for the law being wrong). If the logistic law holds" in smooth.json["answer"]
    assert cliff.code == 3 and cliff.json["value"] is None and "withdrawn" in cliff.json["answer"]
