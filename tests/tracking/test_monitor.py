from pathlib import Path

import numpy as np
import pytest

from adaptive import Stop, Study, score_study
from adaptive.tracking.monitor.rows import LogRow, already_counted

pytestmark = pytest.mark.usefixtures("no_plots")


@pytest.fixture
def monitor(cli, write_spec):
    spec = write_spec()
    cli("run", spec, "--set", "stop.width=0.01", "--set", "stop.max_trials=80")
    return lambda *flags: cli("monitor", spec, "--baseline", "s.db", "--json", *flags)


@pytest.mark.slow
def test_evidence_is_kept_between_calls_and_an_alarm_says_since_when(cli, monitor):
    assert [(ran.code, ran.json["trials"]) for ran in (monitor(), monitor())] == [(0, 20), (0, 40)]
    fallen = "--set", "subject.threshold=1", "--trials", 5
    assert monitor(*fallen).code == 0  # five trials are not enough alone
    ran = monitor(*fallen, "--every", "0.001s")
    assert (ran.code, ran.json["alarm"]) == (4, True)
    assert abs(ran.json["since_trial"] - 40) <= 5
    assert (monitor().code, monitor().json["new_trials"]) == (4, 0)

    decision = cli("report", "s.db", "--json").json["validity"]["steps"][-1]
    assert {topic["name"]: topic["state"] for topic in decision["topics"]}[
        "monitoring"
    ] == "concern"

    again = monitor("--reset")
    assert (again.code, again.json["trials"]) == (0, 20)
    assert len(Study.open("s.monitor.db").records) == ran.json["trials"] + 20


@pytest.mark.slow
def test_probes_are_fresh_and_a_budget_is_for_each_call(monitor):
    assert [monitor("--max-cost", 3).json["cost"] for _ in range(2)] == [3, 6]
    seeds = [{r.trial.seed for r in Study.open(name).records} for name in ("s.db", "s.monitor.db")]
    assert not seeds[0] & seeds[1]
    assert monitor("--max-cost", 0.5).code == 1


@pytest.mark.slow
def test_only_the_watched_direction_alarms(monitor):
    risen = "--set", "subject.threshold=9", "--trials", 60
    assert monitor(*risen).code == 0
    assert monitor(*risen, "--better", "lower", "--journal", "rise.db").code == 4


@pytest.mark.slow
def test_evidence_against_one_baseline_is_not_used_for_another(cli, monitor):
    monitor()
    cli("run", "s.toml", "--set", "stop.width=0.01", "--set", "stop.max_trials=81")
    assert "another baseline" in monitor().json["error"]


@pytest.mark.slow
def test_a_studys_journal_is_not_written_to(monitor):
    assert "not a monitor" in monitor("--journal", "s.db").json["error"]


def log(days, sizes, threshold, rng):
    return [
        f"2026-03-{day:02}T10:{minute:02}:00Z,{size},{int(size + rng.logistic() / 2 < threshold)}"
        for day in days
        for minute, size in enumerate(rng.choice(sizes, 50))
    ]


@pytest.mark.slow
def test_logs_count_once_and_harder_traffic_is_no_alarm(monitor):
    rng = np.random.default_rng(0)
    rows = log([1, 2], [3.5, 4], 4, rng) + log([3, 4], [4.5], 4, rng)

    def read(rows):
        Path("log.csv").write_text("\n".join(["time,size,score", *rows]))
        return monitor("--logs", "log.csv")

    assert [read(part).json["new_trials"] for part in (rows[:120], rows, rows[::-1])] == [
        120,
        80,
        0,
    ]
    assert read(rows).code == 0
    ran = read(log([5, 6], [3.5, 4], 1, rng))  # the file was rotated
    assert ran.code == 4
    assert "2026-03-04T10:40" < ran.json["since"] < "2026-03-05T10:10"


