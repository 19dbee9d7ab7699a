import asyncio
import pickle
from collections.abc import Iterator
from typing import get_type_hints

import pytest
from pydantic import TypeAdapter

import adaptive
from adaptive import Axis, InputError, JournalError, Stop, Study, Trial
from adaptive.subjects import AnthropicChat, OpenAIChat, Prices, TransientError
from adaptive.subjects.anthropic import API_VERSION
from adaptive.tasks import Arithmetic, Custom, Prompt
from benchmarks.loopback import completion, serve

DIGITS = [Axis(name="digits", low=1, high=8, integer=True)]
TRIAL = Trial(id=0, context={"digits": 3}, seed=0)
RIGHT = Arithmetic().make(TRIAL).answer
PRICES = Prices(input=2, output=10, cached_input=0.2, cache_write=2.5)
PROMPT = Prompt(system="Add.", examples=[{"user": "1 + 1", "assistant": "2"}])
KEY = "not-a-real-key-0123456789"


class Server:
    """Gives `reply`, which is a body or the arguments of `respond`, and keeps the last request."""

    async def __call__(self, request):
        self.request = request
        request.respond(*self.reply if isinstance(self.reply, tuple) else [self.reply])

    def subject(self, reply, kind=OpenAIChat, **settings):
        self.reply = reply
        usual = {"model": "m", "task": Arithmetic(), "prompt": PROMPT, "prices": PRICES}
        return kind(**usual | {"base_url": f"{self.url}/v1"} | settings)


@pytest.fixture(scope="module")
def server():
    handler = Server()
    with serve(handler) as handler.url:
        yield handler


def conforms(body, params):
    """Validate against an SDK's TypedDict, whose iterables are checked only when consumed."""
    assert set(body) <= set(get_type_hints(params))
    adapter = TypeAdapter(params)
    checked = adapter.validate_python(body)
    assert {k: list(v) if isinstance(v, Iterator) else v for k, v in checked.items()} == body


def test_openai_request_and_reply_fit_the_sdks_types(server, attempt):
    types = pytest.importorskip("openai.types.chat")
    reply = completion(RIGHT, id="c", created=0, object="chat.completion", system_fingerprint="fp")
    reply["usage"] = {
        "prompt_tokens": 1000,
        "completion_tokens": 300,
        "total_tokens": 1300,
        "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 100},
        "completion_tokens_details": {"reasoning_tokens": 250},
    }
    reply = types.ChatCompletion.model_validate(reply).model_dump()
    options = {"reasoning_effort": "low", "temperature": 1, "top_p": 0.9, "stop": ["\n"]}
    outcome = attempt(server.subject(reply, model="gpt-5-mini", **options))
    conforms(server.request.body, types.completion_create_params.CompletionCreateParamsNonStreaming)
    assert server.request.path == "/v1/chat/completions"
    assert "max_tokens" not in server.request.body
    assert server.request.body["max_completion_tokens"] == 1024
    assert (outcome.score, outcome.fingerprint, outcome.usage["reasoning"]) == (1, "fp", 250)
    assert outcome.cost == pytest.approx((300 * 2 + 600 * 0.2 + 100 * 2.5 + 300 * 10) / 1e6)


def message(stop_reason="end_turn"):
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "stop_reason": stop_reason,
        "content": [
            {"type": "thinking", "thinking": "1", "signature": ""},
            {"type": "text", "text": RIGHT},
        ],
        "usage": {
            "input_tokens": 300,
            "cache_read_input_tokens": 600,
            "cache_creation_input_tokens": 100,
            "output_tokens": 300,
            "output_tokens_details": {"thinking_tokens": 250},
        },
    }


