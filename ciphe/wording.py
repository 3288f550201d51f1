"""Counts and lists in sentences."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Round a share to whole percent, but never to all or nothing."""
    return f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
