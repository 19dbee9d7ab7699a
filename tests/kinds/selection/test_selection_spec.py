"""A spec with [selection] races its subjects in one journal."""

import pytest

from adaptive import InputError, JournalError, run_blocking
from adaptive.spec import load_spec, setups

CODE = """
def weak(trial):
    return int(trial.item.id) < 3

def strong(trial):
    return int(trial.item.id) < 25
"""
TABLE = '[selection]\nitems = "items.csv"\nmargin = 0.05\n'
SUBJECTS = "".join(
    f'[[subjects]]\nkind = "python"\nname = "{name}"\nfunction = "racers.py:{name}"\n'
    for name in ("weak", "strong")
)


@pytest.fixture
def set_up(tmp_path):
    (tmp_path / "racers.py").write_text(CODE)
    (tmp_path / "items.csv").write_text("\n".join(["task_id", *map(str, range(30))]))

    def made(text):
        (tmp_path / "pick.toml").write_text(text)
        (setup,) = setups(load_spec(tmp_path / "pick.toml"))
        return setup

    return made


def test_the_subjects_are_the_candidates(set_up):
    setup = set_up(TABLE + SUBJECTS)
    summary = run_blocking(setup.study(), setup.subject, concurrency=1).summary
    assert (summary.best, summary.margin, setup.journal.name) == ("strong", 0.05, "pick.db")
    assert setup.study().result().summary == summary


def test_a_subject_can_be_added_and_one_that_has_scored_cannot_change(set_up):
    setup = set_up(TABLE + 'better = "lower"\n' + SUBJECTS)
    first = run_blocking(setup.study(), setup.subject, concurrency=1)
    assert first.summary.best == "weak"
    third = '[[subjects]]\nkind = "python"\nname = "twin"\nfunction = "racers.py:weak"\n'
    with set_up(TABLE + SUBJECTS + third).study() as study:
        assert (len(study.records), study.ask().context) == (first.trials, {"candidate": "twin"})
    with pytest.raises(JournalError, match=r"weak\.subject"):
        set_up(TABLE + SUBJECTS.replace(":weak", ":strong") + third).study()


def test_candidates_are_named_once(set_up):
    named = TABLE + 'candidates = ["a", "b"]\n'
    assert set_up(named).study(journal=None).ask().context == {"candidate": "a"}
    for text in (TABLE, named + SUBJECTS):
        with pytest.raises(InputError, match="candidates"):
            set_up(text).study(journal=None)
