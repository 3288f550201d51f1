"""Recognising a response that the study already has, when a corrected mapping reads it differently."""

import hmac
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ciphe.judgments import Judgment
from ciphe.repeats import answer_of, page_of
from ciphe.service.imports.known_people import Page, People, short_name
from ciphe.service.storage.models import Participant, Source, Study


@dataclass
class Rereadings:
    """How some files differ from the earlier readings of the same responses."""

    replaced: dict[tuple[str, Hashable], Page] = field(default_factory=dict)
    """By person and page, the stored page that it is a new reading of."""
    withdrawn: set[str | None] = field(default_factory=set)
    """The responses of those who withdrew, whatever they are called now."""
    conflicts: list[tuple[Judgment, Participant]] = field(default_factory=list)
    """Judgments that cannot take the place of their first reading, each with whom that is stored under."""


class _Reading(NamedTuple):
    participant: Participant
    pages: Sequence[Page]


def response_key(study: Study, response: str) -> str:
    """Return what is stored of a response's id, which is an outside id."""
    return hmac.digest(study.key.encode(), response.encode(errors="replace"), "sha256").hex()[:16]


def find(
    study: Study, people: People, by_person: Mapping[str, Sequence[Judgment]], unmapped_ids: Mapping[str, str]
) -> Rereadings:
    """Compare each response that would add pages with what the study has of it."""
    stored = _Stored(study, people, by_person, unmapped_ids)
    found = Rereadings()
    for person, judgments in by_person.items():
        known = people.known.get(person)
        has = people.pages[known.pseudonym] if known else {}
        by_response = defaultdict(list)
        for judgment in judgments:
            if page_of(judgment) not in has:
                by_response[judgment.response or judgment.row, judgment.file].append(judgment)
        for new in by_response.values():
            earlier = stored.take_reading(new, known)
            if earlier is None:
                continue
            if earlier.participant.withdrawn_at:
                found.withdrawn.add(new[0].response)
            elif earlier.participant is not known or len(earlier.pages) > len(new):
                found.conflicts.append((new[0], earlier.participant))
            else:
                pairs = zip(new, earlier.pages, strict=False)
                found.replaced |= {(person, page_of(judgment)): page for judgment, page in pairs}
    return found


class _Stored:
    """The imported pages that some files do not give again, and so may give in another form."""

    def __init__(
        self,
        study: Study,
        people: People,
        by_person: Mapping[str, Sequence[Judgment]],
        unmapped_ids: Mapping[str, str],
    ) -> None:
        self._study, self._known, self._unmapped_ids = study, people.known, unmapped_ids
        imported = {p.pseudonym: p for p in people.known.values() if p.source == Source.IMPORT}
        given = {
            (people.known[person].pseudonym, page_of(judgment))
            for person in by_person.keys() & people.known.keys()
            for judgment in by_person[person]
        }
        self._owners = {
            key: participant for participant in imported.values() for key in participant.responses
        }
        self._missing = {
            participant: {p.number: p for key, p in people.pages[name].items() if (name, key) not in given}
            for name, participant in imported.items()
        }
        self._by_row = self._same_exports([j for theirs in by_person.values() for j in theirs])

    def take_reading(self, new: Sequence[Judgment], known: Participant | None) -> _Reading | None:
        """Return the earlier reading of one response. Its pages are offered to no other."""
        reading = self._by_id(new[0].response) or self._by_content(new, known)
        if reading:
            for page in reading.pages:
                del self._missing[reading.participant][page.number]
        return reading

    def _by_id(self, response: str | None) -> _Reading | None:
        if response is None:
            return None
        key = response_key(self._study, response)
        if owner := self._owners.get(key):
            return _Reading(owner, [p for n, p in self._missing[owner].items() if n in owner.responses[key]])
        # Where nothing else names the person, Qualtrics' id for the response does.
        owner = self._known.get(response)
        return _Reading(owner, self._without_id(owner)) if owner and owner in self._missing else None

    def _by_content(self, new: Sequence[Judgment], known: Participant | None) -> _Reading | None:
        """Match a judgments file, which has no response ids, and what was stored without them."""
        response = new[0].response
        for owner in (known, self._known.get(self._unmapped_ids.get(response or "", ""))):
            if owner is None or owner not in self._missing:
                continue
            if owner.withdrawn_at and response and not owner.responses:
                return _Reading(owner, [])
            pages = self._without_id(owner) if response else list(self._missing[owner].values())
            if alike := [p for p in pages if any(_alike(p.judgment, judgment) for judgment in new)]:
                return _Reading(owner, alike)
        owner = next(filter(None, (self._by_row.get((j.file, _trace(j))) for j in new)), None)
        return _Reading(owner, []) if owner else None

    def _without_id(self, participant: Participant) -> list[Page]:
        with_id = {number for numbers in participant.responses.values() for number in numbers}
        return [page for number, page in self._missing[participant].items() if number not in with_id]

    def _same_exports(self, judgments: Sequence[Judgment]) -> dict[Hashable, Participant]:
        """Return whom each row is stored under, for an export with every row of one stored without ids."""
        stored = defaultdict(list)
        for participant in self._missing:
            for page in self._without_id(participant):
                stored[page.import_number, page.judgment.file].append((page.judgment, participant))
        if not stored:
            return {}
        given = defaultdict(set)
        for judgment in judgments:
            if judgment.response:
                given[str(judgment.file)].add(_trace(judgment))
        owners: dict[Hashable, Participant] = {}
        for (_, name), rows in stored.items():
            # Ticks alone are often the same by chance.
            telling = any(judgment.name or judgment.seconds for judgment, _ in rows)
            for file, traces in given.items():
                if (telling or short_name(file) == name) and all(_trace(j) in traces for j, _ in rows):
                    owners |= {(file, _trace(judgment)): participant for judgment, participant in rows}
        return owners


def _trace(judgment: Judgment) -> Hashable:
    """Return what tells a row of an export from others, whatever a mapping says that it is of."""
    said = judgment.name or (frozenset(judgment.excluded), frozenset(judgment.ratings.items()))
    return judgment.row, judgment.seconds, said


def _alike(stored: Judgment, new: Judgment) -> bool:
    """Whether two pages by one person, with different labels or documents, are one answer."""
    if stored.seconds and new.seconds and stored.seconds != new.seconds:
        return False
    same_documents = set(stored.shown) == set(new.shown)
    same_answer = same_documents and answer_of(stored) == answer_of(new)
    if new.response is None:
        return same_answer and stored.condition == new.condition
    same_file = same_documents and stored.file == short_name(str(new.file))
    same_words = bool(new.name and stored.name == new.name)
    same_time = bool(stored.seconds and new.seconds)
    return same_answer or (stored.row == new.row and (same_file or same_words or same_time))
