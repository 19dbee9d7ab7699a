"""The audit must notice narrow intervals, and must not lose or reuse the wrong studies."""

import math
from functools import partial

import numpy as np
import pytest

from adaptive import Item, Pool, Stop, Study
from benchmarks.audit import __main__ as command
from benchmarks.audit import running, table
from benchmarks.audit.conditions import BUDGET, Condition
from benchmarks.audit.coverage import Coverage
from benchmarks.audit.kinds.judge import TRUTH
from benchmarks.audit.rows import Claim, Row, all_rows, decided, judged


def normal(z, condition, seed):
    x = np.random.default_rng(seed).normal()
    return judged([Claim((x, x - z, x + z), 0)], 1)


def row(z, subject="a mean"):
    return Row(subject, BUDGET, partial(normal, z), quick=600, kind="normal")


@pytest.fixture
def audit(monkeypatch, tmp_path):
    def run(z, *flags):
        monkeypatch.setattr(command, "all_rows", lambda: [row(z)])
        monkeypatch.setattr(running, "_rows", lambda: {row(z).name: row(z)})
        status = command.main(["--out", str(tmp_path), *flags])
        return status, running.Kept(row(z), tmp_path).studies

    return run


def test_exact_intervals_pass_with_a_small_standard_error(audit):
    status, studies = audit(1.96)
    assert status == 0
    assert Coverage.of(studies).error <= 0.015


@pytest.mark.parametrize(
    ("z", "flags", "message"),
    [
        (0.8 * 1.96, [], "clearly below 93%"),
        (0.8 * 1.96, ["--quick"], "too rarely"),
        (3.0, ["--quick"], "would pass too"),
    ],
)
def test_narrow_intervals_and_a_powerless_check_fail(audit, capsys, z, flags, message):
    assert audit(z, *flags)[0] == 1
    assert message in capsys.readouterr().err


def test_a_run_continues_unless_the_method_has_changed(audit):
    _, first = audit(1.96, "--studies", "10")
    assert audit(1.96, "--studies", "5")[1] == first
    assert audit(1.96, "--studies", "30")[1] == audit(1.96, "--studies", "30", "--fresh")[1]
    assert [study.width for study in audit(2.5, "--studies", "3")[1]] == pytest.approx([5] * 3)


@pytest.mark.parametrize(
    ("claim", "covered", "narrowed"),
    [
        (Claim((0, -1, 10), 9), 1, 0),
        (Claim((0, -1, 10), -1.1), 0, 0),
        (Claim((None, 1, math.inf), 1.01), 1, 1),
        (Claim((0, -1, 1), [0, 0.9, 2], np.array([0.5, 0.3, 0.2])), 0.8, 0.5),
        (decided("above", "above", "below", 5, 5), 0, 0),
        (decided("below", "above", "below", 5, 5), 0, 0),
        (decided("undecided", "above", "below", 5, 5), 1, 1),
    ],
)
def test_each_arm_is_narrowed_towards_the_value(claim, covered, narrowed):
    assert judged([claim], 1)[:2] == pytest.approx((covered, narrowed))


def test_a_crash_hides_a_failure_that_a_retry_repeats():
    pool = Pool(items=[Item(str(n), {"truth": n % 2}) for n in range(20)], max_uses=1)
    left = {item.id: [0.0] for item in pool.items}
    study = Study([TRUTH], Stop(), pool=pool, target="judge")
    result = Condition("", crashes=0.3).run(study, lambda t: left[t.item.id].pop()).result()
    assert result.errors > 0
    assert not any(left.values())


def test_writing_keeps_the_text_and_the_rows_that_were_not_run(tmp_path):
    page, rows = tmp_path / "audit.md", [row(1.96, "first"), row(1.96, "second")]
    page.write_text("Text\n\n")
    for each in rows:
        table.write(rows, {each.name: [each.run(0)]}, page)
    lines = "".join(table.line(each, [each.run(0)]) + "\n" for each in rows)
    assert page.read_text() == "Text\n\n" + table.HEADER + lines


def test_the_docs_have_one_line_for_each_row():
    lines = table.PAGE.read_text().partition(table.HEADER)[2].splitlines()
    listed = ["{}: {}; {}".format(*line.strip("| ").split(" | ")) for line in lines]
    assert listed == list(dict.fromkeys(each.name for each in all_rows()))
    assert len(listed) == len(all_rows())