def test_a_new_field_in_later_rows_does_not_count_earlier_rows_again(cli, write_spec):
    Path("before.csv").write_text("score\n" + "0\n1\n" * 20)
    flags = "monitor", write_spec(""), "--baseline", "before.csv", "--logs", "log.jsonl", "--json"
    Path("log.jsonl").write_text(rows := '{"score": 1}\n{"score": 0}\n')
    assert cli(*flags).json["new_trials"] == 2
    Path("log.jsonl").write_text(rows + '{"score": 1, "region": "north"}\n')
    assert cli(*flags).json["new_trials"] == 1


def test_a_propensity_in_logs_is_compared_with_earlier_logs(cli, write_spec):
    Path("before.csv").write_text("score\n" + "0\n" * 297 + "1\n" * 3)
    Path("log.csv").write_text(quiet := "score\n" + ("0\n" * 99 + "1\n") * 2)
    flags = "monitor", write_spec(""), "--baseline", "before.csv", "--logs", "log.csv", "--json"
    assert cli(*flags, "--better", "lower").code == 0
    Path("log.csv").write_text(quiet + ("1\n" + "0\n" * 4) * 15)
    ran = cli(*flags, "--better", "lower")
    assert (ran.code, ran.json["new_trials"]) == (4, 75)


def lines(count, rng, day):
    return [f"{day}{int(rng.random() < 0.8)},," for _ in range(count)]


def reviewed(rows):
    return [row.replace(",,", ",fine,") for row in rows]


def regraded(rows):
    return [rows[0].replace("1,,", "0,,"), *rows[1:]]


@pytest.mark.slow
@pytest.mark.parametrize("day", ["2026-03-01,", ""])
@pytest.mark.parametrize(
    ("change", "new"),
    [
        (lambda old, more: more, 300),  # rotated
        (lambda old, more: reviewed(old) + more, 300),
        (lambda old, more: regraded(old), 0),
        (lambda old, more: old[100:] + more, 300),  # a window
        (lambda old, more: more + old, 300),  # newest first
        (lambda old, more: old[:200], 0),
    ],
)
def test_each_row_counts_once_with_dates_alone_or_no_times(cli, write_spec, day, change, new):
    Path("before.csv").write_text("score\n" + "0\n1\n1\n1\n1\n" * 100)
    flags = "monitor", write_spec(""), "--baseline", "before.csv", "--logs", "log.csv", "--json"
    rng, found = np.random.default_rng(0), []
    old, more = lines(300, rng, day), lines(300, rng, day)
    for rows in old, *[change(old, more)] * 2:
        Path("log.csv").write_text("\n".join(["date," * bool(day) + "score,review,error", *rows]))
        found.append(cli(*flags))
    assert [(ran.code, ran.json["new_trials"]) for ran in found] == [(0, 300), (0, new), (0, 0)]


@pytest.mark.slow
def test_rows_of_one_day_count_once_when_sorted_and_reviewed_or_archived(cli, write_spec):
    Path("before.csv").write_text("score\n" + "0\n1\n1\n1\n1\n" * 100)
    flags = "monitor", write_spec(""), "--baseline", "before.csv", "--logs", "log.csv", "--json"
    rng, found = np.random.default_rng(0), []
    old, more = (
        [f"u{rng.integers(3000)},{row}" for row in lines(150, rng, "2026-03-01,")] for _ in "ab"
    )
    for rows in old, sorted(reviewed(old)), more, old + more:
        Path("log.csv").write_text("\n".join(["user,date,score,review,error", *rows]))
        found.append(cli(*flags).json["new_trials"])
    assert found == [150, 0, 150, 0]


@pytest.mark.slow
@pytest.mark.parametrize("day", ["2026-03-01,", ""])
@pytest.mark.parametrize(
    ("size", "archive", "new"),
    [
        *[(100, "ab", 0), (100, "a", 0), (100, "ba", 0), (100, "bac", 100), (10, "bc", 10)],
        *[(10, "ab", None), (10, "a", None), (10, "ba", None), (20, "bca", None)],
    ],
)
def test_an_archive_of_bare_scores_counts_once_or_is_refused(
    cli, write_spec, day, size, archive, new
):
    Path("before.csv").write_text("score\n" + "0\n1\n1\n1\n1\n" * 20)
    flags = "monitor", write_spec(""), "--baseline", "before.csv", "--logs", "log.csv", "--json"
    rng = np.random.default_rng(0)
    files = {name: lines(size, rng, day) for name in "abc"}
    for names in "a", "b", archive:
        rows = [row for name in names for row in files[name]]
        Path("log.csv").write_text("\n".join(["date," * bool(day) + "score,review,error", *rows]))
        found = cli(*flags).json
    assert "request_id" in found["error"] if new is None else found["new_trials"] == new


