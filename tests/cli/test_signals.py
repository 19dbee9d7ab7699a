import asyncio
import signal

import pytest

from adaptive.cli.signals import run_until_terminated


def test_only_the_interrupt_that_asks_for_it_cancels_the_work():
    answers, reached = iter([False, True]), []

    async def work():
        for press in (1, 2):
            signal.raise_signal(signal.SIGINT)
            await asyncio.sleep(0.05 if press == 1 else 10)
            reached.append(press)

    with pytest.raises(KeyboardInterrupt):
        run_until_terminated(work(), answers.__next__)
    assert reached == [1]
