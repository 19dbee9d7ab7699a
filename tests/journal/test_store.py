import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, nullcontext

import pytest

from adaptive import Axis, Identity, JournalError, Outcome, Stop, Study
from adaptive.journal import store
from adaptive.journal.locks import is_being_run

X = [Axis(name="x", low=0, high=10)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a run?#%.db"


def fill(path, trials=3, **options):
    with Study(X, journal=path, **options) as study:
        for _ in range(trials):
            trial = study.ask()
            study.tell(trial, Outcome(score=trial.context["x"] < 4, reply="'); DROP TABLE"), 1.0)
    return study


def copy_of(path, *suffixes):
    """Copied by another process: closing the file in this one would drop SQLite's locks on it."""
    (folder := path.parent / "copy").mkdir()
    subprocess.run(["cp", path, *(f"{path}{end}" for end in suffixes), folder], check=True)
    return folder / path.name


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


def test_spend_three_resume_spend_one(path):
    fill(path, 3)
    result = fill(path, 1).result()
    assert (result.cost, result.trials) == (4, 4)


def test_a_journal_holds_its_study_from_the_moment_that_it_exists(path, monkeypatch):
    seen, opened = [], store.Journal._open

    def watched(self):
        seen.append(Study.open(path).design.axes)
        return opened(self)

    monkeypatch.setattr(store.Journal, "_open", watched)
    fill(path, 1)
    assert seen == [tuple(X)]


def test_a_reader_sees_all_that_was_told_while_the_writer_works(path):
    before = fill(path).records
    with Study(X, journal=path) as writer:
        writer.ask()
        reader = Study.open(path)
        assert (reader.records, reader.result().pending) == (before, 1)
        with pytest.raises(JournalError, match="read-only"):
            reader.tell(3, True)
        with pytest.raises(JournalError, match="already has a writer"):
            Study(X, journal=path)


def test_a_dropped_or_finished_study_frees_its_journal(path):
    Study(X, journal=path).ask()
    done = Study(X, Stop(max_trials=1), journal=path)
    done.tell(done.ask(), True)
    assert done.done
    assert fill(path, 1).result().trials == 2
    with pytest.raises(JournalError, match="another run has written"):
        done.add({"x": 1}, True)


@pytest.mark.slow
def test_kill_9_loses_nothing_told(path):
    script = """
import os, signal, sys
from adaptive import Axis, Study
study = Study([Axis(name="x", low=0, high=10)], journal=sys.argv[1])
trials = [study.ask(ceiling=lambda _: 2.0) for _ in range(5)]
for trial in trials[:1] + trials[3:]:
    study.tell(trial, True, cost=1.5)
os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    with Study(X, journal=copy_of(path)) as study:
        result = study.result()
        assert (result.trials, result.cost, result.unconfirmed_cost) == (3, 4.5, 4.0)
        assert [study.ask().id for _ in range(3)] == [1, 2, 5]


@pytest.mark.parametrize("part", ["subject", "prompt", "task", "scorer"])
def test_a_changed_identity_is_refused_by_name(path, part):
    fill(path, identity=Identity(**{part: {"name": "old"}}))
    before = path.read_bytes()
    with pytest.raises(JournalError, match=f"{part}.name was 'old' and is now 'new'"):
        Study(X, Stop(width=2), journal=path, identity=Identity(**{part: {"name": "new"}}))
    assert path.read_bytes() == before


def test_a_wrong_model_name_can_be_mended_before_any_score(path):
    with Study(X, journal=path, identity=Identity(subject={"model": "tpyo"})) as study:
        study.tell(study.ask(), Outcome(error="unknown model"))
    study = fill(path, identity=Identity(subject={"model": "typo"}))
    assert study.result().identity.subject == {"model": "typo"}


def test_the_stop_and_strategy_may_change_but_the_axis_may_not(path):
    fill(path)
    fill(path, stop=Stop(max_cost=50), strategy="staircase")
    stored = Study.open(path)
    assert (stored.stop.max_cost, stored.design.strategy) == (50, "staircase")
    with pytest.raises(JournalError, match=r"axes\[0\].high was 10.0 and is now 11.0"):
        Study([Axis(name="x", low=0, high=11)], journal=path)


def foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE accounts (name)")


DAMAGE = {
    "text": (lambda path: path.write_text("a,b\n1,2\n" * 99), "not an adaptive journal"),
    "foreign": (foreign, "not an adaptive journal"),
    "newer": (lambda path: sql(path, "PRAGMA user_version = 99"), "format 99, newer"),
    "cut off": (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
    "lost row": (lambda path: sql(path, "DELETE FROM events WHERE seq = 3"), "event 3 is missing"),
    "flipped": (
        lambda path: path.write_bytes(path.read_bytes().replace(b'"score":1', b'"score":0')),
        "altered",
    ),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_bad_file_is_refused_and_left_untouched(path, kind):
    fill(path, 40)
    spoil, cause = DAMAGE[kind]
    spoil(path)
    before = path.read_bytes()
    for opener in (lambda: Study(X, journal=path), lambda: Study.open(path)):
        with pytest.raises(JournalError, match=cause):
            opener()
    assert path.read_bytes() == before


def test_opening_a_missing_journal_creates_nothing(path):
    with pytest.raises(JournalError, match="no journal"):
        Study.open(path, write=True)
    assert not list(path.parent.iterdir())


def test_the_file_of_a_live_study_is_the_whole_journal(path):
    with Study(X, journal=path) as study:
        for _ in range(26):
            study.tell(trial := study.ask(), trial.id % 2)
        assert Study.open(copy_of(path)).records == study.records


@pytest.mark.parametrize("read_only", [False, True])
def test_events_that_are_only_in_the_log_are_read(path, monkeypatch, read_only):
    monkeypatch.setattr(store.Journal, "_checkpoint", lambda *_: None)
    with Study(X, journal=path) as study:
        study.tell(study.ask(), True)
        copy = copy_of(path, "-wal")
    monkeypatch.setattr(os, "access", lambda *_: not read_only)
    assert Study.open(copy).records == study.records
    assert not (read_only and copy.with_name(f"{copy.name}-shm").exists())


def test_another_programs_open_read_delays_only_the_checkpoint(path, monkeypatch, caplog):
    monkeypatch.setattr(store, "_CHECKPOINT_WAIT_MS", 1)
    with Study(X, journal=path) as study:
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN")
            other.execute("SELECT * FROM events").fetchall()
            study.tell(study.ask(), True)
        assert caplog.text.count("-wal") == 1
        study.tell(study.ask(), True)
        assert Study.open(copy_of(path)).result().trials == 2


def test_a_reader_follows_by_reading_only_what_is_new(path, monkeypatch):
    fill(path, 3, stop=Stop(max_trials=3))
    reader = Study.open(path)
    assert (reader.result().stop_reason, reader.refresh()) == ("max_trials", 0)
    writer, decoded, decode = fill(path, 2), [], store._decode
    monkeypatch.setattr(store, "_decode", lambda *row: decoded.append(row) or decode(*row))
    assert reader.refresh() == len(decoded) == 6  # a new stop, a resume, two asks and two tells
    assert (reader.records, reader.result().stop_reason) == (writer.records, None)
    writer = fill(path, 1, strategy="staircase")
    reader.refresh()
    assert (reader.design.strategy, reader.records) == ("staircase", writer.records)
    path.unlink()
    fill(path, 9)
    with pytest.raises(JournalError, match="replaced"):
        reader.refresh()


@pytest.mark.slow
def test_loaded_studies_take_turns_to_write(path):
    fill(path, 0, stop=Stop(max_trials=2))
    one, two = Study.open(path), Study.open(path)
    for asking, telling in ((one, two), (two, one)):
        with asking.writing():
            trial = asking.ask(lease=60)
            with pytest.raises(JournalError, match="already has a writer"), telling.writing():
                pass
        with telling.writing():
            assert telling.tell(trial, True)
    with pytest.raises(JournalError, match="read-only"):
        one.add({"x": 1}, True)
    assert one.result().stop_reason == "max_trials"
    with one.writing(stop=Stop(max_trials=3)):
        assert one.ask().id == 2


def test_a_batch_is_durable_on_leaving(path):
    with Study(X, journal=path) as study:
        with study.batch():
            study.tell(study.ask(), True)
            assert Study.open(path).result().trials == 0
        assert Study.open(path).result().trials == 1


@pytest.mark.parametrize("end", [".new", ".lock", "-wal", "-shm", "-journal"])
def test_making_a_journal_destroys_no_file_of_the_users(path, end):
    (own := path.with_name(path.name + end)).write_text("my notes")
    with nullcontext() if end == ".new" else pytest.raises(JournalError, match="in the way"):
        fill(path)
    assert own.read_text() == "my notes"


def test_a_colleagues_read_leaves_no_file(path, monkeypatch):
    records, before = fill(path).records, set(path.parent.iterdir())
    monkeypatch.setattr(os, "geteuid", lambda: path.stat().st_uid + 1)
    assert Study.open(path).records == records and not is_being_run(path)
    assert set(path.parent.iterdir()) == before