def test_anthropic_request_and_reply_fit_the_sdks_types(server, attempt, monkeypatch):
    sdk = pytest.importorskip("anthropic")
    monkeypatch.setenv("MY_KEY", KEY)
    reply = sdk.types.Message.model_validate(message()).model_dump()
    options = {"thinking_tokens": 1024, "max_tokens": 2000, "reasoning_effort": "low"}
    outcome = attempt(server.subject(reply, AnthropicChat, api_key_env="MY_KEY", **options))
    request = server.request
    conforms(request.body, sdk.types.message_create_params.MessageCreateParamsNonStreaming)
    assert (request.path, request.body["system"]) == ("/v1/messages", "Add.")
    assert (request.headers["x-api-key"], request.headers["anthropic-version"]) == (
        KEY,
        API_VERSION,
    )
    assert sdk.Anthropic(api_key=KEY).default_headers["anthropic-version"] >= API_VERSION
    assert (outcome.score, outcome.usage["input"], outcome.usage["reasoning"]) == (1, 1000, 250)
    assert outcome.cost == pytest.approx((300 * 2 + 600 * 0.2 + 100 * 2.5 + 300 * 10) / 1e6)


def test_a_local_server_gets_only_what_was_set_and_not_the_providers_key(
    server, attempt, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    attempt(server.subject(completion("1")))
    assert set(server.request.body) == {"model", "messages", "max_tokens"}
    assert "authorization" not in server.request.headers


@pytest.mark.parametrize(
    ("kind", "reply", "score", "flag"),
    [
        (OpenAIChat, completion("1"), 0, None),
        (OpenAIChat, completion([{"type": "text", "text": RIGHT}]), 1, None),
        (OpenAIChat, completion("Sorry \ud83d"), 0, "unparseable"),
        (OpenAIChat, completion(RIGHT, finish="length"), None, "cut_off"),
        (OpenAIChat, completion(None, finish="length"), None, "cut_off"),
        (OpenAIChat, completion(None, finish="content_filter"), None, "refused"),
        (OpenAIChat, completion(None, finish="tool_calls"), None, None),
        (OpenAIChat, completion("1", usage=(2048, 1), system_fingerprint="fp_ollama"), None, None),
        (OpenAIChat, completion(RIGHT, finish="eos"), 1, None),
        *[(OpenAIChat, completion("1", finish=why), None, None) for why in ("abort", "new", None)],
        *[(AnthropicChat, message(why), None, None) for why in ("schema_enforcement_failed", None)],
        (AnthropicChat, message("stop_sequence"), 1, None),
        (AnthropicChat, message("max_tokens"), None, "cut_off"),
        (AnthropicChat, message("model_context_window_exceeded"), None, "cut_off"),
        (AnthropicChat, message("refusal"), None, "refused"),
        (AnthropicChat, message("pause_turn"), None, None),
    ],
)
def test_a_reply_is_scored_or_is_an_error_and_is_billed(server, attempt, kind, reply, score, flag):
    outcome = attempt(server.subject(reply, kind))
    assert (outcome.score, outcome.flag) == (score, flag)
    assert outcome.cost > 0 and outcome.prompt[0]["content"] == "Add."


@pytest.mark.parametrize(("used", "score", "flag"), [(5, 1, None), (1024, None, "cut_off")])
def test_a_server_with_no_finish_reasons_is_judged_by_its_count(server, attempt, used, score, flag):
    reply = completion(RIGHT, usage=(20, used))
    del reply["choices"][0]["finish_reason"]
    outcome = attempt(server.subject(reply))
    assert (outcome.score, outcome.flag) == (score, flag)


@pytest.mark.parametrize(
    ("kind", "status", "error", "flag"),
    [
        *[
            (OpenAIChat, 400, {"code": code}, "refused")
            for code in ("content_filter", "invalid_prompt", "cyber_policy", "bio_policy")
        ],
        (OpenAIChat, 403, {"code": 403, "metadata": {"flagged_input": "1 + 1"}}, "refused"),
        (OpenAIChat, 200, {"code": "content_filter"}, "refused"),
        (OpenAIChat, 400, {"code": "context_length_exceeded"}, "cut_off"),
        (OpenAIChat, 400, {"type": "exceed_context_size_error"}, "cut_off"),
        (OpenAIChat, 400, {"message": "This model's maximum context length is 8"}, "cut_off"),
        (AnthropicChat, 400, {"message": "prompt is too long: 9 tokens > 8 maximum"}, "cut_off"),
        (AnthropicChat, 400, {"message": "Output blocked by content filtering policy"}, "refused"),
    ],
)
def test_an_error_about_the_input_is_flagged_as_in_a_reply(server, kind, status, error, flag):
    subject = server.subject(({"error": error}, status), kind)
    study = Study(DIGITS, Stop(max_trials=1))
    adaptive.run_blocking(study, subject, 1, count_as_wrong=[flag], max_errors=1)
    assert [(r.outcome.score, r.outcome.flag) for r in study.records] == [(0, flag)]


@pytest.mark.parametrize(
    ("kind", "usage", "millionths"),
    [
        (OpenAIChat, {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 925}, 9090),
        (OpenAIChat, {"prompt_tokens": 20, "total_tokens": 925}, 9090),
        (OpenAIChat, {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 0}, 90),
        (
            OpenAIChat,
            {
                "prompt_tokens": 2000,
                "completion_tokens": 5,
                "prompt_tokens_details": {"cache_write_tokens": 1024},
            },
            976 * 2 + 1024 * 2.5 + 50,
        ),
        (
            AnthropicChat,
            {
                "input_tokens": 20,
                "output_tokens": 5,
                "cache_creation_input_tokens": 300,
                "cache_creation": {"ephemeral_1h_input_tokens": 100},
            },
            40 + 200 * 2.5 + 100 * 4 + 50,
        ),
    ],
)
def test_hidden_thinking_and_cache_writes_are_billed(server, attempt, kind, usage, millionths):
    reply = (completion(RIGHT) if kind is OpenAIChat else message()) | {"usage": usage}
    outcome = attempt(server.subject(reply, kind, prices=Prices(input=2, output=10)))
    assert outcome.cost == pytest.approx(millionths / 1e6)


@pytest.mark.parametrize("refuses", [True, False])
def test_temperature_is_sent_to_anthropics_api_until_it_is_refused(attempt, caplog, refuses):
    sent = []

    async def handler(request):
        sent.append(request.body.get("temperature"))
        refusal = {"error": {"message": "temperature: Extra inputs are not permitted"}}, 400
        request.respond(*refusal if refuses and sent[-1] else [message()])

    with serve(handler) as url:
        subject = AnthropicChat(model="m", base_url=url, temperature=0.7, task=Arithmetic())
        assert [attempt(subject).score for _ in range(2)] == [1, 1]
    assert sent == ([0.7, None, None] if refuses else [0.7, 0.7])
    assert caplog.text.count("refuses temperature") == refuses


@pytest.mark.parametrize("usage", [None, (0, 0), (-1, 5), ("9", 5), (10**400, 1)])
def test_without_sound_usage_the_cost_is_unknown(server, attempt, usage):
    outcome = attempt(server.subject(completion(RIGHT, usage=usage)))
    assert (outcome.score, outcome.cost) == (1, None)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(None), "no content"),
        (b"<html>", "not valid JSON"),
        (b"[" * 100_000, "nesting"),
        (b"[" * 120 + b"]" * 120, "nesting"),
        (b" " * (9 << 20), "larger than 8 MiB"),
        ({"error": "upstream"}, "not a chat reply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_response_is_worth_another_try(server, attempt, reply, cause):
    with pytest.raises(TransientError, match=cause):
        attempt(server.subject(reply))


def test_anthropics_base_url_may_leave_out_the_version(server, attempt):
    attempt(server.subject({"content": []}, AnthropicChat, base_url=server.url))
    assert server.request.path == "/v1/messages"


def test_a_scorers_fault_keeps_the_paid_reply(server, attempt):
    task = Custom(generator=lambda trial: ("q", 1), scorer=lambda problem, reply: 1 / 0)
    outcome = attempt(server.subject(completion("paid"), task=task))
    assert "ZeroDivisionError" in outcome.error
    assert (outcome.reply, outcome.cost) == ("paid", pytest.approx(90e-6))


def test_the_ceiling_covers_a_token_for_every_byte(server):
    task = Custom(generator=lambda trial: ("漢" * 1000, 1))
    subject = server.subject(None, task=task, max_tokens=50)
    assert 1 < subject.ceiling(TRIAL) / ((3000 * 2.5 + 50 * 10) / 1e6) < 1.1


@pytest.mark.parametrize(("declared", "unit"), [(None, "dollars"), ("euros", "euros")])
def test_prices_are_in_dollars_unless_a_unit_is_declared(server, declared, unit):
    study = Study(DIGITS, Stop(max_trials=1), identity=adaptive.Identity(cost_unit=declared))
    assert adaptive.run_blocking(study, server.subject(completion("1"))).identity.cost_unit == unit


def test_a_bad_key_ends_the_run_and_is_stored_nowhere(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    reply = {"error": {"message": f"Incorrect key: {KEY}"}}, 401
    subject = server.subject(reply, api_key_env="MINE", base_url=f"{server.url}/v1?key={KEY}")
    study = Study(DIGITS, Stop(max_trials=5), journal=tmp_path / "run.db")
    result = adaptive.run_blocking(study, subject, 1)
    assert server.request.path == f"/v1/chat/completions?key={KEY}"
    assert server.request.headers["authorization"] == f"Bearer {KEY}"
    assert (result.stop_reason, result.errors) == ("errors", 1)
    assert result.stop_message == "HTTP 401: Incorrect key: [key]"
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())
    server.reply = completion("1")
    assert adaptive.run_blocking(study, subject).trials == 5


@pytest.mark.parametrize(
    ("change", "options", "named"),
    [
        ({"model": "other"}, {}, "subject.model"),
        ({"temperature": 0.5}, {}, "subject.temperature"),
        ({"prompt": Prompt(system="Sum.")}, {}, "prompt.system"),
        ({"task": Arithmetic(steps=2)}, {}, "task.steps"),
        ({"task": Arithmetic(extract="whole")}, {}, "scorer.extract"),
        ({}, {"count_as_wrong": ["cut_off"]}, "scorer.count_as_wrong"),
    ],
)
def test_a_resume_refuses_another_measurement(server, change, options, named):
    study = Study(DIGITS, Stop(max_trials=1))
    adaptive.run_blocking(study, server.subject(completion("1")))
    assert adaptive.run_blocking(study, server.subject(None, timeout=5, name="x")).trials == 1
    with pytest.raises(JournalError, match=named):
        adaptive.run_blocking(study, server.subject(None, **change), **options)


@pytest.mark.parametrize(
    ("change", "axes", "cause"),
    [
        ({"prices": None}, DIGITS, "needs the prices"),
        ({"task": None}, DIGITS, "needs a task"),
        ({"api_key_env": "UNSET_VARIABLE"}, DIGITS, "UNSET_VARIABLE holds no key"),
        ({"api_key_env": KEY}, DIGITS, "not the key itself"),
        ({"task": Arithmetic(carries=2)}, DIGITS, "impossible"),
        ({"task": Arithmetic(digits=2)}, [Axis(name="step", low=1, high=3)], "mean 'steps'"),
    ],
)
def test_a_set_up_that_cannot_work_is_refused_before_any_trial(server, change, axes, cause):
    study = Study(axes, Stop(max_cost=1))
    with pytest.raises(InputError, match=cause):
        adaptive.run_blocking(study, server.subject(None, **change))
    assert not study.records and not study.pending


def test_a_subject_with_open_connections_can_be_sent_to_a_worker(server):
    async def main():
        subject = server.subject(completion(RIGHT))
        await subject(TRIAL)
        copy = pickle.loads(pickle.dumps(subject))
        assert copy == subject and (await copy(TRIAL)).score == 1
        await subject.aclose()
        await copy.aclose()

    asyncio.run(main())
