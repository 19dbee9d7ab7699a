import pytest
from pydantic import TypeAdapter

from adaptive.subjects import AnySubject, Function
from adaptive.tasks import Arithmetic, Prompt


def test_a_table_names_a_function_and_its_options(tmp_path, attempt):
    (tmp_path / "agent.py").write_text("async def act(t, limit): return t.context['n'] < limit")
    table = {"kind": "python", "function": "agent.py:act", "options": {"limit": 4}}
    subject = TypeAdapter(AnySubject).validate_python(table, context={"folder": tmp_path})
    assert [attempt(subject, n=n).score for n in (3, 4)] == [1, 0]


def test_with_a_task_the_function_is_the_model(attempt):
    def model(messages):
        return str(sum(map(int, messages[0]["content"].split("+")))), 0.5

    subject = Function(function=model).using(task=Arithmetic(), prompt=Prompt(template="{a}+{b}"))
    outcome = attempt(subject)
    assert (outcome.score, outcome.cost) == (1, 0.5)


@pytest.mark.parametrize(("policy", "score"), [("wrong", 0), ("error", None)])
def test_an_unparseable_reply_is_flagged_and_follows_the_policy(attempt, policy, score):
    outcome = attempt(Function(function=lambda _: "Sorry", task=Arithmetic(unparseable=policy)))
    assert (outcome.score, outcome.flag) == (score, "unparseable")
