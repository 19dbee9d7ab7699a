"""An environment and an agent for Harbor that need no container engine and no model.

A task's instruction is JSON. The agent passes if its model's name is at least the task's `size`.
"""

import asyncio
import json
import os
import signal
from pathlib import Path

from harbor.agents.base import BaseAgent
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities

PRICE = 0.25


class Desk(BaseEnvironment):
    """Runs no command. Its verifier reports the rewards that the agent left."""

    @staticmethod
    def type():
        return "desk"

    @property
    def capabilities(self):
        return EnvironmentCapabilities(mounted=True)

    def _validate_definition(self):
        pass

    async def start(self, force_build):
        if os.getenv("NO_DESK"):
            raise RuntimeError("there is no desk")

    async def _nothing(self, *arguments, **options):
        pass

    stop = upload_file = upload_dir = download_file = download_dir = _nothing

    async def exec(self, command, **options):
        if "test.sh" in command and not command.startswith("chmod") and self.rewards:
            self.trial_paths.reward_json_path.write_text(json.dumps(self.rewards))
        return ExecResult(return_code=0)


class Pretender(BaseAgent):
    """Each run is a line of the file `calls`. With AT=N:EVENT, the event befalls the Nth run."""

    running = 0

    def __init__(self, *arguments, api_key="", effort="", **options):
        super().__init__(*arguments, **options)
        if os.getenv("NO_AGENT") and os.environ["NO_AGENT"] in str(self.logs_dir):
            raise ValueError(f"cannot use {api_key}")
        self._key = api_key

    @staticmethod
    def name():
        return "pretender"

    def version(self):
        return os.getenv("AGENT_VERSION", "1")

    async def setup(self, environment):
        pass

    async def run(self, instruction, environment, context):
        task = json.loads(instruction)
        context.n_input_tokens, context.n_output_tokens = 7, 3
        context.cost_usd = None if os.getenv("NO_PRICE") else PRICE
        passed = task["size"] <= int(self.model_name)
        environment.rewards = task.get("rewards", {"reward": int(passed)})
        with Path("calls").open("a") as file:
            print(self.model_name, task["size"], Pretender.running + 1, file=file)
        at, _, event = os.getenv("AT", "0:").partition(":")
        event = event if len(Path("calls").read_text().splitlines()) == int(at) else ""
        Pretender.running += 1
        try:
            await asyncio.sleep(float(os.getenv("PAUSE", "0")))
            if event.startswith("SIG"):
                os.kill(os.getpid(), getattr(signal, event))
                await asyncio.sleep(60)
        finally:
            Pretender.running -= 1
        if error := event or task.get("raises"):
            environment.rewards = {"reward": 0}
            raise type(error, (Exception,), {})(f"said {self._key} {[*self.extra_env.values()]}")
