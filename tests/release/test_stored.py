"""What users stored with a release opens, whole, and goes on. Never edit the stored files."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from adaptive import Study
from adaptive.journal.store import FORMAT_VERSION
from adaptive.spec import load_spec, setups

HERE = Path(__file__).parent
# Each journal's scored trials, errors and cost, and the command that takes it further.
JOURNALS = {
    "events.db": (7, 1, 12.25, None),
    "sums.db": (10, 0, 2.5, "run sums.toml --set stop.max_trials=12"),
    "horizon.db": (6, 0, 0, "run horizon.toml --set stop.max_trials=8"),
    "surface.db": (10, 0, 10, "run surface.toml --set stop.max_trials=12"),
    "compare.db": (16, 0, 16, "compare pair.toml --journal compare.db --max-trials 20"),
    "elicit.db": (16, 0, 16, "elicit pair.toml --journal elicit.db --max-trials 20"),
    "sums.judge.reference.db": (6, 0, 0, "judge reference.csv --spec sums.toml --max-trials 8"),
    "leases.db": (1, 1, 3, None),
    "first.db": (40, 0, 40, "run first.toml --set stop.max_trials=42"),
    "next.db": (6, 0, 6, "run next.toml --baseline first.db --margin 1 --set stop.max_trials=8"),
    "forecast.db": (6, 0, 6, "run forecast.toml --set stop.max_trials=8"),
    "score.db": (6, 0, 0, "run score.toml --set stop.max_trials=8"),
    "first.monitor.db": (6, 0, 6, "monitor first.toml --baseline first.db --trials 2"),
    "errors.db": (2, 3, 3, None),
    "gated.db": (6, 1, 0, "run gated.toml --set stop.max_trials=8"),
    "digits.db": (10, 1, 0, "run digits.toml --set stop.max_trials=12"),
    "minutes.db": (6, 0, 0, "run minutes.toml --set stop.max_trials=8"),
}


@pytest.fixture(autouse=True)
def stored(cli, no_plots, tmp_path):
    for folder in HERE.glob("format-*"):  # no two of them use one file name
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)


def outcomes_in(journal):
    """Read with no code of ours."""
    with closing(sqlite3.connect(journal)) as db:
        events = [json.loads(body) for (body,) in db.execute("SELECT body FROM events")]
    contexts = {event["trial"]: event["context"] for event in events if "context" in event}
    return [(contexts[e["trial"]], e["outcome"]) for e in events if "outcome" in e]


def test_every_format_has_stored_files():
    assert all((HERE / f"format-{n}").is_dir() for n in range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize("journal", JOURNALS)
def test_a_journal_opens_whole_and_reports(cli, journal):
    expected, study = outcomes_in(journal), Study.open(journal)
    for (context, outcome), record in zip(expected, study.records, strict=True):
        assert context.items() <= (record.trial.context | record.trial.private).items()
        assert set(record.trial.context) == {axis.name for axis in study.design.axes}
        assert outcome.items() <= record.outcome.model_dump(mode="json").items()
    result = study.result()
    assert (result.trials, result.errors, result.cost) == JOURNALS[journal][:3]
    assert cli("report", journal, "--report", "page.html").code == 0


@pytest.mark.parametrize("journal", [name for name in JOURNALS if JOURNALS[name][3]])
def test_a_journal_goes_on_from_its_spec(cli, journal):
    before = Study.open(journal).records
    ran = cli(*JOURNALS[journal][3].split())
    after = Study.open(journal).records
    assert after[: len(before)] == before
    assert len(after) > len(before), ran.err


def test_a_gate_and_the_rule_for_errors_are_kept():
    gated, plain = Study.open("gated.db"), Study.open("digits.db")
    assert (gated.design.gate.margin, gated.result().verdict) == (0.3, "undecided")
    assert (gated.hidden, plain.hidden) == (set(), {3})


def test_unfinished_trials_are_offered_again():
    waiting = Study.open("events.db").pending
    with Study.open("events.db", write=True) as study:
        assert (study.ask(), study.ask()) == waiting


def test_chat_models_keep_their_identity():
    for setup in setups(load_spec(Path("hosted.toml"))):
        with setup.study() as study:  # refuses a changed identity
            assert study.result().trials == 1


def test_an_older_journal_takes_the_current_format_only_when_it_is_written_to():
    def version():
        with closing(sqlite3.connect("events.db")) as db:
            return db.execute("PRAGMA user_version").fetchone()[0]

    Study.open("events.db").result()
    assert version() == 1
    with Study.open("events.db", write=True) as study:
        study.ask()
    assert version() == FORMAT_VERSION
