from adaptive import Axis, Stop, Study
from adaptive.simulate import play
from adaptive.study.copies import copy_of, past_of

X = [Axis(name="x", low=0, high=10)]


def answer(trial):
    return trial.context["x"] < 3 + trial.id % 3


def test_trials_overlap_and_finish_in_the_order_of_their_durations():
    study, flying = Study(X, Stop(max_trials=12)), []

    def watched(trial):
        flying.append(len(study.pending))
        return trial.id != 0

    result = play(study, watched, in_flight=4, duration=lambda run: 1 if run.score else 100)
    assert (result.trials, result.pending, max(flying)) == (12, 0, 4)
    assert study.records[-1].trial.id == 0


def test_a_copy_has_the_studys_answer_and_offers_its_pending_trial_again():
    study = Study(X, Stop(max_trials=40))
    study.add({"x": 1}, True, 2.0)
    for _ in range(10):
        study.tell(trial := study.ask(), answer(trial), 1.0)
    pending = study.ask()
    copy = copy_of(study.design, study.stop, 7, past_of(study))
    own, copied = study.result(), copy.result()
    assert (copied.low, copied.high, copied.cost) == (own.low, own.high, own.cost)
    assert copy.ask() == pending
    copy.release(pending)
    assert play(copy, answer).trials == 40 and study.result().trials == 11
