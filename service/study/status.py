"""A study's status: its links, quotas, participant flow and what needs attention."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy.orm import Session

from ciphe.service.erasure import retention
from ciphe.service.people import ledger, verdicts
from ciphe.service.storage.models import Participant, Study
from ciphe.service.study import links
from ciphe.service.survey import seats
from ciphe.wording import listed


def status(session: Session, study: Study) -> dict[str, Any]:
    base = links.base(session)
    seated = ledger.seating(session, study)
    flow = ledger.flow(session, study, seated)
    blocked = seats.blocked(session, study)
    return {
        "study": study.name,
        "state": study.state.value,
        "demo": study.demo,
        "prolific_url": links.prolific(base, study),
        "completion_code": study.settings.prolific.completion_code,
        "no_consent_code": study.settings.prolific.no_consent_code,
        "previews": {name: links.preview(base, study, name) for name in study.settings.conditions},
        "conditions": [asdict(quota) for quota in ledger.quotas(study, seated)],
        "flow": {"arrived": flow.arrived, **asdict(flow)},
        "blocked_seats": [
            {"seat": seat + 1, "failed": [each.pseudonym for each in theirs]}
            for seat, theirs in blocked.items()
        ],
        "blocked_advice": _advice(blocked) if blocked else None,
        "screening_problem": verdicts.problem(session, study),
        "retention_reminder": retention.reminder(session, study),
    }


def _advice(blocked: Mapping[int, Sequence[Participant]]) -> str:
    numbers = listed(str(seat + 1) for seat in blocked)
    which = f"Seat {numbers} is" if len(blocked) == 1 else f"Seats {numbers} are"
    return (
        f"{which} blocked, after {sum(map(len, blocked.values())):,} people failed there one after another. "
        "Nobody more is seated there, and no place is bought for that. The control page may be at fault, so "
        "read their answers. Accepting one of them fills the seat. If the failures were fair, reopen it."
    )
