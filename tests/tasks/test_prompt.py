import pytest

from adaptive import InputError, Item, Trial
from adaptive.tasks import Problem, Prompt

PROBLEM = Problem(question="1 + {b}", fields={"a": 1})


def said(prompt, item=None, problem=PROBLEM, **context):
    messages = prompt.messages(Trial(id=0, context=context, seed=0, item=item), problem)
    return [(message["role"], message["content"]) for message in messages]


def test_turns_come_in_order_and_filled_values_stay_text():
    prompt = Prompt(
        system="You have {minutes:.0f} minutes, {who}.",
        template="{{{a}}} {question}",
        examples=[{"user": "{x}", "assistant": "7"}],
    )
    problem = Problem(**{**dict(PROBLEM), "turns": [{"user": "hi", "assistant": "hello"}]})
    item = Item(id="x", context={}, data={"who": "Sam"})
    assert said(prompt, item, problem, minutes=4.2) == [
        ("system", "You have 4 minutes, Sam."),
        ("user", "{x}"),
        ("assistant", "7"),
        ("user", "hi"),
        ("assistant", "hello"),
        ("user", "{1} 1 + {b}"),
    ]


def test_a_problems_system_prompt_gives_way_to_the_prompts():
    problem = Problem(question="q", system="Keep {it}.")
    assert said(Prompt(), problem=problem)[0] == ("system", "Keep {it}.")
    assert said(Prompt(system="Mine."), problem=problem)[0] == ("system", "Mine.")


def test_several_axes_each_pick_a_variant():
    prompt = Prompt(
        fields={"push": ""},
        variants={
            "wording": {"a": {"template": "A{push}"}, "b": {"template": "B{push}", "system": "S"}},
            "pressure": {0: {}, 1: {"fields": {"push": "!"}}},
        },
    )
    assert said(prompt, wording="a", pressure=0) == [("user", "A")]
    assert said(prompt, wording="b", pressure=1.0) == [("system", "S"), ("user", "B!")]
    with pytest.raises(InputError, match="no variant for pressure = 2"):
        said(prompt, wording="a", pressure=2)


@pytest.mark.parametrize("template", ["{a.real}", "{a[0]}", "{}", '{"a": 1}', "{", "{a:{a}}"])
def test_a_template_holds_only_names(template):
    with pytest.raises(ValueError, match="plain braces"):
        Prompt(template=template)


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean 'question'"):
        said(Prompt(template="{qestion}"))
