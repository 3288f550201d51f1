"""How many places a study should have on Prolific."""

from typing import NamedTuple


class Count(NamedTuple):
    """The submissions and seats that decide how many places are needed."""

    submitted: int
    """Awaiting review, approved or partly approved. Prolific refills all other places by itself."""
    finishing: int
    """Finished here, but still active there."""
    unfilled: int
    """Seats, but for those that are blocked."""
    lapsed: int
    """Finished here, but timed out or returned there. Their pay comes on top of the places."""

    @property
    def needed(self) -> int:
        return self.submitted + self.finishing + self.unfilled


class Places(NamedTuple):
    total: int
    short: int
    """How far the cap must rise for every seat to be filled."""


def places(count: Count, bought: int, cap: int, at_least: int = 0) -> Places:
    """Return the total of places to have, which is never fewer than `bought`.

    It is worked out afresh, so that no event, however often we hear of it, can buy two places.
    `at_least` is the total that it takes to restart a stopped study.
    """
    if not count.unfilled:
        return Places(bought, 0)
    room = cap - count.lapsed
    total = max(bought, min(max(count.needed, at_least), room))
    return Places(total, count.needed - room if total < count.needed else 0)
