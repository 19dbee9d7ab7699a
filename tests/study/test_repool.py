"""A resume on a pool that is in another order, or has lost items."""

import random

import pytest

from adaptive import Axis, Item, JournalError, Pool, Stop, Study, score_study

QUESTIONS = list(range(40))


def by_position(questions):
    return Pool(items=[Item(str(n), {}, data={"q": q}) for n, q in enumerate(questions)])


def by_name(questions):
    return Pool(items=[Item(f"q{q}", {}, data={"q": q}) for q in questions])


def run(pool, journal, trials=None):
    """Questions below 10 are passed. Returns the study, and those that it ran."""
    study, ran = score_study(pool, stop=Stop(max_trials=trials), journal=journal), []
    while trial := study.ask():
        ran.append(trial.item.data["q"])
        study.tell(trial, ran[-1] < 10, cost=1)
    return study, ran


@pytest.mark.parametrize("pool", [by_position, by_name])
def test_every_item_runs_once_through_shuffles_and_losses(tmp_path, caplog, pool):
    journal, questions, paid, rng = tmp_path / "s.db", list(QUESTIONS), [], random.Random(0)
    for trials in 10, 20, 30, None:
        study, ran = run(pool(questions), journal, trials)
        paid += ran
        truth = sum(q < 10 for q in questions) / len(questions)
        rng.shuffle(questions)
        questions.remove(ran[0])
    assert sorted(paid) == QUESTIONS
    for result in study.result(), Study.open(journal).result():
        assert (result.trials, result.cost) == (37, 40)
        assert result.low == pytest.approx(truth) == result.high
    assert "another order" in caplog.text and "has lost the item" in caplog.text


def test_a_reader_follows_a_shuffle(tmp_path):
    journal = tmp_path / "s.db"
    run(by_position(QUESTIONS), journal, 10)
    reader = Study.open(journal)
    study, _ = run(by_position(QUESTIONS[::-1]), journal, 20)
    reader.refresh()
    assert reader.records == study.records


def test_a_threshold_goes_on_without_the_item_that_was_in_flight(tmp_path):
    def study(sizes):
        axis = Axis(name="size", low=min(sizes), high=max(sizes))
        pool = Pool(items=[Item(f"s{n}", {"size": n}) for n in sizes], max_uses=1)
        return Study([axis], Stop(), pool=pool, journal=tmp_path / "t.db")

    with study(QUESTIONS) as first:
        broken = first.ask(lease=3600).context["size"]
        first.add({"size": 39}, False, item="s39")
    second = study([n for n in QUESTIONS if n not in (broken, 39)])
    assert not second.pending and second.ask().context["size"] != broken


@pytest.mark.parametrize(
    ("pool", "message"),
    [
        (by_name([*QUESTIONS, 40]), "gained the item 'q40'"),
        (by_name(QUESTIONS[5:]), "lost 5 items"),
        (
            Pool(items=[Item(f"q{q}", {}, data={"q": q or "new"}) for q in QUESTIONS[::-1]]),
            "q0.data.q was 0 and is now 'new'",
        ),
    ],
)
def test_other_changes_are_refused_by_name_and_leave_the_journal_as_it_was(tmp_path, pool, message):
    run(by_name(QUESTIONS), tmp_path / "s.db", 5)
    with pytest.raises(JournalError, match=message):
        run(pool, tmp_path / "s.db")
    assert run(by_name(QUESTIONS), tmp_path / "s.db", 5)[1] == []
