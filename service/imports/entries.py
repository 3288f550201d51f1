"""What an import makes of one person: their verdict, their seat and the responses that they gave."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ciphe import screening
from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.design import Document
from ciphe.judgments import Judgment, Verdict
from ciphe.repeats import page_of
from ciphe.service.imports.known_people import Page, People
from ciphe.service.imports.matching import Matcher
from ciphe.service.imports.prolific_exports import claim_to_answers
from ciphe.service.imports.rereading import response_key
from ciphe.service.people import states
from ciphe.service.storage.models import Identity, Participant, Study


@dataclass(frozen=True)
class Entry:
    """One person's new pages, and their state once those are added."""

    person: str
    known: Participant | None
    identity: Identity | None
    """For a newcomer, their submission on Prolific if the study has heard of it."""
    pages: Sequence[Page]
    state: dict[str, Any]
    """Values for the participant's columns."""
    rejected: bool
    """Whether a rejection on Prolific fails them, whatever their state says."""


def entry_of(
    study: Study,
    documents: Mapping[str, Document],
    given: Sequence[Judgment],
    pages: Sequence[Page],
    people: People,
    matcher: Matcher,
    rejected: bool,
) -> Entry:
    """Screen and seat someone on all their pages, old and new.

    `given` are all their judgments in the files, and `pages` the new ones among them.
    """
    person, by_person = given[0].participant, given[0].by_person
    known = people.known.get(person)
    free = [i for i in people.identities[person] if i.participant_id is None and i.submission and not known]
    identity = max(free, key=lambda each: claim_to_answers(each.status), default=None)
    rejected |= identity is not None and identity.status == SubmissionStatus.REJECTED
    rejected |= known is not None and known.decided_by == states.PROLIFIC

    earlier = people.pages[known.pseudonym] if known else {}
    by_number = {page.number: page.judgment for page in (*earlier.values(), *pages)}
    judgments = list(by_number.values())
    in_file = next((page.judgment.verdict for page in pages if page.judgment.verdict), None)
    # Reading names against the texts may load a model, which is not worth it where nothing hangs on it.
    findings = screening.screen(
        judgments, study.settings.screening, {} if in_file or not by_person else documents
    )
    verdict = (known and known.decided_by and known.verdict) or in_file or screening.verdict(findings)

    numbers = {page_of(judgment): number for number, judgment in by_number.items()}
    # A page that is now read as another sample gives up the seat that it took.
    seat = known.seat if known and earlier.keys() <= numbers.keys() else None
    if seat is None and by_person:
        seat = matcher.seat(judgments, Verdict.FAILED if rejected else verdict)
    state = {
        "verdict": verdict,
        "findings": findings,
        "rules_version": screening.GIVEN if in_file else screening.RULES_VERSION,
        "seat": seat,
        "condition": judgments[0].condition,
        "pages_saved": len(judgments),
        "simulated": given[0].simulated,
        "rater_model": given[0].rater_model,
        "responses": _responses(study, known, given, numbers),
    }
    return Entry(person, known, identity, pages, state, rejected)


def _responses(
    study: Study, known: Participant | None, given: Sequence[Judgment], numbers: Mapping[Hashable, int]
) -> dict[str, list[int]]:
    responses = dict(known.responses) if known else {}
    for judgment in given:
        if judgment.response and (number := numbers.get(page_of(judgment))):
            key = response_key(study, judgment.response)
            responses[key] = sorted({*responses.get(key, ()), number})
    return responses
