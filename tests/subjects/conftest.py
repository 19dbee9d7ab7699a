import asyncio

import pytest

from adaptive import Trial


@pytest.fixture(scope="session")
def attempt():
    """Call a subject once, as the controller would."""

    async def call(subject, trial):
        try:
            return await subject(trial)
        finally:
            await subject.aclose()

    def once(subject, seed=0, **context):
        return asyncio.run(call(subject, Trial(id=0, context=context or {"digits": 3}, seed=seed)))

    return once
