"""Whatever a server or a harness says gives an outcome that a journal can hold, or an error."""

import json
import math
from typing import Any

from hypothesis import given, settings
from hypothesis import strategies as st

from adaptive import Outcome, Trial
from adaptive.readers.files import parse_json
from adaptive.subjects import AnthropicChat, Http, OpenAIChat, Prices
from adaptive.subjects.faults import TrialError, http_error
from adaptive.tasks import Arithmetic, Custom, Problem
from adaptive.tasks.parsing import number

TRIAL = Trial(id=0, context={"digits": 2}, seed=0)
SAMPLES = [
    {
        "model": "m",
        "system_fingerprint": "fp_ollama",
        "choices": [{"message": {"content": "1,200.5", "refusal": None}, "finish_reason": "stop"}],
        "usage": {
            "prompt_tokens": 9,
            "completion_tokens": 2,
            "prompt_tokens_details": {"cached_tokens": 3},
        },
    },
    {
        "content": [{"type": "thinking"}, {"type": "text", "text": "\\boxed{7}"}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 9, "output_tokens": 2, "cache_read_input_tokens": 3},
    },
    {"score": 1, "cost": 0.5, "flag": None, "usage": {"input": 3}, "data": {"a": [1]}},
    {"reply": "7", "cost": 0.5, "data": {"a": 1}},
    {"error": "busy", "retry_after": 2, "permanent": False, "cost": 0},
    {"error": {"message": "no", "type": "insufficient_quota"}},
]


class Canned:
    document: Any = None

    async def post(self, *_, **__):
        return self.document


CHAT = {"model": "m", "base_url": "http://127.0.0.1/v1", "prices": Prices(input=1, output=2)}
SUBJECTS = [
    OpenAIChat(task=Arithmetic(), **CHAT),
    AnthropicChat(task=Arithmetic(), **CHAT),
    Http(url="http://127.0.0.1"),
    Http(url="http://127.0.0.1", task=Arithmetic()),
]
for subject in SUBJECTS:
    subject._connections = Canned()


def check_error(error):
    wait = getattr(error, "retry_after", None)
    assert all(value is None or 0 <= float(value) < math.inf for value in (error.cost, wait))
    assert str(error).isprintable() and len(str(error)) < 500


def read_every_way(text):
    last, whole = number(text, "last"), number(text, "whole")
    assert whole in (None, last) and (last is None or number(last, "whole") == last)
    assert Custom().score(Problem(question="", answer="7"), text) in (0, 1, None)
    check_error(http_error(429, {"retry-after": text}, text))
    try:
        Canned.document = parse_json(text, "the response")
    except ValueError:
        return
    for subject in SUBJECTS:
        try:
            subject(TRIAL).send(None)  # nothing here waits, so it needs no event loop
        except TrialError as error:
            check_error(error)
        except StopIteration as finished:
            stored = Outcome.model_validate_json(finished.value.model_dump_json())
            assert (stored.score, stored.cost) == (finished.value.score, finished.value.cost)


ODD = [None, True, -1, 10**400, math.nan, math.inf, "\ud800", "\x1b[2J", "length", [], {}]
VALUES = st.recursive(
    st.sampled_from(ODD) | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)


@st.composite
def spoiled(draw, document):
    """The document with one part replaced or left out."""
    if not isinstance(document, dict | list) or draw(st.integers(0, 9)) == 9:
        return draw(VALUES)
    copy = document.copy()
    key = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = draw(spoiled(copy[key]))
    if draw(st.integers(0, 9)) == 9:
        del copy[key]
    return copy


@settings(max_examples=200)
@given(st.sampled_from(SAMPLES).flatmap(spoiled).map(json.dumps) | st.text())
def test_any_response_is_an_outcome_or_an_error(text):
    read_every_way(text)


def oddities(document):
    """The document with each part in turn replaced by each odd value."""
    yield from ODD
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(len(document)):
            for part in oddities(document[key]):
                copy = document.copy()
                copy[key] = part
                yield copy


def test_an_odd_value_anywhere_is_an_outcome_or_an_error():
    for sample in SAMPLES:
        for document in oddities(sample):
            read_every_way(json.dumps(document))
