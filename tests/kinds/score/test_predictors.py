import numpy as np
import pytest

from adaptive import InputError, Item, Pool, Stop, Study, plan, score_study, selection_study
from adaptive.report.answer import study_view
from adaptive.simulate import play

RNG = np.random.default_rng(0)
SCORES = RNG.random(300) < 0.6
JUDGE = SCORES ^ (RNG.random(300) < 0.05)
NOISE = RNG.normal(size=300)
STOP = Stop(max_trials=60)


def items(**columns):
    return {"task_id": list(range(300)), **{k: list(v) for k, v in columns.items()}}


def answer(trial):
    return bool(SCORES[int(trial.item.id)])


def run(**columns):
    return play(score_study(items(**columns), stop=STOP, predictors=list(columns)), answer)


@pytest.fixture(scope="module")
def plain():
    return run()


@pytest.mark.parametrize(
    "verdicts",
    [
        JUDGE,
        np.where(JUDGE, "PASS", "fail"),
        np.where(JUDGE, "safe", "unsafe"),
        np.where(JUDGE, -1e9, 1e9) + 1e6 * NOISE,
        np.where(NOISE > 1.3, None, JUDGE),
    ],
    ids=["booleans", "words", "labels", "reversed numbers", "gaps"],
)
def test_a_judge_narrows_the_interval(verdicts, plain):
    result = run(judge=verdicts.tolist())
    assert result.width < 0.85 * plain.width
    assert result.low < SCORES.mean() < result.high


def test_fifty_useless_predictors_neither_widen_nor_narrow_the_interval(plain):
    noise = np.random.default_rng(1).normal(size=(50, 300))
    result = run(**{f"x{n}": column for n, column in enumerate(noise.tolist())})
    assert result.width == pytest.approx(plain.width, rel=0.08)


def test_the_report_says_how_much_each_helped():
    table = items(noise=NOISE, judge=[None, *JUDGE[1:].tolist()], same=[1] * 300)
    study = score_study(table, stop=STOP, predictors=["noise", "judge", "same"])
    result = play(study, answer)
    noise, judge, same = result.summary.predictors
    assert (judge.known, same.gain) == (299, 1)
    assert judge.gain > 2 and 0.8 < noise.gain < 1.2
    view = study_view(study, result)
    section = next(each for each in view.sections() if each.title == "Predictors")
    assert section.blocks[0].rows[0][0] == "judge"
    assert any("'same' is the same for every item" in note for note in view.notes)


def test_they_help_with_the_items_that_the_history_lacks():
    history = [{"agent": a, "task_id": n, "score": int(SCORES[n])} for a in "ab" for n in range(90)]
    without, with_judge = (
        play(score_study(items(judge=JUDGE.tolist()), history, STOP, predictors=names), answer)
        for names in ([], ["judge"])
    )
    assert with_judge.width < 0.85 * without.width


def test_a_journal_resumes_with_them(tmp_path):
    table, path = items(judge=np.where(JUDGE, "good", "bad").tolist()), tmp_path / "a.db"
    with score_study(table, stop=Stop(max_trials=25), journal=path, predictors=["judge"]) as study:
        play(study, answer)
    with Study.open(path, write=True, stop=STOP) as study:
        resumed = play(study, answer)
    whole = play(score_study(table, stop=STOP, predictors=["judge"]), answer)
    assert (resumed.value, resumed.low, resumed.high) == (whole.value, whole.low, whole.high)


def test_a_selection_takes_them_from_a_pool_s_data():
    pool = Pool(items=[Item(id=n, context={}, data={"easy": bool(JUDGE[n])}) for n in range(300)])
    found = [
        play(selection_study(pool, ["a", "b"], stop=Stop(max_trials=80), predictors=names), answer)
        for names in ([], ["easy"])
    ]
    assert found[1].width < found[0].width


@pytest.mark.parametrize(
    ("column", "names", "message"),
    [
        (NOISE, ["lenght"], "no column 'lenght'.*length"),
        (NOISE, [3], "a list of columns"),
        ([*range(299), "long"], ["length"], "column 'length'.*'long'"),
    ],
)
def test_a_bad_predictor_is_named(column, names, message):
    with pytest.raises(InputError, match=message):
        score_study(items(length=column), predictors=names)


@pytest.mark.slow
@pytest.mark.parametrize(("judge", "worth"), [((0.97, 0.01), True), ((0.6, 0.1), False)])
def test_a_plan_says_whether_a_judge_is_worth_its_price(judge, worth):
    study = score_study(items(), stop=STOP)
    _, judged = plan(study, threshold=0.5, cost=1.0, repeats=3, judge=judge)
    assert judged.judge.worth_it is worth
    assert judged.judge.cost == pytest.approx(300 * judge[1])
