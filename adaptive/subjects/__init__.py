"""What answers trials: chat APIs, functions, commands, services, recordings and simulations."""

from typing import Annotated

from pydantic import Field

from adaptive.subjects.anthropic import AnthropicChat
from adaptive.subjects.base import Subject
from adaptive.subjects.command import Command
from adaptive.subjects.faults import PermanentError, TransientError
from adaptive.subjects.function import Function
from adaptive.subjects.judge import Judge
from adaptive.subjects.openai import OpenAIChat
from adaptive.subjects.prices import Prices
from adaptive.subjects.replay import Replay
from adaptive.subjects.service import Http
from adaptive.subjects.simulated import Simulated

AnySubject = Annotated[
    OpenAIChat | AnthropicChat | Function | Command | Http | Replay | Simulated,
    Field(discriminator="kind"),
]

__all__ = [
    "AnthropicChat",
    "Command",
    "Function",
    "Http",
    "Judge",
    "OpenAIChat",
    "PermanentError",
    "Prices",
    "Replay",
    "Simulated",
    "Subject",
    "TransientError",
]
