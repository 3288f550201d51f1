"""A submission on Prolific. This module stays light, since reading any file of answers imports it."""

from dataclasses import dataclass, field
from datetime import datetime

from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.demography import Profile


@dataclass(frozen=True)
class Submission:
    """A submission as Prolific's API or its demographic export gives it."""

    id: str
    participant_id: str
    status: SubmissionStatus
    started_at: datetime | None
    completed_at: datetime | None
    code: str | None

    # From the API alone.
    return_requested: bool = False
    bonuses: int = 0
    """How many bonuses have been paid. Only a submission fetched singly is sure to say."""

    # From the export alone.
    reviewed_at: datetime | None = None
    profile: Profile = field(default_factory=dict)
    file: str = ""
    row: int | None = None