def test_failures_that_crashed_in_the_baseline_raise_no_alarm(cli, write_spec):
    Path("before.csv").write_text("score,error\n" + "1,\n,crashed\n" * 200)
    Path("log.csv").write_text("score\n" + "1\n0\n" * 100)
    assert cli("monitor", write_spec(""), "--baseline", "before.csv", "--logs", "log.csv").code == 0


def test_a_row_that_is_graded_late_counts_then(cli, write_spec):
    Path("before.csv").write_text("score\n" + "0\n1\n" * 20)
    flags = "monitor", write_spec(""), "--baseline", "before.csv", "--logs", "log.csv", "--json"
    for score, new in ("", 2), ("0", 1):
        Path("log.csv").write_text(f"id,score\na,1\nb,{score}\nc,0\n")
        assert cli(*flags).json["new_trials"] == new


@pytest.mark.parametrize(
    ("error", "flags", "code"),
    [("crashed", (), 3), ("HTTP 503", (), 0), ("crashed", ("--ignore-errors", "crash"), 0)],
)
@pytest.mark.parametrize("errors", [1, 6])
def test_errors_that_may_hide_a_fall_are_never_no_alarm(
    cli, write_spec, error, flags, code, errors
):
    Path("before.csv").write_text("score\n" + ("0\n" + "1\n" * 49) * 20)
    Path("log.csv").write_text("score,error\n" + ("1,\n" * 4 + f",{error}\n" * errors) * 20)
    ran = cli("monitor", write_spec(""), "--baseline", "before.csv", "--logs", "log.csv", *flags)
    assert (ran.code, "No alarm" in ran.out) == (code, not code)


@pytest.mark.slow
def test_probes_that_raise_are_never_no_alarm(cli, write_spec):
    cli("run", write_spec(), "--set", "stop.width=0.01", "--set", "stop.max_trials=80")
    Path("agent.py").write_text(
        "def solve(trial):\n    assert trial.seed % 5 < 2\n    return trial.seed % 3 > 0"
    )
    spec = write_spec('[subject]\nkind = "python"\nfunction = "agent.py:solve"', "broken.toml")
    ran = cli("monitor", spec, "--baseline", "s.db")
    assert ran.code == 3 and "UNDECIDED" in ran.out and "--ignore-errors" in ran.out


def test_runs_that_a_study_chose_give_its_estimate_and_not_their_mean(cli, write_spec):
    items = [{"task_id": n} for n in range(300)]
    history = [
        {"agent": a, "task_id": n, "score": int(n < 240 + 8 * a)}
        for a in range(6)
        for n in range(300)
    ]
    study = score_study(items, history, Stop(max_trials=60), "model", journal="old.db")
    while trial := study.ask():
        study.tell(trial, int(trial.item.id) < 258)
    cli("export", "old.db", "-o", "old.csv")
    Path("log.csv").write_text("score\n1\n")
    ran = cli("monitor", write_spec(""), "--baseline", "old.csv", "--logs", "log.csv", "--json")
    assert ran.json["expected"] == pytest.approx(study.result().value)
    assert abs(np.mean([r.outcome.score for r in study.records]) - ran.json["expected"]) > 0.03


@pytest.fixture
def read_in_turn(cli, write_spec):
    """Reads each list of rows as the log, and gives the last call."""
    Path("before.csv").write_text("score\n" + "0\n1\n1\n1\n1\n" * 20)
    flags = "monitor", write_spec(""), "--baseline", "before.csv", "--logs", "log.csv", "--json"

    def read(header, *files):
        for rows in files:
            Path("log.csv").write_text("\n".join([header, *rows]))
            ran = cli(*flags)
        return ran

    return read


