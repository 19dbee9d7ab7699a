"""Which of a pool's items may still be asked."""

from collections import Counter, deque
from datetime import date

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_ITEM_ERRORS
from adaptive.core.pool import Item, Pool

_RESTS = 5  # with a third of all trials in error, one item in 6,000 then stays unanswered


class ExposureControl:
    """Counts each item's uses. A trial in flight is a use; one that ended in an error is not.

    An item is set aside after a few errors. If the last was ignorable, it gets another try once
    some other trial is scored, since bad luck must not keep an item from ever being answered.
    """

    def __init__(self, pool: Pool) -> None:
        self.items = pool.items
        self._index = {item.id: index for index, item in enumerate(pool.items)}
        self._left = np.array([item.max_uses or pool.max_uses or np.inf for item in pool.items])
        self._errors = np.zeros(len(pool.items), int)
        self._ends = np.array([(item.retire_on or date.max).toordinal() for item in pool.items])
        self.finite = bool((np.isfinite(self._left)).all())  # the pool runs out in the end
        self._today = 0
        self._resting: deque[int] = deque()
        self._rests: Counter[int] = Counter()
        self.available = np.ones(len(pool.items), bool)

    def item(self, name: str) -> Item:
        if name not in self._index:
            raise InputError(f"the pool has no item {name!r}")
        return self.items[self._index[name]]

    def use(self, item: Item) -> None:
        index = self._index[item.id]
        self._left[index] -= 1
        self._refresh(index)

    def fail(self, item: Item, *, ignorable: bool) -> None:
        index = self._index[item.id]
        self._left[index] += 1
        self._errors[index] += 1
        self._refresh(index)
        if ignorable and self._errors[index] == MAX_ITEM_ERRORS and self._rests[index] < _RESTS:
            self._rests[index] += 1
            self._resting.append(index)

    def succeed(self) -> None:
        """A trial was scored. One item comes back, since several in a row look like an outage."""
        if self._resting:
            self._errors[index := self._resting.popleft()] = MAX_ITEM_ERRORS - 1
            self._refresh(index)

    def reset_errors(self) -> None:
        """Forget the errors so far: in an outage they say nothing about the items."""
        self._errors[:] = 0
        self._resting.clear()
        self._refresh(slice(None))

    def retire(self, today: date) -> None:
        if today.toordinal() != self._today:
            self._today = today.toordinal()
            self._refresh(slice(None))

    def _refresh(self, where: int | slice) -> None:
        self.available[where] = (
            (self._left[where] > 0)
            & (self._errors[where] < MAX_ITEM_ERRORS)
            & (self._ends[where] > self._today)
        )
