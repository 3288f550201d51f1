"""A study's status, as the command line and the API give it."""

from dataclasses import asdict
from typing import Any

from sqlalchemy.orm import Session

from service import ledger, links
from service.storage.models import Study


def status(session: Session, study: Study) -> dict[str, Any]:
    base = links.base(session)
    flow = ledger.flow(session, study)
    return {
        "study": study.name,
        "state": study.state.value,
        "demo": study.demo,
        "prolific_url": links.prolific(base, study),
        "completion_code": study.settings.prolific.completion_code,
        "no_consent_code": study.settings.prolific.no_consent_code,
        "previews": {name: links.preview(base, study, name) for name in study.settings.conditions},
        "conditions": [asdict(quota) for quota in ledger.quotas(session, study)],
        "flow": {"arrived": flow.arrived, **asdict(flow)},
    }
