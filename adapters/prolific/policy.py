"""Prolific's rules for researchers, as published in July 2026."""

from datetime import timedelta

MINIMUM_HOURLY_PAY = {"GBP": 600, "USD": 800}
"""In pence or cents."""

APPROVES_BY_ITSELF_AFTER = timedelta(days=21)

SHORTEST_REJECTION_MESSAGE = 100
REJECTION_CATEGORIES = (
    "TOO_QUICKLY", "TOO_SLOWLY", "FAILED_INSTRUCTIONS", "INCOMP_LONGITUDINAL", "FAILED_CHECK", "LOW_EFFORT",
    "MALINGERING", "NO_CODE", "BAD_CODE", "NO_DATA", "UNSUPP_DEVICE", "OTHER",
)  # fmt: skip
