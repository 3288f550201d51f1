"""The one source of the time, so that the demo and the tests can move it."""

from contextvars import ContextVar
from datetime import UTC, datetime, timedelta

offset = ContextVar("offset", default=timedelta())


def now() -> datetime:
    return datetime.now(UTC) + offset.get()


def advance(by: timedelta) -> None:
    """Move the clock, for the present thread only."""
    offset.set(offset.get() + by)
