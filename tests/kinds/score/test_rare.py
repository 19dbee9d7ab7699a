import numpy as np
import pytest

from adaptive import Outcome, Stop, score_study
from adaptive.cli.common import Exit, exit_code
from adaptive.core.interval import Interval
from adaptive.kinds.score.cases import odds_sentence
from adaptive.report.answer import study_view
from adaptive.simulate import play

IDS = np.arange(2000)
FAMILY = IDS // 50
ITEMS = {"task_id": IDS.tolist(), "task_family": [f"f{code}" for code in FAMILY]}


def cases(families, seed):
    """Twenty cases, all in these families, which are 5% of the pool."""
    among = IDS[np.isin(FAMILY, families)]
    return np.isin(IDS, np.random.default_rng(seed).choice(among, 20, replace=False))


def run(bad, stop, *, fails=False, **options):
    earlier = cases((25, 31), 0) ^ fails
    history = {"agent": ["old"] * 2000, "task_id": IDS.tolist(), "score": earlier.tolist()}
    study = score_study(ITEMS, history, stop, **options)

    def answer(trial):
        score = float(bad[int(trial.item.id)] ^ fails)
        return Outcome(score=score, data={"transcript": f"https://logs.test/{trial.item.id}"})

    return study, play(study, answer)


@pytest.mark.parametrize("fails", [False, True])
def test_the_draws_follow_the_families_at_risk_and_the_report_lists_the_cases(fails):
    bad = cases((25, 31), 1)
    study, result = run(bad, Stop(max_trials=200), fails=fails)
    found = result.summary.cases
    assert len(found) >= 7  # a random sample has 2
    assert bad[list(map(int, found))].all()
    assert result.low < abs(fails - 0.01) < result.high
    view = study_view(study, result)
    assert ("It fails 1 in " if fails else "That is 1 in ") in view.sentence
    (table,) = next(each for each in view.sections() if each.title == "Cases found").blocks
    families = [row[0] for row in table.rows]
    assert set(families) == {"f25", "f31"} and families == sorted(families, key=families.index)
    assert {each.family for each in result.summary.families[:2]} == {"f25", "f31"}
    assert {row[-1].url for row in table.rows} == {f"https://logs.test/{id}" for id in found}


def test_cases_in_other_families_are_bounded_and_then_followed():
    _, result = run(cases((35, 36), 1), Stop(max_trials=500))
    assert result.low < 0.01 < result.high
    assert len(result.summary.cases) >= 9  # a random sample has 5


@pytest.mark.parametrize(("better", "code"), [("lower", Exit.OK), (None, Exit.BELOW)])
def test_a_rate_below_its_bar_is_good_news_if_lower_is_better(better, code):
    study, result = run(np.zeros(2000, bool), Stop(above=0.05), better=better)
    assert result.decision == "below"
    assert exit_code(result, study.stop) == code
    assert "at most 1 in " in study_view(study, result).sentence


def test_a_bound_is_rounded_outwards_and_a_harm_s_absence_is_no_failure():
    summary = run(np.zeros(2000, bool), Stop(max_trials=1), better="lower")[1].summary

    def said(*score):
        return odds_sentence(summary.model_copy(update={"score": Interval(*score)}))

    assert said(0, 0, 1 / 109) == "That is at most 1 in 100."
    assert said(1, 0.99, 1) == "It scores 0 on at most 1 in 100."
