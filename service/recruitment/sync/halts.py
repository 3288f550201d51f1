"""Telling whether a study came to rest by itself, or because someone paused or stopped it on Prolific.

Prolific reports the same status either way. It ends a study once every place is submitted, and pauses such
a study when it loses a submission. So one that rests without having been full was halted by a person.
"""

from collections.abc import Collection

from ciphe.adapters.prolific import values
from ciphe.adapters.prolific.status import ENDED, KEEPS_PLACE, REFILLED, StudyStatus, SubmissionStatus
from ciphe.adapters.prolific.submission import Submission
from ciphe.service import clock
from ciphe.service.storage.prolific_models import ProlificLink


def follow(link: ProlificLink, remote: values.Study) -> None:
    """Store the study's status, and what the change of status alone shows."""
    if remote.status == StudyStatus.ACTIVE:
        link.our_pause = link.paused_there = False
        link.stopped_at, link.restart_places = None, 0
        link.lost_while_running = link.lost
    elif remote.status == StudyStatus.PAUSED:
        link.stopped_at = None
        if link.status in ENDED and link.places == remote.places:  # People can only pause an active study.
            link.our_pause = not link.paused_there
    elif remote.status in ENDED:
        link.stop_requested = False
    if remote.status != StudyStatus.UNKNOWN:
        link.status = remote.status


def lost(listed: Collection[Submission]) -> int:
    """Count the submissions that gave up their place after they had been submitted."""
    return sum(each.status in REFILLED and bool(each.completed_at or each.code) for each in listed)


def explain(link: ProlificLink, listed: Collection[Submission]) -> None:
    """Record who brought the study to rest, from a list that was read while it rested."""
    submitted = [each for each in listed if each.status in (*KEEPS_PLACE, SubmissionStatus.UNKNOWN)]
    if link.status in ENDED:
        # People at work can fill a stopped study. Only a list that shows it was full before lifts the stop.
        if since := link.stopped_at:
            submitted = [each for each in submitted if each.completed_at and each.completed_at <= since]
        link.stopped_at = None if len(submitted) >= link.places else since or clock.now()
    elif link.status == StudyStatus.PAUSED and not link.our_pause and not link.paused_there:
        newly_lost = 0 if link.lost_while_running is None else link.lost - link.lost_while_running
        link.our_pause = newly_lost > 0 and len(submitted) + newly_lost >= link.places
        link.paused_there = not link.our_pause
