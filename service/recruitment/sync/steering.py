"""Buying places, and pausing, restarting or stopping the study on Prolific."""

from typing import Literal

from adapters.prolific import values
from adapters.prolific.status import ENDED, StudyStatus
from adapters.prolific.transport import ProlificError
from service import states, studies
from service.recruitment import submissions
from service.recruitment.places import places
from service.recruitment.sync.listing import Snapshot, note_study
from service.recruitment.sync.run import Run
from service.storage.models import StudyState
from service.survey import seats

RUNNING = (StudyStatus.ACTIVE, StudyStatus.PAUSED)


def steer(run: Run, snapshot: Snapshot) -> None:
    remote = snapshot.study
    with run.read() as (session, study, link):
        count = submissions.count(session, study, linked=True)
        full = "every seat is filled or blocked" if seats.blocked(session, study) else "every seat is filled"

    if study.state == StudyState.CLOSED:
        if remote.status in RUNNING:
            _move(run, remote, "STOP", "the study was closed")
    elif study.state == StudyState.PAUSED or not count.unfilled:
        if remote.status == StudyStatus.ACTIVE:
            _pause(run, remote, "the study was paused" if count.unfilled else full)
    elif snapshot.steady and not link.halted and remote.status in (*RUNNING, *ENDED):
        total = max(
            places(count, remote.places, link.cap).total, min(link.restart_places, link.cap - count.lapsed)
        )
        if total > remote.places:
            remote = run.client.set_places(remote.id, total)
            why = f"{count.submitted + count.finishing} taken, and {count.unfilled} seats to fill"
            _record(run, remote, "places", str(total), why)
        if remote.status == StudyStatus.PAUSED and remote.places > count.submitted:
            _move(run, remote, "START", "seats are open")


def _pause(run: Run, remote: values.Study, reason: str) -> None:
    # Claimed first: after a crash, a pause of ours must not pass for an admin's.
    with run.write() as (_, _, link):
        link.our_pause = True
    try:
        _move(run, remote, "PAUSE", reason)
    except ProlificError as error:
        if not error.may_have_happened:
            with run.write() as (_, _, link):
                link.our_pause = False
        raise


def _move(run: Run, remote: values.Study, action: Literal["PAUSE", "START", "STOP"], reason: str) -> None:
    moved = run.client.move_study(remote.id, action)
    _record(
        run, moved, "Prolific", {"PAUSE": "paused", "START": "restarted", "STOP": "stopped"}[action], reason
    )


def _record(run: Run, remote: values.Study, subject: str, value: str, reason: str) -> None:
    with run.write() as (session, study, link):
        note_study(link, remote)
        link.stopped |= value == "stopped"
        link.our_pause |= value == "paused"
        studies.record(session, study, subject, value, states.SERVICE, reason)
