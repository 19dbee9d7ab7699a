"""A solver with a tool, in a real Inspect eval, against the real model."""

import os
import random
import re

import pytest

from adaptive import Axis, Stop, Study

SHOTS = [("2 + 5", "7"), ("314 + 253", "567"), ("48 + 27", "75")]


@pytest.mark.live
def test_a_solver_with_a_tool_runs_untouched_and_its_usage_is_the_cost(tmp_path):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, execute_tools, get_model
    from inspect_ai.scorer import match
    from inspect_ai.solver import solver
    from inspect_ai.tool import ToolCall, tool

    from adaptive.integrations.inspect import adapt

    @tool
    def calculator():
        async def execute(expression: str):
            """Add whole numbers.

            Args:
                expression: Numbers with plus signs between them.
            """
            return str(sum(map(int, re.findall(r"\d+", expression))))

        return execute

    @solver
    def calculates():
        """This model has no tool-call format, so it writes its call as text, as it is shown."""

        async def solve(state, generate):
            for question, _ in reversed(SHOTS):
                state.messages[:0] = [
                    ChatMessageUser(content=f"Add {question.replace('+', 'and')}."),
                    ChatMessageAssistant(content=f"calculator({question})"),
                ]
            state = await generate(state)
            if written := re.search(r"calculator\((.*?)\)", state.output.completion):
                call = ToolCall("1", "calculator", {"expression": written[1]})
                state.messages[-1].tool_calls = [call]
                state.messages += (await execute_tools(state.messages, [calculator()])).messages
                state.output.completion = state.messages[-1].text
            return state

        return solve

    def fresh(trial):
        rng, digits = random.Random(trial.seed), trial.context["digits"]
        a, b = (rng.randrange(10 ** (digits - 1), 10**digits) for _ in "ab")
        return Sample(f"Add {a} and {b}.", target=str(a + b))

    axis = Axis(name="digits", low=1, high=8, integer=True)
    study = Study([axis], Stop(max_trials=10), journal=tmp_path / "run.db")
    url = os.environ["ADAPTIVE_LIVE_URL"]
    (log,) = eval(
        adapt(Task(solver=calculates(), scorer=match("exact")), study, generate=fresh),
        model=get_model("openai-api/local/smollm2-360m", base_url=url, api_key="unused"),
        max_tokens=32,
        temperature=0,
        max_samples=2,
        log_dir=str(tmp_path),
        display="none",
        ctl_server=False,
    )
    assert log.status == "success", log.error
    result = Study.open(tmp_path / "run.db").result()
    assert (result.trials, result.errors, len(log.samples)) == (10, 0, 10)
    assert result.cost == sum(usage.total_tokens for usage in log.stats.model_usage.values()) > 0
    assert sum(event.event == "tool" for sample in log.samples for event in sample.events) >= 8
    assert log.eval.metadata["adaptive"]["low"] == result.low
    assert result.low > 3.4  # the tool carries the model past its threshold without one