def doubts(ran):
    return " ".join(note for note in ran.json["notes"] if "request_id" in note)


@pytest.mark.parametrize("archive", ["ca", "ac", "bca", "cab", "cad"])
@pytest.mark.parametrize("size", [3, 60])
def test_an_older_file_of_passes_with_cells_of_their_own_is_not_counted_again(
    read_in_turn, size, archive
):
    rng = np.random.default_rng(0)
    files = {k: [f"{k}{n},{int(rng.random() < 0.8)}" for n in range(40)] for k in "bcd"}
    files["a"] = [f"a{n},1" for n in range(size)]
    ran = read_in_turn("user,score", files["a"], files["b"], [r for k in archive for r in files[k]])
    assert ran.code == 1 and f"{size} rows" in ran.json["error"]
    assert "request_id" in ran.json["error"]


def test_the_last_file_between_new_rows_is_not_counted_again(read_in_turn):
    old, new = ([f"{k}{n},1" for n in range(20)] for k in "ab")
    assert "request_id" in read_in_turn("user,score", old, new[:9] + old + new[9:]).json["error"]


@pytest.mark.parametrize("archive", ["ca", "bca", "cab"])
@pytest.mark.parametrize("older", ["101", "1" * 30])
def test_bare_scores_that_may_be_an_older_file_count_with_a_warning(read_in_turn, older, archive):
    rng = np.random.default_rng(0)
    files = {k: ["0", *(str(int(x < 0.8)) for x in rng.random(58)), "0"] for k in "bc"}
    files["a"] = list(older)
    ran = read_in_turn("score", files["a"], files["b"], [r for k in archive for r in files[k]])
    assert ran.json["new_trials"] == 60 + len(older)
    assert f"counted {len(older)} rows as new" in doubts(ran)


def test_passes_that_may_be_new_are_not_left_out_in_silence(read_in_turn):
    ran = read_in_turn("score", "1" * 20, "1" * 30)
    assert ran.json["new_trials"] == 10 and "left out 20 rows" in doubts(ran)


def test_new_rows_before_the_end_of_the_last_file_count_or_are_named(read_in_turn):
    rng = np.random.default_rng(0)
    old, c, d = ([str(int(x < 0.8)) for x in rng.random(size)] for size in (200, 30, 20))
    ran = read_in_turn("score", old, both := c + old + d)
    assert (ran.json["new_trials"], doubts(ran)) == (50, "")
    ran = read_in_turn("score", [*both[:50], *c, *both[50:], "1"])
    assert ran.json["new_trials"] == 1 and "left out 30 rows that were added" in doubts(ran)


def test_a_fall_after_files_of_passes_is_an_alarm_and_no_refusal(read_in_turn):
    assert read_in_turn("score", "1" * 10, "0111", "1" * 12 + "0" * 60).code == 4


@pytest.mark.parametrize(
    ("header", "row"),
    [("request_id,score", "r{},1"), ("time,score", "2026-03-01T10:00:{:02},1")],
)
def test_rows_with_an_id_or_a_time_leave_no_doubt(read_in_turn, header, row):
    a, b, c = ([row.format(n) for n in range(start, start + 2)] for start in (0, 2, 4))
    ran = read_in_turn(header, a, b, b + c + a)
    assert (ran.json["new_trials"], doubts(ran)) == (2, "")


@pytest.mark.parametrize(("few", "many", "rate"), [(12, 2000, 0.6), (30, 5000, 0.9)])
def test_a_short_file_that_chance_repeats_in_a_long_one_leaves_no_doubt(few, many, rate):
    rng = np.random.default_rng(0)
    for _ in range(20):
        old, new = (
            [LogRow("", float(x), str(x), None, "") for x in rng.random(size) < rate]
            for size in (few, many)
        )
        assert already_counted(new, [old], old) == (set(), [])


def test_a_file_of_passes_amid_rows_that_often_fail_counts_with_a_warning(read_in_turn):
    ran = read_in_turn("score", "1" * 40, "01" * 50 + "0" + "1" * 40 + "01" * 50)
    assert "counted 40 rows as new" in doubts(ran)
