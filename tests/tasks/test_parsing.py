from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaptive.tasks.parsing import after_thinking, marked, number

PIECES = ["<think>", "</think>", "<answer>", "</answer>", "\\boxed{", *"{}-−,.019 *\n²٣"]
REPLIES = st.text() | st.lists(st.sampled_from(PIECES)).map("".join)


@pytest.mark.parametrize(
    ("reply", "last", "whole"),
    [
        ("567", "567", "567"),
        (" **1,234**.\n", "1234", "1234"),
        ("007.50", "7.5", "7.5"),
        ("-0", "0", "0"),
        ("314 + 253 = 567.", "567", None),
        ("_-8_", "-8", "-8"),
        ("10-3", "3", None),
        ("it is −3", "-3", None),
        ("1,2345", "2345", None),
        ("1,000,2345", "2345", None),
        ("\\boxed{1{,}200} as 2 + 2", "1200", None),
        ("<answer>5</answer> of 9", "5", None),
        ("<think>3?</think>4", "4", "4"),
        ("<think>maybe 3", None, None),
        ("I cannot", None, None),
        ("", None, None),
    ],
)
def test_known_replies(reply, last, whole):
    assert (number(reply, "last"), number(reply, "whole")) == (last, whole)


@given(
    st.integers(-(10**40), 10**40),
    st.sampled_from(["{}", "{:,}", "{}.0", "{}.", "**{:,}**", "${}$"]),
    st.sampled_from(["{}", "The sum is {}", "12 + 5 = {}", "\\boxed{{{}}} after 3 steps"]),
)
def test_a_number_is_read_however_it_is_dressed(value, spelling, sentence):
    assert number(sentence.format(spelling.format(value)), "last") == str(value)
    assert number(spelling.format(value), "whole") == str(value)


@given(REPLIES)
def test_any_reply_gives_a_plain_number_or_none(reply):
    last, whole = number(reply, "last"), number(reply, "whole")
    assert whole in (None, last)
    if last is not None:
        assert Decimal(last).is_finite() and number(last, "whole") == last
    assert (marked(reply) or "") in reply and after_thinking(reply) in reply


@pytest.mark.parametrize("unit", ["9", ",000", "1,000,0001", "\\boxed{", "<answer>", "-"])
def test_a_long_reply_is_read(unit):
    assert number(f"1{unit * 50_000}1 7", "last") == "7"
