"""Numbers, amounts and lists in sentences."""

from collections.abc import Iterable

_SIGNS = {"GBP": "£", "USD": "$"}


def inflected(number: int, singular: str, plural: str | None = None) -> str:
    """Return the form of a word that goes with a number. Give `plural` unless it just adds an s."""
    return singular if number == 1 else plural or f"{singular}s"


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """Return a number with its noun: "1 page", "1,200 pages", or given the plural, "2 people"."""
    return f"{number:,} {inflected(number, singular, plural)}"


def number(value: float | None, signed: bool = False, places: int = 2) -> str:
    """Return a score with a true minus sign, or a dash if there is none."""
    if value is None:
        return "–"
    return f"{value:{'+' if signed else ''}z.{places}f}".replace("-", "−")


def amount(value: float, currency: str | None) -> str:
    """Return pounds or dollars, with their sign where the currency is known."""
    return f"{_SIGNS.get(currency or '', '')}{value:,.2f}"


def percent(share: float) -> str:
    """Round a share to whole percent, but never to all or nothing."""
    return f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"


def listed(items: Iterable[str]) -> str:
    """Join one or more items as "a, b and c"."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
