"""Where to test next. Pure numpy over a small protocol; nothing here imports `adaptive`."""

from strategies.approximation import Approximation
from strategies.conformance import check_strategy
from strategies.constant import Constant
from strategies.information import Information
from strategies.protocol import Belief, Finished, Started, Strategy, View
from strategies.quest_plus import QuestPlus
from strategies.staircase import Staircase
from strategies.uniform import Random
from strategies.weighted import Weighted

BY_NAME: dict[str, type[Strategy]] = {
    "approximation": Approximation,
    "constant": Constant,
    "information": Information,
    "quest_plus": QuestPlus,
    "random": Random,
    "staircase": Staircase,
    "weighted": Weighted,
}

__all__ = [
    "Approximation",
    "Belief",
    "Constant",
    "Finished",
    "Information",
    "QuestPlus",
    "Random",
    "Staircase",
    "Started",
    "Strategy",
    "View",
    "Weighted",
    "check_strategy",
]
