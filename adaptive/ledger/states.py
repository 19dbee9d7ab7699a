"""Every change of state of a study, and of a trial. What a table lacks changes nothing."""

from enum import Enum, auto


class Phase(Enum):
    """A study's state."""

    GOING = auto()
    STOPPED = auto()  # by its stop, which a replay of its trials would find again
    HALTED = auto()  # by its driver, as on Ctrl-C or in an outage, or by a broken ceiling
    PAUSED = auto()  # on request


class Cause(Enum):
    """What may change a study's state."""

    RULE = auto()
    HALT = auto()
    PAUSE = auto()
    NEWS = auto()  # a late outcome, a new stop or a request for trials: the reason may have gone
    RESUME = auto()


STUDY: dict[Phase, dict[Cause, Phase]] = {
    Phase.GOING: {Cause.RULE: Phase.STOPPED, Cause.HALT: Phase.HALTED, Cause.PAUSE: Phase.PAUSED},
    Phase.STOPPED: {Cause.NEWS: Phase.GOING, Cause.RESUME: Phase.GOING},
    Phase.HALTED: {Cause.NEWS: Phase.GOING, Cause.RESUME: Phase.GOING},
    Phase.PAUSED: {Cause.RESUME: Phase.GOING},
}


class Status(Enum):
    """A trial's state."""

    NEW = auto()
    RUNNING = auto()
    WAITING = auto()  # to be offered again
    FAILED = auto()
    SCORED = auto()


class Step(Enum):
    """What may change a trial's state."""

    ASK = auto()
    RELEASE = auto()
    SCORE = auto()
    ERROR = auto()
    STALE_ERROR = auto()  # of an earlier worker, while another has the trial


TRIAL: dict[Status, dict[Step, Status]] = {
    Status.NEW: {Step.ASK: Status.RUNNING, Step.SCORE: Status.SCORED, Step.ERROR: Status.FAILED},
    Status.RUNNING: {
        Step.RELEASE: Status.WAITING,
        Step.SCORE: Status.SCORED,
        Step.ERROR: Status.FAILED,
    },
    Status.WAITING: {
        Step.ASK: Status.RUNNING,
        Step.SCORE: Status.SCORED,
        Step.ERROR: Status.FAILED,
    },
    Status.FAILED: {Step.SCORE: Status.SCORED},  # a score beats an error, whichever comes first
    Status.SCORED: {},
}
