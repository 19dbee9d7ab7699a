"""A long reply is paid for once."""

import asyncio
import json

import pytest

import adaptive
from adaptive import Axis, Stop, Study
from adaptive.subjects import AnthropicChat, OpenAIChat, Prices, transport
from adaptive.tasks import Arithmetic
from benchmarks.loopback import serve

STREAMS = {
    OpenAIChat: [
        {"model": "m", "choices": [{"delta": {"content": "1"}, "finish_reason": None}]},
        {"choices": [{"delta": {"content": "2"}, "finish_reason": None}], "usage": None},
        {"choices": [{"delta": {}, "finish_reason": "stop"}]},
        {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 7}},
    ],
    AnthropicChat: [
        {"type": "message_start", "message": {"usage": {"input_tokens": 3, "output_tokens": 1}}},
        {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "9"}},
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "12"}},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": 7},
        },
    ],
}


def first_outcome(handler, kind=OpenAIChat, **settings):
    """The outcome of one trial, and the bodies of its requests."""
    study, bodies = (
        Study([Axis(name="digits", low=1, high=8, integer=True)], Stop(max_trials=1)),
        [],
    )

    async def counted(request):
        bodies.append(request.body)
        await handler(request)

    with serve(counted) as url:
        prices = Prices(input=1e6, output=1e6)
        subject = kind(model="m", base_url=url, task=Arithmetic(), prices=prices, **settings)
        adaptive.run_blocking(study, subject, 1, retries=2, backoff=0, max_errors=1)
    return study.records[0].outcome, bodies


def streaming(events, gap):
    async def handler(request):
        request.writer.write(b"HTTP/1.1 200 -\r\ncontent-type: text/event-stream\r\n\r\n")
        for event in events:
            await asyncio.sleep(gap)
            request.writer.write(f": ping\n\ndata: {json.dumps(event)}\n\n".encode())
        request.writer.close()

    return handler


@pytest.mark.slow
@pytest.mark.parametrize("kind", STREAMS)
def test_a_long_reply_is_streamed_and_outlasts_the_timeout(kind):
    handler = streaming(STREAMS[kind], 0.4)
    outcome, (body,) = first_outcome(handler, kind, max_tokens=64_000, timeout=1.4)
    assert (body["stream"], outcome.reply, outcome.error, outcome.cost) == (True, "12", None, 10)


@pytest.mark.parametrize("kind", STREAMS)
def test_a_stream_that_ends_early_is_not_scored(kind):
    outcome, _ = first_outcome(streaming(STREAMS[kind][:2], 0), kind, max_tokens=64_000)
    assert "not complete" in outcome.error and outcome.cost is None


@pytest.mark.slow
@pytest.mark.parametrize(("tokens", "requests"), [(16, 3), (16_000, 1)])
def test_a_silence_is_retried_only_where_the_reply_cannot_be_its_cause(tokens, requests):
    outcome, bodies = first_outcome(lambda _: asyncio.sleep(9), max_tokens=tokens, timeout=0.4)
    assert len(bodies) == requests
    assert (outcome.ignorable, outcome.flag) == (
        (True, None) if tokens == 16 else (False, "timeout")
    )


def test_a_gateway_that_tires_of_a_long_reply_is_not_asked_again(monkeypatch):
    async def handler(request):
        request.respond(b"", 504)

    assert len(first_outcome(handler, max_tokens=16_000)[1]) == 3
    monkeypatch.setattr(transport, "_GATEWAY_SECONDS", 0)
    outcome, (_,) = first_outcome(handler, max_tokens=16_000)
    assert (outcome.ignorable, outcome.flag) == (False, "timeout")
