"""Make an Inspect eval adaptive. It needs no key and no server: the model is Inspect's mock.

python examples/inspect_eval.py
inspect eval examples/inspect_eval.py@adaptive_sums --model PROVIDER/MODEL
"""

import math
import random

from inspect_ai import Task, eval, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match
from inspect_ai.solver import generate

from adaptive import Axis, Stop, Study
from adaptive.integrations.inspect import adapt, sample_pool


@task
def sums():
    """An ordinary eval, whose samples carry their difficulty in their metadata."""
    rng, samples = random.Random(0), []
    for digits in range(1, 13):
        for _ in range(50):
            a, b = (rng.randrange(10 ** (digits - 1), 10**digits) for _ in "ab")
            samples.append(Sample(f"{a} + {b} =", target=str(a + b), metadata={"digits": digits}))
    return Task(dataset=samples, solver=generate(), scorer=match(numeric=True))


@task
def adaptive_sums(journal: str | None = None):
    """The same eval, with a study that chooses each sample and says when to stop."""
    base = sums()
    axis = Axis(name="digits", low=1, high=12, integer=True)
    pool = sample_pool(base.dataset, "digits")
    return adapt(base, Study([axis], Stop(width=1.5), pool=pool, journal=journal))


def pretend(messages, *_):
    """A made-up model that adds 6.5 digits correctly half the time."""
    a, _, b, _ = messages[-1].text.split()
    right = random.Random(a + b).random() < 1 / (1 + math.exp(1.5 * (len(a) - 6.5)))
    output = ModelOutput.from_content("mockllm", str(int(a) + int(b) + (0 if right else 1)))
    output.usage = ModelUsage(input_tokens=len(a), output_tokens=len(a), total_tokens=2 * len(a))
    return output


if __name__ == "__main__":
    model = get_model("mockllm/model", custom_outputs=pretend)
    (log,) = eval(adaptive_sums(), model=model, display="none", ctl_server=False)
    result = log.eval.metadata["adaptive"]
    print(
        f"{result['threshold']:.1f} digits ({result['low']:.1f} to {result['high']:.1f}), "
        f"from {result['trials']} of 600 samples. The log is {log.location}"
    )
