"""The units in which a harness reports cost. The command line imports them as it starts."""

from typing import Literal

CostUnit = Literal["tokens", "dollars", "seconds"]
