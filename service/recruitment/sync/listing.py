"""Bringing what we know of the study and its submissions up to date."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy.orm import Session

from adapters.prolific import values
from adapters.prolific.status import ENDED, KEEPS_PLACE, PAID, StudyStatus
from service import clock, studies
from service.imports.batches import batched
from service.recruitment import listings, submissions
from service.recruitment.sync.run import Run
from service.storage.models import Identity, Participant, Source, Study
from service.storage.prolific_models import ProlificLink

ROWS_PER_TRANSACTION = 50


class Snapshot(NamedTuple):
    study: values.Study
    steady: bool
    """Whether the study stayed the same while its submissions were read."""


def refresh(run: Run) -> Snapshot:
    began = clock.now()
    before = run.client.study(run.prolific_id)
    listed = _read(run)
    with run.read() as (session, study, _):
        changed, absent = _differences(session, study, listed, began)
    if absent:
        # Rows can slip between pages, and nobody should leave the scores for that.
        listed |= _read(run)
        with run.read() as (session, study, _):
            changed, absent = _differences(session, study, listed, began)
    after = run.client.study(run.prolific_id)

    for batch in batched(changed + absent, ROWS_PER_TRANSACTION):
        with run.write() as (session, study, _):
            if not study.ids_erased_at:
                listings.store(session, study, batch, listed)

    same_stage = before.status == after.status or {before.status, after.status} <= ENDED
    steady = same_stage and before.places == after.places
    with run.write() as (session, study, link):
        note_study(link, after)
        link.listed_at = began
        link.approved = sum(each.status in PAID for each in listed.values())
        if not steady:
            studies.request_sync(session, study)
        elif (
            after.status in ENDED
            and sum(each.status in KEEPS_PLACE for each in listed.values()) < after.places
        ):
            link.stopped = True
    return Snapshot(after, steady)


def note_study(link: ProlificLink, remote: values.Study) -> None:
    link.answered_at = clock.now()
    link.status, link.places = remote.status, remote.places
    link.maximum_minutes = math.ceil(remote.maximum_minutes) if remote.maximum_minutes else None
    if link.reward and link.reward != remote.reward:  # Changed on Prolific; its fee is a share.
        link.place_cost, link.reward = link.place_cost * remote.reward / link.reward, remote.reward
    if remote.status == StudyStatus.ACTIVE:
        link.stopped = link.our_pause = False
        link.restart_places = 0


def _read(run: Run) -> dict[str, values.Submission]:
    return {submission.id: submission for submission in run.client.submissions(run.prolific_id)}


def _differences(
    session: Session, study: Study, listed: Mapping[str, values.Submission], began: datetime
) -> tuple[list[str], list[str]]:
    """Return the submissions that are new or changed, and those that are newly found to be absent."""
    if study.ids_erased_at:
        return [], []
    expected = (
        (Participant.source == Source.PROLIFIC) & ~Participant.unlisted & (Participant.arrived_at < began)
    )
    columns = [getattr(Identity, name) for name in listings.COPIED]
    query = submissions.of(study, Identity.submission, expected | Identity.status.is_not(None), *columns)
    stored = {row[0]: row for row in session.execute(query)}
    changed = [
        key
        for key, each in listed.items()
        if key not in stored or tuple(stored[key][2:]) != listings.copy(each)
    ]
    return changed, [key for key, row in stored.items() if row[1] and key not in listed]
