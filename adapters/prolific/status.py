"""Prolific's statuses, under one spelling."""

import re
from enum import StrEnum
from typing import Self


class _Status(StrEnum):
    @classmethod
    def parse(cls, text: str) -> Self:
        """Read any of Prolific's spellings. A status that is new to us is UNKNOWN."""
        return cls.__members__.get(re.sub(r"[ -]", "_", text.strip().upper()), cls["UNKNOWN"])

    @property
    def label(self) -> str:
        return self.replace("_", " ")


class SubmissionStatus(_Status):
    RESERVED = "reserved"
    ACTIVE = "active"
    AWAITING_REVIEW = "awaiting_review"
    APPROVED = "approved"
    PARTIALLY_APPROVED = "partially_approved"
    REJECTED = "rejected"
    RETURNED = "returned"
    TIMED_OUT = "timed_out"
    SCREENED_OUT = "screened_out"
    UNKNOWN = "unknown"


class StudyStatus(_Status):
    UNPUBLISHED = "unpublished"
    SCHEDULED = "scheduled"
    PUBLISHING = "publishing"
    ACTIVE = "active"
    PAUSED = "paused"
    AWAITING_REVIEW = "awaiting review"
    COMPLETED = "completed"
    UNKNOWN = "unknown"


WORKING = frozenset({SubmissionStatus.RESERVED, SubmissionStatus.ACTIVE})
PAID = frozenset({SubmissionStatus.APPROVED, SubmissionStatus.PARTIALLY_APPROVED})
KEEPS_PLACE = PAID | {SubmissionStatus.AWAITING_REVIEW}
"""Prolific sends nobody in place of these, however unusable the answers are."""
REFILLED = frozenset(
    {
        SubmissionStatus.RETURNED,
        SubmissionStatus.TIMED_OUT,
        SubmissionStatus.REJECTED,
        SubmissionStatus.SCREENED_OUT,
    }
)
"""Prolific replaces these by itself."""

RUNNING = frozenset({StudyStatus.ACTIVE, StudyStatus.PAUSED})
ENDED = frozenset({StudyStatus.AWAITING_REVIEW, StudyStatus.COMPLETED})
"""Either every place is taken or someone stopped the study. More places restart it in both cases."""
